import json
import os
import shutil
import threading
import time
from functools import partial
from pathlib import Path

import check_gpu
import numpy as np
import pytest
import torch
from loopback import Reply
from PIL import Image
from tiny_yolo import SIZE, draw

from privlens import PrivlensError
from privlens.core.regions import STORED_CONFIDENCE, Region
from privlens.datasets import coco
from privlens.images.photos import Photo, read_photo
from privlens.settings.loading import load_settings
from privlens.settings.vision import InferenceSettings, UltralyticsSettings
from privlens.vision import devices
from privlens.vision import weights as hub_weights
from privlens.vision.batches import Batcher, placed
from privlens.vision.detectors import yolo
from privlens.vision.detectors.hub import HubDetector
from privlens.vision.exported import cache, large, softmax
from privlens.vision.placement import Placement, torch_placements
from privlens.vision.runner import Runner

EXACT = Placement("cpu", "float32")
DETR = load_settings(Path(__file__).parents[2] / "params.yaml").detectors["detr"]
SHAPES = [(96, 96), (200, 170), (170, 200), (300, 180), (96, 96)]
pytestmark = pytest.mark.xdist_group("networks")


def yolo_settings(weights):
    return UltralyticsSettings(kind="ultralytics", weights=str(weights), size=SIZE)


def squares(shapes=SHAPES):
    images = [
        draw(["person", "dog", "person"], seed, shape)[0] for seed, shape in enumerate(shapes)
    ]
    return [Photo(image, image.size) for image in images]


def assert_same_as_predict(weights, photos, confidence, at_least):
    from ultralytics import YOLO

    reference = YOLO(weights)
    detector = yolo.YoloDetector(yolo_settings(weights), EXACT)
    for photo, boxes in zip(photos, detector.detect(photos), strict=True):
        options = {"imgsz": SIZE, "conf": confidence, "iou": 0.4, "max_det": 50, "verbose": False}
        expected = reference.predict(photo.image, **options)[0].boxes
        boxes = [box for box in boxes if box.confidence >= confidence]
        assert len(boxes) >= at_least
        assert [box.kind for box in boxes] == [coco.NAMES[int(n)] for n in expected.cls]
        np.testing.assert_allclose([box.confidence for box in boxes], expected.conf, atol=1e-4)
        corners = [(x, y, x + w, y + h) for x, y, w, h in (region.box for region in boxes)]
        np.testing.assert_allclose(corners, expected.xyxy, atol=0.11)
    torch.set_num_threads(1)  # `predict` changes it


@pytest.mark.parametrize("confidence", [STORED_CONFIDENCE, 0.6])
def test_ultralytics_gives_what_predict_gives(yolo_weights, confidence):
    assert_same_as_predict(yolo_weights, squares(), confidence, at_least=1)


@pytest.mark.parametrize(
    ("architecture", "shape"),
    [("yolov3-tiny", (96, 96)), ("yolov8n-p6", (96, 96)), ("yolo26n", (96, 24))],
    ids=["stride 32", "stride 64", "without suppression, on a narrow photo"],
)
def test_other_architectures_give_what_predict_gives(architecture, shape, tmp_path, caplog):
    from ultralytics import YOLO

    torch.manual_seed(0)
    model = YOLO(f"{architecture}.yaml")
    network = model.model.train()
    for layer in network.modules():  # untrained, but with real statistics and raised scores
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
        if (
            isinstance(layer, torch.nn.Conv2d)
            and layer.out_channels == 80
            and layer.bias is not None
        ):
            layer.bias.data[0] = -1.5
    # On photos like the one below, or the scores would saturate, and tie.
    like_it = np.stack([photo.image for photo in squares([(128, 128)] * 16)])
    network(torch.tensor(like_it).permute(0, 3, 1, 2) / 255)
    network.names = dict(enumerate(coco.NAMES))
    model.save(tmp_path / "model.pt")
    assert_same_as_predict(tmp_path / "model.pt", squares([shape]), 0.1, at_least=1)
    assert "runs in torch" not in caplog.text


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_colours_reach_the_network_in_order(yolo_weights, precision):
    detector = yolo.YoloDetector(yolo_settings(yolo_weights), Placement(EXACT.device, precision))
    image, corners = draw(["person"], 1)
    with torch.inference_mode():
        best = detector.detect([Photo(image, (10 * SIZE, 10 * SIZE))])[0][0]
    assert best.kind == "person"
    # In the pixels of the photo before it was shrunk.
    np.testing.assert_allclose(best.box[:2], 10 * np.array(corners[0][:2]), atol=30)


