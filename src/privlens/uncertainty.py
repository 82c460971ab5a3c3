"""How far a balanced accuracy would move with another sample of photos.

`correct` holds, per photo, the share of a model's runs that got it right.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 10_000
ALPHA = 0.05


@dataclass(frozen=True)
class Comparison:
    difference: float
    low: float
    high: float
    p_value: float


def interval(labels: ArrayLike, correct: ArrayLike) -> tuple[float, float]:
    """The 95% percentile interval of balanced accuracy."""
    return _bounds(_bootstrap(np.asarray(labels), np.asarray(correct, dtype=float)))


def compare(labels: ArrayLike, correct: ArrayLike, other_correct: ArrayLike) -> Comparison:
    """The difference in balanced accuracy, with both models scored on each resample."""
    classes = np.asarray(labels)
    gain = np.asarray(correct, dtype=float) - np.asarray(other_correct, dtype=float)
    draws = _bootstrap(classes, gain)
    tail = min(int((draws <= 1e-9).sum()), int((draws >= -1e-9).sum()))
    difference = 50 * float(gain[classes == 0].mean() + gain[classes == 1].mean())
    return Comparison(difference, *_bounds(draws), min(1.0, 2 * (tail + 1) / (RESAMPLES + 1)))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Correct p-values for the number of comparisons (Holm, 1979)."""
    values = np.asarray(p_values, dtype=float)
    order = np.argsort(values)
    corrected = np.empty_like(values)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return corrected.clip(max=1)


def verdict(difference: float, p_value: float) -> str:
    if p_value >= ALPHA:
        return "not distinguishable"
    return "better" if difference > 0 else "worse"


def _bootstrap(labels: np.ndarray, per_photo: np.ndarray) -> np.ndarray:
    """Resample photos within each class, and average the two classes' means."""
    random = np.random.default_rng(0)
    draws = np.zeros(RESAMPLES)
    for label in (0, 1):
        # Drawing how often each distinct value recurs equals drawing photos, at a fixed cost.
        values, counts = np.unique(per_photo[labels == label].round(9), return_counts=True)
        photos = counts.sum()
        draws += 50 * random.multinomial(photos, counts / photos, RESAMPLES) @ values / photos
    return draws


def _bounds(draws: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)
