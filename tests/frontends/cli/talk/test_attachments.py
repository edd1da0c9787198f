"""Nothing of an attached picture leaves but its pixels."""

from io import BytesIO

import pytest
from PIL import ExifTags, Image

from soulchain.base.errors import UserError
from soulchain.frontends.cli.talk.attachments import read_attachment

TURNED_LEFT = 6


def saved(path, form, size=(40, 20), mode="RGB"):
    exif = Image.Exif()
    exif[ExifTags.Base.Model], exif[ExifTags.Base.Orientation] = "Heronphone", TURNED_LEFT
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "Heron Street"
    Image.new(mode, size, "red").save(path, form, exif=exif, comment=b"Heron", xmp=b"<x>Heron</x>")
    assert b"Heron" in path.read_bytes()
    return path


@pytest.mark.parametrize(
    ("form", "mode", "size"),
    [("JPEG", "RGB", (20, 40)), ("PNG", "RGBA", (20, 40)), ("WEBP", "RGB", (20, 40)), ("GIF", "P", (40, 20))],
)
def test_a_picture_loses_its_metadata_and_stays_upright(tmp_path, form, mode, size):
    attachment = read_attachment(saved(tmp_path / "picture", form, mode=mode))
    picture = Image.open(BytesIO(attachment.data))
    assert b"Heron" not in attachment.data
    assert (picture.get_format_mimetype(), picture.size) == (attachment.media_type, size)
    assert picture.convert("RGB").getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=4)


def test_a_large_one_is_scaled_down(tmp_path):
    attachment = read_attachment(saved(tmp_path / "photo.jpg", "JPEG", (3200, 800)))
    assert Image.open(BytesIO(attachment.data)).size == (400, 1600)


def test_a_damaged_one_is_refused(tmp_path):
    path = saved(tmp_path / "photo.png", "PNG")
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(UserError, match=r"photo\.png is damaged"):
        read_attachment(path)
