"""The user's edits and decisions hold, whichever of `clean`, `review` and a plan comes next."""

import json
import os
import shutil
import threading
from pathlib import Path

import pytest
from carriers import with_position
from drawn import CLOSE, CORNER, LINE, NEAR, files_in, group, scene, seen_of, showing
from everyday import packaged
from loopback import encoded
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from reviewing import review

import privlens
from privlens.core.errors import PrivlensError
from privlens.images.photos import UnreadablePhoto
from privlens.review import writing
from privlens.sharing import folder, recording
from privlens.sharing import plan as plans
from privlens.sharing.records import state_folder

DOG = [78, 78, 14, 14]  # covers what is in the CORNER
THREE = [((10 + 100 * n, 20, 70, 170), (30 + 100 * n, 24, 30, 30)) for n in range(3)]


@pytest.fixture
def one(drawn):
    scene(person=NEAR, dog=CORNER).save("in/a.png")


@pytest.fixture
def hand_covered(one):
    with review() as client:
        client.draw("a.png", DOG)
        client.share("a.png")
    assert showing("out/a.png") == set()


def tagged(path, **texts):
    info = PngInfo()
    for key, text in texts.items():
        info.add_text(key, text)
    Image.open(path).save(path, pnginfo=info)


def edit_plan(change, path="plan.json"):
    plan = json.loads(Path(path).read_text())
    change(plan["photos"][0])
    Path(path).write_text(json.dumps(plan))


def add_the_dog(photo):
    photo["regions"].append({"kind": "dog", "box": DOG})


@pytest.mark.parametrize("trouble", ["deleted", "damaged", "no network"])
def test_a_copy_stays_when_its_original_cannot_be_looked_at(one, drawn, monkeypatch, trouble):
    privlens.clean("in/a.png", "out")
    before = files_in("out")

    def without_a_network(*_):
        raise UnreadablePhoto("a network cannot be had")

    if trouble == "deleted":
        Path("in/a.png").unlink()
    elif trouble == "damaged":
        Path("in/a.png").write_bytes(Path("in/a.png").read_bytes()[:80])
    else:
        monkeypatch.setattr(drawn, "find", without_a_network)
    (result,) = privlens.clean("in/a.png", "out", hide="private,dog")
    assert (result.status, files_in("out")) == ("not copied", before)


def test_another_picture_under_the_same_name_gets_a_copy_of_its_own(one):
    privlens.clean("in", "out")
    scene(tv=CORNER).save("in/a.png")
    for _ in range(2):
        (result,) = privlens.clean("in", "out")
        assert (result.copy, showing("out/a.png")) == ("out/a-2.png", {"dog"})
        assert "a.png is another picture's copy, and stays" in result.notes[0]
    assert len(files_in("out")) == 2


def test_a_copy_follows_its_originals_new_name_and_a_duplicate_gets_its_own(hand_covered):
    Path("in/a.png").rename("in/b.png")
    privlens.clean("in", "out")
    assert list(files_in("out")) == ["b.png"]
    shutil.copy("in/b.png", "c.png")
    privlens.clean("c.png", "out")
    assert {name: showing(f"out/{name}") for name in files_in("out")} == {
        "b.png": set(),
        "c.png": set(),
    }


def test_a_plans_own_cover_stays_and_the_edited_plan_is_not_replaced(one):
    privlens.clean("in", dry_run=True, record="plan.json")
    privlens.clean("in", dry_run=True, record="plan.json")  # it is unedited
    edit_plan(add_the_dog)
    edited = Path("plan.json").read_bytes()
    privlens.clean(plan="plan.json", out="out")
    scene(tv=CORNER).save("in/b.png")
    with pytest.raises(privlens.PrivlensError, match="has been edited, so it is not replaced"):
        privlens.clean("in", "out", record="plan.json")
    assert [result.status for result in privlens.clean("in", "out")] == ["painted", "clean"]
    assert (showing("out/a.png"), Path("plan.json").read_bytes()) == (set(), edited)
    edit_plan(lambda photo: photo["regions"].pop())  # the same plan can take it back
    privlens.clean(plan="plan.json", out="out")
    assert showing("out/a.png") == {"dog"}


