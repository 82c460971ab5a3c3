import json
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from tiny_yolo import SIZE, draw

from privlens import PrivlensError, coco
from privlens.detection import yolo
from privlens.detection.hub import HubDetector
from privlens.inference.devices import Placement, placements
from privlens.inference.runner import Batcher, Runner
from privlens.photos import Photo, read_photo
from privlens.settings.loading import load_settings
from privlens.settings.sections import STORED_CONFIDENCE, InferenceSettings, UltralyticsSettings

EXACT = Placement(torch.device("cpu"), torch.float32)
DETR = load_settings(Path(__file__).parents[1] / "params.yaml").detectors["detr"]
SHAPES = [(96, 96), (200, 170), (170, 200), (300, 180), (96, 96)]
pytestmark = pytest.mark.xdist_group("networks")


def yolo_settings(weights):
    return UltralyticsSettings(kind="ultralytics", weights=str(weights), size=SIZE)


def squares(shapes=SHAPES):
    images = [
        draw(["person", "dog", "person"], seed, shape)[0] for seed, shape in enumerate(shapes)
    ]
    return [Photo(image, image.size, False) for image in images]


def assert_same_as_predict(weights, photos, confidence, at_least):
    from ultralytics import YOLO

    reference = YOLO(weights)
    detector = yolo.YoloDetector(yolo_settings(weights), EXACT)
    for photo, boxes in zip(photos, detector.detect(photos), strict=True):
        options = {"imgsz": SIZE, "conf": confidence, "iou": 0.4, "max_det": 50, "verbose": False}
        expected = reference.predict(photo.image, **options)[0].boxes
        boxes = [box for box in boxes if box.confidence >= confidence]
        assert len(boxes) >= at_least
        assert [box.category for box in boxes] == [coco.NAMES[int(n)] for n in expected.cls]
        np.testing.assert_allclose([box.confidence for box in boxes], expected.conf, atol=1e-4)
        corners = [(b.left, b.top, b.left + b.width, b.top + b.height) for b in boxes]
        np.testing.assert_allclose(corners, expected.xyxy, atol=0.11)
    torch.set_num_threads(1)  # `predict` changes it


@pytest.mark.parametrize("confidence", [STORED_CONFIDENCE, 0.6])
def test_ultralytics_gives_what_predict_gives(yolo_weights, confidence):
    assert_same_as_predict(yolo_weights, squares(), confidence, at_least=1)


@pytest.mark.parametrize("architecture", ["yolov3-tiny", "yolo11n", "yolo26n"])
def test_other_architectures_give_what_predict_gives(architecture, tmp_path):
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
    network(
        torch.stack(
            [
                torch.tensor(np.array(draw(["dog"] * 3, n)[0])).permute(2, 0, 1) / 255
                for n in range(16)
            ]
        )
    )
    network.names = dict(enumerate(coco.NAMES))
    model.save(tmp_path / "model.pt")
    assert_same_as_predict(tmp_path / "model.pt", squares(SHAPES[:1]), 0.1, at_least=1)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_complaint_11_colours_reach_the_network_in_order(yolo_weights, precision):
    detector = yolo.YoloDetector(
        yolo_settings(yolo_weights), Placement(EXACT.device, getattr(torch, precision))
    )
    image, corners = draw(["person"], 1)
    with torch.inference_mode():
        best = detector.detect([Photo(image, (10 * SIZE, 10 * SIZE), False)])[0][0]
    assert best.category == "person"
    # In the pixels of the photo before it was shrunk.
    np.testing.assert_allclose([best.left, best.top], 10 * np.array(corners[0][:2]), atol=30)


def test_complaint_9_boxes_do_not_depend_on_neighbours(yolo_weights):
    runner = Runner(
        partial(yolo.YoloDetector, yolo_settings(yolo_weights)), InferenceSettings(device="cpu"), 2
    )
    alone = [next(runner.map(yolo.YoloDetector.detect, [photo])) for photo in squares()]
    assert all(alone)
    assert list(runner.map(yolo.YoloDetector.detect, squares() * 4)) == alone * 4


def test_complaints_12_and_13_work_is_lazy_and_keeps_to_its_threads(yolo_weights):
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


