"""Pictures and voice notes from files. Their content decides what they are, whatever their names say."""

from pathlib import Path

import filetype

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.features.chat.api import ATTACHMENT_BYTES_MAX, EXTENSIONS, Attachment

# The first bytes of a container do not tell whether it holds pictures too, and recorders label them either way.
_MEDIA_TYPES = {
    "audio/x-wav": "audio/wav", "audio/x-flac": "audio/flac", "video/webm": "audio/webm", "video/mp4": "audio/mp4",
    "image/apng": "image/png",
}  # fmt: skip


def read_attachment(typed: str | Path) -> Attachment:
    path = located(typed)
    try:
        with path.open("rb") as file:
            data = file.read(ATTACHMENT_BYTES_MAX + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > ATTACHMENT_BYTES_MAX:
        raise UserError(f"{path} is over {ATTACHMENT_BYTES_MAX >> 20} MB. Attach a smaller file.")
    found = filetype.guess_mime(data)
    if (media_type := _MEDIA_TYPES.get(found, found)) not in EXTENSIONS:
        raise UserError(f"{path} is no picture or voice note. Attach one of: {', '.join(EXTENSIONS.values())}.")
    return Attachment(media_type, data)
