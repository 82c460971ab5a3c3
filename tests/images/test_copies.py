"""What a copy keeps, with exiftool as the witness."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from everyday import packaged
from PIL import Image, ImageCms
from witnesses import filled, looks_alike, personal_tags, upright

from privlens.images.covering import covered_copy
from privlens.images.giveaways import giveaways

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool on the PATH")
PHOTO = packaged("skimage", "data/coffee.png").resize((120, 80))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TAGS = {
    "GPS position": ["-GPSLatitude=51.5", "-GPSLongitude=0.1"],
    "owner's name": ["-Artist=SECRET"],
    "serial number": ["-SerialNumber=SECRET"],
    "named faces": ["-XMP-mwg-rs:RegionName=SECRET"],
}


def tagged(path, *tags, **options):
    PHOTO.save(path, icc_profile=PROFILE, **options)
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, path], check=True)
    return path


def copy_of(path, regions=()):
    copy = path.with_stem("copy")
    copy.write_bytes(covered_copy(path.read_bytes(), regions).data)
    return copy


@pytest.mark.parametrize("what", TAGS)
def test_what_metadata_gives_away_is_named_without_its_value(tmp_path, what):
    assert giveaways(tagged(tmp_path / "a.jpg", *TAGS[what])) == [f"{what} in the metadata"]


@pytest.mark.parametrize(
    ("suffix", "options"), [("jpg", {}), ("jpg", {"progressive": True}), ("png", {})]
)
def test_only_pixels_orientation_and_colours_stay(tmp_path, suffix, options):
    PHOTO.reduce(4).save(small := tmp_path / "small.jpg")
    tags = [tag for each in TAGS.values() for tag in each]
    tags += ["-Orientation#=6", "-Comment=SECRET", f"-ThumbnailImage<={small}"]
    original = tagged(tmp_path / f"a.{suffix}", *tags, **options)
    original.write_bytes(original.read_bytes() + b"\0\0\0\x18ftypmp42SECRET")
    assert "thumbnail in the metadata" in giveaways(original) and personal_tags(original)

    copy = copy_of(original)
    assert personal_tags(copy) == giveaways(copy) == [] and b"SECRET" not in copy.read_bytes()
    assert np.array_equal(upright(copy), upright(original))
    assert Image.open(copy).info["icc_profile"] == PROFILE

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
    copy = Image.open(io.BytesIO(covered_copy(data.getvalue(), [(-5, -5, 45, 45)]).data))
    pixels = np.asarray(copy)
    assert (pixels[:40, :40] == pixels[0, 0]).all() and (pixels != pixels[0, 0]).any()


def test_real_cameras_files(real_data, tmp_path):
    # Decoding the two large HEIC files is left to benchmarks/model_card.py.
    for original in sorted(real_data("metadata").glob("*.jpg")):
        copy = tmp_path / original.name
        copy.write_bytes(covered_copy(original.read_bytes(), []).data)
        assert personal_tags(copy) == [] and looks_alike(original, copy), original.name
