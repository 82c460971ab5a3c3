from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import torch
from comparing import enlivened, plain, shaken
from made_up import made_up_examples, new_model

from privlens import PrivlensError
from privlens.features import splits
from privlens.features.feature_set import FeatureSet
from privlens.features.vocabulary import Vocabulary
from privlens.models import priors, training
from privlens.models.base import Classifier
from privlens.models.examples import Examples, joined
from privlens.models.fast.sparse_edges import SparseEdges
from privlens.models.network import Network
from privlens.models.store import Trained, build, load_model, save_model
from privlens.scoring.metrics import is_private, scores
from privlens.settings.models import GaMlpSettings, MlpSettings, NetworkSettings, Strategy3Settings

SMALL = made_up_examples(0.06)
GRAPHS = ["gpa", "gpa_corrected", "gip", "gpa_repaired", "gip_repaired"]


@pytest.fixture(scope="module")
def medium():
    """benchmarks/bench_learning.py has the same at PrivacyAlert's size."""
    return made_up_examples(0.3)


def fitted(row, data=SMALL, seed=0, **changes):
    model = new_model(row, seed, **changes)
    model.fit(data["train"], data["val"])
    return model


def accuracy(model, data):
    return scores(data["test"].labels, is_private(model.predict(data["test"].x)))[
        "balanced_accuracy"
    ]


def size(model):
    return sum(parameter.numel() for parameter in model.parameters())


def test_parameter_counts():
    counts = {"mlp": 3250, "ga_mlp": 1798, "gpa": 13502, "gpa_corrected": 13502, "gip": 538}
    assert {row: size(new_model(row)) for row in counts} == counts
    rows_82 = Vocabulary([str(n) for n in range(82)], "0")
    assert size(build(MlpSettings(kind="mlp"), rows_82)) == 3314
    assert size(build(GaMlpSettings(kind="ga_mlp"), rows_82)) == 1810


def test_priors_of_a_small_case():
    x = torch.tensor([[1, 1, 0], [0, 2, 1], [1, 0, 0], [0, 0, 0.0]])[..., None].expand(-1, -1, 2)
    train = Examples(x, torch.tensor([1, 0, 1, 0]))
    edges = lambda matrix: {(i, j): matrix[i, j].item() for i, j in matrix.nonzero().tolist()}  # noqa: E731
    assert edges(priors.object_to_object(train)) == {(3, 2): 1, (4, 3): 1}
    assert edges(priors.object_to_object_misplaced(train)) == {
        (0, 3): 1,
        (1, 2): 1,
        (1, 4): 1,
        (2, 3): 1,
    }
    assert edges(priors.class_to_object(train)) == {
        (2, 1): 1,
        (3, 1): 0.5,
        (3, 0): 0.5,
        (4, 0): 0.5,
    }


def test_priors_ignore_the_validation_split():
    assert torch.equal(fitted("gip", max_epochs=1).lower, priors.class_to_object(SMALL["train"]))
    assert not torch.equal(
        priors.class_to_object(SMALL["train"]),
        priors.class_to_object(joined(SMALL["train"], SMALL["val"])),
    )