def test_a_plan_leaves_a_photo_out_or_lets_it_pass_and_clean_obeys(drawn):
    scene(person=NEAR, home_interior=CORNER).save("in/a.png")
    scene(dog=NEAR).save("in/b.png")
    privlens.clean("in", "out", record="plan.json")
    plan = json.loads(Path("plan.json").read_text())
    for photo in plan["photos"]:
        photo["withheld"] = not photo["withheld"]
    Path("plan.json").write_text(json.dumps(plan))
    privlens.clean(plan="plan.json", out="out")
    assert list(files_in("out")) == ["a.png"]
    passed, left_out = privlens.clean("in", "out")
    assert (passed.status, list(files_in("out"))) == ("still private", ["a.png"])
    assert left_out.notes == ["you left it out, in plan.json"]


@pytest.mark.parametrize("options", [{}, {"style": "soft"}, {"keep_metadata": "date"}])
def test_a_drawn_cover_outlives_a_star_rating(hand_covered, options):
    tagged("in/a.png", Rating="5")
    (result,) = privlens.clean("in", "out", **options)
    assert (result.copy, showing("out/a.png")) == ("out/a.png", set())


def test_a_drawn_cover_outlives_an_older_record(one):
    privlens.clean("in", dry_run=True, record="plan.json")
    with review() as client:
        client.draw("a.png", DOG)
        client.share("a.png")
        assert privlens.clean(plan="plan.json", out="out")[0].status == "painted"
        assert showing("out/a.png") == set() and "It is in the folder" in client.says("a.png")


def test_what_was_left_out_stays_out_and_the_output_says_why(one, run):
    privlens.clean("in", dry_run=True, record="plan.json")
    with review() as client:
        client.decide("left out", "a.png")
    for command in ("clean in --out out", "clean --plan plan.json --out out"):
        done = run(command)
        assert "you left it out, in a review" in done.stdout and not files_in("out")


def test_a_copy_goes_when_it_is_left_out_after_its_original_was_moved(hand_covered):
    Path("in/best").mkdir()
    Path("in/a.png").rename("in/best/a.png")
    with review() as client:
        client.decide("left out", "a.png")
        client.write()
    assert not files_in("out")


@pytest.mark.parametrize("given", ["in", "in/b.png"])
def test_clean_fails_while_a_copy_that_was_left_out_cannot_be_removed(hand_covered, given):
    scene(dog=NEAR).save("in/b.png")
    with review() as client:
        client.decide("left out", "a.png")
    unlink = Path.unlink

    def refusing(path, missing_ok=False):
        if path.name == "a.png":
            raise PermissionError(13, "Permission denied", str(path))
        unlink(path, missing_ok)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "unlink", refusing)
        with pytest.raises(PrivlensError, match=r"do not share this folder yet.*a\.png"):
            privlens.clean(given, "out", record="plan.json")
    assert sorted(files_in("out")) == ["a.png", "b.png"] and Path("plan.json").exists()
    privlens.clean(given, "out")
    assert list(files_in("out")) == ["b.png"]


@pytest.mark.parametrize("how", ["taken back", "taught"])
def test_write_removes_a_copy_whose_acceptance_no_longer_holds(drawn, how):
    scene(dog=NEAR).save("in/a.png")
    with review() as client:
        client.share("a.png")
        client.teach("a.png", "private") if how == "taught" else client.decide("undecided", "a.png")
        photo = client.settled()["a.png"]
        assert (photo["decision"], photo["due"]) == ("undecided", "remove")
        client.write()
    assert privlens.clean("in", "out")[0].status == "not copied" and not files_in("out")


def test_accept_always_accepts_and_the_corrected_copy_is_due(one):
    with review() as client:
        client.share("a.png")
        client.draw("a.png", DOG)
        client.decide("accepted", "a.png")
        photo = client.settled()["a.png"]
        assert (photo["decision"], photo["due"]) == ("accepted", "write")
        client.write()
    assert showing("out/a.png") == set()


