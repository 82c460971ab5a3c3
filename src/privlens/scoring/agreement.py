"""How far annotators agree, and the best score that any model of the photo alone could reach.

The ceiling assumes that each photo has a true share of people who find it private, that these
shares follow a beta distribution, and that a photo's annotators are drawn at random. It is the
balanced accuracy of a model that knows every photo's share.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from privlens.core.votes import is_private_by
from privlens.scoring.interval import Interval
from privlens.scoring.metrics import scores
from privlens.scoring.uncertainty import INDEPENDENT, Chance

RESAMPLES = 200
QUANTILES = (np.arange(400) + 0.5) / 400


class Ceiling(NamedTuple):
    of_labels: float
    low: float
    high: float
    of_judgements: float

    @property
    def interval(self) -> Interval:
        return Interval(self.of_labels, self.low, self.high)


def agreement(photos: np.ndarray, votes: np.ndarray, rule: str | float) -> float:
    """The balanced accuracy with which one annotator predicts the label that the others give."""
    others = np.bincount(photos)[photos] - 1
    theirs = is_private_by(rule, np.bincount(photos, votes)[photos] - votes, others)
    return scores(theirs[others > 0], votes[others > 0])["balanced_accuracy"]


def ceiling(
    photos: np.ndarray, votes: np.ndarray, rule: str | float, chance: Chance = INDEPENDENT
) -> Ceiling:
    """From each judgement's photo number and vote. `chance` is by that number."""
    tallies = np.column_stack([np.bincount(photos), np.bincount(photos, votes).astype(int)])
    is_judged = tallies[:, 0] > 0
    units = chance.numbers(len(tallies))[: len(tallies)][is_judged]
    tallies, kinds = np.unique(tallies[is_judged], axis=0, return_inverse=True)
    of_labels, of_judgements = _best_scores(tallies, np.bincount(kinds), rule)
    random, draws = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        weights = random.exponential(size=units.max() + 1)[units]
        draws.append(_best_scores(tallies, np.bincount(kinds, weights), rule)[0])
    low, high = np.quantile(draws, [0.025, 0.975])
    return Ceiling(of_labels, float(low), float(high), of_judgements)


def _best_scores(tallies: np.ndarray, counts: np.ndarray, rule: str | float) -> tuple[float, float]:
    judges, private = tallies.T

    def shape(parameters: np.ndarray) -> np.ndarray:
        """From the mean share, and the correlation between two votes on one photo."""
        mean, correlation = parameters
        return np.array([mean, 1 - mean]) * (1 / correlation - 1)

    def misfit(parameters: np.ndarray) -> float:
        a, b = shape(parameters)
        likelihood = special.betaln(private + a, judges - private + b) - special.betaln(a, b)
        return -np.average(likelihood, weights=counts)

    start = [(counts @ private / (counts @ judges)).clip(0.01, 0.99), 0.2]
    fitted = optimize.minimize(misfit, start, method="Nelder-Mead", bounds=[(1e-4, 1 - 1e-4)] * 2)
    shares = special.betaincinv(*shape(fitted.x), QUANTILES)  # of 400 equally likely photos
    sizes, size_of = np.unique(judges, return_inverse=True)
    needed = [np.argmax(is_private_by(rule, np.arange(n + 1), n)) for n in sizes]
    chance = special.bdtrc(
        np.array(needed)[:, None] - 1, sizes[:, None], shares
    )  # of that many votes
    of_size = np.bincount(size_of, counts) / counts.sum()
    return _best_score(of_size @ chance), _best_score(shares)


def _best_score(chance: np.ndarray) -> float:
    """It is best to call a photo private where its chance of being so is above the mean."""
    called, mean = chance > chance.mean(), chance.mean().clip(1e-9, 1 - 1e-9)
    return float(
        50 * ((chance * called).mean() / mean + ((1 - chance) * ~called).mean() / (1 - mean))
    )
