"""Rewrites an export so that its large products are in 8-bit integers, and checks the result.

A ResNet gets one fixed scale for each tensor. Transformers need more: see `int8_products.py`.
"""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from privlens.vision import onnx_runtime
from privlens.vision.exported.cache import NotExported
from privlens.vision.exported.int8_products import reduce_products
from privlens.vision.pixels import Pixels

# isort: split
import onnx
from onnxruntime import quantization

Prepare = Callable[[Image.Image], np.ndarray]  # a photo to the network's input
Inputs = dict[str, np.ndarray]
# Photographs in installed packages. They show how large activations get, and check the result.
CALIBRATION = {
    "skimage.data": ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "camera.png"),
    "sklearn.datasets.images": ("china.jpg", "flower.jpg"),
}
HELD_OUT = ("skimage.data", "motorcycle_left.png")
CALIBRATION_SIZE = (288, 256)  # all activations are held at once
LEAST_COSINE = 0.98
RESNET = ("Conv", "Relu", "MaxPool", "Add")
STEM = 3  # the first convolution, with its ReLU and pooling: it costs little and errs most


def reduce_resnet(path: Path, prepare: Prepare) -> None:
    expected, graph = output(path, held_out(prepare)), onnx.load(path).graph
    nodes = [node.name for node in graph.node if "backbone" in node.name and node.op_type in RESNET]
    quantization.quantize_static(
        path,
        path,
        Examples({"pixels": prepare(photo)} for photo in calibration_photos()),
        op_types_to_quantize=list(RESNET),
        nodes_to_quantize=nodes[STEM:],
        per_channel=True,
        reduce_range=True,  # without VNNI, sums of 8-bit weights would overflow
        activation_type=quantization.QuantType.QUInt8,
    )
    compare(expected, output(path, held_out(prepare)))


def held_out(prepare: Prepare) -> Inputs:
    return {"pixels": prepare(packaged_photo(*HELD_OUT))}


def reduce_transformer(path: Path, example: Inputs) -> None:
    expected, model = output(path, example), onnx.load(path)
    reduce_products(model)
    onnx.save(model, path, format="protobuf")
    compare(expected, output(path, example))


class Examples(quantization.CalibrationDataReader):
    def __init__(self, inputs: Iterable[Inputs]) -> None:
        self._inputs = iter(inputs)

    def get_next(self) -> Any:
        return next(self._inputs, None)


def calibration_photos() -> list[Image.Image]:
    return [packaged_photo(package, name) for package, own in CALIBRATION.items() for name in own]


def packaged_photo(package: str, name: str) -> Image.Image:
    with (files(package) / name).open("rb") as stream:
        return Image.open(stream).convert("RGB")


def output(path: Path, example: Inputs) -> np.ndarray:
    return onnx_runtime.session(path).run(None, example)[0].ravel()


def compare(expected: np.ndarray, found: np.ndarray, least_cosine: float = LEAST_COSINE) -> None:
    expected, found = expected - expected.mean(), found - found.mean()
    cosine = expected @ found / np.linalg.norm(expected) / np.linalg.norm(found)
    if not cosine >= least_cosine:
        raise NotExported(f"in 8 bits, its output has a cosine of {cosine:.2f} with the exact one")


if __name__ == "__main__":
    folder, export = map(Path, sys.argv[1:])
    try:
        reduce_resnet(export, partial(Pixels(folder), size=CALIBRATION_SIZE))
    except NotExported as error:
        sys.exit(str(error))
