"""The further measures against scikit-learn and known answers, and their intervals' coverage."""

import numpy as np
import pytest
from sklearn import metrics

from privlens.report.analysis import studies
from privlens.scoring import recalls
from privlens.scoring.measures import measures
from privlens.scoring.uncertainty import Chance


def made_up(random, photos):
    labels = (random.random(photos) < 0.35).astype(int)
    logits = 1.2 * (2 * labels - 1) + random.normal(0, 1.5, photos)
    return labels, (1 / (1 + np.exp(-logits))).round(2)  # with ties


def measured(labels, probability):
    return measures(labels, probability[None] > 0.5, probability[None], Chance())


@pytest.mark.parametrize("seed", range(3))
def test_they_are_scikit_learns(seed):
    labels, probability = made_up(np.random.default_rng(seed), 300)
    expected = {
        "mcc": metrics.matthews_corrcoef(labels, probability > 0.5),
        "f1_macro": metrics.f1_score(labels, probability > 0.5, average="macro"),
        "roc_auc": metrics.roc_auc_score(labels, probability),
        "brier": metrics.brier_score_loss(labels, probability),
    }
    found = measured(labels, probability)
    assert {name: found[name].value / 100 for name in expected} == pytest.approx(expected)
    alarms, recall, _ = metrics.roc_curve(labels, probability)
    curve = np.interp(studies.FALSE_ALARMS, 100 * alarms, 100 * recall)
    np.testing.assert_allclose(studies._roc(labels, probability), curve)


def test_the_calibration_error_is_the_gap_in_each_bin():
    labels = np.repeat([1, 0, 1, 0], [6, 4, 1, 29])
    probability = np.repeat([0.85, 0.05], [10, 30])  # 60% and 3.3% are private
    gap = (10 * abs(0.85 - 0.6) + 30 * abs(0.05 - 1 / 30)) / 40
    assert measured(labels, probability)["calibration_error"].value == pytest.approx(100 * gap)


def test_their_intervals_hold_the_truth():
    random = np.random.default_rng(0)
    labels, probability = made_up(random, 20_000)
    truth = measured(labels, probability)
    held = [
        [low <= truth[name].value <= high for name, (_, low, high) in measured(*sample).items()]
        for sample in (made_up(random, 400) for _ in range(150))
    ]
    assert (np.mean(held, axis=0) >= 0.88).all() and np.mean(held) < 0.99


def test_the_worst_groups_interval_and_its_gain_hold_the_truth():
    random = np.random.default_rng(0)
    groups, rates = np.repeat(range(4), [150, 25, 60, 150]), np.array([0.95, 0.35, 0.6, 0.9])
    held = []
    for _ in range(100):
        draws = random.random((1, len(groups)))
        plain, fair = draws < rates[groups], draws < np.array([0.8, 0.8, 0.7, 0.85])[groups]
        worst = recalls.worst(recalls.recalls(groups, plain, Chance()))
        gain = recalls.gain_in_the_worst(groups, fair, plain, Chance())
        held.append([worst.low <= 35 <= worst.high, gain.low <= 35 <= gain.high])
    assert (np.mean(held, axis=0) >= 0.9).all()
    assert worst.value == pytest.approx(100 * plain[0, groups == 1].mean())
