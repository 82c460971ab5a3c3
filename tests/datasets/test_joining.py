"""A user's file meets the manifest one to one and completely, or the run stops. Made-up data."""

import json
import random
from pathlib import Path

import exports
import numpy as np
import pandas as pd
import pytest

from privlens import PrivlensError
from privlens.core import table_files
from privlens.core.files import source_digest
from privlens.core.joining import Manifest
from privlens.datasets.detection_files import read_detection_files
from privlens.datasets.manifest import read_manifest
from privlens.datasets.own_features import read_own_features
from privlens.features.matrix import object_features
from privlens.stages.job import Sources

every_form = pytest.mark.parametrize("form", exports.FORMS)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def own_boxes(number):
    """No other photo has these."""
    return [("person", 0.5 + number / 1000, 10 * n + 5) for n in range(1 + number % 3)]


def expected(boxes_by_photo):
    return {photo: (len(boxes), boxes[0][1]) for photo, boxes in boxes_by_photo.items() if boxes}


def features(source, paths, missing=None, match_by=None):
    manifest = Manifest(paths, () if missing else list(paths), match_by)
    found = read_detection_files(Path(source), manifest, "from_0", None, "pixels").detections
    rows = object_features(pd.DataFrame(found)).itertuples(index=False)
    return {photo: (count, confidence) for photo, _, count, confidence in rows}


# Each gives a photo's id, its path, and the name that a tool would use.
NAMINGS = [
    lambda n: (f"p{n}", "", f"p{n}.jpg"),
    lambda n: (f"{n:03}", "", f"{n:03}.jpg"),
    lambda n: (f"photo-{n}", f"album/IMG_{n}.jpg", f"IMG_{n}.jpg"),
    lambda n: (f"{'ab'[n % 2]}/{n // 2}.jpg", "", f"{'ab'[n % 2]}/{n // 2}.jpg"),
    lambda n: (f"x{n}", f"all/{'ab'[n % 2]}/{n // 2}.png", f"{'ab'[n % 2]}/{n // 2}.png"),
]
RENAMINGS = [
    str.upper,
    lambda name: name.lstrip("0") if name.strip("0") != ".jpg" else name,
    lambda name: f"export/{name}",
    lambda name: name.rpartition(".")[0],
    lambda name: f"{name.rpartition('.')[0]}.jpeg",
    lambda name: Path(name).name,
    lambda name: f"other/{Path(name).name}",
]


@every_form
def test_whatever_befalls_an_export_it_gives_the_right_features_or_a_refusal(form, tmp_path):
    outcomes = {"read": 0, "refused": 0}
    for seed in range(120):
        chance = random.Random(seed)
        listed = list(map(chance.choice(NAMINGS), range(12)))
        truth = {photo: own_boxes(n) if n % 4 else [] for n, (photo, _, _) in enumerate(listed)}
        entries = [(name, truth[photo]) for photo, _, name in listed]
        missing = "empty" if form in exports.CANNOT_LIST_EMPTY else None
        changes = chance.sample(["rename all", "rename", "cut", "duplicate", "add"], seed % 3)
        if "rename all" in changes:
            rename = chance.choice(RENAMINGS)
            entries = [(rename(name), boxes) for name, boxes in entries]
        if "rename" in changes:
            entries[5] = chance.choice(RENAMINGS)(listed[5][2]), entries[5][1]
        if "duplicate" in changes:
            entries.append((chance.choice([str, *RENAMINGS])(listed[6][2]), entries[6][1]))
        if "add" in changes:
            entries.append(("unlisted.jpg", own_boxes(99)))
        if "cut" in changes:
            del entries[7]
            truth[listed[7][0]] = [] if missing else None  # without the setting, it must stop
        chance.shuffle(entries)
        (folder := tmp_path / str(seed)).mkdir()
        try:
            found = features(form(folder, entries), {p: path for p, path, _ in listed}, missing)
        except PrivlensError:
            assert set(changes) - {"add"}, seed
            outcomes["refused"] += 1
        else:
            assert None not in truth.values() and found == expected(truth), seed
            outcomes["read"] += 1
    assert outcomes["read"] > 60 and outcomes["refused"] > 5


