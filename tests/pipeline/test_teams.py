"""Several datasets and several people, through a real DVC remote."""

import re
import shutil

import pandas as pd
import pytest
from browser import opened
from workspace import ROOT, Workspace, serve_squares

from privlens.core.storage import read_table

PHOTOS = 60
MODELS = {"logistic": {}, "from_a": {"kind": "trained", "weights": "data/train/a/logistic/fixed"}}
pytestmark = pytest.mark.xdist_group("teams")


@pytest.fixture(scope="module")
def anna(tmp_path_factory, photo_server, yolo_weights):
    """`a` was selected and recorded, and then `b`, which has other photos and a's weights."""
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
        clone.make("report")
        clone.run("dvc repro")
        clone.commit()
    theirs.run("dvc push")
    report_of_a = (ours / "reports/a/index.html").read_bytes()

    shutil.rmtree(ours / "data/photos")
    photo_server.requests.clear()
    ours.run(f"git pull --no-rebase {theirs.folder}", fails=True)
    assert "Run `privlens merge`" in ours.run("snakemake", fails=True)
    page = (ROOT / "docs/teams.md").read_text()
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
    assert (ours / "reports/a/index.html").read_bytes() == report_of_a

    # Files of an older record must not replace the newer one, though nobody runs that dataset.
    theirs.run(f"git pull --ff-only {ours.folder}")
    with theirs.params() as params:
        params["dataset"] = "a"
    theirs.make("report")
    theirs.run("dvc repro")
    assert theirs.stale(dataset="b") == set() and not photo_server.requests
    assert len(read_table(theirs / "data/features/b/photos.parquet")) == PHOTOS + 10


def test_gc_keeps_every_recorded_dataset(anna, tmp_path):
    workspace = anna.copy(tmp_path / "work")
    workspace.run("dvc gc --workspace --force")
    shutil.rmtree(workspace / "data/detect/a")
    workspace.run("dvc checkout")
    assert workspace.stale(dataset="a") == set()


def test_dvc_runs_and_records_a_comparison_in_a_clone_that_has_pulled_one_dataset(
    anna, tmp_path, photo_server
):
    clone = anna.clone(tmp_path / "clone")
    clone.run("dvc pull --with-deps report@b")
    with clone.params() as params:
        params["datasets"]["strict"] = {"like": "b", "confidence": 0.6}
        params.update(comparisons={"both": ["b", "strict"]}, comparison="both")
    photo_server.requests.clear()
    assert "Against b (paired), strict" in clone.run("dvc repro")
    assert not photo_server.requests and not (clone / "logs/a").exists()
    assert f"detecting 0 of {PHOTOS}" in clone.log("detect", "strict")
    assert clone.stale("compare") == set()
    assert set(re.findall(r"(?m)^(\S+):", clone.run("dvc status"))) == {"select"}
    lock = (clone / "dvc.lock").read_text()
    assert all(f"  {stage}:" in lock for stage in ("report@a", "report@strict", "compare@both"))

    table = pd.read_csv(clone / "reports/both/comparison.csv").set_index(["dataset", "model"])
    assert table.difference_low["strict", "from_a"] <= table.difference_high["strict", "from_a"]
    with opened(clone / "reports/both/index.html") as page:
        links = page.locator("#datasets a").all()
        pages = [clone / "reports/both" / link.get_attribute("href") for link in links]
        assert [path.parent.name for path in pages if path.exists()] == ["b", "strict"]
