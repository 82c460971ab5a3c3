"""Table 1's numbers: means over seeds, their uncertainty, and each row against the baseline."""

from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from privlens.report.analysis.groups import worst_groups
from privlens.report.analysis.paper import PAPER
from privlens.report.analysis.results import Results
from privlens.report.words import ablation_in_words
from privlens.scoring import uncertainty
from privlens.scoring.interval import Interval
from privlens.scoring.measures import MEASURES, measures
from privlens.scoring.metrics import TABLE_1_COLUMNS, scores
from privlens.settings.models import ABLATIONS, RULE_KINDS

# A model has collapsed when it gives one verdict to this share of both classes, in percent.
COLLAPSED = 95
INTERVAL = ["balanced_accuracy_low", "balanced_accuracy_high"]


def table_1(results: Results, by_group: pd.DataFrame) -> pd.DataFrame:
    """With the numbers of Table 2. `by_group` is from `group_recalls`."""
    table = pd.DataFrame.from_dict(
        {name: _row(results, name) for name in results.runs}, orient="index"
    )
    table = table.join(worst_groups(by_group))
    table = table.join(_against_baseline(results)).join(_validation(results)).rename_axis("model")
    if results.data.about["is_privacyalert"]:
        table = table.join(pd.DataFrame(PAPER).T.add_prefix("paper_"))
    return table.assign(
        photos_scored=[results.scored(name).sum() for name in table.index],
        photos_lost=len(results.data.lost),
        remark=[_remark(results, name) for name in table.index],
    )


def highest(results: Results, scores: pd.Series) -> str | None:
    """Among the rows of `scores`. One that was spared some photos is never the highest."""
    comparable = scores[scores.index.isin(results.comparable)]
    return str(comparable.idxmax()) if len(comparable) else None


def level_with_the_highest(results: Results, table: pd.DataFrame) -> list[str]:
    """The other rows whose scores cannot be told from the highest, with the nearest first."""
    if not (first := highest(results, table.balanced_accuracy)):
        return []
    ranked = table.balanced_accuracy[results.comparable].drop(first).sort_values(ascending=False)
    test = results.test
    labels, right = results.labels[test], results.right(first)[:, test]
    p_values = [
        uncertainty.compare(
            labels, right, results.right(name)[:, test], results.chance(test, first, name)
        ).p_value
        for name in ranked.index
    ]
    # Without Holm's correction, which would put more rows on a par the more rows there are.
    return list(ranked.index[np.array(p_values) >= uncertainty.ALPHA])


def _remark(results: Results, name: str) -> str:
    """What sets this row's photos apart from the others'."""
    if results.runs[name][0].training["may_have_seen_the_photos"]:
        return "whether it was trained on these photos is unknown, as its weights do not say"
    parts = [f"{count:,} photos ({reason})" for reason, count in results.left_out(name).items()]
    remarks = [f"not scored on {' and '.join(parts)}"] if parts else []
    if wrong := results.runs[name][0].training.get("counted_wrong"):
        remarks.append(f"{wrong:,} photos have no prediction, and count as wrong")
    if surplus := results.runs[name][0].training.get("surplus"):
        remarks.append(f"{surplus:,} ids in its file are not in the dataset")
    return "; ".join(remarks)


def metrics(table: pd.DataFrame) -> dict[str, dict[str, float]]:
    """A spread is left out for a network with one seed, and is 0 where no seed matters."""
    more = [*MEASURES, "worst_group", "f1_private", "balanced_accuracy_sd"]
    columns = [*TABLE_1_COLUMNS, *INTERVAL, *more, *table.filter(regex="^val_")]
    rows = table[columns].copy()
    rows.loc[table.seeds == 0, rows.columns.str.endswith("_sd")] = 0.0
    return {str(name): row.dropna().round(4).to_dict() for name, row in rows.iterrows()}


