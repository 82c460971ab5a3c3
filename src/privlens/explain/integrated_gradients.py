"""Integrated Gradients of the private probability, from the empty image (the paper's eq. 1)."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from privlens.core.progress import progress
from privlens.explain.groups import Group, rows_at_once, with_only
from privlens.models.base import Classifier
from privlens.settings.sections import ExplainSettings

VALUES_A_CALL = 2**21  # on all the paths that Captum is given at once


class Integrated(NamedTuple):
    scores: Tensor  # (photos, k, 2), positive towards private
    gap: Tensor  # (photos,): how far the scores' sum is from f(photo) − f(empty)
    steps: Tensor  # (photos,)


def integrated_gradients(
    model: Classifier, groups: list[Group], settings: ExplainSettings
) -> list[Integrated]:
    """Doubles the steps for each photo whose gap is too wide, and keeps its best attempt:
    the gap need not shrink with more steps."""
    attempts, steps = [_Attempts(model, group) for group in groups], settings.steps
    while waiting := [each for each in attempts if len(each.waiting)]:
        parts = [each.group.take(each.waiting) for each in waiting]
        for each, scores in zip(waiting, integrate(model, parts, steps), strict=True):
            each.add(scores, steps, settings.max_gap)
        if steps == settings.max_steps:
            break
        steps = min(2 * steps, settings.max_steps)
    return [each.best for each in attempts]


class _Attempts:
    """One group's best scores so far, and which of its photos need more steps."""

    def __init__(self, model: Classifier, group: Group) -> None:
        photos, ends = len(group.photos), torch.arange(2.0).view(1, 2, 1).expand(1, 2, group.k)
        self.group, self.waiting = group, torch.arange(photos if group.k else 0)
        self._change = with_only(model, group, ends).diff()[:, 0]  # f(photo) − f(empty)
        self.best = Integrated(
            torch.zeros_like(group.values),
            torch.full((photos,), torch.inf if group.k else 0.0),
            torch.zeros(photos, dtype=torch.int32),
        )

    def add(self, scores: Tensor, steps: int, max_gap: float) -> None:
        gap = (scores.sum((1, 2)) - self._change[self.waiting]).abs()
        better = gap < self.best.gap[self.waiting]
        improved = self.waiting[better]
        self.best.scores[improved] = scores[better]
        self.best.gap[improved] = gap[better]
        self.best.steps[improved] = steps
        self.waiting = self.waiting[gap > max_gap]


def integrate(model: Classifier, groups: list[Group], steps: int) -> list[Tensor]:
    """(photos, k, 2) for each group, by Captum with Gauss–Legendre points.

    Captum solves for its points in every call, which can outlast the model. So a call takes as
    many groups as memory allows.
    """
    calls = list(_calls(groups, VALUES_A_CALL // steps))
    shown = progress("explaining", calls, unit=" batches") if calls[1:] else calls
    scores = torch.cat([_attribute(model, parts, steps) for parts in shown])
    by_group = scores.split([group.values.numel() for group in groups])
    return [own.view_as(group.values) for own, group in zip(by_group, groups, strict=True)]


def _calls(groups: list[Group], most_values: int) -> Iterator[list[Group]]:
    parts: list[Group] = []
    for group in groups:
        for photos in torch.arange(len(group.photos)).split(max(1, most_values // (2 * group.k))):
            part = group.take(photos)
            if parts and sum(each.values.numel() for each in (*parts, part)) > most_values:
                yield parts
                parts = []
            parts.append(part)
    yield parts


def _attribute(model: Classifier, parts: list[Group], steps: int) -> Tensor:
    """To Captum, the values of all these photos are one input, and so are their scores."""

    def tangent(path: Tensor) -> Tensor:
        """A sum that has the model's gradient at each point of `path` (steps, values). Captum
        would send all points through the model at once, far more than the cache holds."""
        pieces = path.detach().split([part.values.numel() for part in parts], dim=1)
        gradients = [
            _gradient(model, piece.reshape(-1, part.k, 2), part.present.repeat(steps, 1))
            for piece, part in zip(pieces, parts, strict=True)
        ]
        return (path * torch.cat([each.view(steps, -1) for each in gradients], dim=1)).sum()[None]

    values = torch.cat([part.values.flatten() for part in parts])
    return IntegratedGradients(tangent).attribute(values[None], n_steps=steps)[0].detach().float()


def _gradient(model: Classifier, values: Tensor, present: Tensor) -> Tensor:
    """No photo's probability depends on another photo, so their sum has each one's gradient."""
    gradients: list[Tensor] = []
    rows = rows_at_once(model, present.shape[1])
    for points, own in zip(values.split(rows), present.split(rows), strict=True):
        total = model.probability_of_present(points.requires_grad_(), own).sum()
        gradients += torch.autograd.grad(total, points)
    return torch.cat(gradients)
