"""How far a score would move with other photos and other seeds.

Every interval and test draws new weights for the units of chance (Rubin's Bayesian bootstrap).
`correct` says which photos a model got right: (photos,), or (seeds, photos).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from privlens.scoring.interval import Interval

RESAMPLES = 10_000
RESAMPLES_AT_ONCE = 500
ALPHA = 0.05
# Resampling fewer units of a class says too little about the outcomes that none of them had.
SMALL_CLASS = 50
# With fewer, users are told that a score rests on very little.
TINY_CLASS = 10
# Under cross-validation each photo teaches the models that judge the others, so errors go
# together. A score then spreads up to about this much further (docs/method.md).
SPREAD_OF_FOLDS = 1.3


class Chance(NamedTuple):
    """What was left to chance in a set of verdicts."""

    # (photos,): a number that those share which come and go together. By default, none do.
    units: np.ndarray | None = None
    # Whether models that have learnt from some of these photos gave the others' verdicts.
    is_cross_validated: bool = False

    def numbers(self, photos: int) -> np.ndarray:
        """(photos,): the units, counted from 0."""
        return np.arange(photos) if self.units is None else pd.factorize(self.units)[0]


class Scored(NamedTuple):
    labels: np.ndarray  # (photos,)
    outcomes: np.ndarray  # (seeds, photos)
    chance: Chance = Chance()


@dataclass(frozen=True)
class Comparison:
    difference: float
    low: float
    high: float
    p_value: float

    @property
    def interval(self) -> Interval:
        return Interval(self.difference, self.low, self.high)


INDEPENDENT = Chance()


def interval(
    labels: ArrayLike, correct: ArrayLike, chance: Chance = INDEPENDENT
) -> tuple[float, float]:
    """The 95% percentile interval of balanced accuracy."""
    scored = Scored(np.asarray(labels), np.atleast_2d(correct).astype(float), chance)
    draws = _resampled([scored], worst=0)[0].clip(0, 100)
    _, low, high = around(balanced(scored.labels, scored.outcomes), draws)
    return low, high


def compare(
    labels: ArrayLike, correct: ArrayLike, other_correct: ArrayLike, chance: Chance = INDEPENDENT
) -> Comparison:
    """The difference in balanced accuracy, with both models scored on each resample."""
    classes = np.asarray(labels)
    other = np.atleast_2d(other_correct).astype(float)
    gain = np.atleast_2d(correct) - other.mean(0)
    (draws,) = _resampled([Scored(classes, gain, chance)], worst=-1)
    # Only its mean is in `gain`, so the other model's seeds are resampled here.
    draws -= _seed_shifts(_by_seed(classes, other), RESAMPLES, np.random.default_rng(1))
    return _comparison(balanced(classes, gain), draws)


def compare_datasets(first: Scored, other: Scored, is_paired: bool) -> Comparison:
    """The same difference between two datasets. Paired ones have the same photos in the same order,
    though perhaps with other labels, and share the first one's `chance`."""
    if is_paired and (first.labels == other.labels).all():
        return compare(first.labels, first.outcomes, other.outcomes, first.chance)
    if is_paired:
        ours, theirs = _resampled([first, other], worst=0)
    else:
        (ours,) = _resampled([first], worst=0)
        (theirs,) = _resampled([other], worst=0, seed=1)
    difference = balanced(first.labels, first.outcomes) - balanced(other.labels, other.outcomes)
    return _comparison(difference, ours - theirs)


def balanced(labels: np.ndarray, outcomes: np.ndarray) -> float:
    """The mean over classes and seeds, in percent."""
    return float(_by_seed(labels, np.atleast_2d(outcomes)).mean())


def interval_of_mean(
    values: np.ndarray, limit: float, chance: Chance = INDEPENDENT
) -> tuple[float, float]:
    """Student's 95% interval, of values that cannot pass ± `limit`."""
    from scipy.stats import t

    residuals = np.bincount(chance.numbers(len(values)), values - values.mean())
    units, half = len(residuals), np.inf
    if units > 1:
        error = np.sqrt(units / (units - 1) * (residuals**2).sum()) / len(values)
        half = t.ppf(1 - ALPHA / 2, units - 1) * error
    return float(max(values.mean() - half, -limit)), float(min(values.mean() + half, limit))


