from itertools import permutations, product

import pytest
import torch
from captum.attr import IntegratedGradients
from comparing import plain, shaken
from made_up import made_up_examples, new_model

from privlens.explain import checks
from privlens.explain.counterfactuals import counterfactuals, describe
from privlens.explain.explainers import load_explainers
from privlens.explain.groups import groups, probabilities
from privlens.explain.integrated_gradients import integrate, integrated_gradients
from privlens.explain.shapley import shapley
from privlens.scoring.metrics import is_private
from privlens.settings import kinds
from privlens.settings.sections import ExplainSettings

DATA = made_up_examples(0.2)
X = DATA["test"].x
EXPLAINERS = load_explainers(list(kinds.EXPLAINERS.built_in))
pytestmark = pytest.mark.xdist_group("explain")


@pytest.fixture(
    scope="module", params=["ga_mlp", "mlp", "gip_repaired", "boosted_trees", "strategy_2"]
)
def model(request):
    is_network = request.param not in ("boosted_trees", "strategy_2")
    model = new_model(
        request.param, **({"max_epochs": 25, "learning_rate": 0.01} if is_network else {})
    )
    model.fit(DATA["train"], DATA["val"])
    return model


def of_size(k, most=12, x=X):
    group = next(group for group in groups(x, torch.arange(len(x))) if group.k == k)
    return group.take(torch.arange(min(most, len(group.photos))))


def linear(scale=1.0):
    model = new_model("logistic")
    model.weight.data, model.bias.data = scale * torch.randn(160), torch.tensor(-0.5 * scale)
    return model


def closed_form(model, group):
    """For sigmoid(w·x + b): each feature's part of w·x, times the mean slope along the path."""
    parts = model.weight.detach().view(80, 2)[group.present] * group.values
    total, bias = parts.sum((1, 2), keepdim=True), model.bias.detach()
    return parts * (torch.sigmoid(total + bias) - torch.sigmoid(bias)) / total


def test_ig_equals_the_closed_form_on_a_linear_model():
    model, group = linear(0.5), of_size(3)
    (result,) = integrated_gradients(model, [group], ExplainSettings())
    torch.testing.assert_close(result.scores, closed_form(model, group), atol=1e-5, rtol=1e-4)
    assert result.gap.max() < 1e-5


def test_groups_that_share_calls_get_their_own_scores(monkeypatch):
    model, several = linear(3), [of_size(k, 30) for k in (0, 1, 2, 5)]
    monkeypatch.setattr("privlens.explain.integrated_gradients.VALUES_A_CALL", 16 * 150)
    empty, *results = integrated_gradients(model, several, ExplainSettings(max_gap=1e-4))
    assert empty.gap.max() == 0
    for group, result in zip(several[1:], results, strict=True):
        torch.testing.assert_close(result.scores, closed_form(model, group), atol=1e-3, rtol=1e-3)


def test_steps_are_refined_on_a_saturated_model():
    model, group = linear(40), of_size(3, 40)
    (result,) = integrated_gradients(model, [group], ExplainSettings())
    assert result.steps.min() == 16 < result.steps.max()
    assert result.gap.max() <= 0.01
    torch.testing.assert_close(result.scores, closed_form(model, group), atol=0.02, rtol=0.02)


def test_refinement_is_capped_and_the_gap_is_kept():
    model, group = linear(40), of_size(3, 40)
    (result,) = integrated_gradients(model, [group], ExplainSettings(steps=2, max_steps=5))
    change = model.predict(X[group.photos]) - model.predict(0 * X[:1])
    assert result.steps.max() == 5
    assert result.gap.max() > 0.01
    torch.testing.assert_close(result.gap, (result.scores.sum((1, 2)) - change).abs())


@pytest.mark.parametrize("model", ["ga_mlp", "gip_repaired"], indirect=True)
def test_ig_on_present_objects_equals_captum_on_the_dense_input(model):
    group, dense = of_size(4), plain(model)
    expected = IntegratedGradients(lambda x: dense(x).softmax(1)).attribute(
        X[group.photos], target=1
    )
    found = model.dense(integrate(model, [group], 50)[0], group.present)
    torch.testing.assert_close(found, expected.float(), atol=1e-5, rtol=0)


