"""`personal`: what most people mind, plus what one person adds.

    logit = b + w · x  +  bₚ + wₚ · s        for a photo x, judged by the person p
            the crowd     the person

s is the confidence of each category. Every weight has a normal prior around zero, so a person
with few answers stays near the crowd, and one with none is the crowd. The priors' widths
are chosen by cross-validation within the training photos.
"""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from torch import Tensor

from privlens.features.vocabulary import Vocabulary
from privlens.models.linear import Logistic
from privlens.models.personal_part import fit_addition

# Standard deviations, in logits. Zero switches a part off.
WIDTHS = {
    "crowd": (0.1, 0.3, 1.0),  # for confidences
    "strictness": (0, 0.5, 1, 1.5, 2.5),
    "taste": (0, 0.25, 0.5, 1, 2),
    "counts": (0, 0.1, 0.5),  # the crowd's. Twenty books would outweigh any confidence
}
INNER_FOLDS = 4
# Where the optimiser stops, in standard errors: to compare widths, and for the weights themselves.
ROUGHLY, CLOSELY = 0.1, 0.003


class Judgements(NamedTuple):
    x: np.ndarray  # (judgements, categories, 2)
    labels: np.ndarray
    people: np.ndarray  # by `person_key`
    photos: np.ndarray  # equal for judgements that must not be parted
    attribute: np.ndarray  # with `balance`, the number of the photo's value. Otherwise 0

    @property
    def weights(self) -> np.ndarray:
        """With a mean of 1. Each class weighs the same, with each value of the attribute."""
        groups = 2 * self.attribute + self.labels
        sizes = np.bincount(groups)
        return len(groups) / (max(np.count_nonzero(sizes), 2) * sizes[groups])

    def take(self, which: np.ndarray) -> "Judgements":
        return Judgements(*(column[which] for column in self))


