"""Integrated Gradients of the private probability, from the empty image (the paper's eq. 1)."""

from typing import NamedTuple

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from privlens.explain.groups import Group, with_only
from privlens.models.base import Classifier
from privlens.settings.sections import ExplainSettings


class Integrated(NamedTuple):
    scores: Tensor  # (photos, k, 2), positive towards private
    gap: Tensor  # (photos,): how far the scores' sum is from f(photo) − f(empty)
    steps: Tensor  # (photos,)


def integrated_gradients(model: Classifier, group: Group, settings: ExplainSettings) -> Integrated:
    """Doubles the steps for each photo whose gap is too wide, and keeps its best attempt:
    the gap need not shrink with more steps."""
    photos = len(group.photos)
    empty, whole = with_only(model, group, torch.arange(2.0).view(1, 2, 1).expand(1, 2, group.k)).T
    best = Integrated(
        torch.zeros_like(group.values),
        torch.full((photos,), torch.inf),
        torch.zeros(photos, dtype=torch.int32),
    )
    if group.k == 0:
        return best._replace(gap=torch.zeros(photos))
    waiting, steps = torch.arange(photos), settings.steps
    while len(waiting):
        scores = integrate(model, group.take(waiting), steps)
        gap = (scores.sum((1, 2)) - (whole - empty)[waiting]).abs()
        better = gap < best.gap[waiting]
        chosen = waiting[better]
        best.scores[chosen], best.gap[chosen], best.steps[chosen] = (
            scores[better],
            gap[better],
            steps,
        )
        if steps == settings.max_steps:
            break
        waiting, steps = waiting[gap > settings.max_gap], min(2 * steps, settings.max_steps)
    return best


def integrate(model: Classifier, group: Group, steps: int) -> Tensor:
    """(photos, k, 2), by Captum with Gauss–Legendre points."""

    def total(values: Tensor, present: Tensor) -> Tensor:
        # No photo's probability depends on another photo, so the sum has each one's gradient.
        # Captum would make an autograd node per output, which costs more than the model.
        return model.probability_of_present(values, present).sum()[None]

    photos_at_once = max(1, model.points_at_once // steps)
    parts = zip(
        group.values.split(photos_at_once), group.present.split(photos_at_once), strict=True
    )
    scores = [
        IntegratedGradients(total).attribute(values, n_steps=steps, additional_forward_args=present)
        for values, present in parts
    ]
    return torch.cat(scores).detach().float()