@pytest.mark.parametrize("first", [{"keep_credit": True}, {"style": "soft"}])
def test_with_another_finish_the_copy_is_due(one, first):
    tagged("in/a.png", Author="A made-up name")
    with review(**first) as client:
        client.share("a.png")
    before = files_in("out")
    with review() as client:
        assert "An earlier copy is in the folder" in client.says("a.png")
        client.write()
    assert files_in("out") != before and b"made-up" not in files_in("out")["a.png"]


def test_the_page_says_what_is_there_after_a_copy_or_an_original_is_deleted(hand_covered):
    scene().save("in/b.png")
    with review() as client:
        client.settled()
        Path("out/a.png").unlink()
        assert "not in the folder. Write will put this copy there" in client.says("a.png")
        client.write()
        Path("in/a.png").unlink()
        assert "It is in the folder, as a.png" in client.says("a.png")
    with review() as client:
        assert "Its original is gone" in client.says("a.png") and "a.png" in client.write()
        client.decide("left out", "a.png")
        assert "a.png" not in client.write() and not files_in("out")


def test_a_cover_reaches_a_copy_whose_original_has_gone_since(one):
    with review() as client:
        client.share("a.png")
        client.draw("a.png", DOG)
        Path("in/a.png").unlink()
        client.write()
    assert showing("out/a.png") == set()


@pytest.mark.parametrize("change", ["left out", "edited"])
def test_the_latest_decision_counts_while_write_runs(one, monkeypatch, change):
    is_painting, go_on = threading.Event(), threading.Event()

    def slowly(*given, make_copy=writing.make_copy):
        is_painting.set()
        assert go_on.wait(60)
        return make_copy(*given)

    monkeypatch.setattr(writing, "make_copy", slowly)
    with review() as client:
        client.decide("accepted", "a.png")
        picture = client.settled()["a.png"]["picture"]
        client.post("write", {})
        assert is_painting.wait(60)
        if change == "left out":
            client.post("decisions", {"seen": {0: ""}, "decision": change})
        else:
            client.post("photos/0/edits", {"picture": picture, "action": "add", "box": DOG})
        go_on.set()
        client.settled()
    assert [showing(f"out/{name}") for name in files_in("out")] == [set()] * (change == "edited")


def test_a_lessons_answer_names_every_copy_that_changes_and_it_can_be_undone(drawn):
    scene(person=CLOSE).save("in/a.png")
    scene((200, 200), face=(170, 20, 5, 5), person=(5, 5, 9, 9)).save("in/crowd.png")
    scene(dog=NEAR).save("in/dog.png")
    with review() as client:
        before = client.share("crowd.png", "dog.png")
        answer = client.teach("a.png", "public")
        assert "in/a.png: it is now public. Its copy now shows: person" in answer
        assert "in/crowd.png: Its copy now shows: face. Your acceptance no longer holds" in answer
        assert "minds less: person" in answer and "dog.png" not in answer
        client.write()
        assert "face" not in showing("out/crowd.png")
        assert client.post("lesson/undo", {}).ok
        for name, photo in client.settled().items():
            assert (photo["decision"], photo["seen"]) == (
                before[name]["decision"],
                before[name]["seen"],
            )
    assert not Path("privlens-profile.json").exists()


def test_the_page_has_scans_own_verdict_before_and_after_a_lesson(drawn):
    hidden = encoded(scene(number_plate=LINE), "PNG")
    Path("in/appended.png").write_bytes(encoded(scene(person=NEAR), "PNG") + hidden)
    Path("in/junk.png").write_bytes(encoded(scene(tv=NEAR), "PNG") + os.urandom(5000))
    Path("in/position.jpg").write_bytes(with_position(scene(dog=NEAR)))
    scene().save("in/Marla Quennick.png")
    with review() as client:
        assert client.detail("Marla Quennick.png")["lessonOffered"] is None
        answer = client.teach("appended.png", "public")
        assert "This photo is private: number plate (in a further picture)" in answer
        photos = client.settled()
    for result in privlens.Scanner(profile="privlens-profile.json").scan("in"):
        photo = photos[Path(result.path).name]
        assert (photo["verdict"], photo["level"]) == (result.verdict, result.level or "unreadable")
        assert set(photo["kinds"]) == {finding.kind for finding in result.findings}