def _row(results: Results, name: str) -> dict[str, Any]:
    runs, test = results.runs[name], results.scored(name)
    labels = results.labels[test]
    per_seed = pd.DataFrame(scores(labels, run.predicted[test]) for run in runs)
    lean = per_seed.recall_private - per_seed.recall_public
    recalls = per_seed[["recall_private", "recall_public"]]
    collapsed = (recalls.max(axis=1) >= COLLAPSED) & (recalls.min(axis=1) <= 100 - COLLAPSED)
    mark = ""
    if collapsed.any() and results.kind(name) not in RULE_KINDS:
        sides = " or ".join(sorted({"private" if way > 0 else "public" for way in lean[collapsed]}))
        part = "" if collapsed.all() else f" in {collapsed.sum()} of {len(runs)} seeds"
        mark = f"collapsed to {sides}{part}"
    is_constant = results.is_constant(name)
    right, chance = results.right(name)[:, test], results.chance(test, name)
    interval = (50.0, 50.0) if is_constant else uncertainty.interval(labels, right, chance)
    predicted = np.array([run.predicted[test] for run in runs])
    probability = np.array([run.probability[test] for run in runs])
    further = measures(labels, predicted, probability, chance)
    if is_constant:
        further["mcc"] = Interval(0, 0, 0)
    if not np.ptp(probability, axis=1).any():
        further["roc_auc"] = Interval(50, 50, 50)
    return {
        **per_seed.mean(),
        **{key: v for name, each in further.items() for key, v in each.columns(name).items()},
        "seeds": len(runs) if runs[0].seed is not None else 0,
        "balanced_accuracy_sd": per_seed.balanced_accuracy.std(),
        **dict(zip(INTERVAL, interval, strict=True)),
        "collapsed": mark,
    }


def baseline_score(results: Results) -> float | None:
    """The baseline need not be a row: the paper's rules follow from the features."""
    if results.baseline is None:
        return None
    scored = results.scored(results.settings.baseline)
    by_seed = (scores(results.labels[scored], verdicts[scored]) for verdicts in results.baseline)
    return float(np.mean([each["balanced_accuracy"] for each in by_seed]))


def _against_baseline(results: Results) -> pd.DataFrame:
    columns, baseline = (
        ["difference", "difference_low", "difference_high", "p_value"],
        results.baseline,
    )
    rows = {}
    if baseline is not None:
        for name in results.runs:
            both = results.scored(name, results.settings.baseline)
            if name != results.settings.baseline and len(set(labels := results.labels[both])) == 2:
                right, reference = results.right(name)[:, both], baseline[:, both] == labels
                chance = results.chance(both, name, results.settings.baseline)
                rows[name] = astuple(uncertainty.compare(labels, right, reference, chance))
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
        rows[name] |= zip(
            INTERVAL,
            _validation_interval(results, name, rows[name]["balanced_accuracy"]),
            strict=True,
        )
    return pd.DataFrame.from_dict(rows, orient="index").add_prefix("val_")


def _validation_interval(results: Results, name: str, mean: float) -> tuple[float, float]:
    """Under cross-validation it pools the folds, and so may just miss the `mean` over them."""
    right = np.array([run.validated for run in results.runs[name]])  # (seeds, photos)
    validated = ~np.isnan(right[0])
    if np.isnan(mean):
        return np.nan, np.nan
    if results.is_constant(name) and mean == 50:
        return mean, mean
    chance = results.chance(validated, name)
    low, high = uncertainty.interval(results.labels[validated], right[:, validated], chance)
    return min(low, mean), max(high, mean)


def ablations(results: Results) -> dict[str, tuple[str, uncertainty.Comparison]]:
    """Each row that is denied something, against the row that differs from it only in that."""
    whole = {name: results.models[name].model_dump(exclude={*ABLATIONS}) for name in results.runs}
    ablated = [name for name in results.runs if ablation_in_words(results.models[name])]
    found = {}
    for name in ablated:
        if full := next((n for n in whole if n not in ablated and whole[n] == whole[name]), None):
            both = results.scored(name, full)
            right, full_right = (results.right(row)[:, both] for row in (name, full))
            chance = results.chance(both, name, full)
            found[name] = full, uncertainty.compare(results.labels[both], right, full_right, chance)
    return found


def lost_photos(results: Results) -> pd.DataFrame:
    lost = results.data.lost
    label = lost.label.map({0: "public", 1: "private"}).fillna("unknown")
    split = "all" if results.data.about["folds"] else lost.split.replace("", "unknown")
    by = lost.assign(split=split, label=label, reason=lost.lost).groupby(
        ["split", "label", "reason"]
    )
    return by.size().reset_index(name="photos")
