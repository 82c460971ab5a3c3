"""How far a balanced accuracy would move with other photos and other seeds.

`correct` says which photos a model got right: (photos,), or (seeds, photos).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 10_000
ALPHA = 0.05
# Resampling fewer photos than this says too little about the outcomes that none of them had.
SMALL_CLASS = 50
# With fewer, users are told that a score rests on very little.
TINY_CLASS = 10
# The labels (photos,), and `correct` (seeds, photos).
Scored = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Comparison:
    difference: float
    low: float
    high: float
    p_value: float


def interval(labels: ArrayLike, correct: ArrayLike) -> tuple[float, float]:
    """The 95% percentile interval of balanced accuracy."""
    classes, outcomes = np.asarray(labels), np.atleast_2d(correct).astype(float)
    low, high = _bounds(_bootstrap(classes, outcomes, worst=0))
    measured = float(_balanced(classes, outcomes).mean())  # 100 would lie outside Jeffreys'
    return min(low, measured), max(high, measured)


def compare(labels: ArrayLike, correct: ArrayLike, other_correct: ArrayLike) -> Comparison:
    """The difference in balanced accuracy, with both models scored on each resample."""
    classes = np.asarray(labels)
    gain = np.atleast_2d(correct).astype(float) - np.atleast_2d(other_correct).mean(0)
    draws = _bootstrap(classes, gain, worst=-1)
    # Only its mean is in `gain`, so the other model's seeds are resampled here.
    draws -= _seed_shifts(classes, np.atleast_2d(other_correct), np.random.default_rng(1))
    return _comparison(float(_balanced(classes, gain).mean()), draws)


def compare_datasets(first: Scored, other: Scored, is_paired: bool) -> Comparison:
    """The same difference between two datasets. Paired ones have the same photos in the same order,
    though perhaps with other labels."""
    (labels, correct), (other_labels, other_correct) = first, other
    if is_paired and (labels == other_labels).all():
        return compare(labels, correct, other_correct)
    random = np.random.default_rng(1)
    difference = float(_balanced(*first).mean() - _balanced(*other).mean())
    if not is_paired:
        draws = _bootstrap(labels, correct.astype(float), worst=0)
        other_draws = _bootstrap(other_labels, other_correct.astype(float), worst=0)
        return _comparison(difference, draws - random.permutation(other_draws))
    # Per photo and for each side: right and public, right and private, public, private.
    sums = [
        (classes == label) * values
        for classes, outcomes in (first, other)
        for values in (outcomes.mean(0), 1)
        for label in (0, 1)
    ]
    kinds, counts = np.unique(np.column_stack(sums).round(9), axis=0, return_counts=True)
    totals = (random.dirichlet(counts, RESAMPLES) @ kinds).reshape(RESAMPLES, 2, 4)
    scores = 50 * (totals[..., :2] / totals[..., 2:]).sum(2)  # (resamples, sides)
    shifts = _seed_shifts(*first, random) - _seed_shifts(*other, random)
    return _comparison(difference, scores[:, 0] - scores[:, 1] + shifts)


def _comparison(difference: float, draws: np.ndarray) -> Comparison:
    tail = min(int((draws <= 1e-9).sum()), int((draws >= -1e-9).sum()))
    return Comparison(difference, *_bounds(draws), min(1.0, 2 * (tail + 1) / (RESAMPLES + 1)))


def interval_of_mean(values: np.ndarray, limit: float) -> tuple[float, float]:
    """Student's 95% interval, of values that cannot pass ± `limit`."""
    from scipy.stats import sem, t

    half = t.ppf(1 - ALPHA / 2, len(values) - 1) * sem(values) if len(values) > 1 else np.inf
    return float(max(values.mean() - half, -limit)), float(min(values.mean() + half, limit))