def test_shapley_equals_the_mean_over_all_orders(model):
    group = of_size(4, 5)
    expected = torch.zeros(5, 4)
    for photo, order in product(range(5), permutations(range(4))):
        x = torch.zeros(5, 80, 2)
        for step, player in enumerate(order):
            x[step + 1 :, group.present[photo, player]] = group.values[photo, player]
        expected[photo, list(order)] += model.predict(x).diff() / 24
    torch.testing.assert_close(shapley(model, group, 10), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("exact_up_to", [10, 1])
def test_shapley_is_efficient(model, exact_up_to):
    for group in groups(X, torch.arange(len(X))):
        change = model.predict(X[group.photos]) - model.predict(0 * X[:1])
        torch.testing.assert_close(
            shapley(model, group, exact_up_to).sum(1), change, atol=1e-5, rtol=0
        )


def test_shapley_is_symmetric_and_gives_a_null_player_nothing():
    model, x = linear(), torch.zeros(1, 80, 2)
    weight = model.weight.data.view(80, 2)
    weight[7], weight[9] = weight[3], 0
    x[0, [3, 7, 9, 20]] = torch.tensor([2, 0.8])
    twin, other_twin, null, _ = shapley(model, of_size(4, x=x), 10)[0].tolist()
    assert abs(twin) > 0.01
    assert twin == pytest.approx(other_twin, abs=1e-6)
    assert null == pytest.approx(0, abs=1e-7)


def test_sampled_shapley_is_near_the_exact_values(model):
    group = of_size(6)
    torch.testing.assert_close(
        shapley(model, group, 5), shapley(model, group, 6), atol=0.06, rtol=0
    )


def changed(x, change):
    x = x.clone()
    for category, objects in change.items():
        x[category, 1] = x[category, 1] or 0.9
        x[category, 0] += objects
    return x * (x[:, :1] > 0)


def test_each_counterfactual_flips_the_verdict_and_is_minimal(model):
    found = 0
    for group in (of_size(k, 8) for k in range(5)):
        for photo, present, change in zip(
            group.photos, group.present.tolist(), counterfactuals(model, group), strict=True
        ):
            x = X[photo]
            counts = [range(-int(x[category, 0]), 1) for category in present]
            every = [dict(zip(present, numbers, strict=True)) for numbers in product(*counts)]
            every += [{0: people} for people in (1, 2, 3)]
            verdict = is_private(model.predict(x[None]))
            flips = (
                is_private(model.predict(torch.stack([changed(x, c) for c in every]))) != verdict
            )
            sizes = [
                sum(map(abs, c.values())) for c, flip in zip(every, flips, strict=True) if flip
            ]
            if change is None:
                assert len(every) > 256
            elif not change:
                assert not sizes
            else:
                by_index = {model.vocabulary.names.index(name): n for name, n in change.items()}
                assert is_private(model.predict(changed(x, by_index)[None])) != verdict
                assert sum(map(abs, change.values())) == min(sizes)
                found += 1
    assert found >= 25


def test_counterfactuals_in_words():
    x = torch.zeros(3, 80, 2)
    x[:, 0] = torch.tensor([[1, 0.9], [5, 0.9], [900, 0.9]])
    changes = counterfactuals(new_model("strategy_2"), of_size(1, x=x))
    assert list(map(describe, changes, [True, False, False])) == [
        "public if one person were gone",
        "private if 3 people were gone",
        "no small change makes it private",
    ]


@pytest.mark.parametrize(
    ("most_added", "sentence"),
    [
        (0, "no removal makes it private"),
        (1, "no removal makes it private, nor does adding a person"),
        (3, "no removal makes it private, nor does adding up to 3 people"),
    ],
)
def test_a_search_that_finds_nothing_claims_only_what_it_tried(most_added, sentence):
    assert describe({}, was_private=False, most_added=most_added) == sentence


@pytest.mark.parametrize("name", EXPLAINERS)
def test_every_explainer_is_near_shapley_on_a_nearly_additive_model(name):
    model = linear(0.02)
    for group in (of_size(1, 3), of_size(4, 3)):
        exact = shapley(model, group, 10)
        tolerance = exact.abs().max().item() * (0.4 if name == "rise" else 0.05)
        torch.testing.assert_close(EXPLAINERS[name](model, group), exact, atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", EXPLAINERS)
def test_every_explainer_agrees_with_shapley_on_trained_models(model, name):
    torch.manual_seed(0)
    group = of_size(3)
    scores = EXPLAINERS[name](model, group)
    if name == "deeplift" and model.settings.kind not in ("mlp", "ga_mlp"):
        assert scores is None
    else:
        assert (
            torch.stack([scores.flatten(), shapley(model, group, 10).flatten()]).corrcoef()[0, 1]
            > 0.7
        )


@pytest.mark.parametrize("model", ["ga_mlp", "mlp"], indirect=True)
def test_deeplift_is_complete(model):
    group = of_size(3)
    change = probabilities(model, group.values, group.present) - model.predict(0 * X[:1])
    torch.testing.assert_close(
        EXPLAINERS["deeplift"](model, group).sum(1), change, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("model", ["ga_mlp", "mlp", "gip_repaired"], indirect=True)
def test_a_random_explainer_scores_worse_than_ig(model):
    torch.manual_seed(0)
    group = of_size(4, 100)
    deletion, insertion = checks.curves(model, group, integrate(model, [group], 16)[0].sum(2))
    random_deletion, random_insertion = checks.curves(
        model, group, torch.randn(group.present.shape)
    )
    assert deletion.mean() < random_deletion.mean() - 0.03
    assert insertion.mean() > random_insertion.mean() + 0.03
    torch.testing.assert_close(deletion[:, 0], model.predict(X[group.photos]))


def test_random_weights_give_other_scores_and_leave_the_model_alone():
    model, group = linear(0.3), of_size(3, 100)
    before = integrate(model, [group], 16)[0]
    untrained = integrate(checks.randomised(model), [group], 16)[0]
    assert torch.stack([before.flatten(), untrained.flatten()]).corrcoef()[0, 1].abs() < 0.6
    assert torch.equal(integrate(model, [group], 16)[0], before)


def test_deeplift_on_the_plain_ga_mlp_equals_that_on_the_tuned_one():
    model, group = shaken(new_model("ga_mlp")), of_size(3)
    expected = EXPLAINERS["deeplift"](model, group)
    torch.testing.assert_close(
        EXPLAINERS["deeplift"](plain(model), group), expected, atol=1e-4, rtol=0
    )
