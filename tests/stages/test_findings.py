"""What a report says decides, on made-up data whose rule is planted on dogs."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from workspace import Workspace

from privlens.core import version
from privlens.report.findings import cautions, findings
from privlens.report.page.provenance import provenance
from privlens.report.tables.table1 import latex
from privlens.scoring.uncertainty import interval_of_shares

MODELS = {
    "logistic": {},
    "mlp": {"learning_rate": 0.02, "max_epochs": 12},
    "no_person": {"kind": "mlp", "drop": ["person"]},
}
pytestmark = pytest.mark.xdist_group("findings")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("findings"), np.random.default_rng(0)
    dataset = {
        "manifest": "m.csv",
        "detections": "d.csv",
        "features": "own.csv",
        "missing": "empty",
    }
    workspace = Workspace.create(folder, dataset, models=MODELS)
    ids, present = np.array([f"p{n}" for n in range(400)]), random.random((400, 3)) < 0.5
    labels = present[:, 0] ^ (random.random(400) < 0.1)
    pd.DataFrame({"id": ids, "label": labels}).to_csv(folder / "m.csv", index=False)
    pd.DataFrame({"id": ids, "faces": random.random(400)}).to_csv(folder / "own.csv", index=False)
    rows, columns = present.nonzero()
    boxes = {"id": ids[rows], "category": np.array(["dog", "person", "car"])[columns], "score": 0.9}
    pd.DataFrame(boxes).to_csv(folder / "d.csv", index=False)
    with workspace.params() as params:
        params.update(seeds=[1, 2], explain={"explainers": [], "checked_photos": 5})
        del params["detectors"]
        params["datasets"] = {"mine": dataset}
    workspace.results, workspace.analysis, workspace.words = workspace.analysed()
    return workspace


def test_the_headline_is_of_one_named_model_over_its_seeds_and_has_an_interval(finished):
    top = finished.analysis.ranking.loc["dog"]
    scores = pd.concat(run.shapley for run in finished.results.runs["mlp"])
    sizes = scores.score.abs().groupby(scores.category).sum()
    assert top.share == pytest.approx(100 * sizes["dog"] / sizes.sum(), abs=0.1)
    assert top.share_low < top.share < top.share_high
    assert finished.words.startswith(
        f"“dog” decides most: it accounts for {top.share:.0f}% (95% interval "
    )


def test_a_narrow_lead_is_not_called_deciding(finished):
    ranking = finished.analysis.ranking
    close = ranking.assign(share_low=ranking.share.iloc[1])
    first = findings(finished.results, replace(finished.analysis, ranking=close))[0]
    assert first.startswith("No single category clearly decides") and "“dog” with " in first


def test_other_rows_do_not_move_the_headline(finished, tmp_path):
    workspace = finished.copy(tmp_path / "copy")
    with workspace.params() as params:
        params["models"] = {"boosted_trees": {"trees": 3}, "mlp": MODELS["mlp"]}
    assert workspace.analysed()[1].ranking.equals(finished.analysis.ranking)


def test_the_interval_of_a_share_covers_at_its_nominal_rate():
    random, covered = np.random.default_rng(0), 0
    for _ in range(100):
        # Photos and seeds both vary, around a true share of one third.
        parts = random.exponential(1, (1, 60, 1)) * random.normal(1, 0.15, (5, 1, 1))
        (low,), (high,) = interval_of_shares(parts, parts[..., 0] + random.exponential(2, 60))
        covered += low < 100 / 3 < high
    assert 88 <= covered < 100


def test_an_ablation_follows_its_row_and_names_what_it_drops(finished):
    assert finished.results.models["no_person"].learning_rate == 0.02
    assert "Retrained without “person”, MLP shows no clear change" in finished.words
    assert (
        "Dropped: person. Your own features stay, whatever they measure: faces." in finished.words
    )


def test_validation_scores_have_intervals(finished):
    table = finished.analysis.table
    assert (table.val_balanced_accuracy_low < table.val_balanced_accuracy).all()
    assert (table.val_balanced_accuracy_high - table.val_balanced_accuracy).between(2, 15).all()


def test_the_latex_table_groups_its_headings(finished):
    text = latex(finished.results, finished.analysis.table)
    assert r"\multicolumn{2}{c}{Private}" in text and "{}Model & P & R & P & R & P & BA & " in text


def test_versions_are_those_with_which_each_job_ran(finished, monkeypatch):
    receipt = json.loads((finished / "data/train/mine/mlp/seed-1/receipt.json").read_text())
    monkeypatch.setattr("torch.__version__", "99")
    facts = provenance(finished.results)
    assert f"torch {receipt['versions']['torch']}" in facts["Trained with"]
    assert version.loaded_versions()["torch"] == "99" and "torch 99" not in facts["Trained with"]


def test_two_precisions_are_never_mixed_unsaid(finished):
    results, analysis, words = finished.analysed()
    results.data.photos["precision"] = ["float32", "float16"] * 200
    assert "precision" not in words
    assert "more than one precision: float16 and float32" in " ".join(cautions(results, analysis))
