"""The graphs' edges, from the training split. Node 0 is public, 1 private, c + 2 category c."""

import torch
from torch import Tensor

from privlens.models.examples import Examples

CLASSES = 2


def co_occurrence(train: Examples) -> Tensor:
    """(categories, categories): 1 where two different categories share a photo."""
    present = train.x.any(2).float()
    return (present.T @ present > 0).float().fill_diagonal_(0)


def class_to_object(train: Examples) -> Tensor:
    """GIP: each object hears from each class, by the share of that class's photos that hold it."""
    present = train.x.any(2).float()
    lower = _empty(train)
    for label in range(CLASSES):
        lower[CLASSES:, label] = present[train.labels == label].mean(0)
    return lower


def object_to_object(train: Examples) -> Tensor:
    """GPA, corrected. The class nodes have no edges."""
    lower = _empty(train)
    lower[CLASSES:, CLASSES:] = co_occurrence(train).tril()
    return lower


def object_to_object_misplaced(train: Examples) -> Tensor:
    """GPA as published: the columns are shifted past the class nodes, but the rows are not."""
    lower = _empty(train)
    lower[:-CLASSES, CLASSES:] = co_occurrence(train)
    return lower


def _empty(train: Examples) -> Tensor:
    nodes = train.x.shape[1] + CLASSES
    return torch.zeros(nodes, nodes)
