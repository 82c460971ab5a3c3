"""Detectors and the concept encoder against the libraries' own entry points, on coco-sample.

Both sides start from files, get every core, and have their models loaded beforehand.
"""

import json
import os
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from measuring import COCO, ROOT, race, show

from privlens.core.machine import usable_cores
from privlens.datasets import coco
from privlens.images.photos import read_photo
from privlens.settings.loading import load_settings
from privlens.settings.vision import InferenceSettings, UltralyticsSettings
from privlens.vision.concepts.encoder import ImageEncoder
from privlens.vision.detectors.hub import HubDetector
from privlens.vision.detectors.yolo import YoloDetector
from privlens.vision.runner import Runner
from privlens.vision.weights import hub_folder

PHOTOS = sorted((COCO / "images").glob("*.jpg"))
SETTINGS = load_settings(ROOT / "params.yaml")
MILLISECONDS_EACH = 1000 / max(len(PHOTOS), 1)


def _ours(build: Any, work: Any, precision: str = "float32") -> tuple[Any, str]:
    settings = InferenceSettings(precision=precision)
    runner = Runner(build, settings, usable_cores(), prefer_exports=True)  # as a study does
    precision = getattr(runner.finders[0], "precision", runner.precision)
    return lambda: list(runner.map(work, PHOTOS)), precision


def _detect(detector: Any, paths: list[Path]) -> list[Any]:
    return detector.detect([read_photo(path) for path in paths])


def _on_every_core(work: Any) -> Any:
    torch.set_num_threads(usable_cores())
    return work()


def yolo() -> None:
    from ultralytics import YOLO

    for name, size, rounds in (("yolo11n", 640, 7), ("yolov3", 416, 2)):
        with tempfile.TemporaryDirectory() as folder:
            torch.manual_seed(0)
            YOLO(f"{name}.yaml").save(weights := f"{folder}/untrained.pt")
            settings = UltralyticsSettings(kind="ultralytics", weights=weights, size=size)
            ours, precision = _ours(partial(YoloDetector, settings), _detect)
            predict = partial(YOLO(weights).predict, imgsz=size, conf=0.6, iou=0.4, verbose=False)
            predict(PHOTOS[0])  # resets the thread count, once
            folder_at_once = partial(_on_every_core, partial(predict, COCO / "images"))
            slow, fast, theirs, mine = race(folder_at_once, ours, rounds)
        counts = (
            sum(len(r.boxes) for r in theirs),
            sum(b.confidence >= 0.6 for p in mine for b in p),
        )
        agreement = f"untrained weights, so {counts[0]} and {counts[1]} boxes"
        show(
            f"{name} at {size}, {precision}",
            slow * MILLISECONDS_EACH,
            fast * MILLISECONDS_EACH,
            "ms a photo",
            agreement,
        )


def trained_yolo(weights: str) -> None:
    from ultralytics import YOLO

    settings = UltralyticsSettings(kind="ultralytics", weights=weights, size=640, max_boxes=300)
    ours, precision = _ours(partial(YoloDetector, settings), _detect)
    predict = partial(YOLO(weights).predict, imgsz=640, conf=0.25, iou=0.4, verbose=False)
    predict(PHOTOS[0])

    def one_by_one() -> list[Any]:
        return [predict(read_photo(path).image)[0] for path in PHOTOS]

    slow, fast, theirs, mine = race(partial(_on_every_core, one_by_one), ours, 2)
    same, boxes = 0, 0
    for expected, regions in zip(theirs, mine, strict=True):
        found = np.reshape([r.box for r in regions if r.confidence >= 0.25], (-1, 4))
        found[:, 2:] += found[:, :2]
        corners, boxes = expected.boxes.xyxy.numpy(), boxes + len(expected.boxes)
        same += found.shape == corners.shape and np.allclose(found, corners, atol=0.5)
    agreement = f"the same boxes, {boxes} in all, on {same} of {len(PHOTOS)} photos"
    show(
        f"{Path(weights).name} at 640, {precision}",
        slow * MILLISECONDS_EACH,
        fast * MILLISECONDS_EACH,
        "ms a photo",
        agreement,
    )


