"""What a model is given to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from privlens.scoring.metrics import scores, worst_recall


@dataclass(frozen=True)
class Examples:
    """It unpacks as `x, labels`."""

    x: Tensor  # (photos, categories, 2): count and confidence
    labels: Tensor  # (photos,), 1 for private
    groups: Tensor | None = None  # (photos,): with `balance`, the number of each one's group

    def __iter__(self) -> Iterator[Tensor]:
        return iter((self.x, self.labels))

    @property
    def weights(self) -> Tensor:
        """(photos,), with a mean of 1. Each group weighs the same, or else each class."""
        groups = self.labels if self.groups is None else self.groups
        sizes = groups.bincount()
        return len(groups) / (sizes.count_nonzero() * sizes.double())[groups]

    def score(self, predicted: Tensor) -> float:
        """By which a model makes its choices: the worst group's recall, or balanced accuracy."""
        if self.groups is None:
            return scores(self.labels, predicted)["balanced_accuracy"]
        return worst_recall(self.groups, self.labels, predicted)

    def evened_out(self) -> "Examples":
        """For a model that takes no weights: photos are repeated until all groups are as large."""
        if self.groups is None:
            return self
        largest = int(self.groups.bincount().max())
        members = [(self.groups == group).nonzero()[:, 0] for group in self.groups.unique()]
        rows = torch.cat([own[torch.arange(largest) % len(own)] for own in members]).sort().values
        return Examples(self.x[rows], self.labels[rows], self.groups[rows])


def joined(first: Examples, second: Examples) -> Examples:
    groups = None
    if first.groups is not None and second.groups is not None:
        groups = torch.cat([first.groups, second.groups])
    return Examples(
        torch.cat([first.x, second.x]), torch.cat([first.labels, second.labels]), groups
    )
