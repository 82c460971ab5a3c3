"""Whole studies on made-up data, each of which gives the right number or none."""

import itertools
from pathlib import Path

import exports
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from workspace import Workspace

import privlens
from privlens import PrivlensError
from privlens.core.storage import read_table
from privlens.features.feature_set import FeatureSet
from privlens.features.splits import A_COPY
from privlens.stages import detect_objects, embed_photos, explain_on_pixels

MEMORISES = {"kind": "boosted_trees", "depth": 8, "trees": 30, "learning_rate": 0.5}
READY = {"manifest": "m.csv", "detections": "d.csv"}


def study(folder, photos, boxes, models=None, **dataset):
    workspace = Workspace.create(folder, READY | dataset, models=models or {"trees": MEMORISES})
    photos.to_csv(folder / "m.csv", index=False)
    boxes.to_csv(folder / "d.csv", index=False)
    with workspace.params() as params:
        params["explain"].update(explainers=[], checked_photos=1)
    return workspace


def memorable(originals, copies=1, name="p{}-{}"):
    """Random labels. All copies of a photo have its label, and confidences that no other has."""
    random = np.random.default_rng(0)
    labels, confidences = random.permutation(originals) % 2, random.uniform(0.3, 1, (originals, 3))
    pairs = list(itertools.product(range(originals), range(copies)))
    rows = [(name.format(n, copy), labels[n], n, copy) for n, copy in pairs]
    photos = pd.DataFrame(rows, columns=["id", "label", "original", "copy"])
    boxes = [
        (photo, category, confidences[n, column].round(3))
        for photo, _, n, _ in rows
        for column, category in enumerate(("person", "dog", "car"))
    ]
    return photos, pd.DataFrame(boxes, columns=["id", "category", "confidence"])


