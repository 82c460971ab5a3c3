"""OWL-ViT for faces alone. It carries its one prompt, so that its export needs no text tower."""

from pathlib import Path

import torch
from torch import Tensor

from privlens.vision.owl.network import Proposals
from privlens.vision.owl.words import encode

PROMPT = "a photo of a face"


class FaceProposals(Proposals):
    prompt: Tensor  # (1, dimensions)

    def __init__(self, folder: Path) -> None:
        (prompt,) = encode(folder, [PROMPT])
        super().__init__(folder)
        self.register_buffer("prompt", torch.tensor(prompt)[None])

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return [*super().forward(pixels), self.prompt.clone()]
