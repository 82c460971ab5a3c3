"""Photos with equally many categories present, without their absent ones.

Every explainer here scores an absent category exactly zero, so none has to look at one. For a model
that is given boxes, each box takes the place of a category.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from privlens.features.vocabulary import MANY_CATEGORIES
from privlens.models.base import Classifier

PHOTOS_AT_ONCE = 256
ROWS_AT_ONCE = 2048  # a graph model's states then stay in the processor's cache
VALUES_AT_ONCE = 2**18
MANY_BOXES = 10


class Group(NamedTuple):
    photos: Tensor  # (photos,): rows of the feature matrix
    present: Tensor  # (photos, k): categories
    values: Tensor  # (photos, k, 2)

    @property
    def k(self) -> int:
        return self.present.shape[1]

    def take(self, which: Tensor) -> "Group":
        return Group(self.photos[which], self.present[which], self.values[which])


def groups(x: Tensor, photos: Tensor) -> Iterator[Group]:
    is_present = x.any(2)
    sizes = is_present.sum(1)[photos]
    for k in sizes.unique().tolist():
        for part in photos[sizes == k].split(PHOTOS_AT_ONCE if k <= MANY_CATEGORIES else 2):
            present = is_present[part].nonzero()[:, 1].view(len(part), k)
            yield Group(part, present, x[part[:, None], present])


def rows_at_once(model: Classifier, k: int) -> int:
    """A graph model has a state for each category, and one on boxes for each pair of them."""
    states = k**2 if model.takes_boxes else model.categories
    return min(ROWS_AT_ONCE, 1 + VALUES_AT_ONCE // (1 + states))


@torch.no_grad()
def probabilities(model: Classifier, values: Tensor, present: Tensor) -> Tensor:
    rows = rows_at_once(model, present.shape[1])
    parts = zip(values.split(rows), present.split(rows), strict=True)
    return torch.cat([model.probability_of_present(*part) for part in parts])


@torch.no_grad()
def with_only(model: Classifier, group: Group, keep: Tensor) -> Tensor:
    """The private probability (photos, m) with only what `keep` (photos or 1, m, k) keeps."""
    keep = keep.expand(len(group.photos), -1, -1)
    if model.takes_boxes and group.k > MANY_BOXES:
        quick = [model.probability_of_parts(*each) for each in zip(group.values, keep, strict=True)]
        if quick[0] is not None:
            return torch.stack(quick)  # type: ignore[arg-type]
    variants, results = keep.shape[1], []
    for part in torch.arange(len(keep)).split(
        max(1, VALUES_AT_ONCE // (variants * max(group.k, 16)))
    ):
        values = (group.values[part, None] * keep[part, ..., None]).flatten(0, 1)
        results.append(
            probabilities(model, values, group.present[part].repeat_interleave(variants, 0))
        )
    return torch.cat(results).view(len(keep), variants)
