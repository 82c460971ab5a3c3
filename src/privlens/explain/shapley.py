"""Shapley values of the categories present. A coalition's worth is the private probability of
the photo with only those categories."""

from functools import cache
from math import comb

import torch
from torch import Tensor

from privlens.explain.groups import Group, with_only
from privlens.features.vocabulary import MANY_CATEGORIES
from privlens.models.base import Classifier

SAMPLED_ORDERS = 32  # each is also taken backwards


def shapley(model: Classifier, group: Group, exact_up_to: int) -> Tensor:
    """(photos, k). Sampled where k is above `exact_up_to`."""
    if group.k > exact_up_to:
        return _sampled(model, group)
    coalitions, weights = _coalitions(group.k)
    return (with_only(model, group, coalitions[None]).double() @ weights).float()


@cache
def _coalitions(k: int) -> tuple[Tensor, Tensor]:
    """All 2^k of them, and the weight of each one's worth in each player's value."""
    members = (torch.arange(2**k)[:, None] >> torch.arange(k)) & 1
    # The chance that, in a random order, a player comes just after a given set of this size.
    chance = torch.tensor(
        [1 / (k * comb(k - 1, size)) for size in range(k)] + [0], dtype=torch.float64
    )
    size = members.sum(1, keepdim=True)
    return members.float(), torch.where(members == 1, chance[size - 1], -chance[size])


def _sampled(model: Classifier, group: Group) -> Tensor:
    k, generator = group.k, torch.Generator().manual_seed(0)
    orders = SAMPLED_ORDERS if k <= MANY_CATEGORIES else 4
    places = torch.rand(orders, k, generator=generator).argsort(1)
    places = torch.cat([places, k - 1 - places])  # (orders, k): when each player joins
    joined = (places[:, None] < torch.arange(k + 1)[:, None]).flatten(0, 1)
    gains = with_only(model, group, joined[None].float()).view(-1, len(places), k + 1).diff()
    return gains.gather(2, places.expand_as(gains)).mean(1)
