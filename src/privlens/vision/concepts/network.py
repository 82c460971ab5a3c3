"""SigLIP 2's image tower."""

from pathlib import Path

import torch
from torch import Tensor


class ImageTower(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        from transformers import SiglipVisionModel

        self.tower = SiglipVisionModel.from_pretrained(folder, use_safetensors=True)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """From (photos, 3, side, side) to (photos, dimensions)."""
        return [self.tower(pixel_values=pixels).pooler_output]

    def reduce_precision(self, dtype: torch.dtype) -> None:
        self.to(dtype)

    def examples(self) -> list[dict[str, Tensor]]:
        side = self.tower.config.image_size
        return [{"pixels": torch.rand(1, 3, side, side)} for _ in range(2)]
