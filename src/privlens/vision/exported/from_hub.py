"""`python -m privlens.vision.exported.from_hub WHICH ARGUMENT… PATH`: exports one of the hub's
networks. It has a process of its own, so that torch's memory is free again when the scan begins.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.settings.vision import ConceptSettings, HubSettings
from privlens.vision.batch_norms import fold_batch_norms
from privlens.vision.exported import int8
from privlens.vision.exported.pixels import Pixels
from privlens.vision.exported.tracing import trace, trace_module
from privlens.vision.weights import hub_folder


def export_detr(precision: str, settings: str, path: Path) -> None:
    detector = HubSettings.model_validate_json(settings)
    folder = hub_folder(detector.weights, detector.revision)
    from transformers import AutoModelForObjectDetection

    network = AutoModelForObjectDetection.from_pretrained(folder, use_safetensors=True)
    fold_batch_norms(network)
    trace(network, lambda out: [out.logits, out.pred_boxes], ((128, 160), (203, 131)), path)
    if precision == "int8":  # in this process's place: beside torch, it would take over 2 GB
        os.execl(sys.executable, sys.executable, "-P", "-m", int8.__name__, folder, path)


def export_siglip(precision: str, settings: str, path: Path) -> None:
    encoder = ConceptSettings.model_validate_json(settings)
    folder = hub_folder(encoder.weights, encoder.revision)
    from transformers import SiglipVisionModel

    network = SiglipVisionModel.from_pretrained(folder, use_safetensors=True)
    shape = (network.config.image_size,) * 2
    trace(network, lambda out: [out.pooler_output], (shape, shape), path)
    if precision == "int8":
        int8.reduce_transformer(path, int8.held_out(Pixels(folder)))


def export_module(precision: str, code: str, folder: str, path: Path) -> None:
    """One that `vision.on_demand` loads."""
    module = plugins.load(code)(Path(folder))
    trace_module(module, examples := module.examples(), path)
    if precision == "int8":
        int8.reduce_transformer(path, {name: given.numpy() for name, given in examples[0].items()})


if __name__ == "__main__":
    which, *arguments, path = sys.argv[1:]
    exporters: dict[str, Callable[..., None]] = {
        "detr": export_detr,
        "siglip": export_siglip,
        "module": export_module,
    }
    try:
        exporters[which](*arguments, Path(path))
    except PrivlensError as error:
        sys.exit(str(error))
