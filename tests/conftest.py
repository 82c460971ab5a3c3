import gc
import os
from pathlib import Path

import pytest
import torch
from loopback import Server
from tiny_yolo import fit_tiny_yolo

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


@pytest.fixture(scope="session")
def yolo_weights(tmp_path_factory):
    return fit_tiny_yolo(tmp_path_factory.mktemp("yolo") / "tiny.pt")