def tiny_class(labels: ArrayLike) -> str:
    """A warning in words, where one is due."""
    public, private = np.bincount(np.asarray(labels), minlength=2)
    count, name = min((public, "public"), (private, "private"))
    if count >= TINY_CLASS:
        return ""
    return f"Only {count} of the scored photos are {name}, so the scores are very uncertain."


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


def _bootstrap(labels: np.ndarray, outcomes: np.ndarray, worst: int) -> np.ndarray:
    """Resample photos within each class, and seeds. Outcomes lie between `worst` and 1."""
    random = np.random.default_rng(0)
    draws = np.zeros(RESAMPLES)
    for label in (0, 1):
        # Drawing how often each distinct value recurs equals drawing photos, at a fixed cost.
        per_photo = outcomes[:, labels == label].mean(0).round(9)
        values, counts = np.unique(per_photo, return_counts=True)
        if (photos := counts.sum()) >= SMALL_CLASS:
            draws += 50 * random.multinomial(photos, counts / photos, RESAMPLES) @ values / photos
        else:  # half a photo more at each extreme: for right and wrong, Jeffreys' interval
            draws += 50 * random.dirichlet([*counts, 0.5, 0.5], RESAMPLES) @ [*values, worst, 1]
    return (draws + _seed_shifts(labels, outcomes, random)).clip(100 * worst, 100)


def _seed_shifts(
    labels: np.ndarray, outcomes: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """How far the mean over a resample of the seeds lies from the mean over all."""
    by_seed, seeds = _balanced(labels, outcomes), len(outcomes)
    shifts = random.choice(by_seed - by_seed.mean(), (RESAMPLES, seeds)).mean(1)
    return shifts * np.sqrt(seeds / max(seeds - 1, 1))  # resamples of a few spread too little


def _balanced(labels: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """(seeds,), in percent."""
    return 50 * (outcomes[:, labels == 0].mean(1) + outcomes[:, labels == 1].mean(1))


def _bounds(draws: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def of_judgements(
    labels: np.ndarray, outcomes: np.ndarray, photos: np.ndarray
) -> tuple[float, float, float]:
    """The balanced mean of `outcomes` (seeds, judgements) with its 95% interval. A photo's
    judgements are not independent, so they are resampled together."""
    random, outcomes = np.random.default_rng(0), np.atleast_2d(outcomes).astype(float)
    _, photo = np.unique(photos, return_inverse=True)
    sums = [
        np.bincount(photo, (labels == label) * values)
        for values in (outcomes.mean(0), 1)
        for label in (0, 1)
    ]
    kinds, counts = np.unique(np.column_stack(sums).round(9), axis=0, return_counts=True)
    totals = random.dirichlet(counts, RESAMPLES // 5) @ kinds  # no resample then lacks a class
    draws = 50 * (totals[:, :2] / totals[:, 2:]).sum(1)
    draws += _seed_shifts(labels, outcomes, random)[: len(draws)]
    return float(_balanced(labels, outcomes).mean()), *_bounds(draws)


def interval_of_shares(parts: np.ndarray, wholes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% intervals of sum(parts) / sum(wholes), in percent, with photos and seeds resampled.
    `parts` is (seeds, photos, categories) and `wholes` is (seeds, photos)."""
    random, (seeds, photos) = np.random.default_rng(0), wholes.shape
    values = np.dstack([parts, wholes]).transpose(1, 0, 2).reshape(photos, -1)
    draws = []
    for _ in range(20):  # of 100 resamples each, so that their weights stay small in memory
        by_seed = (random.dirichlet(np.ones(photos), 100) @ values).reshape(100, seeds, -1)
        # With these weights, a mean over few seeds spreads as far as its standard error says.
        weights = random.dirichlet(np.full(seeds, max(seeds - 2, 0.5) / seeds), 100)
        sums = (by_seed * weights[..., None]).sum(1)
        draws.append(100 * sums[:, :-1] / sums[:, -1:])
    low, high = np.quantile(np.concatenate(draws), [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    return low, high