def with_resized_files(folder, photos):
    for photo in photos.itertuples():
        pixels = np.random.default_rng(photo.original).integers(0, 255, (12, 16, 3), np.uint8)
        width = (320, 240, 150)[photo.copy]
        picture = Image.fromarray(pixels).resize((320, 240)).resize((width, width * 3 // 4))
        picture.save(folder / f"{photo.id}.jpg", quality=90 - 20 * photo.copy)
    return photos.assign(path=photos.id + ".jpg")


def set_rows(workspace, **models):
    with workspace.params() as params:
        params["models"] = models


@pytest.mark.parametrize("folds", [None, 3])
@pytest.mark.parametrize("known_by", ["flickr id", "appearance"])
def test_resized_copies_share_a_split_and_an_interval(tmp_path, known_by, folds):
    name = "4313064{:03}_1e7dcef901_{}" if known_by == "flickr id" else "p{}-{}"
    photos, boxes = memorable(128, 3, name)
    if known_by == "appearance":
        photos = with_resized_files(tmp_path, photos)
    results, analysis, _ = study(tmp_path, photos, boxes, folds=folds).analysed()
    placed = results.data.photos.merge(photos[["id", "original"]])
    assert (placed.groupby("original")[["split", "fold"]].nunique() == 1).all(axis=None)
    assert len(placed) == 384 and len(set(results.data.units)) == 128
    row = analysis.table.loc["trees"]
    assert row.balanced_accuracy_low < 50 < row.balanced_accuracy_high


def test_resized_copies_across_given_splits_and_of_trained_photos_are_left_out(tmp_path):
    photos, boxes = memorable(120, 2)
    photos = with_resized_files(tmp_path, photos)
    is_test = (photos.original >= 80) | ((photos.original < 20) & (photos["copy"] == 1))
    photos["split"] = np.where(is_test, "test", "train")
    workspace = study(tmp_path, photos, boxes)
    assert list(workspace.analysed()[0].data.lost.lost) == [A_COPY] * 20

    small = with_resized_files(tmp_path, photos[::2].assign(id="small" + photos.id, copy=2))
    small.assign(split="test").to_csv(tmp_path / "small.csv", index=False)
    boxes.assign(id="small" + boxes.id).to_csv(tmp_path / "small-boxes.csv", index=False)
    with workspace.params() as params:
        params["datasets"]["small"] = {"manifest": "small.csv", "detections": "small-boxes.csv"}
    set_rows(workspace, moved={"kind": "trained", "weights": "data/train/mine/trees/fixed"})
    assert workspace.analysed("small")[0].left_out("moved") == {
        "its weights were trained on it": 80
    }


@pytest.mark.parametrize("units", ["pixels", "shares"])
def test_which_files_are_on_this_machine_changes_no_box_by_its_class(tmp_path, units):
    photos = pd.DataFrame({"id": [f"p{n}" for n in range(40)], "label": [0, 1] * 20})
    for photo in photos.id[photos.label == 0]:
        Image.new("RGB", (800, 400), (int(photo[1:]), 0, 0)).save(tmp_path / f"{photo}.png")
    box = np.array([80, 40, 200, 100]) / (1 if units == "pixels" else np.array([800, 400] * 2))
    boxes = photos[["id"]].assign(category="person", confidence=0.9)
    boxes[["left", "top", "width", "height"]] = box
    workspace = study(tmp_path, photos.assign(path=photos.id + ".png"), boxes)
    workspace.make("features")
    x = FeatureSet.read(tmp_path / "data/features/mine/features.parquet").matrix("boxes")
    assert np.allclose(x, x[0])
    assert units == "pixels" or np.allclose(x[0, 0, 2:], [0.225, 0.225, 0.25, 0.25])


def test_yolo_files_without_photos_give_box_net_its_boxes(tmp_path):
    photos = pd.DataFrame({"id": [f"p{n}" for n in range(60)], "label": [0, 1] * 30})
    exports.yolo(tmp_path, [(p, [("person", 0.9, 600 * y)]) for p, y in photos.to_numpy()])
    models = {"box_net": {"batch_size": 8, "max_epochs": 40}}
    workspace = study(tmp_path, photos, photos, models, detections="d", numbering="from_0")
    assert workspace.analysed()[1].table.balanced_accuracy["box_net"] == 100


def test_faint_detections_stop_the_run_until_a_threshold_is_stated(tmp_path):
    photos = pd.DataFrame({"id": range(60), "label": [0, 1] * 30})
    boxes = photos.assign(category="person", confidence=photos.label.map({0: 0.01, 1: 0.9}))
    workspace = study(tmp_path, photos, boxes.drop(columns="label"), {"strategy_2": {}})
    with pytest.raises(PrivlensError, match=r"down to 0.01. Set the dataset's `confidence`"):
        workspace.make("features")
    with workspace.params() as params:
        params["datasets"]["mine"]["confidence"] = 0.5
    assert workspace.analysed()[1].table.balanced_accuracy["strategy_2"] == 100


def test_a_detector_beside_detections_is_refused_unless_it_is_only_inherited(tmp_path):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv", "detector": "detr"})
    with workspace.params() as params:
        params["datasets"]["theirs"] = {"like": "mine", "detections": "d.csv"}
    with workspace.inside("theirs") as settings:
        assert settings.detector is None
    with workspace.params() as params:
        params["datasets"]["mine"]["detections"] = "d.csv"
    with (
        pytest.raises(PrivlensError, match="either 'detector' or 'detections'"),
        workspace.inside(),
    ):
        pass


def test_the_order_of_runs_changes_no_split(tmp_path):
    photos, boxes = memorable(50)
    photos["plate"] = photos.original % 2
    placed = []
    for name, order in {
        "first": ["plates"],
        "second": ["mine", "plates", "mine", "plates"],
    }.items():
        workspace = study(tmp_path / name, photos, boxes)
        with workspace.params() as params:
            params["datasets"]["plates"] = {"like": "mine", "label_column": "plate"}
        for dataset in order:
            workspace.make("features", dataset)
        placed += [read_table(workspace / f"data/features/{n}/photos.parquet") for n in order[-2:]]
    assert all(table.split.equals(placed[0].split) for table in placed)


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"PAR1")])
def test_splits_that_cannot_be_read_are_never_drawn_anew(tmp_path, harm):
    workspace = study(tmp_path, *memorable(50))
    workspace.make("features")
    harm(tmp_path / "data/features/mine/photos.parquet")
    for _ in range(2):
        with pytest.raises(PrivlensError, match="holds the splits, and is missing or damaged"):
            workspace.make("features")


