"""`python -m privlens.vision.exported.from_hub WHICH SETTINGS PATH`: exports DETR or SigLIP.

It has a process of its own, so that torch's memory is free again when the scan begins.
"""

import sys
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.settings.vision import ConceptSettings, HubSettings
from privlens.vision.weights import hub_folder


def export_detr(settings: str, path: Path) -> None:
    detector = HubSettings.model_validate_json(settings)
    folder = hub_folder(detector.weights, detector.revision)
    from transformers import AutoModelForObjectDetection

    from privlens.vision.exported.tracing import trace
    from privlens.vision.hub_detector import fold_batch_norms

    network = AutoModelForObjectDetection.from_pretrained(folder, use_safetensors=True)
    fold_batch_norms(network)
    trace(network, lambda out: [out.logits, out.pred_boxes], ((128, 160), (203, 131)), path)


def export_siglip(settings: str, path: Path) -> None:
    encoder = ConceptSettings.model_validate_json(settings)
    folder = hub_folder(encoder.weights, encoder.revision)
    from transformers import SiglipVisionModel

    from privlens.vision.exported.tracing import trace

    network = SiglipVisionModel.from_pretrained(folder, use_safetensors=True)
    shape = (network.config.image_size,) * 2
    trace(network, lambda out: [out.pooler_output], (shape, shape), path)


if __name__ == "__main__":
    which, settings, path = sys.argv[1:]
    try:
        {"detr": export_detr, "siglip": export_siglip}[which](settings, Path(path))
    except PrivlensError as error:
        sys.exit(str(error))
