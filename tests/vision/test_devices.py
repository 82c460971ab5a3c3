"""What differs on GPUs and Macs, with stand-ins for the devices."""

import subprocess
import sys
import threading

import check_gpu_networks
import pytest
import torch
from workspace import ROOT, Workspace

from privlens import PrivlensError
from privlens.scanning.judges import inference_settings
from privlens.settings.vision import InferenceSettings, UltralyticsSettings
from privlens.vision import batches, runner, weights
from privlens.vision.detectors import yolo
from privlens.vision.finder import Observation
from privlens.vision.placement import Placement, torch_placements

GPUS = [Placement("cuda:0", "float16"), Placement("cuda:1", "float16")]


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(runner, "torch_placements", lambda _: GPUS)


def test_weights_reach_a_device_only_in_its_turn():
    network = torch.nn.Linear(2, 2)
    thread = threading.Thread(target=batches.placed, args=[network, Placement("meta", "float32")])
    with runner.turn_on("meta"):
        thread.start()
        thread.join(0.1)
        assert not network.weight.is_meta
    thread.join()
    assert network.weight.is_meta


@pytest.mark.parametrize(("device", "is_channels_last"), [("mps", False), ("cuda:0", True)])
def test_mps_never_gets_channels_last(device, is_channels_last):
    formats = []

    class Network(torch.nn.Module):
        def to(self, *_, memory_format=None):
            formats.append(memory_format)
            return self

    batches.placed(Network(), Placement(device, "float16"))
    assert (torch.channels_last in formats) == is_channels_last


def test_on_a_gpu_a_scans_threads_take_one_photo_each_and_a_studys_a_batch(two_gpus):
    def sizes(settings):
        work = runner.Runner(lambda place: place, settings, 2)
        return set(work.map(lambda _, batch: [len(batch)], range(64)))

    assert (sizes(inference_settings("auto", "auto")), sizes(InferenceSettings())) == ({1}, {16})


def test_a_full_gpu_is_passed_over_and_named(two_gpus, caplog):
    def build(place, full=("cuda:0",)):
        if place.device in full:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")
        return place.device

    assert runner.Runner(build, InferenceSettings(), 2).finders == ["cuda:1"]
    assert caplog.messages == ["cuda:0 is not used, as its memory is full"]
    with pytest.raises(PrivlensError, match=r"memory is full.*inference.device: cpu"):
        runner.Runner(lambda place: build(place, ("cuda:0", "cuda:1")), InferenceSettings(), 2)


def test_a_gpu_too_full_to_try_is_not_blamed_on_the_driver(monkeypatch, caplog):
    def ones(_, device):
        if device == "cuda:0":
            raise RuntimeError("CUDA error: out of memory")
        return torch.zeros(1)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch, "ones", ones)
    assert [p.device for p in torch_placements(InferenceSettings(precision="float32"))] == [
        "cuda:1"
    ]
    assert "memory is full" in caplog.text and "driver" not in caplog.text


def test_on_a_gpu_yolo_has_torchvisions_compiled_suppression(yolo_weights, monkeypatch):
    imported = []
    monkeypatch.setattr(yolo, "import_module", imported.append)
    settings = UltralyticsSettings(kind="ultralytics", weights=str(yolo_weights))
    yolo.YoloDetector(settings, Placement("meta", "float32"))
    assert imported == ["torchvision"]


def test_the_views_of_a_batch_of_photos_are_embedded_together(monkeypatch):
    import numpy as np
    from PIL import Image

    from privlens.images.photos import read_photo
    from privlens.vision.concepts import finder

    calls = []

    class Encoder:
        def __init__(self, *_):
            pass

        def embed(self, images):
            calls.append(len(images))
            return [np.array(image.getpixel((0, 0))) for image in images]

    monkeypatch.setattr(finder, "ImageEncoder", Encoder)
    photos = [read_photo(Image.new("RGB", (50, 50), (grey,) * 3)) for grey in range(3)]
    found = finder.ConceptFinder(None, GPUS[0]).find(photos, [Observation((50, 50))] * 3)
    assert calls == [15] and [set(each.embeddings.ravel()) for each in found] == [{0}, {1}, {2}]


def test_check_gpu_fails_for_a_network_that_differs_in_one_precision(monkeypatch, capsys):
    def outputs(place):
        return torch.tensor([0.5 + 0.2 * (place.precision == "float16")]).numpy()

    assert len(check_gpu_networks.NETWORKS) == 5
    monkeypatch.setattr(check_gpu_networks, "NETWORKS", {"net": (outputs, True)})
    assert check_gpu_networks.agree_with_the_cpu("cuda:0", ["float32", "bfloat16"])
    assert not check_gpu_networks.agree_with_the_cpu("cuda:0", ["float32", "float16"])
    assert "net in float16: DIFFERS" in capsys.readouterr().out


def test_prefetch_asks_for_all_weights_that_the_settings_need(tmp_path, monkeypatch):
    from privlens.pipeline.prefetch import fetch_weights

    asked = []
    monkeypatch.setattr(weights, "model_folder", lambda name, *_: asked.append(name))
    monkeypatch.setattr(yolo, "weights_file", asked.append)
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"}, models={"probe": {}})
    with workspace.params() as params:
        params["datasets"]["words"] = {"like": "mine", "detector": "owl"}
    with workspace.inside("words") as settings:
        fetch_weights(settings)
    expected = {"google/owlvit-base-patch32", "google/siglip2-base-patch16-224", "yolov3u.pt"}
    assert set(asked) == expected


def test_make_with_an_old_python_says_what_to_do_and_that_works(tmp_path):
    (tmp_path / "Makefile").write_bytes((ROOT / "Makefile").read_bytes())
    old = tmp_path / ".venv/bin/python"  # as an earlier attempt has left it
    old.parent.mkdir(parents=True)
    pretence = "import sys; sys.version_info = (3, 9, 6); exec(sys.argv[2])"
    old.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{pretence}" "$@"\n')
    old.chmod(0o755)

    def make(python):
        command = ["make", "environment", f"PYTHON={python}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    failed = make(old)
    assert failed.returncode and "make PYTHON=python3.12" in failed.stderr.splitlines()[0]
    assert make(sys.executable).returncode == 0 and old.is_symlink()
