"""A message's pictures and voice notes, as a model can take them."""

from dataclasses import dataclass

from soulchain.base.errors import UserError
from soulchain.companion.mind.model import Image
from soulchain.companion.mind.ports import Body, Ears
from soulchain.features.chat.api import EXTENSIONS
from soulchain.features.chat.turn_api import AddNotice, AddTranscript, Turn
from soulchain.features.files.api import ReadFile

_MEDIA_TYPES = {extension: media_type for media_type, extension in EXTENSIONS.items()}


@dataclass(frozen=True)
class Percept:
    text: str
    images: tuple[Image, ...]
    remarks: tuple[str, ...]
    """For the model, on what is missing."""


async def perceive(body: Body, ears: Ears, turn: Turn) -> Percept:
    images, spoken, problems = [], [], []
    for path in turn.message.media:
        media_type = _MEDIA_TYPES.get(path.rpartition(".")[2], "")
        if not media_type or (media_type.startswith("audio/") and turn.is_transcribed):
            continue
        try:
            if not (content := (await body.ask(ReadFile(path)))[0]):
                raise UserError("A picture or voice note has not reached the device that answers. Send it again.")
            if media_type.startswith("image/"):
                images.append(Image(media_type, content))
            elif words := (await ears.transcribe(content)).strip():
                spoken.append(words)
            else:
                raise UserError("No words could be heard in a voice note. Say it again, or write it.")
        except UserError as error:
            problems.append(str(error))
    for problem in problems:
        await body.ask(AddNotice(turn.ticket, problem))
    heard = await body.ask(AddTranscript(turn.ticket, "\n".join(spoken))) if spoken else ""
    remarks = ("A picture or voice note came with the message, but could not be read.",) if problems else ()
    return Percept("\n".join(filter(None, [turn.message.text, heard])), tuple(images), remarks)
