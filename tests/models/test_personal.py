"""Agreement, the ceiling and the personal model, on made-up judgements with known answers."""

import numpy as np
import pytest
import torch
from scipy import optimize
from scipy.special import expit, log_expit

from privlens.core.votes import is_private_by
from privlens.features.vocabulary import Vocabulary
from privlens.models.personal import Judgements, personal_inputs
from privlens.models.personal_scores import logit_parts
from privlens.models.store import build
from privlens.scoring import uncertainty
from privlens.scoring.agreement import agreement, ceiling
from privlens.scoring.metrics import scores
from privlens.settings.models import PersonalSettings


def accuracy(labels, verdicts):
    return scores(labels, verdicts)["balanced_accuracy"]


def judgements(shuffled=False):
    """Everyone minds category 0. People differ in strictness, and every other one minds 1."""
    random = np.random.default_rng(0)
    x = np.repeat(random.random((1000, 3, 1)) < 0.4, 2, axis=2).astype(np.float32).repeat(4, 0)
    people = random.integers(80, size=len(x))
    logits = 2 * x[:, 0, 0] + 4 * x[:, 1, 0] * (people % 2) + random.normal(-2, 1.5, 80)[people]
    labels = (random.random(len(x)) < expit(logits)).astype(int)
    people = random.permutation(people) if shuffled else people
    every = Judgements(x, labels, people, np.arange(4000) // 4, np.zeros(4000, int))
    return every.take(every.photos < 700), every.take(every.photos >= 700)


def fitted(given):
    model = build(PersonalSettings(kind="personal"), Vocabulary(["bed", "dog", "car"], "person"))
    model.fit_judgements(given)
    return model


@pytest.fixture(scope="module")
def model():
    return fitted(judgements()[0])


@pytest.mark.parametrize("shuffled", [False, True])
def test_knowing_who_asks_helps_unless_the_annotators_are_shuffled(shuffled):
    known, held_out = judgements(shuffled)
    model = fitted(known)
    crowd = model.crowd_logits(held_out.x)
    own = (model.additions_of(held_out.people) * personal_inputs(held_out.x)).sum(1)
    gain = accuracy(held_out.labels, crowd + own > 0) - accuracy(held_out.labels, crowd > 0)
    assert abs(gain) < 1 if shuffled else gain > 8


def test_it_separates_what_most_people_mind_from_what_one_does(model):
    assert model.weight.view(3, 2).sum(1)[0] > 1.2
    tastes = model.additions[:, 1:]
    assert (tastes[1::2, 1].mean() - tastes[::2, 1].mean()) > 1.5 > 0.5 > tastes[:, 2].mean().abs()
    assert not model.additions_of(np.array([1234])).any()


def test_a_newcomer_starts_at_the_crowd_and_adapts_as_a_general_optimiser_would(model):
    x, labels = judgements()[1].x[::4][:5], np.array([1, 1, 0, 1, 1])
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    assert not model.adapt(x[:0], labels[:0]).any()
    widths = np.r_[model.widths[1], [model.widths[2]] * 3]

    def loss(addition):
        logits = model.crowd_logits(x) + personal_inputs(x) @ addition
        misfit = model.class_weights.numpy()[labels] @ log_expit((2 * labels - 1) * logits)
        return ((addition / widths) ** 2).sum() / 2 - misfit

    addition = model.adapt(x, labels)
    np.testing.assert_allclose(addition, optimize.minimize(loss, np.zeros(4)).x, atol=1e-3)
    torch.testing.assert_close(model.state_dict(), before)
    parts = logit_parts(model, torch.tensor(x), None, (torch.tensor(x), labels)).sum(1)
    expected = np.column_stack([model.crowd_logits(x), personal_inputs(x) @ addition])
    np.testing.assert_allclose(parts, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("a", "b", "rule"), [(2, 3, "half"), (0.5, 0.5, "majority"), (20, 20, "half")]
)
def test_the_ceiling_recovers_a_planted_one(a, b, rule):
    random = np.random.default_rng(0)
    shares = random.beta(a, b, 200_000)
    votes = random.random((len(shares), 4)) < shares[:, None]

    def best(labels):
        return max(accuracy(labels, shares > limit) for limit in np.linspace(0.3, 0.8, 26))

    found = ceiling(np.arange(4000).repeat(4), votes[:4000].ravel().astype(int), rule)
    planted = best(is_private_by(rule, votes.sum(1), 4))
    assert found.low - 0.3 < planted < found.high + 0.3 and found.high - found.low < 7
    assert found.of_judgements == pytest.approx(best(votes[:, 0]), abs=1.5)


def test_agreement_in_a_small_case():
    # The others say private to all but the sixth, so 3 of 5 and 0 of 1 are right.
    photos, votes = np.array([0, 0, 0, 1, 1, 1, 2]), np.array([1, 1, 1, 0, 0, 1, 1])
    assert agreement(photos, votes, "half") == pytest.approx(50 * (3 / 5 + 0 / 1))


def test_a_photos_judgements_are_resampled_together():
    random = np.random.default_rng(0)
    labels, right = random.integers(2, size=300), random.random(300) < 0.7
    photos = uncertainty.Chance(np.arange(300).repeat(4))
    low, high = uncertainty.interval(labels.repeat(4), right.repeat(4), photos)
    assert (low, high) == pytest.approx(uncertainty.interval(labels, right), abs=0.6)
