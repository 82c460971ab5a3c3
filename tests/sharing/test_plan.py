"""`clean --record`, `--dry-run` and `--plan`."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from carriers import with_position
from drawn import CORNER, LINE, NEAR, files_in, scene, showing
from PIL import Image

import privlens

FACE = {"kind": "face", "box": [10, 20, 30, 40], "cover": True}


def write_plan(*photos, **changes):
    plan = {"format": "privlens plan", "version": 1, "photos": photos} | changes
    Path("plan.json").write_text(json.dumps(plan))


def painted(path):
    return (np.asarray(Image.open(path)) == 48).all(2)


@pytest.fixture
def recorded(run):
    Path("in/trip").mkdir()
    Path("in/trip/a.jpg").write_bytes(with_position(scene(person=NEAR, number_plate=LINE)))
    scene(home_interior=CORNER, person=NEAR).save("in/room.png")
    Path("in/broken.jpg").write_text("not a photo")
    assert run("clean in --out out --dry-run --record plan.json").exit_code == 1
    assert not Path("out").exists()
    return json.loads(Path("plan.json").read_text())


def test_the_least_plan_is_painted_as_it_stands_without_any_network(run, monkeypatch):
    monkeypatch.setattr("privlens.scanning.judges.DefaultFinder", None)
    scene().save("a.png")
    write_plan({"path": "a.png", "regions": [FACE, FACE | {"box": [60, 0, 9, 9], "cover": False}]})
    done = run("clean --plan plan.json --out out --json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["status"], result["covered_share"]) == (0, "painted", 0.12)
    assert painted("out/a.png")[20:60, 10:40].all() and painted("out/a.png").sum() == 30 * 40


def test_an_outline_limits_the_paint(drawn):
    scene().save("a.png")
    write_plan({"path": "a.png", "regions": [FACE | {"outline": [[10, 20], [40, 20], [10, 60]]}]})
    (result,) = privlens.clean(out="out", plan="plan.json")
    assert painted(result.copy)[25, 15] and not painted(result.copy)[55, 35]


def test_a_record_says_what_was_done_and_gives_the_same_copies(recorded, drawn, monkeypatch):
    photo = recorded["photos"][2]
    assert [region["kind"] for region in photo["regions"]] == ["number plate", "person"]
    assert photo["metadata_removed"] == ["GPS position"]
    assert recorded["options"]["hide"] == ["private"]
    assert recorded["versions"]["privlens"] == privlens.__version__
    assert Path("plan.json").stat().st_mode & 0o777 == 0o600
    direct = privlens.clean("in", "direct")
    hashes = [hashlib.sha256(files_in(f)["trip/a.jpg"]).hexdigest() for f in ("in", "direct")]
    assert [photo["sha256"], photo["outcome"]["copy_sha256"]] == hashes

    looks = drawn.looks
    monkeypatch.chdir("in/trip")
    results = privlens.clean(out="../../out", plan="../../plan.json")
    assert files_in("../../out") == files_in("../../direct") and drawn.looks == looks
    assert [result.status for result in results] == [result.status for result in direct]


def test_an_edited_record_renews_the_copy_and_is_not_called_clean(recorded):
    privlens.clean("in", "out")
    recorded["photos"][2]["regions"][1]["cover"] = False
    Path("plan.json").write_text(json.dumps(recorded))
    (result,) = privlens.clean("in/trip", "out", plan="plan.json")
    assert (result.status, showing("out/trip/a.jpg")) == ("painted", {"person"})


def test_an_outdated_plan_paints_nothing(recorded):
    scene(person=CORNER).save("in/trip/a.jpg")
    with pytest.raises(privlens.PrivlensError, match=r"plan\.json: in/trip/a\.jpg: has changed"):
        privlens.clean(out="out", plan="plan.json")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("photo", "message"),
    [
        ({"path": "absent.png"}, "absent.png: there is no such photo"),
        ({"path": "./a.png"}, "is in the plan twice"),
        ({"path": "plan.json"}, "not a photo"),
        ({"size": [200, 100]}, "the plan is for another size"),
        ({"copy_name": "../escape.png"}, "leads out of the folder"),
        ({"copy_name": "/tmp/escape.png"}, "leads out of the folder"),
        ({"regions": [FACE | {"box": [300, 20, 30, 40]}]}, "outside the picture"),
        ({"regions": [FACE | {"box": [0.1, 0.2, 0.3, 0.4]}]}, "smaller than a pixel"),
        ({"regions": [FACE | {"box": [10, 20, -30, 40]}]}, r"regions\.0\.box\.2: .*greater than 0"),
        ({"regions": [FACE | {"box": [10, 20, 30]}]}, r"regions\.0\.box\.3"),
        ({"regions": [FACE | {"box": [10, float("nan"), 30, 40]}]}, r"regions\.0\.box\.1"),
        ({"regions": [FACE | {"covr": False}]}, "covr: unknown"),
        ({"regions": [FACE | {"outline": [[70, 70], [90, 70], [70, 90]]}]}, "outside its box"),
    ],
)
def test_a_bad_plan_is_refused_by_name_and_paints_nothing(drawn, photo, message):
    for name in ("a.png", "b.png"):
        scene().save(name)
    write_plan({"path": "a.png", "regions": [FACE]}, {"path": "b.png", "regions": [FACE]} | photo)
    with pytest.raises(privlens.PrivlensError, match=rf"plan\.json: .*{message}"):
        privlens.clean(out="out", plan="plan.json")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("changes", "message"), [({"version": 2}, "upgrade privlens"), ({"format": "x"}, "not a plan")]
)
def test_another_format_or_a_later_version_is_refused(drawn, changes, message):
    write_plan({"path": "a.png", "regions": []}, **changes)
    with pytest.raises(privlens.PrivlensError, match=message):
        privlens.clean(out="out", plan="plan.json")


def test_a_record_replaces_no_other_file_and_a_plan_no_original(drawn):
    scene().save("in/a.png")
    before = files_in("in")
    with pytest.raises(privlens.PrivlensError, match="is no earlier record"):
        privlens.clean("in", "out", record="in/a.png")
    write_plan({"path": "in/a.png", "regions": [FACE]})
    with pytest.raises(privlens.PrivlensError, match="holds the originals"):
        privlens.clean(out="in", plan="plan.json")
    assert files_in("in") == before
