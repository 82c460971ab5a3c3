"""`--keep-metadata`, with exiftool as the witness."""

import json
import shutil
import subprocess
from pathlib import Path

import pillow_heif
import pytest
from drawn import NEAR, scene

import privlens

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
KEPT = {
    "date": {"DateTimeOriginal": "2020:02:03 04:05:06"},
    "camera": {"Make": "Madeup", "Model": "M 1", "LensModel": "50mm", "FNumber": 2.8, "ISO": 400},
    "credit": {"Artist": "A made-up name"},
}
NEVER = {
    "GPSLatitude": 51.5,
    "SerialNumber": "SECRET",
    "LensSerialNumber": "SECRET",
    "OwnerName": "SECRET",
    "ImageUniqueID": "SECRET",
    "OffsetTimeOriginal": "+05:45",
}


def tags_of(*paths):
    printed = subprocess.run(["exiftool", "-json", "-G1", "-a", *paths], capture_output=True).stdout
    return json.loads(printed)


@pytest.mark.parametrize("groups", ["date", "Camera", "date,camera, credit"])
def test_those_groups_are_kept_and_nothing_else(run, groups):
    for suffix in ("jpg", "png", "webp", "tif", "avif", "heic"):
        for name, image in {"bare": scene(), "covered": scene(person=NEAR)}.items():
            saved = pillow_heif.from_pillow(image) if suffix == "heic" else image
            saved.save(f"in/{name}-{suffix}.{suffix}")
    every = {tag: value for group in (*KEPT.values(), NEVER) for tag, value in group.items()}
    tags = [f"-EXIF:{tag}={value}" for tag, value in every.items()]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, "in"], check=True)
    assert run("clean in --out out --keep-metadata", groups).exit_code == 0
    expected = {t: v for name in KEPT if name in groups.lower() for t, v in KEPT[name].items()}
    copies = tags_of("out")
    assert len(copies) == 12
    for copy in copies:
        read = {name.partition(":")[2]: value for name, value in copy.items()}
        assert {tag: read[tag] for tag in every if tag in read} == expected, copy["SourceFile"]
        assert b"SECRET" not in Path(copy["SourceFile"]).read_bytes() and "Warning" not in read


def test_real_cameras_keep_their_date_and_settings_but_no_position_serial_number_or_notes(
    drawn, real_data
):
    results = privlens.clean(real_data("metadata"), "out", hide="none", keep_metadata="date,camera")
    originals = tags_of(*(result.path for result in results))
    assert any("GPS:GPSLatitude" in each for each in originals)
    for original, copy in zip(originals, tags_of(*(r.copy for r in results)), strict=True):
        for tag in ("ExifIFD:DateTimeOriginal", "ExifIFD:ExposureTime", "IFD0:Model"):
            assert tag not in original or copy[tag] == original[tag], original["SourceFile"]
        groups = {name.partition(":")[0] for name in copy if not name.startswith("ICC")}
        assert groups <= {
            *[
                "SourceFile",
                "ExifTool",
                "System",
                "File",
                "JFIF",
                "Adobe",
                "IFD0",
                "ExifIFD",
                "Composite",
            ]
        }
        assert not [
            name for name in copy if "Serial" in name or "GPS" in name or "MakerNote" in name
        ]


def test_a_plan_remembers_them_and_no_other_group_is_known(drawn):
    scene().save("in/a.jpg")
    subprocess.run(
        ["exiftool", "-q", "-overwrite_original", "-XMP:DateCreated=2020:02:03 04:05", "in"]
    )
    privlens.clean("in", dry_run=True, keep_metadata=["date"], record="plan.json")
    (result,) = privlens.clean(plan="plan.json", out="out")
    assert tags_of(result.copy)[0]["ExifIFD:DateTimeOriginal"] == "2020:02:03 04:05:00"
    with pytest.raises(privlens.PrivlensError, match="'gps' cannot be kept; choose from camera"):
        privlens.clean("in", "out", keep_metadata="date,gps")