@every_form
def test_a_photo_without_an_entry_stops_the_run_until_a_setting_says_what_it_is(form):
    source, paths = form(Path(), [("a.jpg", own_boxes(0))]), {"a": "", "b": ""}
    with pytest.raises(PrivlensError, match=r"1 of 2 photos have no entry.*`missing: em") as stop:
        features(source, paths)
    assert ("cannot list a photo" in str(stop.value)) == (form in exports.CANNOT_LIST_EMPTY)
    assert features(source, paths, "empty") == {"a": (1, 0.5)}


@every_form
def test_the_same_name_in_another_folder_is_another_photo(form):
    names = [f"{owner}/IMG_{n}.jpg" for owner in ("anna", "ben") for n in range(3)]
    boxes = {name: own_boxes(n) for n, name in enumerate(names)}
    source = form(Path(), list(boxes.items()))
    for listed in (names, names[:3]):
        assert features(source, dict.fromkeys(listed, "")) == expected(
            {n: boxes[n] for n in listed}
        )


@every_form
def test_a_photo_without_an_entry_never_gets_that_of_its_namesake(form):
    source = form(Path(), [("anna/1.jpg", own_boxes(1)), ("ben/2.jpg", own_boxes(2))])
    paths = {"one": "anna/1.jpg", "two": "anna/2.jpg"}
    with pytest.raises(PrivlensError, match=r"is not listed, and 'anna/2.jpg' has no entry"):
        features(source, paths, "empty")
    assert features(source, paths, "empty", "path").keys() == {"one"}
    assert features(source, paths, "empty", "name").keys() == {"one", "two"}


def test_results_are_joined_by_their_file_names_where_the_ids_are_row_numbers():
    paths = {str(n): f"val/{n + 1:06}.jpg" for n in range(9)}
    source = exports.coco_results(Path(), [(n + 1, own_boxes(n)) for n in range(9)])
    right = expected({str(n): own_boxes(n) for n in range(9)})
    with pytest.raises(PrivlensError, match=r"the id of one photo, and the file name.*`match_by`"):
        features(source, paths)
    assert features(source, paths, match_by="path") == right
    boxes = json.loads(source.read_text())
    source.write_text(json.dumps([b | {"file_name": f"{b['image_id']:06}.jpg"} for b in boxes]))
    assert features(source, paths) == right


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("images", {"id": 0}, "2 of its images have the id 0"),
        ("categories", {"id": 0}, "2 of its categories have the id 0"),
        ("images", {"file_name": "a.jpg"}, "are both for the photo 'a'"),
        ("annotations", {"image_id": 7}, "boxes of the image 7, but no such image"),
    ],
)
def test_annotations_whose_ids_do_not_add_up_are_refused(section, change, message):
    source = exports.coco_annotations(Path(), [("a.jpg", own_boxes(0)), ("b.jpg", own_boxes(1))])
    content = json.loads(source.read_text())
    content[section][1] |= change
    source.write_text(json.dumps(content))
    with pytest.raises(PrivlensError, match=message):
        features(source, {"a": "", "b": ""})


@pytest.mark.parametrize("heading", ["image_id", "Image", "file_name", "picture"])
def test_a_table_whose_id_numbers_the_boxes_is_joined_by_the_photos_column(heading):
    boxes = {str(n): own_boxes(n) for n in range(1, 9)}
    rows = [(photo, kind, score) for photo, own in boxes.items() for kind, score, _ in own]
    table = pd.DataFrame(rows, range(1, len(rows) + 1), [heading, "category", "confidence"])
    table.to_csv("d.csv", index_label="id")
    if heading == "picture":
        with pytest.raises(PrivlensError, match="the column 'picture' names photos too"):
            features("d.csv", dict.fromkeys(boxes, ""))
    else:
        assert features("d.csv", dict.fromkeys(boxes, "")) == expected(boxes)


