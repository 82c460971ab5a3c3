"""The measures that the field reports besides Table 1's, times 100, with their intervals.

Each is a function of sums over photos, so that a resample costs one matrix product.
"""

import numpy as np

from privlens.scoring import uncertainty
from privlens.scoring.interval import Interval
from privlens.scoring.metrics import placements
from privlens.scoring.uncertainty import Chance

MEASURES = ("mcc", "f1_macro", "roc_auc", "brier", "calibration_error")
CALIBRATION_BINS = 10  # of equal width, by the probability of private
RESAMPLES, RESAMPLES_AT_ONCE = 1000, 100
CELLS, PLACEMENTS, SQUARED_ERROR, GAPS = slice(0, 4), slice(4, 6), 6, slice(7, None)


def measures(
    labels: np.ndarray, predicted: np.ndarray, probability: np.ndarray, chance: Chance
) -> dict[str, Interval]:
    """`predicted` and `probability` are (seeds, photos). Each value is a mean over the seeds."""
    random = np.random.default_rng(0)
    # (photos, seeds, terms)
    terms = np.stack(
        [_terms(labels, *each) for each in zip(predicted, probability, strict=True)], 1
    )
    auc = terms[..., PLACEMENTS][..., 1].sum(0) / labels.sum()
    by_seed = _from_sums(terms.sum(0), auc)
    by_unit = uncertainty.summed_by_unit(
        terms.reshape(len(labels), -1), chance.numbers(len(labels))
    )
    by_unit = np.vstack([by_unit, _prior_photos(labels, len(predicted))])
    sums = np.vstack(
        [
            random.standard_exponential((RESAMPLES_AT_ONCE, len(by_unit))) @ by_unit
            for _ in range(RESAMPLES // RESAMPLES_AT_ONCE)
        ]
    )
    draws = _from_sums(sums.reshape(RESAMPLES, *terms.shape[1:]), auc).mean(1)
    # Resampling adds noise, which can only raise the calibration error. That shift is taken out.
    draws[:, -1] += by_seed[:, -1].mean() - draws[:, -1].mean()
    draws = uncertainty.with_folds_and_seeds(draws, by_seed, chance, random)
    return {
        name: uncertainty.around(value, own.clip(-100 if name == "mcc" else 0, 100))
        for name, value, own in zip(MEASURES, by_seed.mean(0), draws.T, strict=True)
    }


def _terms(labels: np.ndarray, predicted: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """(photos, terms): what each photo adds to each sum."""
    error = probability.astype(float) - labels
    bins = np.searchsorted(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], probability)
    return np.column_stack(
        [
            np.eye(4)[2 * labels + predicted],
            np.eye(2)[labels] * placements(labels, probability)[:, None],
            error**2,
            np.eye(CALIBRATION_BINS)[bins] * error[:, None],
        ]
    )


def _prior_photos(labels: np.ndarray, seeds: int) -> np.ndarray:
    """For a small class, half a photo that is surely right and half a one that is surely wrong."""
    both = np.array([0, 0, 1, 1])
    terms = _terms(both, np.array([0, 1, 1, 0]), np.array([0.0, 1, 1, 0]))
    terms[:, PLACEMENTS] = [[1, 0], [0, 0], [0, 1], [0, 0]]
    is_small = np.bincount(labels)[both] < uncertainty.SMALL_CLASS
    return np.tile(terms[is_small] / 2, seeds)


def _from_sums(sums: np.ndarray, auc: np.ndarray) -> np.ndarray:
    """From (…, seeds, terms) to (…, seeds, MEASURES). `auc` is each seed's on the photos as they
    are, around which a resample's varies with its photos' placements (DeLong et al., 1988)."""
    tn, fp, fn, tp = np.moveaxis(sums[..., CELLS], -1, 0)
    of_public, of_private = np.moveaxis(sums[..., PLACEMENTS], -1, 0)
    photos = tn + fp + fn + tp
    spread = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    values = [
        np.divide(tp * tn - fp * fn, spread, out=np.zeros_like(spread), where=spread > 0),
        tp / (2 * tp + fp + fn) + tn / (2 * tn + fp + fn),
        of_public / (tn + fp) + of_private / (tp + fn) - auc,
        sums[..., SQUARED_ERROR] / photos,
        np.abs(sums[..., GAPS]).sum(-1) / photos,
    ]
    return 100 * np.stack(values, axis=-1)
