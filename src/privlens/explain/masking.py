"""RISE (Petsiuk et al., 2018) with objects in place of pixels."""

import torch
from torch import Tensor

from privlens.explain.groups import Group, with_only
from privlens.models.base import Classifier

MASKS = 64  # each is also taken inverted, so every category is kept in exactly half


def rise(model: Classifier, group: Group) -> Tensor:
    """The mean probability where a category is kept, less the mean where it is masked.

    RISE itself gives only the first mean, which has no sign.
    """
    keep = (torch.rand(len(group.photos), MASKS, group.k) < 0.5).float()
    keep = torch.cat([keep, 1 - keep], dim=1)
    return (with_only(model, group, keep)[..., None] * (2 * keep - 1)).sum(1) / MASKS
