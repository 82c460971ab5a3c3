"""What every classifier offers, from the constant rules to the graph networks."""

from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from privlens.vocabulary import Vocabulary


class Examples(NamedTuple):
    x: Tensor  # (photos, categories, 2): count and confidence
    labels: Tensor  # (photos,), 1 for private


def joined(first: Examples, second: Examples) -> Examples:
    return Examples(torch.cat([first.x, second.x]), torch.cat([first.labels, second.labels]))


class Classifier(nn.Module):
    """All that it learns is in its state dict. Those with gradients define `forward`, which gives
    the logits (photos, 2) for public and private. Others define `probability`."""

    has_gradients: ClassVar[bool] = True
    has_gates: ClassVar[bool] = False

    def __init__(self, settings: Any, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        self.categories = len(vocabulary.names)

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        """Learn from the examples, and return a few facts for the log."""
        return {}

    def probability(self, x: Tensor) -> Tensor:
        """Of private, (photos,)."""
        return self(x).softmax(1)[:, 1]

    def logits_of_present(self, values: Tensor, present: Tensor) -> Tensor:
        """From the values (photos, k, 2) of only the categories `present` (photos, k)."""
        return self(self.dense(values, present))

    def probability_of_present(self, values: Tensor, present: Tensor) -> Tensor:
        if self.has_gradients:
            return self.logits_of_present(values, present).softmax(1)[:, 1]
        return self.probability(self.dense(values, present))

    def dense(self, values: Tensor, present: Tensor) -> Tensor:
        x = values.new_zeros(len(values), self.categories, 2)
        return x.scatter_add_(1, present[..., None].expand_as(values), values)

    @torch.no_grad()
    def predict(self, x: Tensor) -> Tensor:
        return torch.cat([self.probability(part) for part in x.split(500)])
