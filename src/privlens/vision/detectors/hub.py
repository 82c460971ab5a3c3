"""Detectors from the Hugging Face hub, such as DETR, through Transformers."""

from typing import Any

import torch
from torch import nn

from privlens.core.errors import PrivlensError
from privlens.core.regions import STORED_CONFIDENCE, Region
from privlens.datasets import coco
from privlens.images.photos import Photo
from privlens.settings.vision import HubSettings
from privlens.vision.batch_norms import fold_batch_norms
from privlens.vision.batches import Batcher, dtype_of, finite, placed
from privlens.vision.finder import region_from_corners
from privlens.vision.placement import Placement
from privlens.vision.weights import hub_folder, weights_digest

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "ce7a09d5b45d18aa346b7ae51c7f6b603f392dc894a2a462128df694b6c2e6eb"


class HubDetector:
    def __init__(self, settings: HubSettings, place: Placement) -> None:
        folder = hub_folder(settings.weights, settings.revision)
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        try:
            network = AutoModelForObjectDetection.from_pretrained(folder, use_safetensors=True)
            self._processor = AutoImageProcessor.from_pretrained(folder)
        except (OSError, ValueError) as error:
            raise PrivlensError(f"{settings.weights}: not usable as a detector: {error}") from error
        self._names = dict(sorted(network.config.id2label.items()))
        # DETR names all of COCO's 91 numbers, though it was never shown 11 of them.
        if coco.BY_SPARSE_ID.items() <= self._names.items():
            self._names = coco.BY_SPARSE_ID
        self.categories = list(dict.fromkeys(self._names.values()))
        self.weights_sha256 = weights_digest(folder)
        self._max_boxes = settings.max_boxes
        self._size = {"height": settings.size, "width": settings.size}
        if self._processor.size.get("shortest_edge"):  # DETR's own 800 by 1333, scaled
            self._size = {"shortest_edge": settings.size, "longest_edge": settings.size * 5 // 3}
        fold_batch_norms(network)
        exact = place.in_float32()
        self._network = placed(network, exact)
        self._batcher = Batcher(self._forward, exact)
        # Reduced precision has been compared with full precision only for DETR.
        is_detr = network.config.model_type == "detr"
        self.precision = (place if is_detr else exact).precision
        if self.precision != exact.precision:
            _reduce_precision(network.model, dtype_of(place))

    def detect(self, photos: list[Photo]) -> list[list[Region]]:
        inputs = [
            self._processor(photo.image, size=self._size, return_tensors="pt").pixel_values[0]
            for photo in photos
        ]
        results = []
        for photo, result in zip(photos, self._batcher(inputs), strict=True):
            corners = result["boxes"] * torch.tensor(photo.image.size * 2)
            rows = zip(
                result["scores"].tolist(), result["labels"].tolist(), corners.tolist(), strict=True
            )
            boxes = [
                region_from_corners(self._names[number], confidence, box, photo)
                for confidence, number, box in sorted(rows, reverse=True)
                if number in self._names
            ]
            results.append(boxes[: self._max_boxes])
        return results

    def _forward(self, pixels: torch.Tensor) -> list[dict[str, torch.Tensor]]:
        """Per photo: scores, labels, and corners as shares of the photo's size."""
        output = self._network(pixel_values=pixels)
        output.logits, output.pred_boxes = (
            finite(output.logits.float().cpu()),
            finite(output.pred_boxes.float().cpu()),
        )
        return self._processor.post_process_object_detection(output, STORED_CONFIDENCE)


def _reduce_precision(detr: Any, dtype: torch.dtype) -> None:
    """Only where the time goes. Leaving the residual sums and the decoder in float32 costs
    nothing and halves the error in the confidences."""
    backbone = detr.backbone.model
    linears = [layer for layer in detr.encoder.modules() if isinstance(layer, nn.Linear)]
    for part in (backbone, *linears):
        part.to(dtype).register_forward_pre_hook(lambda _, inputs: inputs[0].to(dtype))
    for part in (detr.input_projection.to(dtype), *linears):
        part.register_forward_hook(lambda _, __, output: output.float())