def test_kept_splits_that_now_lack_a_class_are_never_drawn_anew(tmp_path):
    photos, boxes = memorable(50)
    workspace = study(tmp_path, photos, boxes)
    workspace.make("features")
    is_test = photos.id.map(privlens.load_features("mine", workspace=tmp_path).split) == "test"
    photos.assign(label=photos.label.mask(is_test, 0)).to_csv(tmp_path / "m.csv", index=False)
    with pytest.raises(PrivlensError, match=r"no usable private photo.*Another `split_seed`"):
        workspace.make("features")


def test_a_manifest_that_is_all_test_gives_a_report_of_the_rows_that_need_no_training(tmp_path):
    photos, boxes = memorable(40)
    photos[["id"]].assign(prediction=photos.label).to_csv(tmp_path / "p.csv", index=False)
    models = {"mlp": {}, "strategy_1": {}, "theirs": {"kind": "predictions", "file": "p.csv"}}
    workspace = study(tmp_path, photos.assign(split="test"), boxes, models)
    workspace.make("report")
    scores = {row: own["balanced_accuracy"] for row, own in workspace.metrics().items()}
    assert scores == {"strategy_1": 50, "theirs": 100}
    assert (
        "mlp: the dataset has no training photos"
        in (tmp_path / "reports/mine/table1.md").read_text()
    )


@pytest.mark.parametrize(("albums", "size"), [(6, 30), (16, 30), (40, 1)])
def test_few_albums_or_photos_of_a_class_give_a_table_under_folds(tmp_path, albums, size):
    photos, boxes = memorable(albums, size)
    workspace = study(tmp_path, photos.assign(group=photos.original), boxes, folds=5)
    results, analysis, _ = workspace.analysed()
    assert analysis.table.photos_scored["trees"] == albums * size
    assert results.data.photos.groupby("group").fold.nunique().max() == 1


def test_the_interval_of_albums_is_as_wide_as_that_of_as_many_photos_and_evaluate_agrees(tmp_path):
    photos, boxes = memorable(50, 20)
    workspace = study(tmp_path, photos.assign(group=photos.original), boxes, folds=5)
    workspace.make("report")
    row = workspace.metrics()["trees"]
    assert row["balanced_accuracy_high"] - row["balanced_accuracy_low"] > 28
    files = "data/dataset/mine/labels.parquet", "reports/mine/predictions.parquet"
    again = privlens.evaluate(*(tmp_path / name for name in files), model="trees")
    for column in ("balanced_accuracy", "balanced_accuracy_low", "balanced_accuracy_high"):
        assert again[column] == pytest.approx(row[column])


@pytest.mark.parametrize("folds", [None, 3])
def test_under_like_one_id_is_one_photo_however_it_was_altered(tmp_path, folds):
    photos, boxes = memorable(200)
    for version in ("clean", "dim"):
        (tmp_path / version).mkdir()
        for photo in photos.id:
            (tmp_path / version / photo).write_text(version + photo)  # only their hashes matter
    photos.assign(path="dim/" + photos.id).to_csv(tmp_path / "dim.csv", index=False)
    workspace = study(tmp_path, photos.assign(path="clean/" + photos.id), boxes, folds=folds)
    with workspace.params() as params:
        params["datasets"]["dim"] = {"like": "mine", "manifest": "dim.csv"}
        params["models"]["moved"] = {"kind": "trained", "weights": "data/train/mine/trees/fixed"}
        params.update(comparisons={"both": ["mine", "dim"]}, comparison="both")
    compared = workspace.compared()
    scores = compared.scores.set_index(["dataset", "model"])
    assert scores.balanced_accuracy["dim", "moved"] == scores.balanced_accuracy["mine", "trees"]
    assert scores.paired["dim", "trees"] and compared.shared["mine", "dim"] == 200
    stored = privlens.load_model(tmp_path / "data/train/dim/moved/fixed")
    again = stored.predict(privlens.load_features("dim", workspace=tmp_path)).probability
    np.testing.assert_allclose(again, compared.results["dim"].runs["moved"][0].probability)


