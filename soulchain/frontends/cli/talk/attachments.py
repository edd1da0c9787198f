"""Pictures and voice notes from files. Their content decides what they are, whatever their names say."""

from io import BytesIO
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
SIDE_PIXELS_MAX = 1600  # as in the app; models scale a larger picture down themselves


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
    return _redrawn(path, data) if media_type.startswith("image/") else Attachment(media_type, data)


def _redrawn(path: Path, data: bytes) -> Attachment:
    """Only the pixels, upright. A photo names its place and its camera, and may go on to a hosted model."""
    from PIL import Image, ImageOps  # slow to import, and most messages have no picture

    try:
        with Image.open(BytesIO(data)) as picture:
            is_photo = picture.format in ("JPEG", "MPO")
            upright = ImageOps.exif_transpose(picture).convert("RGBA" if picture.has_transparency_data else "RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise UserError(f"{path} is damaged, or has too many pixels. Save it anew as JPEG or PNG.") from None
    upright.thumbnail((SIDE_PIXELS_MAX, SIDE_PIXELS_MAX))
    upright.info.clear()
    upright.save(redrawn := BytesIO(), "JPEG" if is_photo else "PNG", quality=85)
    return Attachment("image/jpeg" if is_photo else "image/png", redrawn.getvalue())
