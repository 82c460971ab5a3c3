"""What a copy keeps, with exiftool as the witness."""

import io
import shutil
import subprocess

import numpy as np
import pillow_heif
import pytest
from carriers import chunk, png
from everyday import packaged
from loopback import encoded
from PIL import ExifTags, Image, ImageCms
from profiles import wide_gamut_profile
from witnesses import filled, looks_alike, personal_tags, upright

from privlens.core.regions import Region
from privlens.images.copies import make_copy
from privlens.images.photos import read_photo
from privlens.images.pictures import decode
from privlens.scanning.sources import facts_of

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool on the PATH")
PHOTO = packaged("skimage", "data/coffee.png").resize((120, 80))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TAGS = {
    "GPS position": ["-GPSLatitude=51.5", "-GPSLongitude=0.1"],
    "owner's name": ["-Artist=SECRET"],
    "serial number": ["-SerialNumber=SECRET"],
    "place": ["-IPTC:City=SECRET"],
    "contact details": ["-XMP-iptcCore:CreatorWorkEmail=SECRET"],
    "named faces": ["-XMP-mwg-rs:RegionName=SECRET"],
}


def tagged(path, *tags, **options):
    PHOTO.save(path, icc_profile=PROFILE, **options)
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, path], check=True)
    return path


def kinds_in(path):
    return facts_of(path.read_bytes()).metadata


def copy_of(path, boxes=()):
    copy = path.with_stem("copy")
    copy.write_bytes(
        make_copy(decode(path.read_bytes()), [Region("", 1, box) for box in boxes]).data
    )
    return copy


@pytest.mark.parametrize("what", TAGS)
def test_what_metadata_gives_away_is_named_without_its_value(tmp_path, what):
    assert kinds_in(tagged(tmp_path / "a.jpg", *TAGS[what])) == [what]


@pytest.mark.parametrize(
    ("suffix", "options"), [("jpg", {}), ("jpg", {"progressive": True}), ("png", {})]
)
def test_only_pixels_orientation_and_colours_stay(tmp_path, suffix, options):
    PHOTO.reduce(4).save(small := tmp_path / "small.jpg")
    tags = [tag for each in TAGS.values() for tag in each]
    tags += ["-Orientation#=6", "-Comment=SECRET", f"-ThumbnailImage<={small}"]
    original = tagged(tmp_path / f"a.{suffix}", *tags, **options)
    original.write_bytes(original.read_bytes() + b"\0\0\0\x18ftypmp42SECRET")
    assert "thumbnail" in kinds_in(original) and personal_tags(original)

    copy = copy_of(original)
    assert personal_tags(copy) == kinds_in(copy) == [] and b"SECRET" not in copy.read_bytes()
    assert np.array_equal(upright(copy), upright(original))
    assert read_photo(copy).image.tobytes() == read_photo(original).image.tobytes()

    copy = copy_of(original, [(0, 90, 40, 30)])  # upright, it is 80 wide and 120 high
    assert personal_tags(copy) == [] and b"SECRET" not in copy.read_bytes()
    assert filled(copy)[92:, :38].all() and filled(copy).mean() < 0.15


@pytest.mark.parametrize("suffix", ["webp", "tif", "avif"])
def test_other_formats_lose_theirs_too(tmp_path, suffix):
    original = tagged(tmp_path / f"a.{suffix}", *TAGS["owner's name"], *TAGS["named faces"])
    assert b"SECRET" in original.read_bytes()
    copy = copy_of(original)
    assert b"SECRET" not in copy.read_bytes() and Image.open(copy).size == PHOTO.size


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGBA", "CMYK", "I;16"])
def test_every_mode_can_be_covered(mode):
    PHOTO.convert("L" if mode == "I;16" else mode).convert(mode).save(data := io.BytesIO(), "TIFF")
    copy = Image.open(
        io.BytesIO(make_copy(decode(data.getvalue()), [Region("", 1, (-5, -5, 45, 45))]).data)
    )
    pixels = np.asarray(copy)
    assert (pixels[:40, :40] == pixels[0, 0]).all() and (pixels != pixels[0, 0]).any()


def test_real_cameras_files(real_data, tmp_path):
    # Decoding the two large HEIC files is left to benchmarks/model_card.py.
    for original in sorted(real_data("metadata").glob("*.jpg")):
        copy = tmp_path / original.name
        copy.write_bytes(make_copy(decode(original.read_bytes())).data)
        assert personal_tags(copy) == [] and looks_alike(original, copy), original.name


def copied(data, paint=False):
    copy = make_copy(decode(data), [Region("", 1, (0, 0, 2, 2))] if paint else [])
    return Image.open(io.BytesIO(copy.data)), copy


def shown_colour(copy):
    return read_photo(io.BytesIO(copy.data)).image.getpixel((12, 12))


