import io
import os
import struct
import zlib
from contextlib import suppress

import numpy as np
import pillow_heif
import pytest
from loopback import encoded
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational
from profiles import cmyk_profile, wide_gamut_profile

from privlens.images import photos
from privlens.images.listing import find_photos
from privlens.images.metadata import has_position
from privlens.images.photos import UnreadablePhoto, read_photo, size_of
from privlens.images.thumbnails import thumbnail

XMP = (
    b'<x:xmpmeta xmlns:x="x" xmlns:rdf="r" xmlns:exif="e" xmlns:drone-dji="d">'
    b"<rdf:RDF>%s</rdf:RDF></x:xmpmeta>"
)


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
def test_a_tagged_photo_matches_its_upright_copy(kind, orientation):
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
    assert has_position(Image.open(io.BytesIO(encoded(quadrants(), exif=exif))))
    assert has_position(Image.open(io.BytesIO(encoded(quadrants(), "TIFF", exif=exif.tobytes()))))
    assert has_position(Image.open(io.BytesIO(heic(quadrants(), exif=exif.tobytes()))))
    assert not has_position(Image.open(io.BytesIO(encoded(quadrants()))))


@pytest.mark.parametrize("size", [(16320, 12240), (20992, 10496)])
def test_a_200_megapixel_photo_and_a_panorama_work(size):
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
        "mpo": mpo[:3000],
        "heic": heic(noise)[:900],
        "postscript": encoded(noise, "EPS"),
    }


@pytest.mark.parametrize("name", damaged_files())
def test_damaged_files_are_unreadable(name):
    import privlens.vision.detectors.yolo  # noqa: F401  (Ultralytics patches Pillow's `open`)

    with pytest.raises(UnreadablePhoto):
        read(damaged_files()[name])


def test_photos_are_found_by_name_or_by_content(tmp_path):
    (tmp_path / "été").mkdir()
    names = ["A.JPG", "no-extension", "png-inside.jpg", "raw.DNG", "wrong.txt", "été/写真.jpeg"]
    for name in [*names, "._A.JPG"]:
        (tmp_path / name).write_bytes(encoded(quadrants(), "PNG"))
    (tmp_path / "notes.txt").write_text("not a photo")
    (tmp_path / "été" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    found = list(find_photos(tmp_path))
    assert found == [tmp_path / name for name in names]
    for path in found:
        assert_quadrants(read_photo(path))


@pytest.mark.parametrize("kind", ["JPEG", "WEBP"])
@pytest.mark.parametrize(
    ("xmp", "expected"),
    [
        (b'<rdf:Description exif:GPSLatitude="12,30.0N"/>', True),
        (b"<rdf:Description><exif:GPSLongitude>0,7.6W</exif:GPSLongitude></rdf:Description>", True),
        (b'<rdf:Description drone-dji:GpsLatitude="-33.8"/>', True),
        (
            b'<rdf:Description exif:GPSLatitude="0,0.0N" exif:GPSVersionID="2.2"/>',
            False,
        ),
    ],
)
def test_a_position_in_xmp(kind, xmp, expected):
    packet = XMP % xmp
    assert has_position(Image.open(io.BytesIO(encoded(quadrants(), kind, xmp=packet)))) == expected


@pytest.mark.parametrize("nothing", [IFDRational(0, 0), 0.0])
def test_a_camera_without_a_fix_gives_no_position(nothing):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (nothing,) * 3}
    assert not has_position(Image.open(io.BytesIO(encoded(quadrants(), exif=exif))))


def test_an_odd_tag_does_not_keep_a_photo_from_being_turned():
    # Orientation 6, and a resolution that is text in place of a fraction.
    tags = struct.pack("<HHIHxx", 274, 3, 1, 6) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + tags + bytes(4)
    assert_quadrants(read(encoded(quadrants().transpose(Image.Transpose.ROTATE_90), exif=exif)))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixel(options):
    for seed in range(12):
        pixels = np.random.default_rng(seed).integers(0, 255, (24, 40, 3), np.uint8)
        data = encoded(Image.fromarray(pixels), **options)
        whole = read(data).image.tobytes()
        assert read(data[:-2]).image.tobytes() == whole
    for length in range(len(data) - 2):
        with suppress(UnreadablePhoto):
            assert read(data[:length]).image.tobytes() == whole


@pytest.mark.parametrize(
    ("mode", "colour", "profile", "expected"),
    [
        ("RGB", (234, 51, 35), wide_gamut_profile(), (255, 0, 0)),  # sRGB's red, in P3
        ("RGBA", (117, 251, 76, 255), wide_gamut_profile(), (0, 255, 0)),
        ("CMYK", (255, 0, 0, 0), cmyk_profile(), (255, 255, 255)),
        ("CMYK", (0, 0, 0, 128), cmyk_profile(), (119, 119, 119)),  # L* 50
        ("RGB", (234, 51, 35), b"damaged", (234, 51, 35)),
    ],
    ids=range(5),
)
def test_colour_profiles_are_converted_to_srgb(mode, colour, profile, expected):
    data = encoded(Image.new(mode, (8, 8), colour), "TIFF", icc_profile=profile)
    np.testing.assert_allclose(read(data).image.getpixel((0, 0)), expected, atol=5)


def test_a_thread_of_a_photo_is_refused():
    with pytest.raises(UnreadablePhoto, match="60 times as long as wide"):
        read(encoded(Image.new("L", (1, 60_000)), "PNG"))


@pytest.mark.parametrize(
    "box", [(200, 10, -180, 50), (1300, 40, 600, 900), (10, 10, 0, 0), (10, 10, 90, 20)]
)
def test_a_box_that_cannot_be_this_photos_obscures_all_of_it(box):
    photo = read(encoded(Image.effect_noise((70, 70), 80), "PNG"))
    blocks = np.asarray(thumbnail(photo, 70, [box]))
    assert (blocks == blocks[::10, ::10].repeat(10, 0).repeat(10, 1)).all()


@pytest.mark.parametrize("tags", [{254: 1}, {50706: b"\1\4\0\0"}], ids=["NEF", "DNG"])
def test_a_cameras_raw_file_is_not_judged_by_its_thumbnail(tags):
    with pytest.raises(UnreadablePhoto, match="RAW"):
        read(encoded(quadrants(), "TIFF", tiffinfo=tags))


def test_transparency_is_removed_without_a_second_whole_copy(monkeypatch):
    image, sizes, convert = Image.new("RGBA", (3300, 3300), (0, 0, 0, 128)), [], Image.Image.convert
    monkeypatch.setattr(photos, "PIXELS_AT_ONCE", 2**18)
    monkeypatch.setattr(
        Image.Image,
        "convert",
        lambda own, *given: (sizes.append(own.height), convert(own, *given))[1],
    )
    assert photos.as_photo(image).image.getcolors() == [(1650**2, (127, 127, 127))]
    assert max(sizes) < 100


def test_a_lack_of_memory_is_not_called_damage(monkeypatch):
    monkeypatch.setattr(photos, "as_photo", lambda *_: bytes(2**60))
    with pytest.raises(UnreadablePhoto, match="not enough memory"):
        read(encoded(quadrants()))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_the_size_from_the_header_is_the_upright_one(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 20)).save(path := tmp_path / f"a.{suffix}", exif=exif)
    assert size_of(str(path)) == read_photo(path).size == (20, 40)
