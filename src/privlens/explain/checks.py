"""Does an explanation describe its model? Deletion, insertion and weight randomisation."""

import copy

import torch
from torch import Tensor

from privlens.explain.groups import Group, with_only
from privlens.models.base import Classifier

CURVE_POINTS = 11


def curves(model: Classifier, group: Group, scores: Tensor) -> tuple[Tensor, Tensor]:
    """The private probability as categories are deleted, or inserted, most private first.

    Each is (photos, CURVE_POINTS), from none of the photo's categories moved to all of them.
    A faithful order makes deletion fall, and insertion rise, sooner than a random one.
    """
    place = scores.argsort(dim=1, descending=True, stable=True).argsort(1)
    moved = (place[:, None] < torch.arange(group.k + 1)[:, None]).float()
    both = torch.stack([with_only(model, group, keep) for keep in (1 - moved, moved)])
    deletion, insertion = torch.nn.functional.interpolate(
        both, CURVE_POINTS, mode="linear", align_corners=True
    )
    return deletion, insertion


def randomised(model: Classifier) -> Classifier:
    """A copy that has forgotten its training (Adebayo et al., 2018). Scores that survive this
    describe the input, not the model."""
    untrained = copy.deepcopy(model)
    for parameter in untrained.parameters():
        size = parameter.detach().square().mean().sqrt()
        parameter.data = torch.randn_like(parameter) * size
    return untrained
