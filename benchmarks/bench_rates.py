"""Each network's operations a second on one core, as a share of a large float32 matrix product's.

Near 100%, only doing less can make it faster. 8 and 16 bits can pass 100%.
"""

import json
import math
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from threadpoolctl import threadpool_limits
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from privlens.images.photos import read_photo
from privlens.scanning.finders import DETR, SIGLIP
from privlens.settings.vision import InferenceSettings, UltralyticsSettings
from privlens.vision.concepts.encoder import ImageEncoder
from privlens.vision.detectors.hub import HubDetector
from privlens.vision.detectors.yolo import YoloDetector
from privlens.vision.onnx_runtime import onnxruntime, session
from privlens.vision.placement import Placement, torch_placements
from privlens.vision.text.faster_copies import without_vanishing_weights
from privlens.vision.text.networks import FINDER, READER

PHOTO = read_photo(Image.effect_noise((640, 480), 40))
EXACT = Placement("cpu", "float32")


def seconds(work: Callable[[], Any]) -> float:
    return min(timeit.repeat(work, number=1, repeat=4))


def operations(work: Callable[[], Any]) -> int:
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def operations_in_onnx(path: Path, inputs: dict[str, np.ndarray], folder: str) -> int:
    """From the shapes that the runtime's profiler records."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")  # it hides their shapes
    options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
    profiled, total = onnxruntime.InferenceSession(path, options), 0
    profiled.run(None, inputs)
    for node in (event["args"] for event in json.loads(Path(profiled.end_profiling()).read_text())):
        if (name := node.get("op_name")) in ("Conv", "ConvTranspose", "MatMul"):
            first, weights, *_ = (next(iter(s.values())) for s in node["input_type_shape"])
            (output,) = node["output_type_shape"][0].values()
            each = first[-1] if name == "MatMul" else math.prod(weights[1:])
            total += 2 * each * math.prod(first if name == "ConvTranspose" else output)
    return total


def networks(folder: str) -> Any:
    """Each one's name, its operations, and how it is run in each precision."""
    from ultralytics import YOLO

    (automatic,) = torch_placements(InferenceSettings(device="cpu"))
    for name, build, settings, call in (
        ("DETR", HubDetector, DETR, lambda net: net.detect([PHOTO])),
        ("SigLIP 2", ImageEncoder, SIGLIP, lambda net: net.embed([PHOTO.image])),
    ):
        forms = {f"torch, {p.precision}": build(settings, p) for p in (EXACT, automatic)}
        forms |= {
            f"export, {p}": build(settings, Placement("cpu", p, is_exported=True))
            for p in ("float32", "int8")
        }
        calls = {form: partial(call, network) for form, network in forms.items()}
        yield name, operations(calls["torch, float32"]), calls
    for name, size, shape in (("yolo11n", 640, (480, 640)), ("yolov3", 416, (320, 416))):
        (model := YOLO(f"{name}.yaml")).save(weights := f"{folder}/{name}.pt")
        settings = UltralyticsSettings(kind="ultralytics", weights=weights, size=size)
        count = operations(partial(model.model.eval(), torch.rand(1, 3, *shape)))
        yield (
            name,
            count,
            {"export, float32": partial(YoloDetector(settings, EXACT).detect, [PHOTO])},
        )
    for name, path, shape in (
        ("text finder", without_vanishing_weights(FINDER), (480, 640)),
        ("text finder as it is shipped", FINDER, (480, 640)),
        ("line reader", READER, (48, 320)),
    ):
        network = session(path)
        inputs = {network.get_inputs()[0].name: np.ones((1, 3, *shape), np.float32)}
        count = operations_in_onnx(path, inputs, folder)
        yield name, count, {"float32": partial(network.run, None, inputs)}


def main() -> None:
    torch.set_num_threads(1)
    # The libraries behind torch and NumPy are each faster on some processors.
    with threadpool_limits(1), torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        square = torch.rand(2048, 2048)
        rate = 2 * 2048**3 / min(seconds(lambda m=m: m @ m) for m in (square, square.numpy()))
        print(f"a matrix product on one core: {rate / 1e9:.0f} GFLOP/s")
        for name, count, calls in networks(folder):
            for form, call in calls.items():
                time = seconds(call)
                share = f"{count / time / rate:.0%}"
                print(f"{name}, {form}: {count / 1e9:.1f} GFLOP in {1000 * time:.0f} ms, {share}")
