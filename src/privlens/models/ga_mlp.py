"""The graph-agnostic MLP: one small network applied to every category, then summed.

For each category c, with its count n and its confidence s:

    h = [Wₙ n + bₙ, Wₛ s + bₛ]          (photos, categories, 32)
    h = ReLU(BatchNorm_c(W h + b))      (photos, categories, 16), three times
    logits = MLP(Σ_c (h_c − e_c))       (photos, 2)

Those are the paper's `width` and `depth`.
e is h of the empty image. The published model does not subtract it, so its sum includes about 77
absent categories, which saturate the classifier.
"""

import torch
from torch import Tensor, nn

from privlens.features.vocabulary import Vocabulary
from privlens.models.network import Network
from privlens.settings.models import GaMlpSettings

EPSILON, MOMENTUM = 1e-5, 0.1


class GaMlp(Network):
    settings: GaMlpSettings

    def __init__(self, settings: GaMlpSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        width = settings.width
        self.embed_count, self.embed_confidence = nn.Linear(1, width), nn.Linear(1, width)
        inputs = [2 * width] + [width] * (settings.depth - 1)
        self.blocks = nn.ModuleList(Block(size, width, self.categories) for size in inputs)
        self.relus = nn.ModuleList(nn.ReLU() for _ in self.blocks)
        self.classifier = nn.Sequential(
            nn.Linear(width, 8), nn.ReLU(), nn.Linear(8, 4), nn.ReLU(), nn.Linear(4, 2)
        )

    def forward(self, x: Tensor) -> Tensor:
        h, empty = self.embed(x), self.embed(torch.zeros_like(x[:1]))
        for block, relu in zip(self.blocks, self.relus, strict=True):
            h, empty = block(h, empty)
            h, empty = relu(h), empty.relu()  # DeepLift expects each ReLU module to run once
        return self.classifier((h - empty if self.settings.subtract_empty else h).sum(1))

    def embed(self, x: Tensor) -> Tensor:
        """(…, 2) to (…, 2 × width)."""
        count, confidence = x.split(1, dim=-1)
        return torch.cat([self.embed_count(count), self.embed_confidence(confidence)], dim=-1)


class Block(nn.Module):
    """Affine, then batch norm with the category as its channel. The norm's scale and shift are
    all that tells one category from another."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, inputs: int, outputs: int, categories: int) -> None:
        super().__init__()
        self.affine = nn.Linear(inputs, outputs)
        self.scale = nn.Parameter(torch.ones(categories))
        self.shift = nn.Parameter(torch.zeros(categories))
        self.register_buffer("running_mean", torch.zeros(categories))
        self.register_buffer("running_var", torch.ones(categories))

    def forward(self, h: Tensor, empty: Tensor) -> tuple[Tensor, Tensor]:
        """The empty image is normalised by the batch's statistics, but is no part of them."""
        h, empty = self.affine(h), self.affine(empty)
        var, mean = self.running_var, self.running_mean  # (categories,)
        if self.training:
            var, mean = torch.var_mean(h, (0, 2), correction=0)
        gain = self.scale / (var + EPSILON).sqrt()
        empty = (empty - mean[:, None]) * gain[:, None] + self.shift[:, None]
        statistics = self.running_mean, self.running_var
        h = nn.functional.batch_norm(
            h, *statistics, self.scale, self.shift, self.training, MOMENTUM, EPSILON
        )
        return h, empty
