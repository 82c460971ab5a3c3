"""Levels, `--ignore`, `--fail-on` and the gallery, on drawn scenes."""

import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from browser import opened
from drawn import CLOSE, CORNER, LINE, NEAR, SPECK, scene
from PIL import Image

import privlens


def scanned(image, **options):
    return next(privlens.Scanner(**options).scan(image))


@pytest.mark.parametrize(
    ("things", "level", "reason"),
    [
        ({"dog": NEAR}, "none", "no people"),
        ({"person": SPECK}, "low", "one person, too small to recognise"),
        ({"person": NEAR}, "medium", "one person"),
        ({"person": CLOSE, "street": CORNER}, "medium", "one person, close up"),
        ({"text": LINE}, "none", "no people"),
        ({"number_plate": LINE}, "medium", "number plate"),
        ({"home_interior": CORNER}, "medium", "home interior"),
        ({"person": NEAR, "iban": LINE}, "high", "iban"),
    ],
)
def test_a_photo_takes_its_highest_finding(drawn, things, level, reason):
    result = scanned(scene(**things))
    assert (result.level, result.reasons[0]) == (level, reason)
    assert (result.verdict == "private") == (level in ("medium", "high"))


def test_findings_in_json(run):
    scene(person=SPECK, iban=LINE, home_interior=CORNER).save("in/a.png")
    assert json.loads(run("scan in --json").stdout)["findings"] == [
        {"kind": "iban", "level": "high", "box": [*LINE]},
        {"kind": "home interior", "level": "medium", "box": None},
        {"kind": "person", "level": "low", "box": [*SPECK]},
    ]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("", 0),
        ("--fail-on HIGH", 0),
        ("--fail-on medium", 1),
        ("--fail-on-private --ignore Number_Plate", 0),
        ("--fail-on low --ignore number-plate", 1),
        ("--fail-on low --ignore number-plate,person", 0),
    ],
)
def test_exit_status(run, options, status):
    scene(person=SPECK, number_plate=LINE).save("in/a.png")
    assert run(f"scan in {options}").exit_code == status


def test_what_was_not_looked_at_fails_at_any_level(run):
    Path("in/a.jpg").write_text("not a photo")
    assert run("scan in --fail-on high").exit_code == 1


def test_a_misspelt_kind_is_refused(drawn):
    with pytest.raises(privlens.PrivlensError, match=r"'numbr plate'.*'number plate'"):
        privlens.Scanner(ignore="numbr plate")


def test_the_gallery_sorts_and_its_filters_agree_with_its_cards(run, tmp_path):
    hostile = "b '$(touch gone)' <i>\n.png"
    photos = {"a.png": {}, hostile: {"person": NEAR}, "c.png": {"person": SPECK, "iban": LINE}}
    for name, things in photos.items():
        scene(**things).save(f"in/{name}")
    run("scan in --html page.html")
    with opened(tmp_path / "page.html") as page:
        assert page.locator(".card .badge").all_text_contents() == ["high", "medium", "none"]
        assert page.locator(".box").all_text_contents() == ["2", "1", "1"]  # its kind's number
        page.select_option("#kind", "person")
        assert page.locator(".card:visible .kinds").all_inner_texts() == [
            "1 iban 2 person",
            "1 person",
        ]
        page.uncheck(".level-filter[value=high]")
        shown = hostile.replace("\n", "\\n")
        assert page.locator(".card:visible .id").all_text_contents() == [f"in/{shown}"]


def test_size_is_judged_in_pixels_too(drawn):
    tall = scene((400, 8000), person=(20, 3000, 300, 400))  # 4% of the picture
    assert scanned(tall).findings[0].level == "medium"
    assert scanned(scene((400, 8000), person=(20, 3000, 100, 130))).findings[0].level == "low"


def test_a_link_to_itself_is_unreadable(run):
    Path("in/loop.jpg").symlink_to("loop.jpg")
    scene(dog=NEAR).save("in/a.png")
    assert [result.verdict for result in privlens.Scanner().scan("in")] == ["public", "unreadable"]
    for command in ("scan in --csv s.csv", "teach --private in --profile p.json"):
        assert run(command).exit_code == 0
    assert "1 clean, 0 still private, 1 not copied" in run("clean in --out out").stderr


def test_outputs_are_their_owners_alone_and_high_findings_are_obscured(run):
    noise = Image.effect_noise((100, 100), 20).convert("RGB")
    noise.paste(scene(nudity=CORNER).crop((80, 80, 90, 90)), (80, 80))
    noise.save("in/a.png")
    noise.crop((0, 0, 70, 70)).save("in/b.png")
    run("scan in --html page.html --csv table.csv")
    assert [Path(name).stat().st_mode & 0o777 for name in ("page.html", "table.csv")] == [0o600] * 2
    pictures = re.findall(r"base64,([^\"]+)", Path("page.html").read_text())
    high, harmless = (Image.open(io.BytesIO(base64.b64decode(each))) for each in pictures)
    details = [np.abs(np.diff(np.asarray(p.convert("L"), float))).mean() for p in (high, harmless)]
    assert details[0] < 0.1 * details[1]