def test_a_large_yolo_whose_export_fails_runs_in_torch(yolo_weights, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(cache, "user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(large, "LARGE", 0)
    monkeypatch.setattr(softmax, "spell_out_softmax", lambda path: path.write_bytes(b"damaged"))
    assert_same_as_predict(yolo_weights, squares(), 0.25, at_least=1)
    assert "runs in torch" in caplog.text


def test_boxes_do_not_depend_on_neighbours(yolo_weights):
    runner = Runner(
        partial(yolo.YoloDetector, yolo_settings(yolo_weights)), InferenceSettings(device="cpu"), 2
    )
    alone = [next(runner.map(yolo.YoloDetector.detect, [photo])) for photo in squares()]
    assert all(alone)
    assert list(runner.map(yolo.YoloDetector.detect, squares() * 4)) == alone * 4


def test_work_is_lazy_and_keeps_to_its_threads(yolo_weights):
    taken = []

    def endless():
        while True:
            taken.append(1)
            yield squares(SHAPES[:1])[0]

    def detect(detector, photos):
        return [torch.get_num_threads() for _ in detector.detect(photos)]

    runner = Runner(
        partial(yolo.YoloDetector, yolo_settings(yolo_weights)), InferenceSettings(device="cpu"), 2
    )
    results = runner.map(detect, endless())
    assert [next(results) for _ in range(5)] == [1] * 5
    results.close()
    assert len(taken) <= 10


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError, RuntimeError("MPS backend out of memory")]
)
def test_batches_hold_one_shape_and_shrink_after_running_out_of_memory(error):
    sizes = []

    def forward(pixels):
        if len(pixels) > 2:
            raise error
        sizes.append(len(pixels))
        return pixels[:, 0, 0, 0].tolist()

    inputs = [torch.full((3, 4, 4 + (number == 3)), float(number)) for number in range(9)]
    assert Batcher(forward, EXACT)(inputs) == list(range(9))
    assert sizes == [2, 2, 2, 2, 1]


def test_every_gpu_is_used_and_an_absent_device_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(devices, "_fault_of", lambda _: "")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (8, 0))
    chosen = [(place.device, place.precision) for place in torch_placements(InferenceSettings())]
    assert chosen == [("cuda:0", "float16"), ("cuda:1", "float16")]
    with pytest.raises(PrivlensError, match=r"cuda:5.*has cuda:0, cuda:1"):
        torch_placements(InferenceSettings(device="cuda:5"))


