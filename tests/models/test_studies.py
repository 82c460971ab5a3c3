"""Tuning, ablations, transfer and thresholds, on made-up data with known answers."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import torch
from pydantic import ValidationError

from privlens import PrivlensError
from privlens.explain.dataset import explain_dataset
from privlens.features import building, splits
from privlens.features.feature_set import FeatureSet
from privlens.features.vocabulary import Vocabulary
from privlens.models.store import load_model, save_model
from privlens.models.training import Transfer, own_predictions, reason_to_skip, train
from privlens.scoring.metrics import is_private, scores
from privlens.settings.kinds import MODELS
from privlens.settings.sections import ExplainSettings

NAMES = ["person", "bed", "dog", "car"]
QUICK = {"kind": "mlp", "max_epochs": 15, "learning_rate": 0.01}


def dataset(folds=None, names=NAMES, person="person", size=1000, seed=0):
    """A photo is private if it shows a bed, but for one in ten."""
    random, ids = (
        np.random.default_rng(seed),
        [f"p{number + seed * size}" for number in range(size)],
    )
    present = random.random((size, len(names))) < 0.4
    labels = present[:, names.index("bed")] ^ (random.random(size) < 0.1)
    rows, columns = present.nonzero()
    places = {"id": np.array(ids)[rows], "category": np.array(names)[columns]}
    features = pd.DataFrame({**places, "count": 1, "confidence": random.uniform(0.6, 1, len(rows))})
    listed = pd.DataFrame(
        {"id": ids, "label": labels.astype(int), "split": "", "lost": "", "sha256": ""}
    )
    vocabulary = Vocabulary(names, person)
    about = {"detector": None, "folds": folds, "vocabulary": asdict(vocabulary)}
    return FeatureSet(None, splits.assign(listed, folds, 0), None, features, vocabulary, about)


DATA = dataset()


def row(**values):
    return MODELS[values["kind"]].settings(**values)


def on_test(trained, data=DATA):
    test = (data.photos.split == "test").to_numpy()
    return scores(data.photos.label[test], is_private(own_predictions(trained, data))[test])


@pytest.mark.parametrize("model", [QUICK, {"kind": "logistic"}, QUICK | {"kind": "ga_mlp"}])
def test_dropping_the_cause_falls_to_chance_and_dropping_another_does_not(model):
    without = {name: train(DATA, row(**model, drop=[name])).trained for name in ("Bed", "dog")}
    assert abs(on_test(without["Bed"])["balanced_accuracy"] - 50) < 8
    assert on_test(without["dog"])["balanced_accuracy"] > 83
    explained = explain_dataset(without["dog"], DATA, ExplainSettings(explainers=[])).attributions()
    size = explained.query("explainer in ('shapley', 'integrated_gradients')").groupby("category")
    assert size.score.std()["dog"] < 1e-6 < 0.01 < size.score.std()["bed"]


def test_person_means_the_datasets_word_and_an_unknown_name_is_refused():
    data = dataset(names=["bed", "people"], person="people", size=200)
    (model,) = train(data, row(kind="logistic", drop=["person"], features=["count"])).trained.folds
    assert model.keep.tolist() == [[1, 0], [0, 0]]
    with pytest.raises(PrivlensError, match="no category 'bde'; did you mean 'bed'"):
        train(data, row(kind="logistic", drop=["people", "bde"]))
    assert "nothing that `drop` names" in reason_to_skip(row(kind="logistic", drop=["cat"]), data)


def test_a_smaller_share_is_part_of_a_larger_one():
    shares = (0.1, 0.3, 1)
    small, middle, whole = (
        {*train(DATA, row(kind="strategy_1", train_share=share)).fits[0].photos} for share in shares
    )
    assert small < middle < whole == {*np.flatnonzero(DATA.photos.split != "test")}
    assert len(small) == pytest.approx(0.1 * len(whole), abs=2)


def test_width_depth_and_weight_decay_reach_the_network():
    def size(**changes):
        training = train(DATA, row(**QUICK | {"max_epochs": 3} | changes))
        assert training.losses().epoch.tolist() == [1, 2, 3]
        weights = [p for p in training.trained.folds[0].parameters() if p.dim() == 2]
        return [tuple(p.shape) for p in weights], sum(p.square().sum() for p in weights)

    assert size(width=5, depth=2)[0] == [(5, 8), (5, 5), (2, 5)]
    assert size(kind="ga_mlp", width=5, depth=1)[0][2:4] == [(5, 10), (8, 5)]
    assert size(weight_decay=1)[1] < 0.7 * size()[1]


def test_validation_chooses_in_each_fold_and_shuffled_test_labels_change_no_choice(tmp_path):
    settings = row(
        **QUICK | {"max_epochs": 3}, vary={"drop": [["bed"], []], "width": [2, 8]}, recall=0.7
    )
    training = train(data := dataset(folds=2, size=400), settings)
    assert [variant["drop"] for variant in training.trained.chosen] == [[], []]
    best = training.tried.groupby("fold").val.max()
    assert training.tried[training.tried.chosen].val.tolist() == best.tolist()
    for fold, fit in enumerate(training.fits):
        labels = data.photos.label.to_numpy().copy()
        held_out = (data.photos.fold == fold).to_numpy()
        labels[held_out] = np.random.default_rng(0).permutation(labels[held_out])
        again = train(replace(data, photos=data.photos.assign(label=labels)), settings)
        assert again.trained.chosen[fold] == training.trained.chosen[fold]
        assert again.fits[fold].validation == fit.validation
        torch.testing.assert_close(again.fits[fold].model.state_dict(), fit.model.state_dict())
    save_model(tmp_path / "w", training.trained)
    loaded = own_predictions(load_model(tmp_path / "w"), data)
    assert (loaded == own_predictions(training.trained, data)).all()


def test_a_validation_score_is_not_of_photos_that_the_model_has_learnt():
    noise = DATA.photos.assign(label=np.random.default_rng(1).integers(2, size=1000))
    training = train(replace(DATA, photos=noise), row(kind="boosted_trees", depth=8))
    assert abs(training.validation()["balanced_accuracy"] - 50) < 8


@pytest.mark.parametrize("kind", ["logistic", "boosted_trees"])
def test_a_threshold_reaches_its_recall_on_validation(kind):
    val = (DATA.photos.split == "val").to_numpy()
    for wanted in (0.3, 0.97):
        trained = train(DATA, row(kind=kind, recall=wanted)).trained
        verdicts = is_private(own_predictions(trained, DATA), trained.private_above)
        found = scores(DATA.photos.label[val], verdicts[val])
        assert wanted <= found["recall_private"] / 100 < wanted + 0.1


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"widht": [1]}, "widht: unknown"),
        ({"width": [8, 0]}, "width: .*greater"),
        ({"kind": ["a"]}, "cannot vary"),
    ],
)
def test_every_value_is_checked_before_any_work(vary, message):
    with pytest.raises(ValidationError, match=message):
        row(kind="mlp", vary=vary)


def test_transfer_matches_categories_by_name_and_tells_a_poor_overlap(tmp_path):
    source = train(dataset(folds=2, size=400), row(kind="logistic")).trained
    settings = row(kind="trained", weights="w")
    for names, is_poor in (
        (["Dog", "car", "people", "bed"], False),
        (["kite", "tie", "bed"], True),
    ):
        target = dataset(names=names, person="people", seed=1)
        save_model(
            tmp_path / "w", train(target, settings, transfer=Transfer.to(target, source)).trained
        )
        trained = load_model(tmp_path / "w")
        assert on_test(trained, target)["balanced_accuracy"] > 83
        words, poor = trained.folds[0].overlap(torch.tensor(target.matrix("objects")))
        assert poor == is_poor and words.startswith(f"{1 if is_poor else 4} of its 4")
    explained = explain_dataset(trained, target, ExplainSettings()).attributions()
    assert (
        explained.query("explainer == 'integrated_gradients'")
        .groupby("category")
        .score.sum()
        .idxmax()
        == "bed"
    )


@pytest.mark.parametrize("columns", [3, 120])
def test_own_features_may_be_signed_and_of_any_scale(columns):
    random, data = np.random.default_rng(0), dataset(size=400)
    own = pd.DataFrame(random.normal(size=(400, columns))).add_prefix("f").assign(id=data.photos.id)
    photos = data.photos.assign(label=(own.f1 < 0).astype(int))
    own = own.assign(f1=own.f1 / 1000, f2=own.f2 * 1000 + 2000)
    features, vocabulary = building.with_own(data.features, data.vocabulary, own)
    data = replace(data, photos=photos, features=features, vocabulary=vocabulary)
    trained = train(data, row(kind="logistic", sparse=True)).trained
    assert on_test(trained, data)["balanced_accuracy"] > 90
    record = explain_dataset(trained, data, ExplainSettings(checked_photos=6))
    shapley = record.attributions().query("explainer == 'shapley' and category == 'f1'")
    assert len(shapley) == (6 if columns > 100 else (photos.split == "test").sum())
    assert np.corrcoef(shapley.score, own.set_index("id").f1[shapley.id])[0, 1] < -0.7


@pytest.mark.parametrize("folds", [None, 3])
@pytest.mark.parametrize("size", [60, 1000])
def test_a_group_stays_in_one_split_even_if_it_comes_later(folds, size):
    listed = DATA.photos[["id", "label", "lost"]][:size].assign(split="")
    grouped = listed.assign(group=[f"g{n // 4}" if n % 8 else "" for n in range(size)], sha256="")
    grouped.loc[[1, 9], "sha256"] = "ab12"
    for earlier in (None, splits.assign(listed, folds, 0)):
        photos = splits.assign(grouped, folds, 0, earlier)
        assert splits.without_leaks(photos).equals(photos)
        assert (photos[photos.group != ""].groupby("group")["rank"].nunique() == 1).all()