def person_key(name: str) -> int:
    """Weights hold a hash in place of each annotator's name."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])


class Personal(Logistic):
    """Called on photos alone, it is the crowd's model."""

    people: Tensor  # (people,), sorted
    additions: Tensor  # (people, 1 + categories): bₚ, then wₚ
    widths: Tensor  # in the order of WIDTHS
    class_weights: Tensor

    def __init__(self, settings: Any, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.register_buffer("people", torch.zeros(0, dtype=torch.int64))
        self.register_buffer("additions", torch.zeros(0, 1 + self.categories))
        self.register_buffer("widths", torch.zeros(len(WIDTHS)))
        self.register_buffer("class_weights", torch.ones(2))

    def fit_judgements(self, given: Judgements, widths: Tensor | None = None) -> dict[str, float]:
        self.widths = torch.tensor(_choose_widths(given)) if widths is None else widths
        people, design = _design(given)
        scales = _scales(self.widths.tolist(), self.categories, len(people))
        weights, bias = _Regression(design, given).fit(scales, CLOSELY)
        shared, additions = (
            torch.tensor(weights)
            .float()
            .split([2 * self.categories, len(weights) - 2 * self.categories])
        )
        self.weight.data, self.bias.data = shared.clone(), torch.tensor(bias).float()
        self.people, self.additions = torch.tensor(people), additions.view(len(people), -1).clone()
        self.class_weights = torch.tensor(_class_weights(given.labels)).float()
        return dict(zip(WIDTHS, self.widths.tolist(), strict=True))

    def crowd_logits(self, x: np.ndarray) -> np.ndarray:
        return x.reshape(len(x), -1) @ self.weight.detach().numpy() + self.bias.item()

    def additions_of(self, people: np.ndarray) -> np.ndarray:
        """(people, 1 + categories). Zeros for a person whom it has never met."""
        known = self.people.numpy()
        rows = np.searchsorted(known, people).clip(max=len(known) - 1)
        return self.additions.numpy()[rows] * (known[rows] == people)[:, None]

    def adapt(self, x: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """A new person's addition (1 + categories,), from their answers. Nothing else changes."""
        if not len(labels):
            return np.zeros(1 + self.categories)
        strictness, taste = self.widths[1:3].tolist()
        scales = np.r_[strictness, np.full(self.categories, taste)]
        weight = self.class_weights.numpy()[labels]
        return fit_addition(personal_inputs(x), self.crowd_logits(x), labels, weight, scales)


def personal_inputs(x: np.ndarray) -> np.ndarray:
    """(photos, 1 + categories): a one for bₚ, then s."""
    return np.column_stack([np.ones(len(x)), x[..., 1]])


def _design(given: Judgements) -> tuple[np.ndarray, Any]:
    """The people, and a sparse matrix with the crowd's columns and then each person's."""
    people, who = np.unique(given.people, return_inverse=True)
    inputs = sparse.coo_array(personal_inputs(given.x))
    width = inputs.shape[1]
    places = inputs.row, who[inputs.row] * width + inputs.col
    own = sparse.coo_array((inputs.data, places), (len(who), len(people) * width))
    shared = sparse.coo_array(given.x.reshape(len(who), -1))
    return people, sparse.hstack([shared, own], format="csr")


def _scales(widths: Sequence[float], categories: int, people: int) -> np.ndarray:
    crowd, strictness, taste, counts = widths
    of_person = np.r_[strictness, np.full(categories, taste)]
    return np.r_[np.tile([counts, crowd], categories), np.tile(of_person, people)]


class _Regression:
    """Balanced logistic regression with normal priors, on one design and for any widths.

    Each fit starts where the last one ended, and measures the weights in their standard errors.
    Both spare most of the optimiser's steps. Weights that can only be zero are left out of it.
    """

    def __init__(self, design: Any, given: Judgements) -> None:
        labels = given.labels
        self._design = sparse.hstack([design, np.ones((len(labels), 1))], format="csr", dtype=float)
        self._labels, self._weight = labels, given.weights
        self._curvature = self._design.power(2).T @ self._weight / 4
        self._last = np.zeros(self._design.shape[1])

    def fit(self, scales: np.ndarray, tolerance: float) -> tuple[np.ndarray, float]:
        """The weights and the bias. `scales` are the priors' widths; the bias has none."""
        weights, widths = np.zeros(len(scales) + 1), np.r_[scales, np.inf]
        if self._labels.all() or not self._labels.any():
            return weights[:-1], 0.0
        free = np.flatnonzero((widths > 0) & (self._curvature > 0))
        design, precision = self._design[:, free], 1 / widths[free] ** 2
        unit = 1 / np.sqrt(self._curvature[free] + precision)

        def loss_and_gradient(steps: np.ndarray) -> tuple[float, np.ndarray]:
            own = steps * unit
            logits = design @ own
            softplus = logits.clip(min=0) + np.log1p(np.exp(-np.abs(logits)))
            loss = self._weight @ (softplus - self._labels * logits) + precision @ own**2 / 2
            gradient = design.T @ (self._weight * (expit(logits) - self._labels)) + precision * own
            return loss, gradient * unit

        start = self._last[free] / unit
        options = {"gtol": tolerance, "ftol": 0, "maxcor": 5, "maxiter": 1000}
        steps = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
        weights[free] = steps * unit
        self._last = weights
        return weights[:-1], float(weights[-1])


def _class_weights(labels: np.ndarray) -> np.ndarray:
    return len(labels) / (2 * np.bincount(labels, minlength=2).clip(min=1))


def _choose_widths(given: Judgements) -> list[float]:
    """One width after the other, by the balanced log loss on photos that are held out."""
    people, design = _design(given)
    folds = np.unique(given.photos, return_inverse=True)[1] % INNER_FOLDS
    weight, signs = given.weights, 2 * given.labels - 1

    held_out = [folds == fold for fold in range(INNER_FOLDS)]
    parts = [(_Regression(design[~h], given.take(~h)), design[h], h) for h in held_out]

    @cache
    def loss(widths: tuple[float, ...]) -> float:
        scales, total = _scales(widths, given.x.shape[1], len(people)), 0.0
        for regression, rows, held in parts:
            weights, bias = regression.fit(scales, ROUGHLY)
            total -= weight[held] @ log_expit(signs[held] * (rows @ weights + bias))
        return total

    best: tuple[float, ...] = (0.3, 1.0, 0.0, 0.0)
    for place, choices in enumerate(WIDTHS.values()):
        best = min(((*best[:place], float(c), *best[place + 1 :]) for c in choices), key=loss)
    return list(best)