@pytest.mark.parametrize(("native", "precision"), [(True, "bfloat16"), (False, "float32")])
def test_reduced_precision_only_where_the_cpu_has_it(monkeypatch, native, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert torch_placements(InferenceSettings(device="cpu"))[0].precision == precision


def test_weights_by_name_are_fetched_once_and_a_502_is_retried(
    yolo_weights, tmp_path, monkeypatch, server
):
    replies = [Reply(502), Reply(body=yolo_weights.read_bytes())]
    server.answer = lambda _: replies.pop(0) if replies else Reply(451)
    monkeypatch.setattr(yolo, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(yolo, "RELEASE", server.url)
    for _ in range(2):
        assert yolo.YoloDetector(yolo_settings("yolov3u.pt"), EXACT).categories == coco.NAMES
    assert server.paths == ["/yolov3u.pt"] * 2
    with pytest.raises(PrivlensError, match=r"yolo11n\.pt: could not be downloaded.*451"):
        yolo.YoloDetector(yolo_settings("yolo11n.pt"), EXACT)


def test_a_web_page_is_not_kept_as_weights_and_one_that_was_is_replaced(
    yolo_weights, tmp_path, monkeypatch, server
):
    server.routes["/yolov3u.pt"] = Reply(body=b"<html>Sign in to this network</html>")
    monkeypatch.setattr(yolo, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(yolo, "RELEASE", server.url)
    with pytest.raises(PrivlensError, match="the server sent something else"):
        yolo.YoloDetector(yolo_settings("yolov3u.pt"), EXACT)
    assert not (tmp_path / "yolov3u.pt").exists()
    (tmp_path / "yolov3u.pt").write_text("<html>")
    server.routes["/yolov3u.pt"] = Reply(body=yolo_weights.read_bytes())
    assert yolo.YoloDetector(yolo_settings("yolov3u.pt"), EXACT).categories == coco.NAMES


def test_weights_run_no_code_even_where_ultralytics_was_imported_first(tmp_path, monkeypatch):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save({"model": MakesAFolder()}, tmp_path / "odd.pt")
    monkeypatch.setattr(yolo.tasks, "SAFE_LOAD", False)  # as it is after a plain import
    with pytest.raises(PrivlensError, match="not usable as Ultralytics weights"):
        yolo.YoloDetector(yolo_settings(tmp_path / "odd.pt"), EXACT)
    assert not (tmp_path / "made").exists() and not yolo.tasks.SAFE_LOAD


@pytest.mark.parametrize("name", ["models/yolov5n.pt", "yolov3.pt", "it's mine.weights"])
def test_own_weights_run_whatever_their_name(yolo_weights, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(yolo.downloads, "safe_download", None)
    Path("models").mkdir()
    shutil.copy(yolo_weights, name)
    with torch.inference_mode():
        own, expected = (
            yolo.YoloDetector(yolo_settings(path), EXACT).detect(squares(SHAPES[:1]))
            for path in (name, yolo_weights)
        )
    assert own == expected != [[]]


def test_a_gpu_that_torch_cannot_use_is_passed_over_with_one_warning(monkeypatch, caplog):
    def too_old(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old (found 12040). Please…")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch, "ones", too_old)
    for _ in range(2):
        assert [place.device for place in torch_placements(InferenceSettings())] == ["cpu"]
    (warning,) = caplog.messages
    assert "too old (found 12040)" in warning and "Update the driver" in warning
    with pytest.raises(PrivlensError, match=r"cuda:0 cannot be used: .*too old"):
        torch_placements(InferenceSettings(device="cuda"))


def test_two_networks_take_turns_on_one_device():
    inside, most = [], []

    def forward(pixels):
        inside.append(1)
        time.sleep(0.01)
        most.append(len(inside))
        return [inside.pop()]

    place = Placement("meta", "float32")
    threads = [
        threading.Thread(target=Batcher(forward, place), args=[[torch.zeros(3, 2, 2)]])
        for _ in range(6)
    ]
    for method in (threading.Thread.start, threading.Thread.join):
        list(map(method, threads))
    assert most == [1] * 6


@pytest.mark.parametrize("also_in_float32", [False, True])
def test_nan_leads_to_float32_or_an_error_and_never_to_an_empty_photo(
    yolo_weights, also_in_float32, monkeypatch
):
    monkeypatch.setattr(yolo.YoloDetector, "_exported", lambda *_: None)

    def build(place):
        detector = yolo.YoloDetector(yolo_settings(yolo_weights), place)
        if also_in_float32 or place.precision != "float32":
            next(detector._network.parameters()).data.fill_(torch.nan)
        return detector

    runner = Runner(build, InferenceSettings(device="cpu", precision="bfloat16"), 2)
    results = runner.map(yolo.YoloDetector.detect, squares())
    if also_in_float32:
        with pytest.raises(PrivlensError, match="NaN"):
            next(results)
    else:
        assert [bool(boxes) for boxes in results] == [True] * 5
        assert runner.precision == "float32"


def test_a_cached_model_that_lacks_files_is_completed(tmp_path, monkeypatch):
    fetches = []

    def snapshot_download(*_, local_files_only=False, **__):
        if not local_files_only:
            fetches.append([(tmp_path / name).touch() for name in hub_weights.FOR_TEXT[2:]])
        return tmp_path

    for name in ("config.json", "model.safetensors", "preprocessor_config.json"):
        (tmp_path / name).touch()
    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    for needs, expected in [(hub_weights.FOR_PHOTOS, 0), *[(hub_weights.FOR_TEXT, 1)] * 2]:
        hub_weights.hub_folder("some/model", "main", needs)
        assert len(fetches) == expected


def test_unusable_weights_are_named(tmp_path):
    (tmp_path / "broken.pt").write_text("no")
    for name in ("broken.pt", "absent.pt"):
        with pytest.raises(PrivlensError, match=name):
            yolo.YoloDetector(yolo_settings(tmp_path / name), EXACT)


def test_detr_gives_what_the_transformers_pipeline_gives():
    from transformers import pipeline
    from ultralytics.utils import ASSETS

    from privlens.vision.weights import hub_folder

    photo = read_photo(ASSETS / "bus.jpg")
    reference = pipeline(
        "object-detection", str(hub_folder(DETR.weights, DETR.revision)), device="cpu"
    )
    reference.image_processor.size = {"shortest_edge": 480, "longest_edge": 800}
    expected = sorted(reference(photo.image, threshold=0.8), key=lambda box: -box["score"])
    neighbour = Photo(Image.new("RGB", (300, 100)), (300, 100))
    with torch.inference_mode():
        boxes = HubDetector(DETR, EXACT).detect([neighbour, photo])[1]
    boxes = [box for box in boxes if box.confidence >= 0.8]
    assert {"bus", "person"} <= {box.kind for box in boxes}
    assert [box.kind for box in boxes] == [box["label"] for box in expected]
    np.testing.assert_allclose(
        [b.confidence for b in boxes], [b["score"] for b in expected], atol=1e-3
    )
    np.testing.assert_allclose(
        [b.box[1] for b in boxes], [b["box"]["ymin"] for b in expected], atol=1.5
    )


def test_the_stored_numbering_is_cocos_own(real_data):
    truth = json.loads((real_data("coco-sample") / "instances_val2017.json").read_text())
    assert {
        category["id"]: category["name"] for category in truth["categories"]
    } == coco.BY_SPARSE_ID


def test_float32_on_cuda_switches_tf32_off():
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = True
    placed(torch.nn.Identity(), Placement("cuda:0", "float32"))
    assert not torch.backends.cudnn.allow_tf32 and not torch.backends.cuda.matmul.allow_tf32


def test_a_branch_of_the_hub_stays_the_commit_that_was_first_used(monkeypatch, tmp_path):
    monkeypatch.setattr(hub_weights, "model_folder", lambda *_: tmp_path / "snapshots/new-commit")
    assert hub_weights.exact_revision("some/model", "main") == "new-commit"
    assert hub_weights.exact_revision("some/model", "main", ["first-commit"]) == "first-commit"


def test_the_gpu_check_says_when_there_is_none_and_can_fail(monkeypatch, capsys):
    monkeypatch.setattr(check_gpu, "torch_placements", lambda _: [EXACT])
    monkeypatch.setattr("sys.argv", ["check_gpu.py"])
    check_gpu.main()
    assert "No GPU" in capsys.readouterr().out
    box = Region("person", 0.9, (10, 10, 20, 20))
    others = ([box], [], [box._replace(box=(12, 10, 20, 20))], [box._replace(kind="dog")])
    assert [check_gpu.unmatched([[box]], [other], "float16") for other in others] == [0, 1, 2, 2]


def test_yolo_takes_reduced_precision_only_when_it_is_asked_for(yolo_weights):
    places = (Placement(EXACT.device, "bfloat16", automatic) for automatic in (True, False))
    detectors = (yolo.YoloDetector(yolo_settings(yolo_weights), place) for place in places)
    assert [detector.precision for detector in detectors] == ["float32", "bfloat16"]