@pytest.mark.parametrize("paint", [False, True])
def test_a_colour_profile_loses_its_names_and_keeps_its_colours(paint):
    profile = wide_gamut_profile().replace("Wide".encode("utf-16-be"), "JANE".encode("utf-16-be"))
    data = encoded(Image.new("RGB", (16, 16), (234, 51, 35)), icc_profile=profile, quality=98)
    _, copy = copied(data, paint)
    assert "JANE".encode("utf-16-be") in data and b"J\0A\0N" not in copy.data
    np.testing.assert_allclose(shown_colour(copy), (255, 0, 0), atol=12)


def in_p3(kind):
    """sRGB's red, in Display P3 as CSS Color 4 gives it, and named by its code points alone."""
    image = Image.new("RGB", (16, 16), (234, 51, 35))
    if kind == "PNG":
        return png(16, 16, np.array(image), before=chunk(b"cICP", bytes([12, 13, 0, 1])))
    if kind == "AVIF":
        return encoded(image, kind, quality=98).replace(b"nclx\0\1\0\x0d", b"nclx\0\x0c\0\x0d")
    options = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
    pillow_heif.from_pillow(image).save(stream := io.BytesIO(), quality=98, **options)
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["HEIC", "AVIF", "PNG"])
def test_colours_that_are_named_by_code_points_stay(kind):
    _, copy = copied(in_p3(kind), paint=True)
    if kind == "PNG":
        assert chunk(b"cICP", bytes([12, 13, 0, 1])) in copy.data
    else:
        np.testing.assert_allclose(shown_colour(copy), (255, 0, 0), atol=14)


@pytest.mark.parametrize("paint", [False, True])
def test_adobe_rgb_that_only_exif_names_stays(paint):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 65535, ExifTags.IFD.Interop: {1: "R03"}}
    data = encoded(
        Image.new("RGB", (16, 16), (144, 255, 60)), exif=exif, quality=98
    )  # sRGB's green
    np.testing.assert_allclose(shown_colour(copied(data, paint)[1]), (0, 255, 0), atol=14)


@pytest.mark.parametrize("paint", [False, True])
def test_deep_grey_with_a_transparent_value_keeps_its_picture(paint):
    values = np.linspace(0, 60000, 256).reshape(16, 16).astype(">u2")
    image, _ = copied(png(16, 16, values, 16, 0, before=chunk(b"tRNS", bytes(2))), paint)
    assert np.array_equal(np.asarray(image)[2:], values[2:])


def test_depth_and_resolution_are_kept_or_their_loss_is_said():
    deep = png(16, 16, np.full((16, 16, 3), 30_001, ">u2"), 16)
    assert (copied(deep)[1].data[24], copied(deep)[1].losses) == (16, [])
    assert copied(deep, paint=True)[1].losses == ["its 16 bits a colour become 8"]
    for kind, paint in [("JPEG", False), ("JPEG", True), ("PNG", False), ("PNG", True)]:
        image, _ = copied(encoded(PHOTO, kind, dpi=(300, 300)), paint)
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_an_animated_pngs_copy_is_the_first_frame_that_is_shown():
    unseen, *frames = (Image.new("RGB", (16, 16), colour) for colour in ("red", "lime", "blue"))
    _, copy = copied(
        encoded(unseen, "PNG", save_all=True, append_images=frames, default_image=True)
    )
    assert (shown_colour(copy), copy.losses) == (
        (0, 255, 0),
        ["only the first of its 2 pictures is copied"],
    )


@pytest.mark.parametrize("boxes", [[], [(0, 0, 9, 9)]])
def test_a_panorama_keeps_its_projection_but_not_its_heading_and_a_lost_gain_map_is_said(boxes):
    tags = {"ProjectionType": "equirectangular", "FullPanoWidthPixels": "64"}
    stated = tags | {"PoseHeadingDegrees": "123.4", "CroppedAreaTopPixels": "SECRET"}
    xmp = (
        '<x:xmpmeta xmlns:x="x"><rdf:RDF xmlns:rdf="r"><rdf:Description xmlns:GPano="g"'
        ' xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" '
        + " ".join(f'GPano:{name}="{value}"' for name, value in stated.items())
        + "/></rdf:RDF></x:xmpmeta>"
    )
    Image.new("RGB", (64, 32)).save(stream := io.BytesIO(), "JPEG", xmp=xmp.encode())
    copy = make_copy(decode(stream.getvalue()), [Region("", 1, box) for box in boxes])
    kept = Image.open(io.BytesIO(copy.data)).getxmp()["xmpmeta"]["RDF"]["Description"]
    assert kept == {"about": "", "UsePanoramaViewer": "True", **tags}
    assert "gain map is lost" in copy.losses[0]


def test_a_tiff_of_12_bits_is_as_bright_in_its_copy(real_data):
    copy = make_copy(decode((real_data("faults") / "grey-12-bit.tif").read_bytes()))
    assert np.median(read_photo(io.BytesIO(copy.data)).image) > 100