@pytest.mark.parametrize(
    ("things", "verdict"),
    [({}, "private"), ({"person": CLOSE, "number_plate": LINE, "home_interior": CORNER}, "public")],
)
def test_the_users_verdict_holds_for_the_very_photo(run, things, verdict):
    scene(**things).save("in/a.png")
    others = "public" if verdict == "private" else "private"
    for number in range(4):  # the same is seen in these, so the weights speak against it
        scene((101 + number, 100), **things).save(f"{number}.png")
        run(f"teach --{others} {number}.png --profile p.json")
    with review(profile="p.json") as client:
        assert f"This photo is {verdict}" in client.teach("a.png", verdict)
    assert next(privlens.Scanner(profile="p.json").scan("in")).verdict == verdict
    (result,) = privlens.clean("in", "out")
    assert (result.status, result.covered) == ("still private" if not things else "clean", [])


def test_the_folder_remembers_its_profile_for_review_and_clean(drawn, monkeypatch):
    scene(dog=NEAR).save("in/a.png")
    with review() as client:
        client.teach("a.png", "private")
    monkeypatch.chdir("in")
    with review(".", "../out") as client:
        assert client.settled()["a.png"]["verdict"] == "private"
    assert showing(privlens.clean(".", "../out")[0].copy) == set()
    Path("../privlens-profile.json").unlink()
    with pytest.raises(privlens.PrivlensError, match="made with this profile, which is gone"):
        privlens.clean(".", "../out")
    assert showing(privlens.clean(".", "../out", profile="none")[0].copy) == {"dog"}


@pytest.mark.parametrize("when", ["at the start", "later"])
def test_without_room_for_its_records_nothing_is_written(one, monkeypatch, when):
    def on_a_full_disk(path, *given, **more):
        if path.suffix == ".json" or when == "at the start":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("privlens.sharing.records.write_text", on_a_full_disk)
    with pytest.raises(privlens.PrivlensError, match="privlens: No space left on device"):
        privlens.clean("in", "out")
    assert not Path("out").exists()


def test_a_renamed_folder_keeps_its_copies_edits_and_decisions_there_and_back(hand_covered):
    scene(tv=NEAR).save("in/b.png")
    privlens.clean("in", "out")
    Path("out").rename("shared")
    with review(out="shared") as client:
        assert "It is in the folder" in client.says("a.png")
        client.decide("left out", "b.png")
        client.write()
    Path("shared").rename("out")
    privlens.clean("in", "out", style="soft")
    assert (list(files_in("out")), showing("out/a.png")) == (["a.png"], set())


def test_a_copy_that_was_moved_within_the_folder_is_still_known(hand_covered):
    Path("out/best").mkdir()
    Path("out/a.png").rename("out/best/first.png")
    assert privlens.clean("in", "out")[0].copy == "out/best/first.png"
    with review() as client:
        client.decide("left out", "a.png")
        client.write()
    assert not list(Path("out").iterdir())


def test_a_users_own_file_with_a_copys_bytes_is_never_taken_for_it(drawn):
    scene(dog=NEAR).save("in/a.png")
    privlens.clean("in", "out")
    assert files_in("out") == files_in("in")
    shutil.rmtree("out")
    shutil.copytree("in", "backup", copy_function=shutil.copy)
    assert privlens.clean("in", "backup")[0].status == "clean"
    assert privlens.clean("in", "backup", hide="dog")[0].status == "not copied"
    assert files_in("backup") == files_in("in")


@pytest.mark.parametrize("damage", ['{"picture": "cut sh', "", '{"picture": 7}'])
def test_a_damaged_record_costs_that_photo_alone(hand_covered, drawn, damage):
    scene(tv=NEAR).save("in/b.png")
    with review() as client:
        client.decide("left out", "b.png")
        picture = client.settled()["b.png"]["picture"]
    next(state_folder().rglob(f"{picture}.json")).write_text(damage)
    looks = drawn.looks
    with review() as client:
        assert [photo["decision"] for photo in client.settled().values()] == [
            "accepted",
            "undecided",
        ]
        assert "Its record was damaged" in client.says("b.png") and drawn.looks == looks + 1
    assert "record was damaged" in privlens.clean("in", "out")[1].notes[0]
    assert list(files_in("out")) == ["a.png"]


