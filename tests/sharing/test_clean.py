"""`privlens clean`, on drawn scenes. test_scan.py runs it with the real networks."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from drawn import CLOSE, CORNER, LINE, NEAR, files_in, scene, showing
from loopback import encoded
from PIL import Image
from workspace import HELPERS

import privlens
from privlens.core.regions import Region
from privlens.vision.finder import Observation

BUSY = scene(person=NEAR, number_plate=LINE, dog=(60, 5, 30, 30), text=(60, 45, 30, 6))
KILLED_AT_THE_FOURTH = """
import os, signal, drawn, privlens
from privlens.core import files
from privlens.scanning import judges
judges.DefaultFinder = lambda *_: drawn.DrawnFinder()


def killed_halfway(path, data, write=files._write_then_name):
    if path.name.startswith(".3.png"):
        path.write_bytes(data[:50])  # as on a disk without nameless files
        os.kill(os.getpid(), signal.SIGKILL)
    write(path, data)


files._write_then_name = killed_halfway
privlens.clean("in", "out")
"""


@pytest.mark.parametrize(
    ("options", "left", "status"),
    [
        ("", {"dog", "text"}, 0),
        ("--keep person", {"person", "dog", "text"}, 0),
        ("--hide dog --hide text", {"person", "number plate"}, 1),
        ("--hide plate", {"person", "dog", "text"}, 1),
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
    assert run("clean in --out out").exit_code == 0
    before, after = (np.array(Image.open(f"{folder}/a.png")) for folder in ("in", "out"))
    assert len(np.unique(after[5:35, 5:35])) == 1
    assert (after[40:] == before[40:]).all()


def test_a_face_can_be_hidden_alone(drawn):
    scene(person=(5, 5, 60, 90), face=(25, 10, 20, 20)).save("in/a.png")
    privlens.clean("in", "out", hide="face")
    assert showing("out/a.png") == {"person"}


def kinds_of(findings):
    return [finding.kind for finding in findings]


def test_a_copy_is_written_only_if_what_was_to_be_hidden_is_hidden(run):
    scene(person=NEAR, home_interior=CORNER).save("in/a.png")
    done = run("clean in --out out --json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["status"], result["copy"]) == (1, "still private", None)
    assert [f["kind"] for f in result["left"]] == ["home interior"] and not files_in("out")
    advice = result["notes"][0].partition("add ")[2]
    assert (advice, run(f"clean in --out out {advice}").exit_code) == ("--keep home-interior", 0)
    assert showing("out/a.png") == set()


def test_what_was_not_asked_for_is_told_from_what_failed(run):
    scene(person=NEAR, email=LINE).save("in/a.png")
    done = run("clean in --out out --hide email")
    assert (done.exit_code, showing("out/a.png")) == (1, {"person"})
    assert "covered: email; left, as it was not asked for: person" in done.stdout
    (result,) = privlens.clean("in", "out", hide="email")
    assert (kinds_of(result.left), result.failed) == (["person"], [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hide": "home interior"}, "'home interior' cannot be covered"),
        ({"hide": "street"}, "'street' cannot be covered"),
        ({"keep": "position"}, "a copy never holds one"),
        ({"hide": "dog", "keep": "dog"}, "both to be hidden and to be kept"),
    ],
)
def test_what_cannot_be_done_is_refused(drawn, options, message):
    BUSY.save("in/a.png")
    with pytest.raises(privlens.PrivlensError, match=message):
        privlens.clean("in", "out", **options)


@pytest.mark.parametrize("kind", ["number plate", "text", "person", "iban"])
def test_the_fill_is_never_evidence(drawn, kind, monkeypatch):
    find = drawn.find

    def taking_the_fill_for_something(photos, known):
        for photo, found in zip(photos, find(photos, known), strict=True):
            if photo.image.getpixel((30, 74)) == (48, 48, 48):
                box = (0, 0, 100, 100) if kind == "person" else (2, 66, 56, 16)
                mistaken = [Region(kind, 0.99, box)]
                found = replace(found, concepts={"screen or chat": 0.99})
                found = replace(found, **{"objects" if kind == "person" else "text": mistaken})
            yield found

    monkeypatch.setattr(drawn, "find", lambda *given: list(taking_the_fill_for_something(*given)))
    scene(number_plate=LINE).save("in/a.png")
    (result,) = privlens.clean("in", "out")
    assert (result.status, kinds_of(result.covered), drawn.looks) == ("clean", ["number plate"], 2)
    assert result.covered_share < 0.1


@pytest.mark.parametrize(("line", "status"), [((40, 70, 6, 5), "clean"), (CORNER, "still private")])
def test_text_beside_a_vehicle_does_not_pass_for_its_unread_plate(drawn, monkeypatch, line, status):
    car, timestamp = (
        Region("car", 0.99, (5, 30, 70, 50)),
        Region("number plate", 0.3, (80, 2, 15, 4)),
    )
    text = [timestamp, Region("text", 0.9, line)]
    found = Observation((100, 100), [car], text, {"number plate": 0.99})
    monkeypatch.setattr(drawn, "find", lambda *_: [found])
    scene().save("in/a.png")
    assert [result.status for result in privlens.clean("in", "out")] == [status]


@pytest.mark.parametrize(("hide", "left"), [((), {"tv", "text"}), ("private,screen", {"tv"})])
def test_a_screenshot_keeps_its_other_words_unless_screens_are_named(drawn, hide, left):
    things = {"screen_or_chat": CORNER, "text": LINE, "email": (10, 20, 40, 8)}
    scene(tv=(0, 0, 100, 100), **things).save("in/a.png")
    (result,) = privlens.clean("in", "out", hide=hide)
    assert (result.status, showing(result.copy)) == ("clean", left)
    assert ("stays readable" in " ".join(result.notes)) == ("text" in left)


def test_a_copy_with_almost_nothing_left_is_no_success(run):
    scene(person=(1, 1, 98, 96)).save("in/a.png")
    done = run("clean in --out out")
    assert (done.exit_code, showing("out/a.png")) == (1, set())
    assert "nothing left" in done.stdout and "To leave more, try --keep person" in done.stdout


@pytest.mark.parametrize(
    ("place", "status"), [(CORNER, "still private"), ((37, 10, 4, 9), "clean")]
)
def test_a_high_finding_without_a_box_goes_only_with_what_gave_rise_to_it(drawn, place, status):
    scene(person=NEAR, nudity=place).save("in/a.png")
    (result,) = privlens.clean("in", "out")
    assert (result.status, bool(result.copy)) == (status, status == "clean")


def test_what_is_nearly_sure_is_covered_with_its_kind(drawn, monkeypatch):
    find, unsure = drawn.find, Region("person", 0.6, (60, 60, 30, 30))
    monkeypatch.setattr(
        drawn,
        "find",
        lambda *given: [replace(f, objects=[*f.objects, unsure]) for f in find(*given)],
    )
    scene(person=NEAR).save("in/a.png")
    scene().save("in/b.png")
    assert [len(result.covered) for result in privlens.clean("in", "out")] == [2, 0]


def test_own_copies_are_renewed_and_no_other_file_is_touched(drawn):
    scene(person=NEAR, dog=CORNER).save("in/a.png")
    scene(person=CLOSE, dog=CORNER).save("in/b.png")
    scene(person=CLOSE, home_interior=CORNER).save("in/c.png")
    privlens.clean("in", "out", keep="home")
    scene(dog=CLOSE).save("out/b.png")  # the user has edited this copy
    edited = files_in("out")["b.png"]
    renewed, refused, withheld = privlens.clean("in", "out", hide="private,dog")
    assert (renewed.status, showing("out/a.png")) == ("clean", set())
    assert (refused.status, files_in("out")["b.png"]) == ("not copied", edited)
    assert "its earlier copy is removed" in withheld.notes and "c.png" not in files_in("out")


def test_a_folder_that_holds_originals_is_no_place_for_copies(drawn):
    Path("in/best").mkdir()
    for name in ("in/a.png", "in/best/b.png"):
        BUSY.save(name)
    with pytest.raises(privlens.PrivlensError, match=r"best/b\.png: .* is no copy"):
        privlens.clean("in", "in/best")
    assert set(files_in("in")) == {"a.png", "best/b.png"}


def test_deleted_photos_are_left_out_and_counted(run):
    Path("in/.Trash-1000/files").mkdir(parents=True)
    for name in ("a.png", ".trashed-1-b.png", ".Trash-1000/files/c.png"):
        scene().save(f"in/{name}")
    assert "left out: 2 hidden or deleted files" in run("clean in --out out").stderr
    assert set(files_in("out")) == {"a.png"}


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


def test_a_rerun_after_kill_9_finishes_the_rest(drawn):
    for number in range(8):
        scene(person=(number, 5, 30, 30)).save(f"in/{number}.png")
    environment = {"PYTHONPATH": HELPERS}
    command = [sys.executable, "-c", KILLED_AT_THE_FOURTH]
    assert subprocess.run(command, env=os.environ | environment).returncode == -signal.SIGKILL
    assert any(name.endswith(".partial") for name in files_in("out"))
    assert {result.status for result in privlens.clean("in", "out")} == {"clean"}
    privlens.clean("in", "at-once")
    assert files_in("out") == files_in("at-once")


def test_a_rerun_does_not_look_again_at_what_was_finished(drawn):
    BUSY.save("in/a.png")
    first, looks = privlens.clean("in", "out"), drawn.looks
    assert (privlens.clean("in", "out"), drawn.looks) == (first, looks)
