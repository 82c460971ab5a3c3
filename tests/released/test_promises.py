"""The two promises, held against a workspace that the first release wrote (capture.py).

It has its own copy of that release's workflow. Its photos' host is long gone.
"""

import json
import shutil
import tarfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from typer.testing import CliRunner
from workspace import ROOT, Workspace

import privlens
from privlens.cli import app
from privlens.core import fingerprints, storage
from privlens.features.feature_set import FeatureSet
from privlens.models.store import load_model
from privlens.models.training import own_predictions
from privlens.settings.loading import load_settings

pytestmark = pytest.mark.xdist_group("released")
FEW_ROWS = ("mlp", "strategy_3", "probe")


def unpack(folder):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return Workspace(folder)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Never run, so it stays as it was written."""
    return unpack(tmp_path_factory.mktemp("released"))


@pytest.fixture
def workspace(tmp_path):
    """With no photo, no detector, and no way to fetch a network."""
    workspace = unpack(tmp_path / "work")
    shutil.rmtree(workspace / "data/photos")
    (workspace / "tiny.pt").unlink()
    caches = dict.fromkeys(["HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"], str(tmp_path / "cache"))
    workspace.environment |= {"HF_HUB_OFFLINE": "1", **caches}
    workspace.run("git init --quiet")
    with workspace.params() as params:
        params["models"] = {row: params["models"][row] for row in FEW_ROWS}
    return workspace


def assert_same_tables(workspace, released, dataset):
    for path in released.folder.glob(f"data/features/{dataset}/*.parquet"):
        now = storage.read_table(workspace / path.relative_to(released.folder))
        pd.testing.assert_frame_equal(now[[*storage.read_table(path)]], storage.read_table(path))


def test_the_workspace_runs_and_keeps_its_features_splits_and_scores(workspace, released):
    workspace.run("snakemake --cores 2")
    assert_same_tables(workspace, released, "mine")
    for row in FEW_ROWS[1:]:  # a network's training differs between processors
        assert (
            workspace.metrics()[row]["recall_private"] == released.metrics()[row]["recall_private"]
        )
    assert workspace.work("dvc repro") == set()
    assert b'"image":' not in (workspace / "reports/mine/index.html").read_bytes()

    workspace.run("snakemake features --config dataset=ready")
    assert_same_tables(workspace, released, "ready")


def test_an_edited_list_costs_no_vanished_photo_and_moves_none(workspace, released):
    manifest = workspace / "manifest.csv"
    header, _, *rows = manifest.read_text().splitlines()
    manifest.write_text("\n".join([header, *rows]))
    with workspace.params() as params:  # only the text tower could score concepts anew
        params["datasets"]["mine"]["concepts"] = False
    workspace.run("snakemake features")
    assert "detecting 0 of 29" in workspace.log("detect")
    before, after = (
        storage.read_table(place / "data/features/mine/photos.parquet")
        for place in (released, workspace)
    )
    pd.testing.assert_frame_equal(after[[*before]], before[1:].reset_index(drop=True))


def test_a_setting_that_changed_with_the_upgrade_is_not_overlooked(workspace):
    with workspace.params() as params:
        params["detectors"]["yolov3"]["iou"] = 0.5
        params["download"]["attempts"] = 1
    # Its photos would have to be looked at again, and are gone.
    (workspace / "manifest.csv").write_text("id,label,path\na,0,a.png\nb,1,b.png")
    workspace.run("snakemake --dry-run")
    receipt = json.loads((workspace / "data/detect/mine/objects/receipt.json").read_text())
    assert receipt["version"] == 1
    assert "no photo could be had" in workspace.run("snakemake detect", fails=True)
    assert (workspace / "data/download/mine/located.parquet").exists()


def test_every_table_opens_whole(released):
    tables = list(released.folder.rglob("*.parquet"))
    assert len(tables) > 60
    for path in tables:
        assert storage.read_table(path).shape == pd.read_parquet(path).shape
    assert len(privlens.load_features("mine", workspace=released.folder)) == 30
    assert len(privlens.load_results("mine", workspace=released.folder)) == 17


def test_the_settings_load(released):
    assert len(load_settings(released / "params.yaml").rows) == 17


@pytest.mark.parametrize("fast", [True, False])
def test_weights_of_every_kind_predict_what_they_did(released, fast):
    data = FeatureSet.read(released / "data/features/mine/features.parquet")
    runs = list(released.folder.glob("data/train/mine/*/*"))
    assert len(runs) == 17
    for run in runs:
        stored = storage.read_table(run / "predictions.parquet").probability
        np.testing.assert_allclose(
            own_predictions(load_model(run, fast=fast), data), stored, atol=1e-4
        )


@pytest.mark.parametrize(
    "row", ["mlp", "ga_mlp", "gip_repaired", "boosted_trees", "strategy_3", "probe"]
)
def test_its_weights_scan_as_they_did(released, row, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # they were scanned in float32
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    (run,) = released.folder.glob(f"data/train/mine/{row}/*")
    expected = json.loads((released / "scans.json").read_text())[row][:2]
    results = privlens.scan([released / "scan" / old["path"] for old in expected], model=run)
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
    assert privlens.ScanResult("a.jpg", "public", [], [], []).verdict == "public"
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
    assert result.keys() >= {"difference", "p_value", *released.metrics()["mlp"]}


def test_the_code_that_looks_at_photos_is_vouched_for():
    """If an edit leaves its results as they were, run `make same-results` (docs/development.md)."""
    known = json.loads((ROOT / "src/privlens/core/same_results.json").read_text())
    assert {name: fingerprints.results_digest(name) for name in known} == {
        name: entry["results"] for name, entry in known.items()
    }


def test_the_stored_boxes_and_embeddings_are_what_todays_code_gives(tmp_path, released):
    workspace = unpack(tmp_path)
    with workspace.params() as params:
        params["datasets"]["few"] = {"manifest": "few.csv"}
    located = storage.read_table(released / "data/download/mine/located.parquet")[:3]
    located.assign(label=[0, 1, 0])[["id", "label", "path"]].to_csv(workspace / "few.csv")
    workspace.run("snakemake detect --config dataset=few")
    for name, columns in (("objects/detections", "confidence"), ("concepts/concepts", "scores")):
        before, now = (
            storage.read_table(workspace / f"data/detect/{dataset}/{name}.parquet")
            for dataset in ("mine", "few")
        )
        before = before[before.id.isin(now.id)]
        np.testing.assert_allclose(np.stack(now[columns]), np.stack(before[columns]), atol=0.005)