def test_an_interrupted_dry_run_keeps_its_work(drawn, monkeypatch):
    for number in range(9):
        scene(dog=(number, 5, 30, 30)).save(f"in/{number}.png")

    def interrupted(photos, known, find=drawn.find):
        if photos[0].image.getpixel((37, 10)) == (0, 0, 240):  # the last
            raise KeyboardInterrupt
        return find(photos, known)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(drawn, "find", interrupted)
        privlens.clean("in", dry_run=True, record="plan.json")
    assert len(plans.read_plan(Path("plan.json")).photos) == drawn.looks == 8
    privlens.clean("in", dry_run=True, record="plan.json")
    assert len(plans.read_plan(Path("plan.json")).photos) == drawn.looks == 9


def test_a_record_that_cannot_be_written_fails_before_any_photo_is_looked_at(one, drawn):
    with pytest.raises(privlens.PrivlensError, match=r"a\.png/plan\.json: cannot be written"):
        privlens.clean("in", "out", record="in/a.png/plan.json")
    assert drawn.looks == 0


def test_no_record_is_written_that_could_not_be_read(one, monkeypatch):
    privlens.clean("in", dry_run=True, record="plan.json")
    lines = Path("plan.json").read_text().splitlines()
    assert sum('"cover": true' in line and '"box"' in line for line in lines) == 1
    monkeypatch.setattr(recording, "LARGEST_FILE", 100)
    with pytest.raises(privlens.PrivlensError, match="larger than the limit"):
        privlens.clean("in", dry_run=True, record="other.json")
    assert not Path("other.json").exists()


def test_laxer_options_do_not_uncover_what_was_accepted(hand_covered):
    before = files_in("out")
    (result,) = privlens.clean("in", "out", hide="none")
    assert "would show what the copy that you accepted hides (person)" in result.notes[0]
    with review() as client:
        assert "It is in the folder" in client.says("a.png") and files_in("out") == before
        assert client.settled()["a.png"]["decision"] == "accepted"


@pytest.mark.parametrize("by_review", [False, True])
@pytest.mark.parametrize(("hide", "left"), [("none", {"dog"}), ("dog", set())])
def test_options_that_are_laxer_and_stricter_at_once_keep_an_accepted_copy(
    one, hide, left, by_review
):
    tagged("in/a.png", Author="A made-up name")
    with review(keep_credit=True) as client:
        client.share("a.png")
    assert b"made-up" in files_in("out")["a.png"]
    if by_review:
        with review(hide=hide) as client:
            assert "than this one. Write will hide that too" in client.says("a.png")
            assert client.write()["a.png"]["due"] is None
    else:
        privlens.clean("in", "out", hide=hide)
    assert showing("out/a.png") == left and b"made-up" not in files_in("out")["a.png"]


@pytest.mark.parametrize("is_written", [False, True])
def test_a_run_that_is_cut_off_leaves_no_copy_under_an_old_name(one, monkeypatch, is_written):
    def interrupted(path, data, write=folder.write_bytes):
        if is_written:
            write(path, data)
        raise KeyboardInterrupt

    privlens.clean("in", "out")
    Path("in/a.png").rename("in/b.png")
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(folder, "write_bytes", interrupted)
        privlens.clean("in", "out", hide="private,dog")
    assert len(files_in("out")) == 1
    privlens.clean("in", "out", hide="private,dog")
    assert set(files_in("out")) == {"b.png"} and showing("out/b.png") == set()


def test_the_page_says_so_if_clean_has_put_a_more_open_copy_there(one):
    privlens.clean("in", "out", hide="none")
    with review() as client:
        assert "gives more away than this one. Write will remove it" in client.says("a.png")


