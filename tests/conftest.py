import gc
import os
from pathlib import Path

import pytest
import torch
from drawn import DrawnFinder, GroupFinder, made_up_people
from filelock import FileLock
from loopback import Server
from tiny_yolo import fit_tiny_yolo
from typer.testing import CliRunner

from privlens.cli import app

# As in the pipeline's jobs. Tests also run side by side.
torch.set_num_threads(1)
gc.set_threshold(100_000, 20, 20)
# Containers often set this. Each of several hundred commands would then compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
DATA = Path(os.environ.get("PRIVLENS_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture
def real_data():
    """Gives a folder of public data, or skips the test."""

    def folder(name):
        if not (DATA / name).is_dir():
            pytest.skip(f"needs the {name} data; set PRIVLENS_DATA (docs/development.md)")
        return DATA / name

    return folder


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="module")
def photo_server():
    with Server() as server:
        yield server


@pytest.fixture(scope="session")
def yolo_weights(tmp_path_factory):
    """Fitted once for all workers of a run."""
    own = tmp_path_factory.getbasetemp()
    path = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "tiny.pt"
    with FileLock(path.with_suffix(".lock")):
        return path if path.exists() else fit_tiny_yolo(path)


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """`clean` notes its copies there. No test may see those of an earlier run."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def drawn(tmp_path, tmp_path_factory, monkeypatch):
    """An empty folder in which the commands see drawn scenes."""
    finder = DrawnFinder()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setattr("privlens.scanning.judges.DefaultFinder", lambda *_: finder)
    monkeypatch.setattr("privlens.vision.text.entities.people_in", made_up_people)
    monkeypatch.setattr("privlens.vision.placement.GPU_DRIVERS", ())
    (tmp_path / "in").mkdir()
    return finder


@pytest.fixture
def people(drawn, monkeypatch):
    """The finder for scenes of `drawn.group`."""
    finder = GroupFinder()
    monkeypatch.setattr("privlens.scanning.judges.DefaultFinder", lambda *_: finder)
    return finder


@pytest.fixture
def run(drawn):
    return lambda line, *more: CliRunner().invoke(app, [*line.split(), *more])