def test_ids_of_which_a_spreadsheet_kept_15_digits_are_refused():
    ids = [1234567890123456789, 2234567890123456789]
    pd.DataFrame({"id": ids, "label": [0, 1]}).to_excel("m.xlsx", index=False)
    with pytest.raises(PrivlensError, match="row 2: a spreadsheet has rounded this id"):
        read_manifest(Path("m.xlsx"), needs_photos=False)
    source = exports.table(Path(), [(photo, own_boxes(0)) for photo in ids])
    with pytest.raises(PrivlensError, match="keeps only 15 digits"):
        features(source, {"1234567890123460000": "", str(ids[1]): ""}, "empty", "id")


def test_a_count_is_that_many_objects():
    Path("d.csv").write_text("id,category,score,Count\na,person,0.9,5\nb,person,0.8,0\nc,dog,1,1.0")
    assert features("d.csv", dict.fromkeys("abc", "")) == {"a": (5, 0.9), "c": (1, 1)}
    Path("d.csv").write_text("id,category,score,n\na,person,0.9,5\nb,person,0.8,1\nc,dog,1,1")
    with pytest.raises(PrivlensError, match="does the column 'n' say how many objects"):
        features("d.csv", dict.fromkeys("abc", ""))


def test_a_group_is_the_same_with_and_without_a_decimal_point():
    Path("m.csv").write_text("id,label,group\na,0,12\nb,1,12.0\nc,1,12.5")
    groups = read_manifest(Path("m.csv"), needs_photos=False).groups
    assert groups["a"] == groups["b"] != groups["c"]


@pytest.mark.parametrize("name", ["classes.txt", "data.yaml", "labels/classes.txt"])
def test_names_that_are_added_beside_yolo_files_are_noticed(name):
    Path("run").mkdir()
    folder = exports.yolo(Path("run"), [("a", own_boxes(0))]).rename("run/labels")
    sources = Sources()
    read_detection_files(folder, Manifest({"a": ""}), "from_0", watch=sources.watch)
    assert all(source_digest(Path(path)) == known for path, known in sources.needed.items())
    Path("run", name).write_text("names: [face]")
    assert any(source_digest(Path(path)) != known for path, known in sources.needed.items())


def test_an_xml_file_past_the_limit_is_refused_before_it_is_parsed():
    with Path("d.xml").open("wb") as file:
        file.truncate(585_000_000)
    with pytest.raises(PrivlensError, match=f"limit of {table_files.MAX_MEGABYTES} MB"):
        features("d.xml", {"a": ""})


LABELS = pd.Series([1] * 30 + [0] * 30, [f"p{n}" for n in range(60)])
NOISE = np.random.default_rng(0).random(60).round(4)


def own_features(column, chosen=()):
    pd.DataFrame({"X": column, "id": LABELS.index, "noise": NOISE}).to_csv("f.csv", index=False)
    manifest = Manifest(dict.fromkeys(LABELS.index, ""), list(LABELS.index))
    return list(read_own_features(Path("f.csv"), manifest, LABELS, chosen=chosen)[0])


def test_row_numbers_are_known_by_what_they_hold():
    assert own_features(np.arange(1, 61)) == ["id", "noise"]
    assert own_features(np.arange(60) % 7) == ["id", "X", "noise"]


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (np.arange(60) * 2 + 5, "as row numbers have"),
        (np.random.default_rng(0).permutation(60), "as row numbers have"),
        (LABELS.to_numpy(), "gives the label away"),
        (1 - LABELS.to_numpy(), "gives the label away"),
        (LABELS.to_numpy() * 3 + np.arange(60) % 2, "gives the label away"),
        (LABELS.to_numpy() / 2 + np.arange(60) % 2 / 4, "gives the label away"),
    ],
)
def test_a_column_that_may_be_no_measurement_stops_the_run_until_it_is_named(column, cause):
    with pytest.raises(PrivlensError, match=f"the column 'X' .*{cause}.*`feature_columns`"):
        own_features(column)
    assert own_features(column, chosen=["x"]) == ["id", "X"]
