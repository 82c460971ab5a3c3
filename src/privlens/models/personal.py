"""`personal`: what most people mind, plus what one person adds.

    logit = b + w · x  +  bₚ + wₚ · s        for a photo x, judged by the person p
            the crowd     the person

s is the confidence of each category. Every weight has a normal prior around zero, so a person
with few answers stays near the crowd, and one with none is the crowd. The three priors' widths
are chosen by cross-validation within the training photos.
"""

import hashlib
import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from scipy.special import log_expit
from torch import Tensor

from privlens.features.vocabulary import Vocabulary
from privlens.models.linear import Logistic
from privlens.models.personal_part import fit_addition

# Standard deviations, in logits. Zero switches a part off.
WIDTHS = {
    "crowd": (0.1, 0.3, 1.0),
    "strictness": (0, 0.5, 1, 1.5, 2.5),
    "taste": (0, 0.25, 0.5, 1, 2),
}
INNER_FOLDS = 4


class Judgements(NamedTuple):
    x: np.ndarray  # (judgements, categories, 2)
    labels: np.ndarray
    people: np.ndarray  # by `person_key`
    photos: np.ndarray  # equal for judgements that must not be parted

    def take(self, which: np.ndarray) -> "Judgements":
        return Judgements(*(column[which] for column in self))


def person_key(name: str) -> int:
    """Weights hold a hash in place of each annotator's name."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])


class Personal(Logistic):
    """Called on photos alone, it is the crowd's model."""

    people: Tensor  # (people,), sorted
    additions: Tensor  # (people, 1 + categories): bₚ, then wₚ
    widths: Tensor  # (3,), in the order of WIDTHS
    class_weights: Tensor

    def __init__(self, settings: Any, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.register_buffer("people", torch.zeros(0, dtype=torch.int64))
        self.register_buffer("additions", torch.zeros(0, 1 + self.categories))
        self.register_buffer("widths", torch.zeros(3))
        self.register_buffer("class_weights", torch.ones(2))

    def fit_judgements(self, given: Judgements, widths: Tensor | None = None) -> dict[str, float]:
        self.widths = torch.tensor(_choose_widths(given)) if widths is None else widths
        people, design = _design(given)
        scales = _scales(self.widths.tolist(), self.categories, len(people))
        weights, bias = _fit(design, given.labels, scales)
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
        _, strictness, taste = self.widths.tolist()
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


def _scales(widths: list[float], categories: int, people: int) -> np.ndarray:
    crowd, strictness, taste = widths
    of_person = np.r_[strictness, np.full(categories, taste)]
    return np.r_[np.full(2 * categories, crowd), np.tile(of_person, people)]


def _fit(design: Any, labels: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, float]:
    """Scaling a column is the same as widening its weight's prior."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    used = np.flatnonzero((scales > 0) & (abs(design).sum(0) > 0))
    weights = np.zeros(len(scales))
    if not len(used) or labels.min() == labels.max():
        return weights, 0.0
    regression = LogisticRegression(class_weight="balanced", max_iter=500)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        regression.fit(design[:, used] @ sparse.diags_array(scales[used]), labels)
    weights[used] = regression.coef_[0] * scales[used]
    return weights, float(regression.intercept_[0])


def _class_weights(labels: np.ndarray) -> np.ndarray:
    return len(labels) / (2 * np.bincount(labels, minlength=2).clip(min=1))


def _choose_widths(given: Judgements) -> list[float]:
    """One width after the other, by the balanced log loss on photos that are held out."""
    people, design = _design(given)
    folds = np.unique(given.photos, return_inverse=True)[1] % INNER_FOLDS
    weight, signs = _class_weights(given.labels)[given.labels], 2 * given.labels - 1

    def loss(widths: list[float]) -> float:
        scales, total = _scales(widths, given.x.shape[1], len(people)), 0.0
        for held in (folds == fold for fold in range(INNER_FOLDS)):
            weights, bias = _fit(design[~held], given.labels[~held], scales)
            total -= weight[held] @ log_expit(signs[held] * (design[held] @ weights + bias))
        return total

    best = [0.3, 1.0, 0.0]
    for place, choices in enumerate(WIDTHS.values()):
        best = min(([*best[:place], float(c), *best[place + 1 :]] for c in choices), key=loss)
    return best
