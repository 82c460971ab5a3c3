"""Seeded simulations: 95% intervals hold the truth, and tests raise few false alarms."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from privlens.features import splits
from privlens.scoring import uncertainty

STUDIES = 300


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(uncertainty, "RESAMPLES", 1000)


def study(random, groups, largest, folds, signal):
    """A linear model on made-up albums, whose photos share a label and most of their features.
    Gives the test photos' labels, verdicts and albums, and the models' true balanced accuracy."""
    album = np.repeat(np.arange(groups), random.integers(1, largest + 1, groups))
    label_of_album = random.permutation(groups) % 2
    labels = label_of_album[album]
    x = 0.9 * random.normal(size=(groups, 10))[album]
    x += np.sqrt(1 - 0.9**2) * random.normal(size=x.shape)
    x[:, 0] += signal * (labels - 0.5)
    rank = pd.Series(label_of_album).groupby(label_of_album).cumcount().to_numpy()[album]
    split = "test" if folds else splits.PATTERN[rank % 5]
    photos = pd.DataFrame(
        {"label": labels, "rank": rank, "fold": rank % (folds or 1), "split": split}
    )
    verdicts, truths, sizes = np.zeros(len(x), bool), [], []
    for train, _, test in splits.partitions(photos, folds):
        private, public = (x[train & (labels == label)].mean(0) for label in (1, 0))
        direction = (private - public) / np.linalg.norm(private - public)
        cut = direction @ (private + public) / 2
        verdicts[test] = x[test] @ direction > cut
        half = signal * direction[0] / 2
        truths.append(50 * (ndtr(half - cut) + ndtr(half + cut)))
        sizes.append(test.sum())
    tested = (photos.split == "test").to_numpy()
    return labels[tested], verdicts[tested], album[tested], np.average(truths, weights=sizes)


@pytest.mark.parametrize("signal", [0, 1.5])
@pytest.mark.parametrize("folds", [None, 5])
@pytest.mark.parametrize(("groups", "largest"), [(600, 1), (50, 40), (300, 10)])
def test_intervals_hold_the_truth_at_least_92_times_in_100(groups, largest, folds, signal):
    random, held = np.random.default_rng(0), []
    for _ in range(STUDIES):
        labels, verdicts, albums, truth = study(random, groups, largest, folds, signal)
        chance = uncertainty.Chance(albums, is_cross_validated=bool(folds))
        low, high = uncertainty.interval(labels, verdicts == labels, chance)
        held.append(low <= truth <= high)
    print(f"held: {np.mean(held):.3f}")
    assert np.mean(held) >= 0.92


@pytest.mark.parametrize("folds", [None, 5])
def test_on_random_labels_of_albums_a_model_is_seldom_called_better_or_worse(folds):
    random, alarms = np.random.default_rng(1), []
    for _ in range(STUDIES):
        labels, verdicts, albums, _ = study(random, 50, 40, folds, signal=0)
        rule = (random.random(50) < 0.5)[albums]
        chance = uncertainty.Chance(albums, is_cross_validated=bool(folds))
        found = uncertainty.compare(labels, verdicts == labels, rule == labels, chance)
        alarms.append(found.p_value < uncertainty.ALPHA)
    assert np.mean(alarms) <= 0.08


def test_copies_of_every_photo_narrow_no_interval():
    random = np.random.default_rng(0)
    labels, right, values = np.arange(200) % 2, random.random(200) < 0.7, random.random(200)
    thrice = uncertainty.Chance(np.tile(np.arange(200), 3))
    assert uncertainty.interval(np.tile(labels, 3), np.tile(right, 3), thrice) == pytest.approx(
        uncertainty.interval(labels, right)
    )
    assert uncertainty.interval_of_mean(np.tile(values, 3), 1, thrice) == pytest.approx(
        uncertainty.interval_of_mean(values, 1)
    )
    parts, wholes = values[None, :, None], np.ones((1, 200))
    np.testing.assert_allclose(
        uncertainty.interval_of_shares(np.tile(parts, (1, 3, 1)), np.tile(wholes, 3), thrice),
        uncertainty.interval_of_shares(parts, wholes),
    )
