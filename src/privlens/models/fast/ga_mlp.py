"""GA-MLP on only the categories that are present.

A photo holds about 3 of 80 categories, and an absent category has the same activations in every
photo. So each batch is computed as rows: one per category present, then one per category absent.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from privlens.models.fast.one_vector import OneVector
from privlens.models.ga_mlp import EPSILON, MOMENTUM, GaMlp


class Batch(NamedTuple):
    weight: Tensor  # (rows,): of each of a row's units in its category's statistics
    samples: int  # behind each category's statistics


class FastGaMlp(OneVector, GaMlp):
    def forward(self, x: Tensor) -> Tensor:
        # Gradients with respect to x need the absent categories' own rows too.
        is_present = (x[..., 0] != 0) | (x[..., 1] != 0) | x.requires_grad
        photo, category = is_present.nonzero(as_tuple=True)
        values = torch.cat([x[photo, category], x.new_zeros(self.categories, 2)])
        nodes = torch.cat([category, torch.arange(self.categories)])
        batch, width = None, self.embed_count.out_features
        if self.training:
            absent = len(x) - torch.bincount(category, minlength=self.categories)
            samples = len(x) * width
            batch = Batch(torch.cat([x.new_ones(len(photo)), absent]) / samples, samples)
        present, empty = self._refine(values, nodes, batch).split([len(photo), self.categories])
        change = present - empty.index_select(0, category)
        return self._classify(x.new_zeros(len(x), width).index_add(0, photo, change), empty)

    def logits_of_present(self, values: Tensor, present: Tensor) -> Tensor:
        empty = self.embed(values.new_zeros(self.categories, 2))
        # Not through the ReLU modules, which DeepLift hooks and expects to run once.
        for block in self.blocks:
            empty = _through(block, empty, torch.arange(self.categories), None).relu()
        rows = self._refine(values.flatten(0, 1), present.flatten())  # (photos × k, width)
        change = rows - empty.index_select(0, present.flatten())
        return self._classify(change.view(*present.shape, rows.shape[1]).sum(1), empty)

    def _refine(self, values: Tensor, nodes: Tensor, batch: Batch | None = None) -> Tensor:
        """(rows, 2) of the categories `nodes` to (rows, width)."""
        rows = self.embed(values)
        for block, relu in zip(self.blocks, self.relus, strict=True):
            rows = relu(_through(block, rows, nodes, batch))
        return rows

    def _classify(self, change: Tensor, empty: Tensor) -> Tensor:
        return self.classifier(change if self.settings.subtract_empty else change + empty.sum(0))


def _through(block: Any, rows: Tensor, nodes: Tensor, batch: Batch | None) -> Tensor:
    """What a `Block` does, for rows of the categories `nodes`."""
    rows = block.affine(rows)
    if batch:
        rows, mean, var = _CategoryNorm.apply(rows, block.scale, block.shift, nodes, batch.weight)
        block.running_mean.lerp_(mean, MOMENTUM)
        block.running_var.lerp_(var / (1 - 1 / batch.samples), MOMENTUM)
        return rows
    gain = block.scale * (block.running_var + EPSILON).rsqrt()
    offset = block.shift - gain * block.running_mean
    return torch.addcmul(_per_row(offset, nodes), rows, _per_row(gain, nodes))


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
