"""What a run does to the user's own files, and what it makes of changes to them."""

import os
import shutil
from importlib import invalidate_caches
from pathlib import Path

import pandas as pd
import pytest
from workspace import Workspace, squares

from privlens import PrivlensError
from privlens.core import fingerprints

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("users_files")]
FEATURES = "snakemake features"


def dates(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Photos under data/, some as links to originals elsewhere, with ready detections."""
    top = tmp_path_factory.mktemp("users")
    dataset = {
        "manifest": "data/raw/mine/m.csv",
        "detections": "data/raw/mine/d.csv",
        "missing": "empty",
    }
    workspace = Workspace.create(top / "work", dataset, models={"strategy_2": {}})
    (raw := workspace / "data/raw/mine").mkdir(parents=True)
    (top / "originals").mkdir()
    for number in range(40):
        (top / f"originals/{number}.png").write_bytes(squares(number)[0])
        (os.symlink if number % 2 else shutil.copy)(
            top / f"originals/{number}.png", raw / f"{number}.png"
        )
    rows = (f"{number},{number % 2},{number}.png" for number in range(40))
    (raw / "m.csv").write_text("\n".join(["id,label,path", *rows]))
    (raw / "d.csv").write_text("id,category,confidence\n1,person,0.9")
    (workspace / "data/dataset/mine").mkdir(parents=True)
    (notes := workspace / "data/dataset/mine/notes.txt").write_text("the user's")
    users = dates(raw) | dates(top / "originals") | dates(workspace / "data/dataset/mine")
    workspace.run(FEATURES)
    assert {path: path.stat().st_mtime_ns for path in users} == users
    assert "notes.txt lies among the results" in workspace.run("dvc repro", fails=True)
    notes.unlink()
    return workspace


@pytest.fixture
def workspace(finished, tmp_path):
    return finished.copy(tmp_path / "work")


def photos(workspace):
    return pd.read_parquet(workspace / "data/features/mine/photos.parquet").set_index("id")


def test_a_deleted_photo_is_dropped_and_a_deleted_manifest_is_named(workspace):
    assert photos(workspace).sha256["4"]
    (workspace / "data/raw/mine/4.png").unlink()
    assert "download" in workspace.stale("features")
    workspace.run("dvc repro features@mine")
    assert not photos(workspace).sha256["4"]
    (workspace / "data/raw/mine/m.csv").unlink()
    with pytest.raises(PrivlensError, match=r"data/raw/mine/m\.csv: cannot be read"):
        workspace.make("features")
    assert (workspace / "data/dataset/mine/labels.parquet").exists()


def test_a_clone_that_never_had_the_files_does_no_work_even_after_an_upgrade(workspace):
    for folder in ("data/raw", ".snakemake"):
        shutil.rmtree(workspace / folder)
    assert workspace.stale("features") == set()
    workspace.take_code()
    with (workspace / "code/src/privlens/core/spreadsheets.py").open("a") as code:
        code.write("EDITED = True\n")
    before = photos(workspace)
    assert "dataset" not in workspace.make("features")
    assert photos(workspace).equals(before)


@pytest.mark.parametrize("year", [1980, 2100])
def test_no_answer_depends_on_a_files_date(workspace, year):
    manifest, before = workspace / "data/raw/mine/m.csv", photos(workspace)
    moment = (year - 1970) * 31_557_600
    for path in (workspace / "params.yaml", *workspace.folder.glob("data/d*/mine/**/*.*")):
        os.utime(path, (moment, moment))
    with workspace.params() as params:
        params["datasets"]["mine"]["confidence"] = 0.7
    assert workspace.make("features") == {"features"}
    assert workspace.stale("features") == set()
    date = manifest.stat().st_mtime_ns
    manifest.write_text(manifest.read_text().replace("\n4,0,", "\n4,1,"))
    os.utime(manifest, ns=(date, date))
    workspace.make("features")
    assert photos(workspace).label["4"] == 1
    assert photos(workspace).split.equals(before.split)


def test_a_file_that_privlens_did_not_write_is_not_replaced(workspace):
    (mine := workspace / "reports/mine/table1.csv").parent.mkdir(parents=True)
    mine.write_text("by hand")
    with pytest.raises(PrivlensError, match=r"table1\.csv: privlens has no record"):
        workspace.make("report")
    assert mine.read_text() == "by hand"


def test_a_read_only_workspace_gets_one_line(workspace):
    for folder in (workspace / ".snakemake/privlens", workspace / ".snakemake/privlens/locks"):
        folder.chmod(0o555)
    # Root may write anywhere, unless it gives that up.
    as_a_user = "setpriv --bounding-set -dac_override " if os.geteuid() == 0 else ""
    output = workspace.run(f"{as_a_user}snakemake", fails=True)
    assert (
        "Permission denied" in output and len(output.splitlines()) < 6 and "Traceback" not in output
    )


def test_a_relative_import_is_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine/inner").mkdir(parents=True)
    Path("mine/inner/net.py").write_text(
        "from ..sizes import WIDTH\nfrom . import near\nimport top"
    )
    digests = set()
    for edited in ("mine/sizes.py", "mine/inner/near.py", "top.py", "mine/__init__.py", "other.py"):
        Path(edited).write_text("WIDTH = 1")
        fingerprints.code_digest.cache_clear()
        invalidate_caches()
        digests.add(fingerprints.code_digest("mine.inner.net:Net"))
    assert len(digests) == 4


def test_a_path_in_another_code_page_is_not_taken_for_a_missing_photo(tmp_path):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"})
    (tmp_path / "Łódź").mkdir()
    (tmp_path / "m.csv").write_bytes(
        "id,label,path\na,0,Łódź/a.png\nb,1,Łódź/b.png".encode("cp1250")
    )
    with pytest.raises(PrivlensError, match=r"but 'Łódź' is there. .*CSV UTF-8"):
        workspace.make("detect")


def test_a_dataset_most_of_which_does_not_decode_stops_the_run(tmp_path, yolo_weights):
    workspace = Workspace.create(tmp_path, {"folder": "album", "concepts": False})
    workspace.use_tiny_yolo(yolo_weights)
    for number in range(20):
        (path := tmp_path / f"album/{('public', 'private')[number % 2]}/{number}.png").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes(squares(number)[0][: 99 + number if number < 16 else None])
    with pytest.raises(
        PrivlensError, match=r"more than 50% of the public photos are lost: 16 unreadable"
    ):
        workspace.make("features")


def test_no_job_on_the_processor_sees_a_gpu(workspace):
    (workspace / "spy.py").write_text(
        "import os, privlens\n"
        "class Spy(privlens.Classifier):\n"
        "    def probability(self, x):\n"
        "        assert os.environ['CUDA_VISIBLE_DEVICES'] == ''\n"
        "        raise SystemExit(0)\n"
    )
    with workspace.params() as params:
        params["models"] = {"row": {"kind": "spy:Spy"}}
    workspace.environment["CUDA_VISIBLE_DEVICES"] = "0"
    # And a model that exits gets one line, which names its row.
    last = workspace.run("snakemake train", fails=True).splitlines()[-2]
    assert last == "Error: models.row: spy:Spy (spy.py, line 5): SystemExit: 0"
