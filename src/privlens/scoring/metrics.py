"""Table 1's columns, as percentages. Private is 1 and public is 0."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

TABLE_1_COLUMNS = (
    "precision_public",
    "recall_public",
    "precision_private",
    "recall_private",
    "precision",
    "balanced_accuracy",
)
SUREST = 1e-6  # probabilities are kept this far from 0 and 1, to have a logit


def is_private(probability: Any, threshold: Any = 0.5) -> Any:
    """A tie means public. The margin, which is a millionth at one half, keeps rounding from
    breaking one."""
    margin = 4e-6 * threshold * (1 - threshold)
    return np.clip(probability, SUREST, 1 - SUREST) > threshold + margin


def scores(labels: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    cells = 2 * np.asarray(labels, dtype=int) + np.asarray(predicted, dtype=int)
    tn, fp, fn, tp = np.bincount(cells, minlength=4).tolist()
    precision_public, precision_private = _percent(tn, tn + fn), _percent(tp, tp + fp)
    recall_public, recall_private = _percent(tn, tn + fp), _percent(tp, tp + fn)
    return {
        "precision_public": precision_public,
        "recall_public": recall_public,
        "precision_private": precision_private,
        "recall_private": recall_private,
        "precision": (precision_public + precision_private) / 2,
        "balanced_accuracy": (recall_public + recall_private) / 2,
        "f1_private": _percent(2 * tp, 2 * tp + fp + fn),
        "accuracy": _percent(tp + tn, len(cells)),
    }


def _percent(part: int, whole: int) -> float:
    # The paper counts an undefined precision as 0.
    return 100 * part / whole if whole else 0.0


def roc_auc(labels: np.ndarray, probability: np.ndarray) -> float:
    """The chance that a private photo scores above a public one, with ties counted half."""
    return float(100 * placements(labels, probability)[labels == 1].mean())


def placements(labels: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """(photos,): the share of the other class against which each is in the right order."""
    # Rounded, so that noise in a collapsed model's last digit does not count as an order.
    rounded = probability.round(6)
    shares = np.empty(len(labels))
    for label in (0, 1):
        own, others = rounded[labels == label], np.sort(rounded[labels != label])
        below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        shares[labels == label] = below / (2 * len(others))
    return np.where(labels == 1, shares, 1 - shares)


def worst_recall(groups: ArrayLike, labels: ArrayLike, predicted: ArrayLike) -> float:
    """The lowest percentage of right verdicts among the groups that have any photo."""
    sizes = np.bincount(groups)
    right = np.bincount(groups, np.asarray(labels) == np.asarray(predicted))
    return float(100 * (right[sizes > 0] / sizes[sizes > 0]).min())
