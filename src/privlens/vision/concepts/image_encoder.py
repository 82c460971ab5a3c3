"""SigLIP 2's image tower."""

import numpy as np
import torch
from PIL import Image

from privlens.settings.vision import ConceptSettings
from privlens.vision.batches import Batcher, finite, placed
from privlens.vision.placement import Placement
from privlens.vision.weights import hub_folder


class ImageEncoder:
    def __init__(self, settings: ConceptSettings, place: Placement) -> None:
        folder = hub_folder(settings.weights, settings.revision)
        from transformers import AutoImageProcessor, SiglipVisionModel

        self._processor = AutoImageProcessor.from_pretrained(folder)
        network = SiglipVisionModel.from_pretrained(folder, use_safetensors=True)
        self._network = placed(network, place)
        self._batcher = Batcher(self._forward, place)

    def embed(self, images: list[Image.Image]) -> np.ndarray:
        """(images, dimensions), each of length 1, in the float16 in which they are stored."""
        pixels = self._processor(images, return_tensors="pt").pixel_values
        return torch.stack(self._batcher(list(pixels))).half().numpy()

    def _forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        pooled = self._network(pixel_values=pixels).pooler_output
        return list(finite(torch.nn.functional.normalize(pooled.float()).cpu()))
