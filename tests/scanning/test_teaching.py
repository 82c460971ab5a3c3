"""`privlens teach` and profiles, on drawn scenes."""

import json
from pathlib import Path

import pytest
from drawn import CLOSE, LINE, NEAR, scene

import privlens
from privlens import Finding
from privlens.scanning import teaching
from privlens.scanning.judges import RuleJudge


def scanned(image, **options):
    return next(privlens.Scanner(**options).scan(image))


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
        ('{"format": "privlens profile", "version": 1,}', "not JSON"),
        ('{"name": "some other program"}', "not a profile"),
        ('{"format": "privlens profile", "version": 3}', "upgrade privlens"),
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


def examples():
    return json.loads(Path("mine.json").read_text())["examples"]


def test_a_photo_is_known_by_its_bytes(run):
    scene(dog=NEAR).save("in/a.png")
    scene(dog=CLOSE).save("in/b.png")  # the same is seen in both
    Path("copy.png").write_bytes(Path("in/a.png").read_bytes())
    for photo in ("in/a.png", "in/b.png", "copy.png"):
        run(f"teach --private {photo}", *PROFILE)
    assert len(examples()) == 2


def test_two_teachers_at_once_both_keep_their_examples(drawn):
    scene(dog=NEAR).save("in/a.png")
    scene(person=NEAR).save("in/b.png")

    def load_while_another_teaches():
        teaching.teach([], [Path("in/b.png")], Path("mine.json"), RuleJudge)
        return RuleJudge()

    teaching.teach([Path("in/a.png")], [], Path("mine.json"), load_while_another_teaches)
    assert [example["verdict"] for example in examples()] == ["public", "private"]


def test_kinds_in_a_profile_are_read_as_typed_and_a_misspelt_one_is_named(taught):
    profile = json.loads(taught.read_text())
    taught.write_text(json.dumps(profile | {"minds": {"Licence_Plate": -9}}), "utf-8-sig")
    assert scanned(scene(number_plate=LINE), profile=taught).verdict == "public"
    taught.write_text(json.dumps(profile | {"minds": {"persn": -9}}))
    with pytest.raises(privlens.PrivlensError, match=r"mine\.json.*'persn'; did you mean 'person'"):
        privlens.Scanner(profile=taught)


def test_a_full_profile_can_be_corrected_but_takes_no_more(taught, run, monkeypatch):
    monkeypatch.setattr(teaching, "MOST_EXAMPLES", 2)
    assert run("teach --public in/rex.png", *PROFILE).exit_code == 0
    assert [example["verdict"] for example in examples()] == ["public", "public"]
    scene(person=NEAR).save("new.png")
    assert "limit of 2 examples" in str(run("teach --public new.png", *PROFILE).exception)
