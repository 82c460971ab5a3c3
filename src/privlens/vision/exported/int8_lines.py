"""`python -m privlens.vision.exported.int8_lines NETWORK PATH`: the finder of lines in 8 bits."""

import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from privlens.vision import onnx_runtime
from privlens.vision.exported import int8
from privlens.vision.exported.cache import NotExported
from privlens.vision.pixels import for_text

# isort: split
import onnx
from onnxruntime import quantization

PRINTED = ("page.png", "text.png")  # in scikit-image
SIZE = (384, 256)
OPSET = 13  # the first with a scale for each channel


def reduce(network: Path, path: Path) -> None:
    shutil.copyfile(network, path)
    onnx_runtime.optimise(path, onnx_runtime.FOLDING_ONLY)  # biases go into their convolutions
    onnx.save(onnx.version_converter.convert_version(onnx.load(path), OPSET), path)
    printed = [int8.packaged_photo("skimage.data", name) for name in PRINTED]
    quantization.quantize_static(
        path,
        path,
        int8.Examples(map(_inputs, [*int8.calibration_photos(), *printed])),
        per_channel=True,
        reduce_range=True,  # without VNNI, sums of 8-bit weights would overflow
        activation_type=quantization.QuantType.QUInt8,
    )
    turned = _inputs(printed[0].rotate(10, Image.Resampling.BICUBIC))
    int8.compare(int8.output(network, turned), int8.output(path, turned), least_cosine=0.9)


def _inputs(image: Image.Image) -> int8.Inputs:
    return {"x": for_text(np.asarray(image.resize(SIZE)))}


if __name__ == "__main__":
    try:
        reduce(*map(Path, sys.argv[1:]))
    except NotExported as error:
        sys.exit(str(error))
