"""Several datasets and several people, through a real DVC remote."""

import re
import shutil
from unittest.mock import patch

import pandas as pd
import pytest
from browser import opened
from workspace import ROOT, Workspace, serve_squares

from privlens.core.storage import read_table
from privlens.pipeline import branches

PHOTOS = 60
MODELS = {"logistic": {}, "from_a": {"kind": "trained", "weights": "data/train/a/logistic/fixed"}}
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("teams")]


@pytest.fixture(scope="module")
def anna(tmp_path_factory, photo_server, yolo_weights):
    """Has recorded `a`, and `b`, which has other photos and a's weights."""
    folder = tmp_path_factory.mktemp("team")
    dataset = {"manifest": "a.csv", "concepts": False}
    workspace = Workspace.create(folder / "work", dataset, "a", MODELS)
    workspace.use_tiny_yolo(yolo_weights)
    serve_squares(photo_server, workspace / "all.csv", 2 * PHOTOS + 10)
    photos = pd.read_csv(workspace / "all.csv", dtype=str)
    for number, name in enumerate("ab"):
        photos[number * PHOTOS :][:PHOTOS].to_csv(workspace / f"{name}.csv", index=False)
        with workspace.params() as params:
            params["datasets"][name] = dataset | {"manifest": f"{name}.csv"}
            params["dataset"] = name
        workspace.make("report")
    workspace.run("dvc repro")
    workspace.run(f"dvc remote add --default store {folder / 'store'}")
    workspace.commit()
    workspace.run("dvc push")
    return workspace


def add_photos(workspace, source, rows, at_start):
    """At different places of the file, so that git can merge it."""
    header, *own = (workspace / "b.csv").read_text().splitlines()
    new = (source / "all.csv").read_text().splitlines()[1:][rows]
    lines = [header, *new, *own] if at_start else [header, *own, *new]
    (workspace / "b.csv").write_text("\n".join(lines) + "\n")


def test_two_branches_merge_as_the_manual_says_and_nothing_is_detected_twice(
    anna, tmp_path, photo_server, caplog
):
    ours, theirs = anna.copy(tmp_path / "ours"), anna.clone(tmp_path / "theirs")
    theirs.run("dvc pull")
    assert (theirs / "reports/a/index.html").exists()
    assert theirs.stale(dataset="a") == theirs.stale() == set()

    add_photos(theirs, anna, slice(-10, -5), at_start=True)
    with theirs.params() as params:
        params["models"]["strategy_2"] = {}
    add_photos(ours, anna, slice(-5, None), at_start=False)
    with ours.params() as params:
        params["seeds"] = [2]
        params["explain"]["checked_photos"] = 5
    for clone in (theirs, ours):
        (clone / "reports/b/mine.csv").write_text(clone.folder.name)
        clone.make("report", "a")
        clone.make("report")
        clone.run("dvc repro")
        clone.commit()
    theirs.run("dvc push")

    shutil.rmtree(ours / "data/photos")
    photo_server.requests.clear()
    ours.run(f"git pull --no-rebase {theirs.folder}", fails=True)
    assert "Run `privlens merge`" in ours.run("snakemake", fails=True)
    assert "mine.csv: resolve its conflicts" in ours.run("privlens merge", fails=True)
    (ours / "reports/b/mine.csv").write_text("both")
    ours.run("git add reports/b/mine.csv")
    with ours.inside(), patch.object(branches, "lock_workspace"):
        next(branches.merge())  # and no more, as after Ctrl-C
    page = (ROOT / "docs/workflow.md").read_text()
    merge, pull, *rest = re.search(r"(?s)```sh\n(privlens merge.*?)\n```", page)[1].splitlines()
    for command in (merge, pull):
        ours.run(command.partition("#")[0])
    caplog.set_level("INFO", "privlens")
    ours.make("report")
    assert f"detecting 0 of {PHOTOS + 10}" in caplog.text
    for command in rest:
        ours.run(command.partition("#")[0])
    assert not photo_server.requests and not ours.run("git status --porcelain")
    assert set(read_table(ours / "data/features/b/photos.parquet").lost) == {""}
    assert set(ours.metrics("b")) == {"logistic", "from_a", "strategy_2"}
    assert (ours / "reports/b/mine.csv").read_text() == "both"

    theirs.run(f"git pull --ff-only {ours.folder}")
    theirs.run("dvc pull")
    assert theirs.stale(dataset="a") == theirs.stale() == set()
    assert len(read_table(theirs / "data/features/b/photos.parquet")) == PHOTOS + 10


def test_gc_keeps_every_recorded_dataset(anna, tmp_path):
    workspace = anna.copy(tmp_path / "work")
    workspace.run("dvc gc --workspace --force")
    shutil.rmtree(workspace / "data/detect/a")
    workspace.run("dvc checkout")
    assert workspace.stale(dataset="a") == set()


def test_one_dvc_repro_adds_a_dataset_and_a_comparison_and_keeps_the_two_in_step(
    anna, tmp_path, photo_server
):
    clone = anna.clone(tmp_path / "clone")
    clone.run("dvc pull")
    with clone.params() as params:
        params["datasets"]["strict"] = {"like": "b", "confidence": 0.6}
        params["comparisons"] = {"both": ["b", "strict"]}
    photo_server.requests.clear()
    assert "Against b (paired), strict" in clone.run("dvc repro")
    assert not photo_server.requests
    assert {path.name for path in clone.folder.glob("logs/*")} == {"strict", "both"}
    assert f"detecting 0 of {PHOTOS}" in clone.log("detect", "strict")
    assert set(re.findall(r"(?m)^(\S+):", clone.run("dvc status"))) == {"select"}
    lock = (clone / "dvc.lock").read_text()
    assert all(f"  {stage}:" in lock for stage in ("report@a", "report@strict", "compare@both"))

    table = pd.read_csv(clone / "reports/both/comparison.csv").set_index(["dataset", "model"])
    assert table.difference_low["strict", "from_a"] <= table.difference_high["strict", "from_a"]
    with opened(clone / "reports/both/index.html") as page:
        links = page.locator("#datasets a").all()
        pages = [clone / "reports/both" / link.get_attribute("href") for link in links]
        assert [path.parent.name for path in pages if path.exists()] == ["b", "strict"]

    with clone.params() as params:
        params["datasets"]["strict"]["confidence"] = 0.999
    clone.run("dvc repro")
    renewed = pd.read_csv(clone / "reports/both/comparison.csv").set_index(["dataset", "model"])
    own = clone.metrics("strict")["logistic"]["balanced_accuracy"]
    assert renewed.balanced_accuracy["strict", "logistic"] == pytest.approx(own, abs=0.01)
    assert own != pytest.approx(table.balanced_accuracy["strict", "logistic"], abs=0.01)


def test_one_dataset_can_be_pulled_and_worked_on_alone(anna, tmp_path, photo_server):
    clone = anna.clone(tmp_path / "clone")
    clone.run("dvc pull --with-deps report@b")
    with clone.params() as params:
        params["models"]["strategy_2"] = {}
    photo_server.requests.clear()
    assert clone.make("train") == {"train/strategy_2.fixed"} and not photo_server.requests


def test_an_entry_that_dvc_would_pass_over_is_named(tmp_path):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"}, 2024)
    with workspace.params() as params:
        params["dataset"] = "2024"
    assert "the entry 2024. Put it in quotes" in workspace.run("dvc repro", fails=True)
