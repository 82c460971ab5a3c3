import io
import os
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from loopback import encoded
from PIL import ExifTags, Image

from privlens.photos import UnreadablePhoto, find_photos, read_photo


def quadrants():
    """Red, green / blue, white. It shows any rotation, mirroring or swap of channels."""
    pixels = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8)
    return Image.fromarray(pixels).resize((96, 64), Image.Resampling.NEAREST)


def heic(image, **options):
    stream = io.BytesIO()
    pillow_heif.from_pillow(image).save(stream, quality=90, **options)
    return stream.getvalue()


def read(data):
    return read_photo(io.BytesIO(data))


def assert_quadrants(photo):
    assert (photo.size, photo.image.size, photo.image.mode) == ((96, 64), (96, 64), "RGB")
    centres = np.s_[16::32, 24::48]
    np.testing.assert_allclose(
        np.asarray(photo.image, int)[centres], np.asarray(quadrants())[centres], atol=12
    )


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("JPEG", "RGB"), ("JPEG", "CMYK"), ("PNG", "P"), ("PNG", "RGBA"), ("WEBP", "RGB"),
        ("TIFF", "RGB"), ("TIFF", "CMYK"), ("GIF", "P"), ("BMP", "RGB"), ("AVIF", "RGB"),
    ],
)  # fmt: skip
def test_formats_and_colour_modes(kind, mode):
    assert_quadrants(read(encoded(quadrants().convert(mode), kind)))


def test_heic():
    assert_quadrants(read(heic(quadrants())))


@pytest.mark.parametrize("kind", ["MPO", "GIF", "TIFF"])
def test_the_first_of_several_frames(kind):
    assert_quadrants(
        read(encoded(quadrants(), kind, save_all=True, append_images=[Image.new("RGB", (96, 64))]))
    )


UNDONE_BY = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 5: "TRANSPOSE", 6: "ROTATE_90", 8: "ROTATE_270"}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIC"])
@pytest.mark.parametrize("orientation", UNDONE_BY)
def test_complaint_10_a_tagged_photo_matches_its_upright_copy(kind, orientation):
    stored, exif = quadrants().transpose(Image.Transpose[UNDONE_BY[orientation]]), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = heic(stored, exif=exif.tobytes()) if kind == "HEIC" else encoded(stored, kind, exif=exif)
    assert_quadrants(read(data))


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_not_clipped(kind):
    image = Image.fromarray(np.full((8, 8), 100 * 257, np.uint16))
    assert read(encoded(image, kind)).image.getpixel((0, 0)) == (100, 100, 100)


@pytest.mark.parametrize(
    ("mode", "colour", "expected"), [("L", 77, 77), ("LA", (0, 0), 255), ("1", 1, 255)]
)
def test_grey_and_transparent(mode, colour, expected):
    assert (
        read(encoded(Image.new(mode, (8, 8), colour), "PNG")).image.getpixel((0, 0))
        == (expected,) * 3
    )


def test_gps_is_noticed():
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    assert read(encoded(quadrants(), exif=exif)).has_gps
    assert read(encoded(quadrants(), "TIFF", exif=exif.tobytes())).has_gps
    assert read(heic(quadrants(), exif=exif.tobytes())).has_gps
    assert not read(encoded(quadrants())).has_gps


@pytest.mark.parametrize("size", [(16320, 12240), (20992, 10496)])
def test_complaint_16_a_200_megapixel_photo_and_a_panorama_work(size):
    photo = read(encoded(Image.new("L", size, 90)))
    assert photo.size == size
    assert 1600 <= photo.image.width < 3200
    assert photo.image.getpixel((5, 5)) == (90, 90, 90)


@pytest.mark.parametrize("side", [17_000, 60_000])
def test_an_oversized_photo_is_refused_from_its_header(side):
    data = bytearray(encoded(Image.new("L", (8, 8)), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(UnreadablePhoto, match="256 megapixels"):
        read(bytes(data))


def damaged_files():
    noise = Image.effect_noise((200, 200), 60).convert("RGB")
    mpo = encoded(noise, "MPO", save_all=True, append_images=[noise])
    return {
        "empty": b"",
        "page": b"<html>Not found</html>",
        "jpeg": encoded(noise)[:3000],
        "png": encoded(noise, "PNG")[:3000],
        "complaint 14, MPO": mpo[:3000],
        "complaint 15, HEIC": heic(noise)[:900],
        "postscript": encoded(noise, "EPS"),
    }


@pytest.mark.parametrize("name", damaged_files())
def test_damaged_files_are_unreadable(name):
    import privlens.detection.yolo  # noqa: F401  (Ultralytics patches Pillow's `open`)

    with pytest.raises(UnreadablePhoto):
        read(damaged_files()[name])


def test_photos_are_found_by_name_or_by_content(tmp_path):
    (tmp_path / "été").mkdir()
    photos = ["A.JPG", "no-extension", "png-inside.jpg", "raw.DNG", "wrong.txt", "été/写真.jpeg"]
    for name in [*photos, "._A.JPG"]:
        (tmp_path / name).write_bytes(encoded(quadrants(), "PNG"))
    (tmp_path / "notes.txt").write_text("not a photo")
    (tmp_path / "été" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    found = list(find_photos(tmp_path))
    assert found == [tmp_path / name for name in photos]
    for path in found:
        assert_quadrants(read_photo(path))
