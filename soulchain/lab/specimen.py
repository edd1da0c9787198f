"""A copy of a soul's main folder and settings. It is all that the laboratory ever has of the real one."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.formatting import size_text
from soulchain.base.soul_paths import MAIN, folder_of, inner_of
from soulchain.base.text import decoded
from soulchain.client.soul import Soul

TEXT_BYTES_MAX = 20_000_000


@dataclass(frozen=True)
class Specimen:
    files: dict[str, bytes]
    settings: dict[str, str]
    present: datetime


def copy_of(soul: Soul, present: datetime) -> Specimen:
    """Of its texts. The mind reads no other file unless a message brings it."""
    files, size_bytes = {}, 0
    for path in soul.files():
        if folder_of(path) == MAIN and not layout.CONVERSATION_MEDIA.fullmatch(inner_of(path)):
            with suppress(UserError):  # this device skips it
                if (content := soul.read_at(path)) and decoded(content):
                    files[inner_of(path)] = content
                    size_bytes += len(content)
        if size_bytes > TEXT_BYTES_MAX:
            raise UserError(
                f"The laboratory takes {size_text(TEXT_BYTES_MAX)} of text, and the soul has more. Add --sample."
            )
    settings = soul.settings() | {"frozen": "off", "timezone": soul.thoughts().hours.zone or "auto"}
    return Specimen(files, settings, present)
