"""Each row's recall among private and public photos, with and without people; and what `balance`
has changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privlens.features.groups import PEOPLE, NoGroups, groups_of
from privlens.report.analysis import attribution
from privlens.report.analysis.results import Results
from privlens.scoring import recalls, uncertainty
from privlens.scoring.interval import Interval

COLUMNS = ["model", "group", "photos", "recall", "recall_low", "recall_high"]


def group_recalls(results: Results) -> pd.DataFrame:
    """A row per model and group that has test photos. Empty where no category means a person."""
    if results.people is None:
        return pd.DataFrame(columns=COLUMNS)
    groups = groups_of(results.data)
    rows = []
    for name in results.runs:
        sizes = np.bincount(groups.numbers[results.scored(name)])
        for number, recall in _recalls(results, name, groups.numbers).items():
            rows.append((name, groups.names[number], sizes[number], *recall))
    return pd.DataFrame(rows, columns=COLUMNS)


def _recalls(results: Results, name: str, groups: np.ndarray) -> dict[int, Interval]:
    scored = results.scored(name)
    found = recalls.recalls(
        groups[scored], results.right(name)[:, scored], results.chance(scored, name)
    )
    if results.is_constant(name):  # other photos would not change it
        return {group: Interval(*[recall.value] * 3) for group, recall in found.items()}
    return found


def worst_groups(by_group: pd.DataFrame) -> pd.DataFrame:
    """From `group_recalls`, by model. As in `recalls.worst`, each end is the lowest of all."""
    lowest = by_group.groupby("model")[COLUMNS[3:]].min().astype(float)
    return lowest.rename(columns=lambda name: name.replace("recall", "worst_group"))


@dataclass(frozen=True)
class Balanced:
    """A row with `balance`, against the one that differs from it only in that."""

    twin: str
    worst: tuple[float, float]  # the recall of the twin's worst group, and of its own
    gain: Interval
    price: Interval  # the change in balanced accuracy
    shares: tuple[Interval, Interval] | None  # of the category that means a person


def balanced_rows(results: Results, table: pd.DataFrame) -> dict[str, Balanced]:
    found = {}
    for name in results.runs:
        if (attribute := results.models[name].balance) and (twin := _twin(results, name)):
            both = results.scored(name, twin)
            try:
                groups = groups_of(results.data, attribute).numbers[both]
            except NoGroups:  # a frozen dataset may lack what its weights were balanced by
                continue
            right, twins_right = (results.right(row)[:, both] for row in (name, twin))
            chance = results.chance(both, name, twin)
            before, after = (
                recalls.worst(recalls.recalls(groups, each, chance)).value
                for each in (twins_right, right)
            )
            found[name] = Balanced(
                twin,
                (before, after),
                recalls.gain_in_the_worst(groups, right, twins_right, chance),
                uncertainty.compare(results.labels[both], right, twins_right, chance).interval,
                _shares_of_person(results, table, twin, name) if attribute == PEOPLE else None,
            )
    return found


def _twin(results: Results, name: str) -> str | None:
    """Failing one that is exactly like it, one that differs only in what `vary` tries."""
    own = results.models[name]
    plain = [row for row in results.runs if not results.models[row].balance]
    for ignored in ({"balance"}, {"balance", "vary", *own.vary}):
        wanted = own.model_dump(exclude=ignored)
        for row in plain:
            if results.models[row].model_dump(exclude=ignored) == wanted:
                return row
    return None


def _shares_of_person(
    results: Results, table: pd.DataFrame, *rows: str
) -> tuple[Interval, Interval] | None:
    person = results.data.vocabulary.person
    rankings = [attribution.ranking(results, table, row) for row in rows]
    if any(ranking.empty for ranking in rankings):
        return None
    before, after = (
        attribution.leading_shares(own).get(person, Interval(0, 0, 0)) for own in rankings
    )
    return before, after
