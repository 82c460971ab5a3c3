"""`privlens clean`, on drawn scenes. test_scan.py runs it with the real networks."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from drawn_eyes import OBJECTS, READ, boxes_in, scene
from loopback import encoded
from PIL import Image
from workspace import ROOT

import privlens

NEAR, LINE, CORNER = (5, 5, 30, 30), (10, 70, 40, 8), (80, 80, 10, 10)
BUSY = scene(person=NEAR, number_plate=LINE, dog=(60, 5, 30, 30), text=(60, 45, 30, 6))
KILLED_AT_THE_FOURTH = """
import os, signal, drawn_eyes, privlens
from privlens.scan import copies, judges
judges.eyes_runner, move = drawn_eyes.DrawnEyes().runner, copies._move_without_replacing
copies._move_without_replacing = lambda scratch, target: (
    os.kill(os.getpid(), signal.SIGKILL) if target.stem == "3" else move(scratch, target)
)
privlens.clean("in", "out")
"""


def showing(path):
    return {box.category for box in boxes_in(Image.open(path), OBJECTS | READ)}


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    ("options", "left", "status"),
    [
        ("", {"dog", "text"}, 0),
        ("--keep person", {"person", "dog", "text"}, 0),
        ("--hide dog --hide text", {"person", "number plate"}, 1),
        ("--hide private,dog", {"text"}, 0),
        ("--hide none", {"person", "number plate", "dog", "text"}, 1),
    ],
)
def test_what_is_covered(run, options, left, status):
    BUSY.save("in/a.png")
    before = files_in("in"), Path("in/a.png").stat().st_mtime_ns
    assert run(f"clean in --out out {options}").exit_code == status
    assert showing("out/a.png") == left
    assert (files_in("in"), Path("in/a.png").stat().st_mtime_ns) == before


def test_the_fill_is_opaque_and_the_rest_is_untouched(run):
    scene(person=NEAR, dog=CORNER).save("in/a.png")
    assert "covered whole" in run("clean in --out out").stderr
    before, after = (np.array(Image.open(f"{folder}/a.png")) for folder in ("in", "out"))
    assert len(np.unique(after[5:35, 5:35])) == 1
    assert (after[40:] == before[40:]).all()


def test_a_face_can_be_hidden_alone(drawn):
    scene(person=(5, 5, 60, 90), face=(25, 10, 20, 20)).save("in/a.png")
    privlens.clean("in", "out", hide="face")
    assert showing("out/a.png") == {"person"}


def test_what_no_box_can_hide_is_named(run):
    scene(person=NEAR, home_interior=CORNER).save("in/a.png")
    done = run("clean in --out out --json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["status"]) == (1, "still private")
    assert [[f["kind"] for f in result[key]] for key in ("covered", "left")] == [
        ["person"],
        ["home interior"],
    ]


def test_no_two_photos_share_a_copy_and_folders_keep_their_shape(drawn):
    Path("in/trip").mkdir()
    Path("more").mkdir()
    for name in ("in/a.jpg", "in/trip/a.jpg", "more/A.JPG", "in/a-2.jpg"):
        scene().save(name)
    pillow_heif.from_pillow(scene(person=NEAR)).save("in/a.heic")
    results = privlens.clean(["in", "more", "in/a.jpg"], "out")
    copies = {result.path: result.copy for result in results}
    assert len({copy.casefold() for copy in copies.values()}) == len(results) == 5
    assert all(copies[f"in/{n}"] == f"out/{n}" for n in ("a.jpg", "a-2.jpg", "trip/a.jpg"))
    assert Image.open(copies["in/a.heic"]).format == "JPEG"


@pytest.mark.parametrize("is_link", [False, True])
def test_an_existing_file_is_never_replaced(drawn, is_link):
    BUSY.save("in/a.png")
    Path("out").mkdir()
    Path("out/a.png").symlink_to("../absent") if is_link else Path("out/a.png").write_text("mine")
    before = files_in("out")
    (result,) = privlens.clean("in", "out")
    assert (result.status, result.copy, files_in("out")) == ("not copied", None, before)
    assert not Path("absent").exists()


def test_the_originals_folder_is_no_place_for_copies_but_one_inside_it_is(drawn):
    BUSY.save("in/a.png")
    with pytest.raises(privlens.PrivlensError, match="holds the originals"):
        privlens.clean("in", "in/../in")
    for _ in range(2):
        assert [result.status for result in privlens.clean("in", "in/shared")] == ["clean"]
    assert set(files_in("in")) == {"a.png", "shared/a.png"}


def test_what_cannot_be_cleaned_is_not_copied(run):
    Path("in/cut.jpg").write_bytes(encoded(BUSY)[:900])
    Path("in/clip.mov").write_bytes(b"\0\0\0\x14ftypqt  ")
    Path("in/notes.txt").write_text("private words")
    scene().save("in/fine.png")
    done = run("clean in --out out")
    assert (done.exit_code, set(files_in("out"))) == (1, {"fine.png"})
    assert "1 clean, 0 still private, 2 not copied" in done.stderr


def test_nothing_survives_in_a_later_frame_or_under_transparency(drawn):
    hidden = BUSY.convert("RGBA")
    hidden.putalpha(0)
    hidden.save("in/under.png")
    for suffix in ("gif", "png", "tif", "webp"):
        scene().save(f"in/frames.{suffix}", save_all=True, append_images=[BUSY.copy()])
    for result in privlens.clean("in", "out"):
        assert (result.status, showing(result.copy)) == ("clean", set())
        assert getattr(Image.open(result.copy), "n_frames", 1) == 1


def test_a_rerun_after_kill_9_finishes_the_rest(drawn, tmp_path, monkeypatch):
    for number in range(8):
        scene(person=(number, 5, 30, 30)).save(f"in/{number}.png")
    environment = {"PYTHONPATH": str(ROOT / "tests/helpers"), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", KILLED_AT_THE_FOURTH]
    assert subprocess.run(command, env=os.environ | environment).returncode == -signal.SIGKILL
    assert any(name.endswith(".partial") for name in files_in("out"))
    assert {result.status for result in privlens.clean("in", "out")} == {"clean"}
    privlens.clean("in", "at-once")
    assert files_in("out") == files_in("at-once")


def test_a_rerun_does_not_look_again_at_what_was_finished(drawn, monkeypatch):
    from privlens.scan.journal import Journal

    BUSY.save("in/a.png")
    with monkeypatch.context() as killed:
        killed.setattr(Journal, "close", lambda _: None)
        first = privlens.clean("in", "out")
    looks = drawn.looks
    assert (privlens.clean("in", "out"), drawn.looks) == (first, looks)
    assert not files_in("cache")
