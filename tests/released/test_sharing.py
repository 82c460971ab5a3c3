"""The profile, the plan, the ledger and the review's entries of 7e2f59a (capture.py)."""

import json
from pathlib import Path

import numpy as np
import pytest
from archives import unpack_sharing
from PIL import Image
from reviewing import review
from typer.testing import CliRunner

import privlens
from privlens.cli import app

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("released_sharing")]
DRAWN = [100, 60, 120, 80]


@pytest.fixture
def captured(tmp_path, monkeypatch):
    return unpack_sharing(tmp_path, monkeypatch)


def is_covered(name):
    left, top, width, height = DRAWN
    inside = Image.open(name).crop((left + 4, top + 4, left + width - 4, top + height - 4))
    return np.asarray(inside.convert("L")).std() < 2


def test_its_profile_grades_as_it_did(captured):
    results = privlens.Scanner(profile="profile.json", precision="float32").scan("in")
    assert [(result.path, result.verdict) for result in results] == [
        (old["path"], old["verdict"]) for old in captured["taught"]
    ]


def test_its_plan_paints_the_copies_that_it_did(captured):
    assert CliRunner().invoke(app, "clean --plan plan.json --out again").exit_code == 0
    assert len(list(Path("again").iterdir())) == 5
    for name in ("form.jpg", "portrait.jpg", "landscape.jpg"):
        now, before = (np.asarray(Image.open(f"{out}/{name}"), int) for out in ("again", "out"))
        assert np.abs(now - before).mean() < 0.5


def test_its_review_keeps_the_drawn_cover_and_the_decisions_and_knows_its_copies(captured):
    assert is_covered("out/cat.jpg") and not is_covered("in/cat.jpg")
    with review(precision="float32") as client:
        photos = client.settled()
        assert {name: photo["decision"] for name, photo in photos.items()} == {
            "cat.jpg": "accepted",
            "coffee.jpg": "left out",
            "form.jpg": "undecided",
            "landscape.jpg": "undecided",
            "portrait.jpg": "accepted",
        }
        covers = client.detail("cat.jpg")["switches"]
        assert [cover["box"] for cover in covers if cover["kind"] == "drawn"] == [DRAWN]
        client.decide("left out", "landscape.jpg")
        client.write()
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "cat.jpg",
        "form.jpg",
        "portrait.jpg",
    ]
    assert is_covered("out/cat.jpg")


def test_clean_obeys_its_review_after_the_originals_were_renamed(captured):
    Path("in").rename("trip")
    results = privlens.clean("trip", "out", precision="float32", keep_metadata="date")
    assert {Path(result.path).stem: result.status for result in results} == {
        "cat": "painted",
        "coffee": "not copied",
        "form": "clean",
        "landscape": "clean",
        "portrait": "clean",
    }
    assert is_covered("out/cat.jpg") and len(list(Path("out").iterdir())) == 4


def test_a_person_whom_its_review_showed_still_shows_with_their_face(captured):
    for path in Path("state").glob("privlens/reviews/*/*.json"):
        entry = json.loads(path.read_text())
        regions = entry["scanned"]["regions"]
        if regions and regions[0]["kind"] == "person":  # as its page switched them off
            entry["edited"] = [region | {"cover": False} for region in regions]
            path.write_text(json.dumps(entry))
    (result,) = privlens.clean("in/portrait.jpg", "out", precision="float32")
    now, original = (np.asarray(Image.open(f"{f}/portrait.jpg"), int) for f in ("out", "in"))
    assert result.status == "painted" and np.abs(now - original)[100:].mean() < 1
