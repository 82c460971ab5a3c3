"""Training against a shortcut, and thresholds, on made-up data in which people nearly give the
label away. A bed makes a photo private too, but is a weak sign."""

import numpy as np
import pandas as pd
import pytest
import torch
from workspace import Workspace

from privlens import PrivlensError
from privlens.models.examples import Examples

pytestmark = pytest.mark.xdist_group("balance")
QUICK = {"learning_rate": 0.01, "max_epochs": 25}
KINDS = {
    "logistic": {},
    "mlp": QUICK,
    "boosted_trees": {"trees": 30, "depth": 1},
    "own:Counting": {},
}
OWN = """
import privlens, torch


class Counting(privlens.Classifier):
    '''Naive Bayes, which knows nothing of weights.'''

    def __init__(self, settings, vocabulary):
        super().__init__(settings, vocabulary)
        self.register_buffer("rates", torch.zeros(2, self.categories))

    def fit(self, train, val):
        x, labels = train
        rates = [(x[labels == n, :, 0] > 0).float().mean(0) for n in (0, 1)]
        self.rates = torch.stack(rates).clamp(0.001, 0.999)
        return {}

    def probability(self, x):
        has = (x[:, None, :, 0] > 0).float()
        return (has * self.rates.log() + (1 - has) * (1 - self.rates).log()).sum(2).softmax(1)[:, 1]
"""


def write_made_up(workspace, photos=4000):
    random = np.random.default_rng(0)
    label = random.random(photos) < 0.5
    shows = {
        "person": label == (random.random(photos) < 0.94),
        "bed": label == (random.random(photos) < 0.8),
        "cup": np.ones(photos, bool),
    }
    ids = [f"p{number}" for number in range(photos)]
    site = np.where(shows["person"], "blog", "archive")
    rare = np.where(np.arange(photos) < 3, "moon", "earth")
    manifest = pd.DataFrame({"id": ids, "label": label.astype(int), "site": site, "place": rare})
    manifest.to_csv(workspace / "m.csv", index=False)
    found = pd.DataFrame(shows, ids).rename_axis(index="id", columns="category").stack()
    found = found[found].reset_index()[["id", "category"]].assign(confidence=0.9)
    found.to_csv(workspace / "d.csv", index=False)
    swapped = found.category.replace({"person": "cup", "cup": "person"})
    found.assign(category=swapped).to_csv(workspace / "swapped.csv", index=False)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    models = {"strategy_1": {}}
    for number, (kind, own) in enumerate(KINDS.items()):
        models[f"plain_{number}"] = {"kind": kind, **own}
        models[f"fair_{number}"] = {"kind": kind, "balance": "people", **own}
    trees = {"kind": "boosted_trees", "trees": 30, "depth": 1}
    models |= {
        "by_site": {"kind": "logistic", "balance": "Site"},
        "by_place": {"kind": "logistic", "balance": "place"},
        "by_nothing": {"kind": "logistic", "balance": "colour"},
        "tuned": trees | {"balance": "people", "vary": {"drop": [["bed"], []]}},
        "quiet": {"kind": "logistic", "false_alarms": 0.03},
    }
    dataset = {"manifest": "m.csv", "detections": "d.csv", "subgroups": ["site", "place"]}
    workspace = Workspace.create(tmp_path_factory.mktemp("balance"), dataset, models=models)
    (workspace / "own.py").write_text(OWN)
    write_made_up(workspace)
    with workspace.params() as params:
        params["explain"].update(explainers=[], checked_photos=1)
        params["report"]["headline"] = "plain_0"
    workspace.results, workspace.analysis, workspace.said = workspace.analysed()
    return workspace


@pytest.mark.parametrize("number", range(len(KINDS)))
def test_balance_lifts_the_worst_group_of_every_kind(workspace, number):
    worst = workspace.analysis.table.worst_group
    assert worst[f"plain_{number}"] < 30 and worst[f"fair_{number}"] > 60
    found = workspace.analysis.balanced[f"fair_{number}"]
    assert found.twin == f"plain_{number}" and found.gain.low > 30 and found.price.high < 0
    assert found.shares[0].is_clearly_above(found.shares[1])


