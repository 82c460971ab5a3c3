"""Table 1's numbers: means over seeds, their uncertainty, and each row against the baseline."""

from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from privlens.report.paper import PAPER
from privlens.report.results import RULE_KINDS, Results, Run
from privlens.report.words import ablation_in_words
from privlens.scoring import uncertainty
from privlens.scoring.metrics import TABLE_1_COLUMNS, roc_auc, scores
from privlens.settings.models import ABLATIONS

# A model has collapsed when it gives one verdict to this share of both classes, in percent.
COLLAPSED = 95
INTERVAL = ["balanced_accuracy_low", "balanced_accuracy_high"]


def table_1(results: Results) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(
        {name: _row(results, name) for name in results.runs}, orient="index"
    )
    table = table.join(_against_baseline(results)).join(_validation(results)).rename_axis("model")
    if results.data.about["is_privacyalert"]:
        table = table.join(pd.DataFrame(PAPER).T.add_prefix("paper_"))
    return table


def metrics(table: pd.DataFrame) -> dict[str, dict[str, float]]:
    """A spread is left out for a network with one seed, and is 0 where no seed matters."""
    more = ["roc_auc", "f1_private", "balanced_accuracy_sd"]
    columns = [*TABLE_1_COLUMNS, *INTERVAL, *more, *table.filter(regex="^val_")]
    rows = table[columns].mask(table[columns].isna() & (table.seeds == 0).to_numpy()[:, None], 0)
    return {str(name): row.dropna().round(4).to_dict() for name, row in rows.iterrows()}


def _row(results: Results, name: str) -> dict[str, Any]:
    runs, test = results.runs[name], results.test
    labels = results.labels[test]
    per_seed = pd.DataFrame(scores(labels, run.predicted[test]) for run in runs)
    per_seed["roc_auc"] = [roc_auc(labels, run.probability[test]) for run in runs]
    lean = per_seed.recall_private - per_seed.recall_public
    recalls = per_seed[["recall_private", "recall_public"]]
    collapsed = (recalls.max(axis=1) >= COLLAPSED) & (recalls.min(axis=1) <= 100 - COLLAPSED)
    mark = ""
    if collapsed.any() and results.kind(name) not in RULE_KINDS:
        sides = " or ".join(sorted({"private" if way > 0 else "public" for way in lean[collapsed]}))
        part = "" if collapsed.all() else f" in {collapsed.sum()} of {len(runs)} seeds"
        mark = f"collapsed to {sides}{part}"
    is_constant = results.kind(name) in ("all_private", "all_public")  # 50 on any photos
    interval = (
        (50.0, 50.0) if is_constant else uncertainty.interval(labels, _correct(results, runs))
    )
    return {
        **per_seed.mean(),
        "seeds": len(runs) if runs[0].seed is not None else 0,
        "balanced_accuracy_sd": per_seed.balanced_accuracy.std(),
        **dict(zip(INTERVAL, interval, strict=True)),
        "collapsed": mark,
    }


def _correct(results: Results, runs: list[Run]) -> np.ndarray:
    """(seeds, test photos)."""
    return np.array([run.predicted == results.labels for run in runs])[:, results.test]


def _against_baseline(results: Results) -> pd.DataFrame:
    columns, baseline = (
        ["difference", "difference_low", "difference_high", "p_value"],
        results.baseline,
    )
    rows = {}
    if baseline is not None:
        reference = (baseline == results.labels)[:, results.test]
        for name, runs in results.runs.items():
            if name != results.settings.baseline:
                labels = results.labels[results.test]
                rows[name] = astuple(
                    uncertainty.compare(labels, _correct(results, runs), reference)
                )
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    table["p_value_holm"] = uncertainty.holm(table.p_value)
    table["against_baseline"] = list(map(uncertainty.verdict, table.difference, table.p_value_holm))
    if results.settings.baseline == "strategy_2":
        table["against_strategy_2"] = table.against_baseline
    return table


def _validation(results: Results) -> pd.DataFrame:
    rows = {}
    for name, runs in results.runs.items():
        per_seed = pd.DataFrame(run.training["validation"] for run in runs)
        rows[name] = {**per_seed.mean(), "balanced_accuracy_sd": per_seed.balanced_accuracy.std()}
    return pd.DataFrame.from_dict(rows, orient="index").add_prefix("val_")


def ablations(results: Results) -> dict[str, tuple[str, uncertainty.Comparison]]:
    """Each row that is denied something, against the row that differs from it only in that."""
    whole = {name: results.models[name].model_dump(exclude={*ABLATIONS}) for name in results.runs}
    ablated = [name for name in results.runs if ablation_in_words(results.models[name])]
    found = {}
    for name in ablated:
        if full := next((n for n in whole if n not in ablated and whole[n] == whole[name]), None):
            pair = (_correct(results, results.runs[row]) for row in (name, full))
            found[name] = full, uncertainty.compare(results.labels[results.test], *pair)
    return found


def lost_photos(results: Results) -> pd.DataFrame:
    lost = results.data.lost
    label = lost.label.map({0: "public", 1: "private"}).fillna("unknown")
    split = "all" if results.data.about["folds"] else lost.split.replace("", "unknown")
    by = lost.assign(split=split, label=label, reason=lost.lost).groupby(
        ["split", "label", "reason"]
    )
    return by.size().reset_index(name="photos")
