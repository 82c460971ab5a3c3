"""What each release stored opens whole (capture.py). The photos' host is long gone."""

import json
import re
import shutil
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from archives import unpack, upgraded, without_photos_or_networks
from drawn import CLOSE, scene
from scipy.special import expit, logit
from typer.testing import CliRunner

import privlens
from privlens.cli import app
from privlens.core import storage
from privlens.features.feature_set import FeatureSet
from privlens.models.store import load_model
from privlens.models.training import own_predictions
from privlens.scanning.profile import read_profile

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("released")]
ROWS = {1: 17, 2: 23, 3: 26}
PHOTOS = {1: 30, 2: 31, 3: 31}
# A network's training differs between processors, so only the others' scores are compared.
FEW_ROWS = ("strategy_3", "probe", "logistic")


@pytest.fixture(scope="module", params=ROWS)
def released(request, tmp_path_factory):
    """Never run, so it stays as it was written."""
    return unpack(request.param, tmp_path_factory.mktemp("released"))


@pytest.fixture
def workspace(released, tmp_path, monkeypatch):
    workspace = upgraded(without_photos_or_networks(released.version, tmp_path, monkeypatch))
    with workspace.params() as params:
        rows = (*FEW_ROWS, "sparse_linear_text")
        params["models"] = {row: params["models"][row] for row in rows if row in params["models"]}
    return workspace


def assert_same_features(workspace, released, dataset):
    # The report now works out what to obscure, from regions.parquet.
    for path in released.folder.glob(f"data/features/{dataset}/*.parquet"):
        if path.stem == "obscured":
            continue
        before = storage.read_table(path)
        now = storage.read_table(workspace / path.relative_to(released.folder))
        pd.testing.assert_frame_equal(now[[*before]], before)


def test_features_splits_and_scores_come_out_the_same_without_photos_or_networks(
    workspace, released
):
    table = workspace.analysed()[1].table
    assert_same_features(workspace, released, "mine")
    for row in FEW_ROWS:
        assert (
            round(table.balanced_accuracy[row], 4) == released.metrics()[row]["balanced_accuracy"]
        )
    for other in {path.name for path in released.folder.glob("data/features/*")} - {"mine"}:
        workspace.make("features", other)
        assert_same_features(workspace, released, other)


def test_an_edited_list_costs_no_vanished_photo_and_moves_none(workspace, released):
    manifest = pd.read_csv(workspace / "manifest.csv", dtype=str)
    manifest[manifest.id != "000"].to_csv(workspace / "manifest.csv", index=False)
    with workspace.params() as params:  # only the text tower could score concepts anew
        params["datasets"]["mine"]["concepts"] = False
        params["download"]["attempts"] = 1
    workspace.make("features")
    before, after = (
        storage.read_table(place / "data/features/mine/photos.parquet")
        for place in (released, workspace)
    )
    kept = ["id", "label", "split", "sha256"]
    pd.testing.assert_frame_equal(after[kept], before[kept][1:].reset_index(drop=True))


def test_a_setting_that_changed_with_the_upgrade_is_not_overlooked(workspace):
    with workspace.params() as params:
        params["detectors"]["yolov3"]["iou"] = 0.5
    workspace.make("dataset")
    assert "detect_objects" in workspace.stale()


def test_every_table_opens_whole(released):
    tables = list(released.folder.rglob("*.parquet"))
    assert len(tables) > 60
    for path in tables:
        assert storage.read_table(path).shape == pd.read_parquet(path).shape
    assert (
        len(privlens.load_features("mine", workspace=released.folder)) == PHOTOS[released.version]
    )
    assert len(privlens.load_results("mine", workspace=released.folder)) == ROWS[released.version]


@pytest.mark.parametrize("fast", [True, False])
def test_weights_of_every_kind_predict_what_they_did(released, fast):
    data = FeatureSet.read(released / "data/features/mine/features.parquet")
    runs = list(released.folder.glob("data/train/mine/*/*"))
    assert len(runs) == ROWS[released.version]
    with released.inside():
        for run in runs:
            stored = storage.read_table(run / "predictions.parquet").probability
            if run.parent.name == "theirs":  # ready predictions have no weights
                continue
            trained = load_model(run, ["own_code:Weights"], fast)
            # Releases moved a row's probabilities until its threshold lay at one half.
            moved = logit(own_predictions(trained, data)) - logit(trained.private_above)
            np.testing.assert_allclose(expit(moved), stored, atol=1e-4)