def test_the_findings_say_what_the_score_hides_and_what_the_cure_costs(workspace):
    assert "but that hides a group: it gets only 0%" in workspace.said
    assert "Against plain_0, fair_0 lifts the worst group: from 0.0 to" in workspace.said
    assert "The share of “person” falls from" in workspace.said
    rule = workspace.analysis.groups.query("model == 'strategy_1'").set_index("group").recall
    assert rule.to_dict() == {
        "public photos without people": 100,
        "private photos without people": 0,
        "public photos with people": 0,
        "private photos with people": 100,
    }


def test_a_subgroup_column_serves_and_a_tiny_group_or_an_unknown_column_is_named(workspace):
    assert workspace.analysis.table.worst_group["by_site"] > 60
    skipped = workspace.results.skipped
    assert "at least 5 of each group in training" in skipped["by_place"]
    assert "photos whose place is “moon”" in skipped["by_place"]
    assert "'colour' is neither `people` nor" in skipped["by_nothing"]


def test_vary_goes_by_the_worst_group_on_validation(workspace):
    tried = workspace.analysis.tried.set_index("value")
    assert tried.times_chosen.to_dict() == {"['bed']": 0, "[]": 1}
    assert tried.val_worst_group_low["[]"] > 50 > tried.val_worst_group["['bed']"]


def test_false_alarms_moves_only_the_threshold_and_no_further_than_it_must(workspace):
    results = workspace.results
    quiet, photos = results.runs["quiet"][0], results.data.photos
    public = ((photos.split == "val") & (photos.label == 0)).to_numpy()
    assert (
        quiet.predicted[public].mean() <= 0.03 < results.runs["plain_0"][0].predicted[public].mean()
    )
    next_lower = quiet.probability[~quiet.predicted].max()
    assert (quiet.probability[public] >= next_lower).mean() > 0.03


def test_a_frozen_model_fails_where_the_detectors_words_are_swapped(workspace, tmp_path):
    workspace = workspace.copy(tmp_path / "copy")
    with workspace.params() as params:
        for name in [name for name in params["models"] if name not in ("plain_0", "plain_1")]:
            del params["models"][name]
        swapped = {"like": "mine", "detections": "swapped.csv"}
        params["datasets"].update(
            same={"like": "mine", "frozen": True},
            frozen=swapped | {"frozen": True},
            retrained=swapped,
        )
        params.update(comparisons={"all": ["mine", "same", "frozen", "retrained"]})
    assert workspace.stale("explain", "mine") == set()
    with workspace.params() as params:
        params["comparison"] = "all"
    scores = workspace.compared().scores.set_index(["model", "dataset"])
    for model in ("plain_0", "plain_1"):
        own = scores.loc[model]
        assert own.balanced_accuracy["frozen"] < 55 and own.balanced_accuracy["retrained"] > 90
        assert own.flipped["frozen"] > 40 and own.flipped["retrained"] < 2
        assert (own.difference["same"], own.flipped["same"], own.same_reason["same"]) == (0, 0, 100)
        assert own.same_reason_high["retrained"] < 60  # it now calls a person a cup


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"kind": "strategy_2", "balance": "people"}, "is not trained"),
        ({"kind": "mlp", "recall": 0.9, "false_alarms": 0.1}, "either 'recall' or"),
        ({"kind": "mlp", "false_alarms": 5}, "false_alarms"),
    ],
)
def test_wrong_rows_are_refused(tmp_path, row, message):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"}, models={"row": row})
    with pytest.raises(PrivlensError, match=message), workspace.inside():
        pass


def test_each_group_weighs_the_same_by_weights_or_by_repeats():
    groups = torch.tensor([0] * 6 + [1] * 2 + [3])
    examples = Examples(torch.arange(9.0), groups % 2, groups)
    assert groups.bincount(examples.weights).tolist() == pytest.approx([3, 3, 0, 3])
    assert examples.evened_out().x.long().bincount().tolist() == [1] * 6 + [3, 3, 6]
