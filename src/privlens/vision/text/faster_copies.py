"""Faster copies of the finder of lines. Where one cannot be written, the original serves."""

from functools import partial
from pathlib import Path

import numpy as np

from privlens.core.files import file_digest
from privlens.core.fingerprints import module_digest
from privlens.vision.exported.cache import NotExported, exported_file
from privlens.vision.exported.modules import EXPORTING, run_exporter

TO_8_BITS = "privlens.vision.exported.int8_lines"
VANISHING = 1e-20  # far above the subnormal numbers, so that products do not become such either


def in_8_bits(network: Path) -> Path:
    code = [module_digest(each) for each in (TO_8_BITS, *EXPORTING)]
    export = partial(run_exporter, "the finder of text", TO_8_BITS, [str(network)])
    try:
        return exported_file("text-int8", file_digest(network), code, export)
    except NotExported:
        return network


def without_vanishing_weights(network: Path) -> Path:
    """Training has left 255,000 of its weights subnormal. They change no output, but Intel's
    processors multiply them so slowly that the finder takes three times as long."""
    weights, code = file_digest(network), module_digest(__name__)
    try:
        return exported_file("text", weights, code, lambda copy: _write_copy(network, copy))
    except NotExported:
        return network


def _write_copy(network: Path, copy: Path) -> None:
    import onnx  # it takes a second, and is needed once

    model = onnx.load(network)
    for tensor in model.graph.initializer:
        weights = onnx.numpy_helper.to_array(tensor)
        if weights.dtype == np.float32:
            kept = np.where(np.abs(weights) < VANISHING, np.float32(0), weights)
            tensor.CopyFrom(onnx.numpy_helper.from_array(kept, tensor.name))
    onnx.save(model, copy)