def test_batches_hold_one_shape_and_shrink_after_running_out_of_memory():
    sizes = []

    def forward(pixels):
        if len(pixels) > 2:
            raise torch.OutOfMemoryError
        sizes.append(len(pixels))
        return pixels[:, 0, 0, 0].tolist()

    inputs = [torch.full((3, 4, 4 + (number == 3)), float(number)) for number in range(9)]
    assert Batcher(forward, EXACT)(inputs) == list(range(9))
    assert sizes == [2, 2, 2, 2, 1]


def test_every_gpu_is_used_and_an_absent_device_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (8, 0))
    chosen = [(str(place.device), place.precision) for place in placements(InferenceSettings())]
    assert chosen == [("cuda:0", "float16"), ("cuda:1", "float16")]
    with pytest.raises(PrivlensError, match=r"cuda:5.*has cuda:0, cuda:1"):
        placements(InferenceSettings(device="cuda:5"))


@pytest.mark.parametrize(("native", "precision"), [(True, "bfloat16"), (False, "float32")])
def test_reduced_precision_only_where_the_cpu_has_it(monkeypatch, native, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert placements(InferenceSettings(device="cpu"))[0].precision == precision


def test_weights_by_name_are_fetched_once(yolo_weights, tmp_path, monkeypatch):
    fetched = []

    def download(url, file, **_):
        fetched.append(url)
        Path(file).write_bytes(yolo_weights.read_bytes())

    monkeypatch.setattr(yolo, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(yolo.downloads, "safe_download", download)
    for _ in range(2):
        assert yolo.YoloDetector(yolo_settings("yolov3u.pt"), EXACT).categories == coco.NAMES
    assert [url.rpartition("/")[2] for url in fetched] == ["yolov3u.pt"]


def test_unusable_weights_are_named(tmp_path):
    (tmp_path / "broken.pt").write_text("no")
    for name in ("broken.pt", "absent.pt"):
        with pytest.raises(PrivlensError, match=name):
            yolo.YoloDetector(yolo_settings(tmp_path / name), EXACT)


def test_detr_gives_what_the_transformers_pipeline_gives():
    from transformers import pipeline
    from ultralytics.utils import ASSETS

    from privlens.inference.weights import hub_folder

    photo = read_photo(ASSETS / "bus.jpg")
    reference = pipeline(
        "object-detection", str(hub_folder(DETR.weights, DETR.revision)), device="cpu"
    )
    reference.image_processor.size = {"shortest_edge": 480, "longest_edge": 800}
    expected = sorted(reference(photo.image, threshold=0.8), key=lambda box: -box["score"])
    neighbour = Photo(Image.new("RGB", (300, 100)), (300, 100), False)
    with torch.inference_mode():
        boxes = HubDetector(DETR, EXACT).detect([neighbour, photo])[1]
    boxes = [box for box in boxes if box.confidence >= 0.8]
    assert {"bus", "person"} <= {box.category for box in boxes}
    assert [box.category for box in boxes] == [box["label"] for box in expected]
    np.testing.assert_allclose(
        [b.confidence for b in boxes], [b["score"] for b in expected], atol=1e-3
    )
    np.testing.assert_allclose(
        [b.top for b in boxes], [b["box"]["ymin"] for b in expected], atol=1.5
    )


def test_detr_finds_the_people_and_categories_of_coco(real_data):
    folder = real_data("coco-sample")
    truth = json.loads((folder / "instances_val2017.json").read_text())
    names = {category["id"]: category["name"] for category in truth["categories"]}
    assert names == coco.BY_SPARSE_ID
    runner = Runner(partial(HubDetector, DETR), InferenceSettings(), 2)
    assert runner.networks[0].categories == coco.NAMES
    photos = (read_photo(folder / "images" / image["file_name"]) for image in truth["images"])
    tally = Counter()
    for image, boxes in zip(truth["images"], runner.map(HubDetector.detect, photos), strict=True):
        labelled = {
            names[a["category_id"]] for a in truth["annotations"] if a["image_id"] == image["id"]
        }
        found = {box.category for box in boxes if box.confidence >= DETR.confidence}
        tally.update(both=len(labelled & found), labelled=len(labelled), found=len(found))
        tally["person"] += ("person" in labelled) == ("person" in found)
    assert tally["person"] >= 46  # of 50
    assert tally["both"] / tally["labelled"] > 0.75
    assert tally["both"] / tally["found"] > 0.75
