"""Each model's score within the subgroups of the test photos, and by how unanimous a photo was.

A column that differs between a photo's annotators, such as their country, is scored on single
judgements. Any other is scored on photos. A photo with several values is in each of their groups.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from privlens.core.storage import read_if_present
from privlens.report.analysis.annotators import held_out_judgements, verdicts
from privlens.report.analysis.results import Results
from privlens.scoring import uncertainty

UNANIMITY = "annotators' agreement"
COLUMNS = ["column", "value", "unit", "size", "private", "model", "accuracy"]
COLUMNS += ["balanced_accuracy", "low", "high", "recall_private"]


def subgroups(results: Results) -> pd.DataFrame:
    """A row per subgroup and model. One with a single class has no balanced accuracy."""
    rows = []
    for column, unit, members in _memberships(results):
        labels, photos = members.label.to_numpy(), members.photo.to_numpy()
        for name, runs in results.runs.items():
            scored = results.scored(name)
            said = np.array([run.predicted[photos] for run in runs])
            right = (verdicts(results, name, members) if unit == "judgements" else said) == labels
            for value, places in members.groupby("value").indices.items():
                facts = column, value or "unknown", unit, len(places), 100 * labels[places].mean()
                own = places[scored[photos[places]]]
                private = own[labels[own] == 1]
                recall = 100 * right[:, private].mean() if len(private) else np.nan
                scores = _scores(labels[own], right[:, own], results.chance(photos[own], name))
                rows.append((*facts, name, *scores, recall))
    return pd.DataFrame(rows, columns=COLUMNS)


def many_valued(results: Results) -> list[str]:
    return [
        column
        for column, unit, members in _memberships(results)
        if unit == "photos" and members.photo.duplicated().any()
    ]


def _scores(
    labels: np.ndarray, correct: np.ndarray, chance: uncertainty.Chance
) -> tuple[float, ...]:
    """The accuracy, and the balanced accuracy with its interval."""
    accuracy = 100 * correct.mean() if len(labels) else np.nan
    if len(set(labels)) < 2:
        return accuracy, np.nan, np.nan, np.nan
    balanced = uncertainty.balanced(labels, correct)
    return accuracy, balanced, *uncertainty.interval(labels, correct, chance)


def _memberships(results: Results) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each column and its unit, with a table of `photo`, `label` and `value`."""
    data = results.data
    photos = data.photos[["id", "label"]].assign(photo=data.photos.index)[results.test]
    if data.judgements is not None and data.judgements.photo.duplicated().any():
        share = data.judgements.groupby("photo").label.mean()[photos.photo].to_numpy()
        kinds = np.select(
            [share % 1 == 0, share == 0.5], ["unanimous", "evenly split"], "a majority"
        )
        yield UNANIMITY, "photos", photos.assign(value=kinds)
    table = read_if_present(data.folder / "subgroups.parquet")
    for column, own in () if table is None else table.groupby("column"):
        stated = own[own.value != ""]
        said = stated.groupby(["id", "annotator"]).value.sum()  # sorted, so equal sets are equal
        if said.groupby("id").nunique().max() > 1:
            yield (
                str(column),
                "judgements",
                held_out_judgements(results).merge(own, on=["id", "annotator"]),
            )
        else:
            values = stated[["id", "value"]].drop_duplicates()
            yield str(column), "photos", photos.merge(values, "left", "id").fillna({"value": ""})
