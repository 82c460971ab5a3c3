"""How far each explainer can be trusted, on the sample of test photos that all of them saw."""

from itertools import combinations

import numpy as np
import pandas as pd

from privlens.report.analysis.results import Results, Run

RANDOMISED = "randomised_weights"
COLUMNS = [
    "model",
    "explainer",
    "agreement",
    "same_top",
    "deletion",
    "insertion",
    "stability",
    "randomised",
]


def explainer_checks(results: Results) -> pd.DataFrame:
    """One row per model and explainer, averaged over seeds. docs/method.md defines each column."""
    rows = []
    for name, runs in results.runs.items():
        tables = [_checked_scores(run) for run in runs]
        for explainer in runs[0].about["curves"]:
            deletion, insertion = np.mean([run.about["curves"][explainer] for run in runs], axis=0)
            scores = [table[explainer] for table in tables]
            row = {
                "agreement": [_correlation(t[explainer], t["shapley"]) for t in tables],
                "same_top": [_same_top(t[explainer], t["shapley"]) for t in tables],
                "deletion": [np.trapezoid(deletion) / (len(deletion) - 1)],
                "insertion": [np.trapezoid(insertion) / (len(insertion) - 1)],
                # The random explainer draws the same numbers for every seed.
                "stability": [
                    _correlation(*pair) for pair in combinations(scores, 2) if explainer != "random"
                ],
                "randomised": [
                    abs(_correlation(t[explainer], t[RANDOMISED]))
                    for t in tables
                    if explainer == "integrated_gradients"
                ],
            }
            means = {key: pd.Series(values, dtype=float).mean() for key, values in row.items()}
            rows.append({"model": name, "explainer": explainer, **means})
    return pd.DataFrame(rows, columns=COLUMNS)


def _checked_scores(run: Run) -> pd.DataFrame:
    """A row per photo and category, and a column per explainer."""
    scores = run.attributions()
    scores = scores[scores.id.isin(run.explained.id[run.explained.checked])]
    return scores.groupby(["id", "category", "explainer"]).score.sum().unstack()


def _correlation(first: pd.Series, second: pd.Series) -> float:
    return first.corr(second) if min(first.std(), second.std()) > 1e-7 else np.nan


def _same_top(scores: pd.Series, exact: pd.Series) -> float:
    if not exact.std() > 1e-7:
        return np.nan
    chosen = scores.abs().groupby("id").idxmax()
    return float(np.isclose(exact.abs()[chosen.tolist()], exact.abs().groupby("id").max()).mean())


def mean_curves(results: Results, models: list[str]) -> pd.DataFrame:
    """The curves, averaged over those of `models` that every explainer applies to."""
    runs = [run for name in models for run in results.runs[name]]
    most = max((len(run.about["curves"]) for run in runs), default=0)
    runs = [run for run in runs if len(run.about["curves"]) == most]
    rows = [
        (explainer, curve, step / (len(values) - 1), value)
        for run in runs
        for explainer, both in run.about["curves"].items()
        for curve, values in zip(("deletion", "insertion"), both, strict=True)
        for step, value in enumerate(values)
    ]
    table = pd.DataFrame(rows, columns=["explainer", "curve", "moved", "private"])
    return table.groupby(["explainer", "curve", "moved"], as_index=False).mean()