def detr() -> None:
    settings: Any = SETTINGS.detectors["detr"]
    folder = hub_folder(settings.weights, settings.revision)
    from transformers import pipeline

    plain = pipeline("object-detection", str(folder))
    plain.image_processor.size = {
        "shortest_edge": settings.size,
        "longest_edge": settings.size * 5 // 3,
    }
    baseline = partial(plain, list(map(str, PHOTOS)), threshold=settings.confidence)
    for wanted in ("float32", "bfloat16"):
        ours, precision = _ours(partial(HubDetector, settings), _detect, wanted)
        slow, fast, theirs, mine = race(partial(_on_every_core, baseline), ours, 1)
        same = sum(
            sum(box["label"] == "person" for box in a)
            == sum(box.kind == "person" and box.confidence >= settings.confidence for box in b)
            for a, b in zip(theirs, mine, strict=True)
        )
        agreement = f"the same person count on {same} of {len(PHOTOS)} photos"
        show(
            f"DETR, {precision}",
            slow * MILLISECONDS_EACH,
            fast * MILLISECONDS_EACH,
            "ms a photo",
            agreement,
        )


def detr_against_cocos_labels() -> None:
    settings: Any = SETTINGS.detectors["detr"]
    truth = json.loads((COCO / "instances_val2017.json").read_text())
    numbers = {image["file_name"]: image["id"] for image in truth["images"]}
    tally: Counter[str] = Counter()
    for path, regions in zip(
        PHOTOS, _ours(partial(HubDetector, settings), _detect)[0](), strict=True
    ):
        own = (box for box in truth["annotations"] if box["image_id"] == numbers[path.name])
        labelled = {coco.BY_SPARSE_ID[box["category_id"]] for box in own}
        found = {region.kind for region in regions if region.confidence >= settings.confidence}
        tally.update(both=len(labelled & found), labelled=len(labelled), found=len(found))
    recall, precision = (tally["both"] / tally[side] for side in ("labelled", "found"))
    print(f"DETR on COCO's categories per photo: recall {recall:.0%}, precision {precision:.0%}")


def siglip() -> None:
    settings = SETTINGS.concepts
    folder = hub_folder(settings.weights, settings.revision)
    from transformers import AutoImageProcessor, SiglipVisionModel, pipeline

    parts = SiglipVisionModel.from_pretrained(folder), AutoImageProcessor.from_pretrained(folder)
    plain = pipeline("image-feature-extraction", parts[0], image_processor=parts[1], pool=True)
    for wanted in ("float32", "bfloat16"):
        _race_siglip(plain, wanted)


def _race_siglip(plain: Any, wanted: str) -> None:
    ours, precision = _ours(
        partial(ImageEncoder, SETTINGS.concepts),
        lambda encoder, paths: list(encoder.embed([read_photo(path).image for path in paths])),
        wanted,
    )
    slow, fast, theirs, mine = race(
        partial(_on_every_core, partial(plain, list(map(str, PHOTOS)))), ours, 1
    )
    exact = np.array(theirs)[:, 0]
    cosine = (exact * np.array(mine)).sum(1) / np.linalg.norm(exact, axis=1)
    agreement = f"cosine at least {cosine.min():.4f}"
    show(
        f"SigLIP 2, {precision}",
        slow * MILLISECONDS_EACH,
        fast * MILLISECONDS_EACH,
        "ms a view",
        agreement,
    )


def main() -> None:
    if not PHOTOS:
        print(f"vision: skipped, as {COCO} is absent. Set PRIVLENS_DATA")
        return
    yolo()
    if weights := os.environ.get("PRIVLENS_YOLO"):
        trained_yolo(weights)
    detr()
    detr_against_cocos_labels()
    siglip()
