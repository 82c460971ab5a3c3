"""`zero_shot`: is the photo's embedding nearer to the private prompts or to the public ones?

logit of a side = log of the mean, over its prompts p, of exp(embedding · p)

With a mean, neither side gains by having more prompts. No label is used.
"""

import math
from typing import Any

import torch
from torch import Tensor

from privlens.features.vocabulary import Vocabulary
from privlens.models.base import Classifier
from privlens.settings.vision import ConceptSettings
from privlens.vision.concepts.scorer import scaled_text_embeddings


class ZeroShot(Classifier):
    public: Tensor  # (prompts, dimensions)
    private: Tensor

    def __init__(self, settings: Any, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.register_buffer("public", torch.zeros(0))
        self.register_buffer("private", torch.zeros(0))

    def embed_prompts(self, encoder: ConceptSettings) -> dict[str, float]:
        """With the encoder that has embedded the photos."""
        both = scaled_text_embeddings(encoder, [*self.settings.public, *self.settings.private])
        counts = [len(self.settings.public), len(self.settings.private)]
        self.public, self.private = torch.tensor(both).split(counts)
        return {"prompts": len(both)}

    def forward(self, x: Tensor) -> Tensor:
        sides = self.public, self.private
        return torch.stack([(x @ p.T).logsumexp(1) - math.log(len(p)) for p in sides], dim=1)