def test_stricter_options_add_to_the_edits(drawn):
    scene(person=NEAR, dog=CORNER, tv=(60, 5, 20, 20)).save("in/a.png")
    with review() as client:
        client.draw("a.png", DOG)
    (result,) = privlens.clean("in", "out", hide="private,tv")
    assert [finding.kind for finding in result.covered] == ["person", "tv", "drawn"]


def test_pictures_keep_their_edits_and_decisions_in_a_renamed_folder(hand_covered):
    scene(tv=NEAR).save("in/b.png")
    with review() as client:
        client.decide("left out", "b.png")
    Path("in").rename("trip")
    with review("trip") as client:
        assert [photo["decision"] for photo in client.write().values()] == ["accepted", "left out"]
    assert (list(files_in("out")), showing("out/a.png")) == (["a.png"], set())


def test_a_kept_person_outlives_lessons_and_other_options(people):
    group(*THREE).save("in/a.png")
    scene(person=CLOSE).save("in/b.png")
    whole = seen_of("in/a.png")
    with review() as client:
        before = client.show("a.png", "person", 1)["switches"]
        client.teach("b.png", "public")
        client.teach("b.png", "private")
        assert client.detail("a.png")["switches"] == before
        client.share("a.png")
    assert seen_of("out/a.png") == [(0, 0), whole[1], (0, 0)]
    with review(people="faces") as client:
        assert len(client.detail("a.png")["switches"]) == 3
        client.share("a.png")
    assert [face for _, face in seen_of("out/a.png")] == [0, whole[1][1], 0]


def test_undo_after_a_lesson_takes_back_only_the_users_cover(drawn):
    scene(dog=NEAR).save("in/a.png")
    with review() as client:
        picture = client.settled()["a.png"]["picture"]
        client.post("photos/0/lesson", {"verdict": "private"})
        assert client.post("photos/0/edits", {"picture": picture, "action": "add", "box": DOG}).ok
        assert [cover["kind"] for cover in client.detail("a.png")["switches"]] == ["dog", "drawn"]
        assert [cover["kind"] for cover in client.edit("a.png", "undo")["switches"]] == ["dog"]


def test_a_name_that_is_not_valid_unicode_keeps_its_decision(drawn):
    scene(dog=NEAR).save(name := os.fsdecode(b"in/caf\xe9.png"))
    privlens.clean("in", "out", record="plan.json")
    with review() as client:
        client.decide("left out", *client.settled())
    (result,) = privlens.clean(plan="plan.json", out="out")
    assert (result.path, result.status, files_in("out")) == (name, "not copied", {})


@pytest.mark.parametrize("guard", ["left out", "covered"])
@pytest.mark.parametrize("change", ["turned", "brightened", "another photo"])
def test_a_retouched_photo_that_was_covered_or_left_out_waits_for_a_decision(drawn, guard, change):
    cat = packaged("skimage", "data/chelsea.png")
    cat.save("in/a.png")
    with review() as client:
        client.draw("a.png", DOG) if guard == "covered" else client.decide(guard, "a.png")
    changed = {
        "turned": cat.rotate(90, expand=True),
        "brightened": cat.point(lambda value: 1.2 * value + 10),
        "another photo": packaged("skimage", "data/camera.png"),
    }
    changed[change].save("in/a.png")
    (result,) = privlens.clean("in", "out", hide="none")
    assert bool(result.copy) == (change == "another photo")
    assert result.copy or "retouched or turned" in result.notes[0]


def test_a_picture_that_is_in_a_plan_twice_keeps_the_covers_of_both(one):
    shutil.copy("in/a.png", "in/b.png")
    photos = [
        {"path": f"in/{name}.png", "regions": [{"kind": "mine", "box": box}]}
        for name, box in (("a", DOG), ("b", [0, 0, 40, 40]))
    ]
    Path("p.json").write_text(
        json.dumps({"format": "privlens plan", "version": 1, "photos": photos})
    )
    for _ in range(2):
        privlens.clean(plan="p.json", out="out")
        assert showing("out/a.png") == showing("out/b.png") == set()
