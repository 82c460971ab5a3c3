"""The graph-agnostic MLP: one small network applied to every category, then summed.

A photo holds about 3 of 80 categories, and an absent category has the same activations in every
photo. So each batch is computed as rows: one per category present, then one per category absent.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from privlens.models.network import Network
from privlens.settings.sections import GaMlpSettings
from privlens.vocabulary import Vocabulary

WIDTH = 16
EPSILON, MOMENTUM = 1e-5, 0.1


class Batch(NamedTuple):
    weight: Tensor  # (rows,): of each of a row's units in its category's statistics
    samples: int  # behind each category's statistics


class GaMlp(Network):
    settings: GaMlpSettings

    def __init__(self, settings: GaMlpSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.embed_count, self.embed_confidence = nn.Linear(1, WIDTH), nn.Linear(1, WIDTH)
        self.blocks = nn.ModuleList(Block(width, self.categories) for width in (32, WIDTH, WIDTH))
        self.relus = nn.ModuleList(nn.ReLU() for _ in self.blocks)
        self.classifier = nn.Sequential(
            nn.Linear(WIDTH, 8), nn.ReLU(), nn.Linear(8, 4), nn.ReLU(), nn.Linear(4, 2)
        )

    def forward(self, x: Tensor) -> Tensor:
        # Gradients with respect to x need the absent categories' own rows too.
        is_present = (x[..., 0] != 0) | (x[..., 1] != 0) | x.requires_grad
        photo, category = is_present.nonzero(as_tuple=True)
        values = torch.cat([x[photo, category], x.new_zeros(self.categories, 2)])
        nodes = torch.cat([category, torch.arange(self.categories)])
        batch = None
        if self.training:
            absent = len(x) - torch.bincount(category, minlength=self.categories)
            samples = len(x) * WIDTH
            batch = Batch(torch.cat([x.new_ones(len(photo)), absent]) / samples, samples)
        present, empty = self._refine(values, nodes, batch).split([len(photo), self.categories])
        change = present - empty.index_select(0, category)
        return self._classify(x.new_zeros(len(x), WIDTH).index_add(0, photo, change), empty)

    def logits_of_present(self, values: Tensor, present: Tensor) -> Tensor:
        empty = self._embed(values.new_zeros(self.categories, 2))
        # Not through the ReLU modules, which DeepLift hooks and expects to run once.
        for block in self.blocks:
            empty = block(empty, torch.arange(self.categories), None).relu()
        rows = self._refine(values.flatten(0, 1), present.flatten())  # (photos × k, WIDTH)
        change = rows - empty.index_select(0, present.flatten())
        return self._classify(change.view(*present.shape, WIDTH).sum(1), empty)

    def _refine(self, values: Tensor, nodes: Tensor, batch: Batch | None = None) -> Tensor:
        """(rows, 2) of the categories `nodes` to (rows, WIDTH)."""
        rows = self._embed(values)
        for block, relu in zip(self.blocks, self.relus, strict=True):
            rows = relu(block(rows, nodes, batch))
        return rows

    def _embed(self, values: Tensor) -> Tensor:
        count, confidence = values.split(1, dim=1)
        return torch.cat([self.embed_count(count), self.embed_confidence(confidence)], dim=1)

    def _classify(self, change: Tensor, empty: Tensor) -> Tensor:
        # The published sum includes about 77 absent categories, which saturate the classifier.
        return self.classifier(change if self.settings.subtract_empty else change + empty.sum(0))


class Block(nn.Module):
    """Affine, then batch norm with the category as its channel. The norm's scale and shift are
    all that tells one category from another."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, inputs: int, categories: int) -> None:
        super().__init__()
        self.affine = nn.Linear(inputs, WIDTH)
        self.scale = nn.Parameter(torch.ones(categories))
        self.shift = nn.Parameter(torch.zeros(categories))
        self.register_buffer("running_mean", torch.zeros(categories))
        self.register_buffer("running_var", torch.ones(categories))

    def forward(self, rows: Tensor, nodes: Tensor, batch: Batch | None) -> Tensor:
        rows = self.affine(rows)
        if batch:
            rows, mean, var = _CategoryNorm.apply(rows, self.scale, self.shift, nodes, batch.weight)
            self.running_mean.lerp_(mean, MOMENTUM)
            self.running_var.lerp_(var / (1 - 1 / batch.samples), MOMENTUM)
            return rows
        gain = self.scale * (self.running_var + EPSILON).rsqrt()
        offset = self.shift - gain * self.running_mean
        gain, offset = (per_node.index_select(0, nodes)[:, None] for per_node in (gain, offset))
        return torch.addcmul(offset, rows, gain)


class _CategoryNorm(torch.autograd.Function):
    """Batch norm over weighted rows. Written out, as autograd would take 20 steps over it."""

    @staticmethod
    def forward(
        ctx: Any, rows: Tensor, scale: Tensor, shift: Tensor, nodes: Tensor, weight: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        mean = _per_node(rows.sum(1) * weight, nodes)
        centred = rows - _per_row(mean, nodes)
        var = _per_node(centred.square().sum(1) * weight, nodes)
        spread = (var + EPSILON).rsqrt()
        normal = centred * _per_row(spread, nodes)
        ctx.saved = normal, scale * spread, nodes, weight
        ctx.mark_non_differentiable(mean, var)
        return torch.addcmul(_per_row(shift, nodes), normal, _per_row(scale, nodes)), mean, var

    @staticmethod
    def backward(ctx: Any, upstream: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        normal, gain, nodes, weight = ctx.saved
        to_shift = _per_node(upstream.sum(1), nodes)
        to_scale = _per_node((upstream * normal).sum(1), nodes)
        through_statistics = torch.addcmul(
            _per_row(to_shift, nodes), normal, _per_row(to_scale, nodes)
        )
        to_rows = torch.addcmul(upstream, through_statistics, weight[:, None], value=-1)
        return to_rows * _per_row(gain, nodes), to_scale, to_shift, None, None


def _per_node(per_row: Tensor, nodes: Tensor) -> Tensor:
    return torch.bincount(nodes, per_row)  # every category has at least its absent row


def _per_row(per_node: Tensor, nodes: Tensor) -> Tensor:
    return per_node.index_select(0, nodes)[:, None]