def test_old_weights_are_never_scored_unawares_on_their_own_photos(workspace, released):
    with workspace.params() as params:
        params["models"] = {
            "old": {
                "kind": "trained",
                "weights": f"{released.folder}/data/train/mine/logistic/fixed",
            }
        }
    results, analysis, _ = workspace.analysed()
    if released.version < 3:
        assert "is unknown, as its weights do not say" in analysis.table.remark["old"]
    else:
        assert ((results.runs["old"][0].left_out == "") == results.test).all()


@pytest.mark.parametrize("row", ["mlp", "gip_repaired", "boosted_trees", "strategy_3"])
def test_its_weights_scan_as_they_did(released, row):
    (run,) = released.folder.glob(f"data/train/mine/{row}/*")
    expected = json.loads((released / "scans.json").read_text())[row][: 1 if "_3" in row else 4]
    photos = [released / "scan" / old["path"].removeprefix("scan/") for old in expected]
    results = privlens.Scanner(run, precision="float32").scan(photos)
    for result, old in zip(map(asdict, results), expected, strict=True):
        assert result.keys() >= old.keys()
        assert (result["verdict"], result["notes"]) == (old["verdict"], old["notes"])
        assert [why.partition(":")[0] for why in result["reasons"]] == [
            why.partition(":")[0] for why in old["reasons"]
        ]
        assert [box[1:] for box in result["boxes"]] == [
            pytest.approx(tuple(box[1:]), abs=0.11) for box in old["boxes"]
        ]


def test_a_program_written_against_the_release(released, tmp_path, monkeypatch):
    monkeypatch.chdir(released.folder)
    with pytest.raises(privlens.PrivlensError):
        privlens.scan("scan", model="absent", detector=None)
    options = f"--json --csv {tmp_path}/s.csv --html {tmp_path}/s.html --detector tiny.pt"
    command = f"scan scan {options} --model data/train/mine/all_private/fixed --fail-on-private"
    done = CliRunner().invoke(app, command.split())
    assert (done.exit_code, len(done.stdout.splitlines())) == (1, 4)
    assert (tmp_path / "s.csv").read_text("utf-8-sig").startswith("path,verdict,reasons,notes")
    (tmp_path / "p.csv").write_text("id,prediction\nr0,1\nr1,1")
    command = (
        f"evaluate ready.csv {tmp_path}/p.csv --against {tmp_path}/p.csv --private-value 0 --json"
    )
    result = json.loads(CliRunner().invoke(app, command.split()).stdout)
    assert result.keys() >= {"difference", "p_value", "balanced_accuracy", "recall_private"}


def test_a_profile_of_version_1_grades_as_it_did_and_takes_more(drawn, run, tmp_path):
    old = unpack(2, tmp_path / "old") / "profile.json"
    before = json.loads(old.read_text())
    assert read_profile(old).minds == before["minds"]
    scene(person=CLOSE).save("in/a.png")
    assert next(privlens.Scanner(profile=old).scan("in")).verdict == "public"  # as it was taught
    assert run(f"teach --private in --profile {old}").exit_code == 0
    assert json.loads(old.read_text())["examples"][:-1] == before["examples"]


def assert_same_regions(now, before):
    assert list(now.id + now.category) == list(before.id + before.category) != []
    np.testing.assert_allclose(now.confidence, before.confidence, atol=0.0005)
    box = ["left", "top", "width", "height"]
    np.testing.assert_allclose(now[box], before[box], atol=0.5)


@pytest.mark.parametrize(
    ("archive", "dataset", "verbs"),
    [
        (3, "strict", ["detecting"]),
        ("3-networks", "detr", ["detecting", "embedding", "reading"]),
        ("3-networks", "owl", ["detecting"]),
    ],
)
def test_stored_boxes_embeddings_and_text_are_what_todays_code_gives(
    tmp_path, caplog, archive, dataset, verbs
):
    """If not, raise the `RESULTS` of the code that has changed them (docs/development.md)."""
    released, workspace = (unpack(archive, tmp_path / name) for name in ("released", "work"))
    upgraded(workspace)
    for stored in ("data/detect", "data/kept"):  # or they would be taken over
        shutil.rmtree(workspace / stored)
    caplog.set_level("INFO")
    workspace.make("detect", dataset)
    for verb in verbs:
        assert re.search(rf"{verb} ([1-9]\d*) of", caplog.text)

    def tables(name):
        path = f"data/detect/{dataset}/{name}.parquet"
        return [storage.read_table(place / path) for place in (workspace, released)]

    assert_same_regions(
        *(table.query("confidence > 0.06") for table in tables("objects/detections"))
    )
    if "reading" in verbs:
        assert_same_regions(*tables("text/read"))
    for column in ("embedding", "scores") if "embedding" in verbs else ():
        now, before = (np.stack(table[column]) for table in tables("concepts/concepts"))
        np.testing.assert_allclose(now, before, atol=0.0005)