def assert_same_logits_and_gradients(model, reference, x):
    outcomes = []
    for network in (model, reference):
        logits = network(x)
        loss = (logits * torch.linspace(-1, 1, logits.numel()).view_as(logits)).sum()
        gradients = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)
        outcomes.append([logits, *gradients, *network.buffers()])
    assert outcomes[0][0].std() > 0
    torch.testing.assert_close(*outcomes, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize("subtract_empty", [True, False])
def test_ga_mlp_equals_the_dense_network(is_training, subtract_empty):
    model = shaken(fitted("ga_mlp", max_epochs=2, subtract_empty=subtract_empty))
    model.double().train(is_training)
    assert_same_logits_and_gradients(model, plain(model), SMALL["val"].x.double())


@pytest.mark.parametrize("row", GRAPHS)
def test_graph_models_equal_their_equations(row):
    model = new_model(row)
    model.lower = model.prior(SMALL["train"])
    model, x = enlivened(model).double(), SMALL["val"].x.double()
    assert (model(x).std(0).max() > 1e-4) == (row != "gpa_corrected")
    assert_same_logits_and_gradients(model, plain(model), x)


@pytest.mark.parametrize("row", ["gpa", "gpa_repaired", "gip_repaired"])
def test_they_do_so_with_many_categories_too_of_which_only_the_edges_are_kept(row):
    torch.manual_seed(0)
    x = torch.rand(60, 300, 2, dtype=torch.float64) * (torch.rand(60, 300, 1) < 0.02)
    model = build(new_model(row).settings, Vocabulary(list(map(str, range(300))), "0"))
    model.lower = model.prior(Examples(x, torch.arange(60) % 2))
    model = enlivened(model).double()
    assert_same_logits_and_gradients(model, plain(model), x)
    assert any(isinstance(step.factors[0], SparseEdges) for step in model.route.steps)


def test_an_epoch_equals_one_with_pytorchs_optimiser():
    model = shaken(new_model("gip_repaired", learning_rate=0.01)).double()
    train = Examples(SMALL["train"].x.double(), SMALL["train"].labels)
    model.lower = model.prior(train).double()
    reference = plain(model)
    torch.manual_seed(1)
    model.train_epoch(train, None, model.new_optimiser())
    torch.manual_seed(1)
    reference.train_epoch(train, None, torch.optim.Adam(reference.parameters(), 0.01))
    torch.testing.assert_close(list(model.parameters()), list(reference.parameters()))


def test_training_stops_at_the_seventh_halving_and_keeps_the_latest_best_epoch(monkeypatch):
    monkeypatch.setattr(Network, "_cannot_change", lambda *_: False)
    # Tied logits: the loss never improves after the first epoch, and every epoch is as good.
    facts = new_model("gpa_corrected").fit(SMALL["train"], SMALL["val"])
    assert facts == {"val_score": 50, "best_epoch": 1 + 7 * 11, "epochs": 1 + 7 * 11}


def test_a_diverging_run_is_refused():
    with pytest.raises(PrivlensError, match="learning_rate"):
        fitted("mlp", learning_rate=1e30)


def test_trees_equal_scikit_learn():
    model, x = fitted("boosted_trees"), SMALL["test"].x
    reference = model.boost(joined(SMALL["train"], SMALL["val"]))
    np.testing.assert_allclose(
        model.predict(x), reference.predict_proba(x.flatten(1))[:, 1], atol=1e-6
    )


def test_strategies_read_the_person_column_wherever_it_is():
    x = torch.zeros(5, 2, 2)
    x[:, 0, 0], x[:, 1, 0] = 1, torch.arange(5)
    vocabulary = Vocabulary(["dog", "people"], "people")
    assert build(new_model("strategy_1").settings, vocabulary).predict(x).tolist() == [
        0,
        1,
        1,
        1,
        1,
    ]
    assert build(new_model("strategy_2").settings, vocabulary).predict(x).tolist() == [
        0,
        1,
        1,
        0,
        0,
    ]
    with pytest.raises(PrivlensError, match="no category is named 'person'"):
        build(new_model("strategy_2").settings, Vocabulary(["dog"], "person"))


def test_strategy_3_recovers_a_planted_rule():
    torch.manual_seed(0)
    x = torch.rand(600, 3, 2)
    x[:, 0, 0] = torch.randint(5, (600,))
    few = (x[:, 0, 0] >= 1) & (x[:, 0, 0] <= 2)
    examples = Examples(x, ((few & (x[:, 2, 1] < 0.7)) | (x[:, 1, 1] >= 0.6)).long())
    vocabulary = Vocabulary(["person"], "person", {"plate": "sensitive", "street": "setting"})
    model = build(Strategy3Settings(kind="strategy_3"), vocabulary)
    assert model.fit(examples, examples) == {
        "most_people": 2,
        "setting_from": 0.7,
        "sensitive_from": 0.6,
    }


@pytest.mark.parametrize(
    "row", ["mlp", "ga_mlp", "gpa", "gip_repaired", "logistic", "boosted_trees"]
)
def test_the_same_seed_gives_the_same_bytes_and_they_load_again(row, tmp_path):
    is_network = isinstance(new_model(row).settings, NetworkSettings)
    files = []
    for seed in (1, 1, 2):
        model = fitted(row, seed=seed, **({"max_epochs": 3} if is_network else {}))
        save_model(tmp_path / "w", Trained([model], {"vocabulary": asdict(model.vocabulary)}))
        files.append((tmp_path / "w").read_bytes())
    assert files[0] == files[1]
    assert (files[1] != files[2]) == is_network
    x = SMALL["test"].x
    assert torch.equal(load_model(tmp_path / "w").folds[0].predict(x), model.predict(x))


@pytest.mark.parametrize("row", ["mlp", "ga_mlp", "gpa_repaired", "gip_repaired"])
def test_the_networks_that_can_learn_do(medium, row):
    assert accuracy(fitted(row, medium, 789, learning_rate=0.01, max_epochs=15), medium) > 58


@pytest.mark.parametrize("row", ["gpa", "gpa_corrected", "gip"])
def test_the_papers_graph_models_collapse_to_public(medium, row):
    model = fitted(row, medium, 789, max_epochs=15)
    assert is_private(model.predict(medium["test"].x)).float().mean() < 0.05


@pytest.mark.parametrize("row", GRAPHS)
def test_predicting_before_fitting_changes_nothing(row):
    expected, model = fitted(row, max_epochs=2), new_model(row, max_epochs=2)
    model.predict(SMALL["val"].x)
    model.fit(SMALL["train"], SMALL["val"])
    assert torch.equal(model.predict(SMALL["test"].x), expected.predict(SMALL["test"].x))


def test_a_probability_of_nan_is_an_error_not_a_public_photo():
    model = new_model("logistic")
    model.bias.data = torch.tensor(torch.nan)
    with pytest.raises(PrivlensError, match="logistic: a probability is NaN"):
        model.predict(SMALL["val"].x)


@pytest.mark.parametrize("row", ["mlp", "ga_mlp", *GRAPHS])
def test_tuned_networks_are_the_default_and_one_setting_gives_the_plain_ones(row):
    tuned, as_written = new_model(row), new_model(row, fast=False)
    assert type(tuned).__module__.startswith("privlens.models.fast."), "run `make tuned`"
    assert type(as_written).__module__.count(".") == 2
    torch.testing.assert_close(tuned.state_dict(), as_written.state_dict())


@pytest.mark.parametrize("row", ["mlp", "ga_mlp", "gip_repaired"])
def test_a_plain_network_trains_to_its_tuned_equal(row):
    tuned, as_written = (fitted(row, max_epochs=2, fast=fast) for fast in (True, False))
    x = SMALL["test"].x
    torch.testing.assert_close(tuned.predict(x), as_written.predict(x), atol=0.01, rtol=0)


def test_a_cross_validated_prediction_is_of_the_fold_that_held_the_photo_out(monkeypatch):
    class Remembers(Classifier):
        """Says 1 of a photo that it was fitted or stopped on, and else tells its own number."""

        def fit(self, train, val):
            self.seen, self.number = joined(train, val).x[:, 0, 0], next(numbers) // 2

        def probability(self, x):
            return torch.isin(x[:, 0, 0], self.seen).float().clamp(min=self.number / 10)

    numbers, ids = iter(range(8)), [str(number) for number in range(200)]
    listed = pd.DataFrame({"id": ids, "label": [0, 1] * 100, "split": "", "lost": ""})
    photos = splits.assign(listed.assign(sha256=""), 4, 0)
    features = pd.DataFrame({"id": ids, "category": "a", "count": range(1, 201), "confidence": 1})
    data = FeatureSet(None, photos, None, features, Vocabulary(["a"], "a"), {"folds": 4})
    monkeypatch.setattr("privlens.models.trainer.build", lambda *given: Remembers(*given[:2]))
    trained = training.train(data, new_model("all_public").settings).trained
    np.testing.assert_allclose(training.own_predictions(trained, data), photos.fold / 10)
    assert [len(model.seen) for model in trained.folds] == [
        (photos.fold != n).sum() for n in range(4)
    ]


@pytest.mark.parametrize("row", ["gpa", "gpa_corrected"])
def test_a_run_that_cannot_change_ends_early_with_the_outputs_of_the_whole_schedule(
    row, monkeypatch
):
    examples = made_up_examples(0.3)

    def trained():
        model = new_model(row, seed=789, patience=3)
        epochs = model.fit(examples["train"], examples["val"])["epochs"]
        return epochs, model.eval().predict(examples["test"].x)

    early, outputs = trained()
    monkeypatch.setattr(Network, "_cannot_change", lambda *_: False)
    late, expected = trained()
    assert early < late / 2 and outputs.equal(expected)
