"""Studies on random labels, where any score far above 50 is a leak. All data are made up."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from workspace import Workspace

import privlens
from privlens import PrivlensError
from privlens.report.tables import table1
from privlens.report.tables.files import write_tables

MEMORISES = {"kind": "boosted_trees", "depth": 8, "trees": 30, "learning_rate": 0.5}
READY = {"manifest": "m.csv", "detections": "d.csv", "confidence": 0}


def made_up(size=300, seed=0, name="p"):
    """Each photo has its own confidences, by which a model can remember it."""
    random, ids = np.random.default_rng(seed), [f"{name}{number}" for number in range(size)]
    photos = pd.DataFrame({"id": ids, "label": random.permutation(size) % 2})
    boxes = pd.DataFrame(
        [(i, c) for i in ids for c in ("person", "dog", "car")], columns=["id", "category"]
    )
    return photos, boxes.assign(confidence=random.random(len(boxes)).round(3))


def study(folder, photos, boxes, models=None, **dataset):
    workspace = Workspace.create(folder, READY | dataset, models=models or {"trees": MEMORISES})
    photos.to_csv(folder / "m.csv", index=False)
    boxes.to_csv(folder / "d.csv", index=False)
    return workspace


def with_files(folder, photos, contents):
    folder.mkdir(exist_ok=True)
    for name, content in zip(photos.id, contents, strict=True):
        (folder / f"{name}.jpg").write_text(str(content))  # only their hashes matter here
    return photos.assign(path=folder.name + "/" + photos.id + ".jpg")


def every_form(results, analysis, folder):
    with chdir(folder.parent):
        write_tables(results, analysis, folder)
    names = ("table1.md", "table1.tex", "details/summary.txt")
    return [" ".join((folder / name).read_text().split()) for name in names]


def transferred(workspace, photos, boxes):
    photos.to_csv(workspace / "other.csv", index=False)
    boxes.to_csv(workspace / "other-boxes.csv", index=False)
    with workspace.params() as params:
        params["datasets"]["other"] = {
            "manifest": "other.csv",
            "detections": "other-boxes.csv",
            "confidence": 0,
            "split_seed": 1,
        }
        params["models"] = {
            "moved": {"kind": "trained", "weights": "data/train/mine/trees/fixed"},
            "strategy_2": {},
        }
    return workspace.analysed("other")


@pytest.mark.parametrize("known_by", ["id", "bytes"])
def test_weights_are_not_scored_on_the_photos_that_they_were_trained_on(tmp_path, known_by):
    photos, boxes = made_up(600)
    if known_by == "bytes":
        photos = with_files(tmp_path / "photos", photos, photos.id)
    workspace = study(tmp_path, photos, boxes)
    workspace.make("train")
    prefix = "renamed-" if known_by == "bytes" else ""
    results, analysis, _ = transferred(
        workspace, *(t.assign(id=prefix + t.id) for t in (photos, boxes))
    )
    row, first = analysis.table.loc["moved"], privlens.load_features("mine", workspace=tmp_path)
    unseen = set(prefix + first.index[first.split == "test"])
    assert set(results.data.photos.id[results.scored("moved")]) < unseen
    assert row.balanced_accuracy_low < 50 and row.val_balanced_accuracy_low < 50
    assert row.against_baseline == "not distinguishable"
    words = (
        f"not scored on {results.test.sum() - row.photos_scored} photos (its weights were trained"
    )
    assert all(words in text for text in every_form(results, analysis, tmp_path / "tables"))


def test_other_photos_under_the_same_ids_are_scored(tmp_path):
    photos, boxes = made_up()
    workspace = study(tmp_path, with_files(tmp_path / "a", photos, photos.id), boxes)
    workspace.make("train")
    _, analysis, _ = transferred(
        workspace, with_files(tmp_path / "b", photos, photos.id + "!"), boxes
    )
    assert analysis.table.remark["moved"] == ""


def test_weights_are_scored_on_the_test_photos_of_the_split_that_they_were_trained_on(tmp_path):
    photos, boxes = made_up()
    photos["split"] = ["train", "val", "test"] * 100
    workspace = study(tmp_path, photos, boxes, {"trees": MEMORISES})
    workspace.make("train")
    results, analysis, _ = transferred(workspace, photos, boxes)
    row = analysis.table.loc["moved"]
    assert row.photos_scored == 100 and np.isnan(row.val_balanced_accuracy)
    assert "nan" not in every_form(results, analysis, tmp_path / "tables")[0]


def test_weights_that_have_seen_every_photo_are_skipped(tmp_path):
    workspace = study(tmp_path, *made_up(), folds=2)
    workspace.make("train")
    results, _, _ = transferred(workspace, *made_up())
    assert "its weights were trained on it" in results.skipped["moved"]


@pytest.mark.parametrize("tie", ["bytes", "group"])
def test_copies_of_training_photos_are_not_scored(tmp_path, tie):
    photos, boxes = made_up()
    photos["split"] = ["train"] * 200 + ["test"] * 100
    copies = photos[:100].assign(id="copy-" + photos.id, split="test")
    photos, boxes = (
        pd.concat([photos, copies]),
        pd.concat([boxes, boxes[:300].assign(id="copy-" + boxes.id)]),
    )
    same = photos.id.str.removeprefix("copy-")
    photos = (
        with_files(tmp_path / "photos", photos, same)
        if tie == "bytes"
        else photos.assign(group=same)
    )
    results, analysis, _ = study(tmp_path, photos, boxes).analysed()
    row = analysis.table.loc["trees"]
    assert (row.photos_scored, row.photos_lost) == (100, 100) and row.balanced_accuracy_low < 50
    for text in every_form(results, analysis, tmp_path / "tables"):
        assert "100 of 400 photos are lost or left out" in text and "in another split" in text
    assert pd.read_csv(tmp_path / "tables/table1.csv").photos_lost.tolist() == [100]


def test_a_class_without_detections_stops_the_run_until_a_setting_says_what_that_means(tmp_path):
    photos, boxes = made_up()
    without = photos.id[photos.label == 0][:100]
    workspace = study(tmp_path, photos, boxes[~boxes.id.isin(without)])
    with pytest.raises(PrivlensError, match=r"100 of 300 photos have no entry.*`missing: empty`"):
        workspace.make("features")
    for missing, usable in (("empty", 300), ("lost", 200)):
        with workspace.params() as params:
            params["datasets"]["mine"]["missing"] = missing
        workspace.make("features")
        assert len(privlens.load_features("mine", workspace=tmp_path)) == usable


def test_no_claim_is_made_of_a_model_that_does_not_beat_chance(tmp_path):
    results, analysis, words = study(tmp_path, *made_up(), {"logistic": {}}).analysed()
    assert "Logistic regression does not beat chance" in words and "decides most" not in words
    assert analysis.ranking.empty
    assert analysis.behaviour["Top category"]["logistic"] in (
        "no better than chance",
        "none has an effect",
    )
    assert results.headline == "logistic"


def test_signed_zeros_do_not_appear():
    assert [table1.number(-0.04, pattern) for pattern in (".1f", "+.1f")] == ["0.0", "+0.0"]