def test_a_recall_changes_only_the_verdicts(tmp_path):
    photos, boxes = memorable(200)
    row = {"kind": "mlp", "max_epochs": 30, "learning_rate": 0.01, "batch_size": 20}
    workspace = study(tmp_path, photos, boxes, {"mlp": row, "cautious": row | {"recall": 0.95}})
    runs = workspace.analysed()[0].runs
    (plain,), (cautious,) = runs["mlp"], runs["cautious"]
    np.testing.assert_allclose(cautious.probability, plain.probability, atol=1e-6)
    np.testing.assert_allclose(cautious.shapley.score, plain.shapley.score, atol=1e-6)
    assert cautious.predicted.mean() > max(0.85, plain.predicted.mean())
    stored = privlens.load_model(tmp_path / "data/train/mine/cautious/seed-1")
    again = stored.predict(privlens.load_features("mine", workspace=tmp_path))
    assert (again.prediction == cautious.predicted).all()


@pytest.mark.parametrize("where", ["labels", "predictions"])
def test_evaluate_scores_no_training_photo(where):
    labels = pd.DataFrame({"id": range(100), "label": [0, 1] * 50})
    predictions = labels[["id"]].assign(prediction=labels.label.where(labels.id < 80, 1))
    tables = {"labels": labels, "predictions": predictions}
    tables[where]["Split"] = ["Training"] * 80 + ["Test"] * 20
    assert privlens.evaluate(*tables.values())[["balanced_accuracy", "scored"]].tolist() == [50, 20]


@pytest.mark.parametrize(("asked", "used"), [("auto", "float32"), ("bfloat16", "bfloat16")])
def test_a_study_runs_in_float32_unless_less_is_asked_for(tmp_path, asked, used):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"})
    with workspace.params() as params:
        params["inference"]["precision"] = asked
        params["models"]["probe"] = {}
        params["explain"]["on_pixels"] = 1
    with workspace.inside() as settings:
        for stage in (detect_objects, embed_photos, explain_on_pixels):
            assert stage.reads(settings).inference.precision == used


@pytest.mark.parametrize(
    "dataset",
    [
        {"folder": "data/dataset/mine/album"},
        {"folder": "linked"},
        {"manifest": "m.csv", "detections": "./data/detect/other/d.json"},
        {"manifest": "m.csv", "features": "reports/mine/details/f.csv"},
        {"manifest": "m.csv"},
    ],
)
def test_a_users_file_where_dvc_may_delete_it_is_refused(tmp_path, dataset):
    workspace = Workspace.create(tmp_path, dataset)
    (tmp_path / "linked").symlink_to("data/download/mine/album")
    (tmp_path / "m.csv").write_text("id,label,path\na,0,data/features/mine/a.jpg\nb,1,b.jpg")
    with pytest.raises(PrivlensError, match="lies among the results, which DVC"):
        workspace.make("dataset")


def test_predictions_that_are_all_blank_are_refused_and_not_scored_as_zero():
    labels = pd.DataFrame({"id": range(4), "label": [0, 1] * 2})
    with pytest.raises(privlens.PrivlensError, match="holds no prediction"):
        privlens.evaluate(labels, labels[["id"]].assign(prediction=None))
