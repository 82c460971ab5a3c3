"""How a model's verdicts and reasons survive a change to its dataset, and what that change is."""

from typing import Any

import numpy as np
import pandas as pd

from privlens.report.analysis.attribution import net_scores
from privlens.report.analysis.results import Results
from privlens.scoring.interval import Interval
from privlens.scoring.recalls import recalls
from privlens.scoring.uncertainty import Chance

NO_EFFECT = "\0"  # the leading category of a photo in which nothing moves the model
# These say how a dataset is related to another, and not what is in it.
OF_THE_RELATION = ("like", "frozen", "concepts", "skip_seeds")
WEAKER_WHEN_LARGER = ("jpeg_quality", "longer_side", "brightness")
Differences = dict[str, tuple[Any, Any]]  # by setting: the reference's value, and the dataset's


def flipped(ours: np.ndarray, theirs: np.ndarray, chance: Chance) -> Interval:
    """The percentage of verdicts (seeds, photos) that differ. Seeds are paired in their order."""
    seeds = min(len(ours), len(theirs))
    return _percentage(ours[:seeds] != theirs[:seeds], chance)


def same_reason(ours: pd.Series, theirs: pd.Series, chance: Chance) -> Interval | None:
    """From each photo's `leading_categories`. None unless both sides have explained all."""
    if ours.isna().any() or theirs.isna().any():
        return None
    return _percentage((ours.to_numpy() == theirs.to_numpy())[None], chance)


def _percentage(is_so: np.ndarray, chance: Chance) -> Interval:
    return recalls(np.zeros(is_so.shape[1], int), is_so, chance)[0]


def leading_categories(results: Results, model: str, person: str) -> pd.Series:
    """(photos,): that with the largest Shapley value in either direction, for the first seed. NaN
    for a photo that is not explained. Whatever means a person is called `person`."""
    run = results.runs[model][0]
    sizes = net_scores(run.shapley).abs().reset_index().query("score > 0")
    first = sizes.sort_values("score", ascending=False, kind="stable").drop_duplicates("id")
    leading = results.data.photos.id.map(first.set_index("id").category)
    leading = leading.astype("str").fillna(NO_EFFECT)  # it holds floats if nothing has an effect
    leading = leading.replace(results.data.vocabulary.person, person)
    return leading.where(run.explained.shapley_is_exact.notna())


def differences(reference: dict[str, Any], own: dict[str, Any]) -> Differences:
    """From two entries of `datasets`. Each number of `alter` counts as a setting."""
    first, second = (
        entry | {"alter": None} | (entry.get("alter") or {}) for entry in (reference, own)
    )
    return {
        key: (first.get(key), second.get(key))
        for key in first | second
        if key not in OF_THE_RELATION and first.get(key) != second.get(key)
    }


def series(
    reference: str, by_dataset: dict[str, Differences]
) -> dict[str, dict[str, float | None]]:
    """By setting: the datasets that differ from the reference in that one number alone, each with
    its value, from the weakest change to the strongest. The reference may have none."""
    found: dict[str, dict[str, float | None]] = {}
    for dataset, own in by_dataset.items():
        for key, (before, after) in own.items() if len(own) == 1 else ():
            if isinstance(after, int | float) and not isinstance(after, bool):
                found.setdefault(key, {reference: before})[dataset] = after
    return {key: _in_order(key, values) for key, values in found.items()}


def _in_order(key: str, values: dict[str, float | None]) -> dict[str, float | None]:
    direction = -1 if key in WEAKER_WHEN_LARGER else 1
    unstated = -1.0 if key == "brightness" else -np.inf
    places = {
        name: unstated if value is None else direction * value for name, value in values.items()
    }
    return {name: values[name] for name in sorted(values, key=places.__getitem__)}
