"""Any other detector that Transformers knows, with its own preparing and decoding, in torch."""

import numpy as np
import torch
from PIL import Image

from privlens.core.errors import PrivlensError
from privlens.core.regions import STORED_CONFIDENCE
from privlens.settings.vision import HubSettings
from privlens.vision.batch_norms import fold_batch_norms
from privlens.vision.batches import Batcher, finite, placed
from privlens.vision.placement import Placement
from privlens.vision.weights import hub_folder


class AnyHubModel:
    precision = "float32"  # less has been compared with it only for DETR

    def __init__(self, settings: HubSettings, place: Placement) -> None:
        folder = hub_folder(settings.weights, settings.revision)
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        try:
            network = AutoModelForObjectDetection.from_pretrained(folder, use_safetensors=True)
            self._processor = AutoImageProcessor.from_pretrained(folder)
        except (OSError, ValueError) as error:
            raise PrivlensError(f"{settings.weights}: not usable as a detector: {error}") from error
        self._size = {"height": settings.size, "width": settings.size}
        if self._processor.size.get("shortest_edge"):  # DETR's own 800 by 1333, scaled
            self._size = {"shortest_edge": settings.size, "longest_edge": settings.size * 5 // 3}
        fold_batch_norms(network)
        self._network = placed(network, place.in_float32())
        self._batcher = Batcher(self._forward, place.in_float32())

    def propose(self, images: list[Image.Image]) -> list[np.ndarray]:
        """As `Detr.propose`."""
        inputs = (self._processor(each, size=self._size, return_tensors="pt") for each in images)
        return self._batcher([each.pixel_values[0] for each in inputs])

    def _forward(self, pixels: torch.Tensor) -> list[np.ndarray]:
        output = self._network(pixel_values=pixels)
        output.logits = finite(output.logits.cpu())
        output.pred_boxes = finite(output.pred_boxes.cpu())
        found = self._processor.post_process_object_detection(output, STORED_CONFIDENCE)
        return [np.column_stack([own["scores"], own["labels"], own["boxes"]]) for own in found]
