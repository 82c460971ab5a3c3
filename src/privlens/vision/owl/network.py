"""OWL-ViT's image tower and heads. They never see a word, so one pass serves any number of them."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image

from privlens.core.errors import PrivlensError
from privlens.settings.vision import OpenVocabularySettings
from privlens.vision.batches import Batcher, finite, placed
from privlens.vision.exported.pixels import Pixels
from privlens.vision.placement import Placement
from privlens.vision.weights import hub_folder


class Heads(torch.nn.Module):
    """From pixels (photos, 3, side, side) to the proposals that `boxes.py` describes."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        from transformers import AutoConfig, OwlViTForObjectDetection

        if (kind := AutoConfig.from_pretrained(folder).model_type) != "owlvit":
            raise PrivlensError(f"{folder}: is a '{kind}' model, but an OWL-ViT is needed")
        self.owl = OwlViTForObjectDetection.from_pretrained(folder, use_safetensors=True)
        del self.owl.owlvit.text_model

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        grid = self.owl.image_embedder(pixels)[0]  # (photos, rows, columns, width)
        patches, head = grid.flatten(1, 2), self.owl.class_head
        embeddings = torch.nn.functional.normalize(head.dense0(patches).float(), dim=2)
        scale = head.elu(head.logit_scale(patches).float()) + 1
        # In 16 bits, a box's edges would be pixels off.
        boxes = (self.owl.box_head(patches).float() + self.box_bias).sigmoid()
        return torch.cat([embeddings, head.logit_shift(patches).float(), scale, boxes], dim=2)

    @property
    def box_bias(self) -> torch.Tensor:
        """Each patch starts by proposing itself."""
        grid = self.owl.num_patches_height, self.owl.num_patches_width
        return self.owl.compute_box_bias(*grid).to(self.owl.device)


class OwlNetwork:
    def __init__(self, settings: OpenVocabularySettings, place: Placement) -> None:
        folder = hub_folder(settings.weights, settings.revision)
        self._pixels, self._heads = Pixels(folder), placed(Heads(folder), place)
        self._batcher = Batcher(lambda x: list(finite(self._heads(x).cpu()).numpy()), place)

    def propose(self, images: list[Image.Image]) -> list[np.ndarray]:
        return self._batcher([torch.from_numpy(self._pixels(image)[0]) for image in images])
