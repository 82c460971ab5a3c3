"""Integrated Gradients of the private probability, from the empty image (the paper's eq. 1)."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import torch
from captum.attr import IntegratedGradients
from captum.attr._utils.approximation_methods import approximation_parameters
from torch import Tensor

from privlens.explain.groups import ROWS_AT_ONCE, Group, with_only
from privlens.models.base import Classifier
from privlens.settings.sections import ExplainSettings

POINTS_AT_ONCE = 2**15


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
    captum = IntegratedGradients(model.probability_of_present)
    captum.gradient_func = _gradients
    # `captum.attribute` would solve for the points anew in every call, which outlasts the model.
    attribute = partial(captum._attribute, n_steps=steps, step_sizes_and_alphas=_quadrature(steps))
    photos_at_once = max(1, POINTS_AT_ONCE // steps)
    scores = [
        attribute((values,), (0,), additional_forward_args=(present,))[0]
        for values, present in zip(
            group.values.split(photos_at_once), group.present.split(photos_at_once), strict=True
        )
    ]
    return torch.cat(scores).detach().float()


@cache
def _quadrature(steps: int) -> tuple[list[float], list[float]]:
    weights, points = approximation_parameters("gausslegendre")
    return weights(steps), points(steps)


def _gradients(
    forward_fn: Callable[[Tensor, Tensor], Tensor],
    inputs: tuple[Tensor],
    additional_forward_args: tuple[Tensor],
    target_ind: None,
) -> tuple[Tensor]:
    """Captum's own makes an autograd node per point, which costs more than the model."""
    parts = zip(
        inputs[0].split(ROWS_AT_ONCE), additional_forward_args[0].split(ROWS_AT_ONCE), strict=True
    )
    gradients = []
    with torch.enable_grad():
        for values, present in parts:
            point = values.detach().requires_grad_()
            gradients += torch.autograd.grad(forward_fn(point, present).sum(), point)
    return (torch.cat(gradients),)
