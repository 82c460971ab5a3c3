"""`make check-gpu`: every network on this machine's GPU, in each precision, against its CPU; and
YOLO's speed beside `YOLO.predict`. The YOLOs are built from Ultralytics' YAML files, and the other
networks are downloaded once.

`--device cpu` rehearses the same steps without a GPU.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from check_gpu_networks import agree_with_the_cpu
from measuring import ROOT, race, show
from PIL import Image

from privlens.core.machine import usable_cores
from privlens.core.regions import Region
from privlens.images.photos import read_photo
from privlens.settings.vision import InferenceSettings, UltralyticsSettings
from privlens.vision.detectors.yolo import YoloDetector
from privlens.vision.placement import torch_placements
from privlens.vision.runner import Runner

sys.path.append(str(ROOT / "tests/helpers"))
from tiny_yolo import SIZE, draw, fit_tiny_yolo

NETWORKS = (("yolo11n", 640), ("yolov3", 416))
# By precision: of a confidence, and of a box's edge in pixels.
TOLERANCES = {"float32": (0.01, 0.5), "float16": (0.03, 1.0), "bfloat16": (0.1, 2.0)}
SURE = 0.5


def detector(weights: Path, size: int, device: str, precision: str = "auto") -> tuple:
    settings = UltralyticsSettings(kind="ultralytics", weights=str(weights), size=size)
    inference = InferenceSettings(device=device, precision=precision)
    runner = Runner(partial(YoloDetector, settings), inference, usable_cores())

    def detect(paths: list[Path]) -> list:
        return list(runner.map(lambda net, batch: net.detect([*map(read_photo, batch)]), paths))

    return detect, runner


def unmatched(expected: list, found: list, precision: str) -> int:
    """How many sure boxes of either side the other side lacks."""
    confidence, pixels = TOLERANCES[precision]

    def same(first: Region, second: Region) -> bool:
        gaps = np.abs(np.subtract(first.as_row()[1:], second.as_row()[1:]))
        return first.kind == second.kind and gaps[0] <= confidence and gaps[1:].max() <= pixels

    return sum(
        not any(same(box, other) for other in others)
        for pair in zip(expected, found, strict=True)
        for boxes, others in (pair, pair[::-1])
        for box in boxes
        if box.confidence >= SURE
    )


def yolo_agrees(folder: Path, device: str, precisions: list[str]) -> bool:
    """With a small YOLO that is fitted here to drawn squares, so that there are boxes to find."""
    weights, paths = fit_tiny_yolo(folder / "tiny.pt"), [folder / f"{n}.png" for n in range(64)]
    for number, path in enumerate(paths):
        size = (SIZE, SIZE) if number % 3 else (2 * SIZE, 170)  # batches hold one shape
        draw(["person", "dog", "person"][: 1 + number % 3], number, size)[0].save(path)
    expected = detector(weights, SIZE, "cpu", "float32")[0](paths)
    sure = sum(box.confidence >= SURE for boxes in expected for box in boxes)
    agrees = sure >= len(paths)
    for wanted in precisions:
        detect, runner = detector(weights, SIZE, device, wanted)
        wrong = unmatched(expected, detect(paths), runner.precision)
        print(f"YOLO in {runner.precision}: {wrong} of the CPU's {sure} boxes differ")
        agrees &= wrong <= (0 if runner.precision == "float32" else 0.02 * sure)
    return agrees


def speed(folder: Path, device: str, photos: int) -> None:
    from ultralytics import YOLO
    from ultralytics.utils import ASSETS

    (album := folder / "album").mkdir()
    photo = Image.open(ASSETS / "zidane.jpg").resize((640, 480))
    for number in range(photos):
        photo.rotate(number).save(album / f"{number}.jpg")
    for name, size in NETWORKS:
        torch.manual_seed(0)
        YOLO(f"{name}.yaml").save(weights := folder / "untrained.pt")
        ours, runner = detector(weights, size, device)
        options = {"imgsz": size, "conf": 0.6, "iou": 0.4, "device": device, "verbose": False}
        theirs = partial(YOLO(weights).predict, album, **options)
        slow, fast, _, _ = race(theirs, partial(ours, sorted(album.iterdir())), rounds=3)
        work = f"{name} at {size} in {runner.finders[0].precision}, YOLO.predict against privlens"
        show(work, 1000 * slow / photos, 1000 * fast / photos, "ms a photo", "untrained weights")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    parser.add_argument("--photos", type=int, default=256)
    options = parser.parse_args()
    device = options.device or torch_placements(InferenceSettings())[0].device
    if device == "cpu" and not options.device:
        print("No GPU that torch can use was found, so nothing was checked.")
        return
    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print(f"{name}, {usable_cores()} cores, torch {torch.__version__}", flush=True)
    precisions = ["float32", "bfloat16"] + ([] if device == "cpu" else ["float16"])
    with tempfile.TemporaryDirectory() as folder:
        agrees = yolo_agrees(Path(folder), device, precisions)
        agrees &= agree_with_the_cpu(device, precisions)
        speed(Path(folder), device, options.photos)
    if not agrees:
        sys.exit(f"FAILED: {name} does not give what the CPU gives")
    print(f"PASSED: {name} gives what the CPU gives")


if __name__ == "__main__":
    main()
