"""The share of right verdicts within each group of photos, and within the worst.

`groups` numbers each photo's, and `right` is (seeds, photos). All is in percent, as means over
seeds. A group without photos has no entry.
"""

import numpy as np

from privlens.scoring import uncertainty
from privlens.scoring.interval import Interval
from privlens.scoring.uncertainty import Chance


def recalls(groups: np.ndarray, right: np.ndarray, chance: Chance) -> dict[int, Interval]:
    (draws,) = _resampled(groups, [right], chance)
    measured = _by_seed(groups, right).mean(0)
    return {
        int(group): uncertainty.around(value, own.clip(0, 100))
        for group, value, own in zip(np.unique(groups), measured, draws.T, strict=True)
    }


def worst(by_group: dict[int, Interval]) -> Interval:
    """Which group is the worst is uncertain too, so each end is the lowest of all groups'."""
    return Interval(*np.min(list(by_group.values()), axis=0).tolist())


def gain_in_the_worst(
    groups: np.ndarray, right: np.ndarray, other_right: np.ndarray, chance: Chance
) -> Interval:
    """Of one model over another, on the same photos. Each has its own worst group."""
    ours, theirs = _resampled(groups, [right, other_right], chance).min(2)
    first, other = (_by_seed(groups, each).mean(0).min() for each in (right, other_right))
    return uncertainty.around(first - other, (ours - theirs).clip(-100, 100))


def _by_seed(groups: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(seeds, groups)."""
    return 100 * np.column_stack([right[:, groups == each].mean(1) for each in np.unique(groups)])


def _resampled(groups: np.ndarray, sides: list[np.ndarray], chance: Chance) -> np.ndarray:
    """(sides, resamples, groups), under the same weights for the units."""
    random = np.random.default_rng(0)
    parts = [(groups == each, right.mean(0)) for right in sides for each in np.unique(groups)]
    means = 100 * uncertainty.resampled_means(parts, chance, 0, random)
    return np.array(
        [
            uncertainty.with_folds_and_seeds(draws, _by_seed(groups, right), chance, random)
            for draws, right in zip(np.hsplit(means, len(sides)), sides, strict=True)
        ]
    )
