"""Table 1's numbers: means over seeds, their uncertainty, and each row against Strategy 2."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from privlens.report.paper import PAPER
from privlens.report.results import RULE_KINDS, Results, Run
from privlens.scoring import uncertainty
from privlens.scoring.metrics import TABLE_1_COLUMNS, scores

# A model has collapsed when it gives one verdict to this share of both classes, in percent.
COLLAPSED = 95
INTERVAL = ["balanced_accuracy_low", "balanced_accuracy_high"]


def table_1(results: Results) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(
        {name: _row(results, name) for name in results.runs}, orient="index"
    )
    table = table.join(_against_strategy_2(results)).rename_axis("model")
    if results.data.about["is_privacyalert"]:
        table = table.join(pd.DataFrame(PAPER).T.add_prefix("paper_"))
    return table


def metrics(table: pd.DataFrame) -> dict[str, dict[str, float]]:
    return table[[*TABLE_1_COLUMNS, *INTERVAL]].round(4).to_dict(orient="index")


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
    return {
        **per_seed.mean(),
        "seeds": len(runs) if runs[0].seed is not None else 0,
        "balanced_accuracy_sd": per_seed.balanced_accuracy.std(),
        **dict(zip(INTERVAL, uncertainty.interval(labels, _correct(results, runs)), strict=True)),
        "collapsed": mark,
    }


def roc_auc(labels: np.ndarray, probability: np.ndarray) -> float:
    # Rounded, so that noise in a collapsed model's last digit does not count as an order.
    ranks, private = rankdata(probability.round(6)), int(labels.sum())
    return 100 * (ranks[labels == 1].mean() - (private + 1) / 2) / (len(labels) - private)


def _correct(results: Results, runs: list[Run]) -> np.ndarray:
    """(seeds, test photos)."""
    return np.array([run.predicted == results.labels for run in runs])[:, results.test]


def _against_strategy_2(results: Results) -> pd.DataFrame:
    columns = ["difference", "difference_low", "difference_high", "p_value"]
    rows = {}
    if results.strategies:
        reference = (results.strategies["strategy_2"] == results.labels)[results.test]
        for name, runs in results.runs.items():
            if results.kind(name) != "strategy_2":
                paired = uncertainty.compare(
                    results.labels[results.test], _correct(results, runs), reference
                )
                rows[name] = paired.difference, paired.low, paired.high, paired.p_value
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    table["p_value_holm"] = uncertainty.holm(table.p_value)
    table["against_strategy_2"] = list(
        map(uncertainty.verdict, table.difference, table.p_value_holm)
    )
    return table


def lost_photos(results: Results) -> pd.DataFrame:
    lost = results.data.lost
    label = lost.label.map({0: "public", 1: "private"}).fillna("unknown")
    split = "all" if results.data.about["folds"] else lost.split.replace("", "unknown")
    by = lost.assign(split=split, label=label, reason=lost.lost).groupby(
        ["split", "label", "reason"]
    )
    return by.size().reset_index(name="photos")