def interval_of_shares(
    parts: np.ndarray, wholes: np.ndarray, chance: Chance = INDEPENDENT
) -> tuple[np.ndarray, np.ndarray]:
    """The 95% intervals of sum(parts) / sum(wholes), in percent, with units and seeds resampled.
    `parts` is (seeds, photos, categories) and `wholes` is (seeds, photos)."""
    from scipy.stats import norm, t

    random = np.random.default_rng(0)
    seeds, photos = wholes.shape
    values = np.dstack([parts, wholes]).transpose(1, 0, 2).reshape(photos, -1)
    values = summed_by_unit(values, chance.numbers(photos))
    units, draws = len(values), []
    for _ in range(20):  # of 100 resamples each, so that their weights stay small in memory
        by_seed = (random.dirichlet(np.ones(units), 100) @ values).reshape(100, seeds, -1)
        # With these weights, a mean over few seeds spreads as far as its standard error says.
        weights = random.dirichlet(np.full(seeds, max(seeds - 2, 0.5) / seeds), 100)
        sums = (by_seed * weights[..., None]).sum(1)
        draws.append(100 * sums[:, :-1] / sums[:, -1:])
    ends = np.quantile(np.concatenate(draws), [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    # Resamples of few units spread too little, by the factor between Student's and the normal.
    freedom = max(units - 1, 1)
    factor = np.sqrt((units + 1) / freedom) * t.ppf(ALPHA / 2, freedom) / norm.ppf(ALPHA / 2)
    measured = 100 * parts.sum((0, 1)) / wholes.sum()
    low, high = (measured + factor * (ends - measured)).clip(0, 100)
    return low, high


def tiny_class(labels: ArrayLike, chance: Chance = INDEPENDENT) -> str:
    """A warning in words, where one is due."""
    classes = np.asarray(labels)
    units = chance.numbers(len(classes))
    count, label = min((len(np.unique(units[classes == label])), label) for label in (0, 1))
    if count >= TINY_CLASS:
        return ""
    name = ("public", "private")[label]
    if count < (classes == label).sum():
        cause = f"The {name} photos that are scored are of only {count} groups or sets of copies"
    else:
        cause = f"Only {count} of the scored photos are {name}"
    return f"{cause}, so the scores are very uncertain."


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


def _resampled(sides: Sequence[Scored], worst: int, seed: int = 0) -> np.ndarray:
    """(sides, resamples): each one's balanced mean, under the same weights for the units.
    Outcomes lie between `worst` and 1."""
    random, chance = np.random.default_rng(seed), sides[0].chance
    parts = [(side.labels == label, side.outcomes.mean(0)) for side in sides for label in (0, 1)]
    means = resampled_means(parts, chance, worst, random)
    draws = 50 * means.reshape(RESAMPLES, len(sides), 2).sum(2).T
    for own, side in zip(draws, sides, strict=True):
        own[:] = with_folds_and_seeds(own, _by_seed(side.labels, side.outcomes), chance, random)
    return draws


def resampled_means(
    parts: Sequence[tuple[np.ndarray, np.ndarray]],
    chance: Chance,
    worst: int,
    random: np.random.Generator,
) -> np.ndarray:
    """(resamples, parts). A part is a mask of photos, and the outcomes to average over those."""
    columns = [mask * values for mask, outcomes in parts for values in (outcomes, 1)]
    # (units, parts × 2): the sum of the outcomes, and the number of photos.
    sums = summed_by_unit(np.column_stack(columns), chance.numbers(len(columns[0])))
    # Units with the same sums can share one weight, so many photos cost no more than a few.
    kinds, counts = np.unique(sums.round(9), axis=0, return_counts=True)
    prior = _prior_units(sums, worst)
    kinds = np.vstack([kinds, prior])
    counts = np.append(counts, np.full(len(prior), 0.5))
    chunks = range(RESAMPLES // RESAMPLES_AT_ONCE)
    totals = np.vstack([random.dirichlet(counts, RESAMPLES_AT_ONCE) @ kinds for _ in chunks])
    return totals[:, 0::2] / totals[:, 1::2]


def with_folds_and_seeds(
    draws: np.ndarray, by_seed: np.ndarray, chance: Chance, random: np.random.Generator
) -> np.ndarray:
    """Widens draws (resamples, …) over photos, of which `by_seed` (seeds, …) was measured."""
    if chance.is_cross_validated:
        draws = draws + (SPREAD_OF_FOLDS - 1) * (draws - by_seed.mean(0))
    return draws + _seed_shifts(by_seed, len(draws), random)


def around(measured: float, draws: np.ndarray) -> Interval:
    """The percentile interval. It holds the measured value: 100 would lie outside Jeffreys'."""
    low, high = _bounds(draws)
    return Interval(float(measured), float(min(low, measured)), float(max(high, measured)))


def _prior_units(sums: np.ndarray, worst: int) -> np.ndarray:
    """For each class of few units, one more at either extreme. They count half, which for single
    photos that are right or wrong gives Jeffreys' interval."""
    units = []
    for column in range(0, sums.shape[1], 2):
        photos = sums[:, column + 1]
        size = (photos**2).sum() / photos.sum()  # of the unit that a photo is in, on average
        for outcome in (worst, 1) if photos.sum() / size < SMALL_CLASS else ():
            units.append(np.zeros(sums.shape[1]))
            units[-1][column : column + 2] = outcome * size, size
    return np.reshape(units, (-1, sums.shape[1]))


def summed_by_unit(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    return pd.DataFrame(values).groupby(units).sum().to_numpy(float)


def _seed_shifts(by_seed: np.ndarray, resamples: int, random: np.random.Generator) -> np.ndarray:
    """How far the mean over a resample of the seeds lies from the mean over all."""
    seeds = len(by_seed)
    shifts = random.choice(by_seed - by_seed.mean(0), (resamples, seeds)).mean(1)
    return shifts * np.sqrt(seeds / max(seeds - 1, 1))  # resamples of a few spread too little


def _by_seed(labels: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    return 50 * (outcomes[:, labels == 0].mean(1) + outcomes[:, labels == 1].mean(1))


def _comparison(difference: float, draws: np.ndarray) -> Comparison:
    tail = min(int((draws <= 1e-9).sum()), int((draws >= -1e-9).sum()))
    p_value = min(1.0, 2 * (tail + 1) / (RESAMPLES + 1))
    return Comparison(difference, *_bounds(draws.clip(-100, 100)), p_value)


def _bounds(draws: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)
