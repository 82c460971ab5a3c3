"""Levels, `--ignore`, `--fail-on`, teaching and the gallery, on drawn scenes."""

import json
import subprocess
from pathlib import Path

import pytest
from browser import opened
from drawn_eyes import scene

import privlens
from privlens import Finding

SPECK, NEAR, CLOSE = (5, 5, 10, 10), (5, 5, 30, 30), (5, 5, 55, 55)
CORNER, LINE = (80, 80, 10, 10), (10, 70, 40, 8)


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


@pytest.fixture
def taught(run):
    """Someone who minds dogs, but neither plates nor, they say, their IBAN."""
    scene(dog=NEAR).save("in/rex.png")
    scene(number_plate=LINE).save("in/my-car.png")
    scene(iban=LINE).save("in/bill.png")
    done = run("teach --private in/rex.png --public in/my-car.png --public in/bill.png", *PROFILE)
    assert "2 of these 2 now get your verdict" in done.stdout
    return Path(PROFILE[1])


PROFILE = "--profile", "mine.json"


def test_a_profile_carries_over_to_other_photos_and_hides_nothing_high(taught, caplog):
    def findings(**things):
        return scanned(scene(**things), profile=taught).findings

    assert findings(dog=CLOSE) == [Finding("dog", "medium", CLOSE)]
    assert findings(number_plate=NEAR) == [Finding("number plate", "low", NEAR)]
    assert findings(number_plate=LINE, person=NEAR)[0] == Finding("person", "medium", NEAR)
    assert findings() == []
    taught.write_text(json.dumps(json.loads(taught.read_text()) | {"minds": {"iban": -99}}))
    assert findings(iban=LINE) == [Finding("iban", "high", LINE)]


def test_a_profile_is_small_and_names_no_file(taught):
    text = taught.read_text()
    assert len(text) < 600 and not any(word in text for word in ("rex", "my-car", "png", "/"))
    assert json.loads(text)["minds"]["dog"] > 0 > json.loads(text)["minds"]["number plate"]


def test_teaching_again_adds_and_corrects(taught, run):
    assert "holds 2 examples" in run("teach --public in/rex.png", *PROFILE).stdout
    assert scanned(scene(dog=CLOSE), profile=taught).verdict == "public"
    assert scanned(scene(number_plate=NEAR), profile=taught).verdict == "public"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"name": "some other program"}', "not a profile"),
        ('{"format": "privlens profile", "version": 2}', "upgrade privlens"),
        ('{"format": "privlens profile", "version": 1, "minds": {"dog": "very"}}', "minds"),
    ],
)
def test_another_file_is_neither_misread_nor_replaced(run, content, message):
    scene(dog=NEAR).save("in/a.png")
    Path("mine.json").write_text(content)
    for command in ("scan in", "teach --private in"):
        error = str(run(command, *PROFILE).exception)
        assert "mine.json" in error and message in error
    assert Path("mine.json").read_text() == content


def test_contradicting_examples_are_refused(run):
    scene().save("in/a.png")
    assert "both private and" in str(
        run("teach --private in --public in/a.png", *PROFILE).exception
    )


def test_the_gallery_sorts_filters_and_gives_a_command_that_a_shell_takes_as_meant(run, tmp_path):
    hostile = "b '$(touch gone)' <i>\n.png"
    photos = {"a.png": {}, hostile: {"person": NEAR}, "c.png": {"person": SPECK, "iban": LINE}}
    for name, things in photos.items():
        scene(**things).save(f"in/{name}")
    run("scan in --html page.html")
    with opened(tmp_path / "page.html") as page:
        assert page.locator(".card .badge").all_text_contents() == ["high", "medium", "none"]
        assert page.locator(".box").all_text_contents() == ["person", "iban", "person"]
        page.select_option("#kind", "person")
        page.uncheck(".level-filter[value=high]")
        assert page.locator(".card:visible .id").all_text_contents() == [f"in/{hostile}"]
        page.click(".card:visible .mark[value=public]")
        command = page.inner_text("#command")
    shown = 'privlens() { printf "%s\\0" "$@"; }; '
    given = subprocess.run(["bash", "-c", shown + command], capture_output=True, text=True).stdout
    assert given.split("\0")[:3] == ["teach", "--public", f"{tmp_path}/in/{hostile}"]
    assert run("", *given.split("\0")[:-1]).exit_code == 0
    assert scanned(scene(person=NEAR), profile="privlens-profile.json").verdict == "public"
