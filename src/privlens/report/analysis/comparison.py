"""Several datasets as one study: each model's score against the reference, and its reasons."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from privlens.core.same_photos import Identities, SameId, units_of_both
from privlens.report.analysis import attribution, survival
from privlens.report.analysis.groups import group_recalls
from privlens.report.analysis.results import Results
from privlens.report.analysis.shortcuts import Shortcut, shortcuts
from privlens.report.analysis.table1 import INTERVAL, ablations, table_1
from privlens.scoring import uncertainty
from privlens.scoring.interval import Interval
from privlens.settings.models import RULE_KINDS

# Two datasets have the same test photos if this share of each one's is in the other.
SAME_PHOTOS = 0.9
TOP_CATEGORIES = 3  # of each dataset
DIFFERENCE = ["difference", "difference_low", "difference_high", "p_value"]
SURVIVAL = [f"{name}{end}" for name in ("flipped", "same_reason") for end in ("", "_low", "_high")]
SHARES = ["share", "share_low", "share_high"]


@dataclass(frozen=True)
class Study:
    """The dictionaries are by dataset, with the reference first."""

    name: str
    results: dict[str, Results]
    tables: dict[str, pd.DataFrame]  # each one's Table 1
    ablations: dict[str, dict[str, tuple[str, uncertainty.Comparison]]]
    shortcuts: dict[str, list[Shortcut]]
    scores: pd.DataFrame  # a row per dataset and model
    goes_by: pd.DataFrame  # a row per model, dataset and category
    shared: dict[tuple[str, str], int]  # how many photos two datasets have in common
    leading: dict[str, dict[str, Interval]]  # the headline's largest shares, if it beats chance
    # For the datasets that are related to the reference by `like`.
    differences: dict[str, survival.Differences]

    @property
    def series(self) -> dict[str, dict[str, float | None]]:
        return survival.series(self.reference, self.differences)

    @property
    def reference(self) -> str:
        return next(iter(self.results))

    @property
    def models(self) -> list[str]:
        return list(self.scores.model.unique())

    def title(self, model: str) -> str:
        return next(own.title(model) for own in self.results.values() if model in own.runs)

    @property
    def footer(self) -> str:
        return " ".join(f"{name}: {r.footer}" for name, r in self.results.items() if r.footer)


def compare(
    name: str,
    results: dict[str, Results],
    origins: dict[str, str],
    entries: dict[str, dict[str, Any]],
) -> Study:
    """`origins` says which dataset each is `like`, in the end. `entries` are their settings."""
    reference, *others = results
    person = results[reference].data.vocabulary.person
    tables = {dataset: table_1(own, group_recalls(own)) for dataset, own in results.items()}
    rows = {
        (a, b): rows_in(results[a].data.photos, results[b].data.photos, origins[a] == origins[b])
        for a, b in combinations(results, 2)
    }
    return Study(
        name,
        results,
        tables,
        {dataset: ablations(own) for dataset, own in results.items()},
        {dataset: shortcuts(own, tables[dataset]) for dataset, own in results.items()},
        _scores(results, tables, rows),
        _goes_by(results, tables),
        {pair: int((found >= 0).sum()) for pair, found in rows.items()},
        {
            dataset: attribution.leading_shares(ranked)
            for dataset, own in results.items()
            if len(ranked := _ranking(own, tables[dataset], results[reference].headline, person))
        },
        {
            dataset: survival.differences(entries[reference], entries[dataset])
            for dataset in others
            if origins[dataset] == origins[reference]
        },
    )


def _ranking(
    results: Results, table: pd.DataFrame, model: str | None, person: str, also: Sequence[str] = ()
) -> pd.DataFrame:
    """Whatever means a person gets the reference's word for it."""
    ranking = attribution.ranking(results, table, model, also)
    return ranking.rename(index={results.data.vocabulary.person: person})


def rows_in(other: pd.DataFrame, photos: pd.DataFrame, are_related: bool) -> np.ndarray:
    """(photos,): the row of each in `other`, or -1. Between datasets that are not related by
    `like`, an id counts only if they give the same labels to all ids that they have in common."""
    same_id: SameId = "same"
    if not are_related:
        both = photos.merge(other, on="id")
        is_consistent = (both.label_x == both.label_y).all()
        same_id = "same unless the bytes differ" if is_consistent else "nothing"
    return Identities.of(photos).rows_in(Identities.of(other), same_id)


def _scores(
    results: dict[str, Results],
    tables: dict[str, pd.DataFrame],
    rows: dict[tuple[str, str], np.ndarray],
) -> pd.DataFrame:
    reference, parts = next(iter(results.values())), []
    for dataset, own in results.items():
        compared = [] if own is reference else [m for m in own.runs if m in reference.runs]
        differences = pd.DataFrame(
            [_difference(own, reference, m, rows[reference.dataset, dataset]) for m in compared],
            compared,
            [*DIFFERENCE, "paired", *SURVIVAL],
        )
        # A constant verdict cannot differ, so it is no further test to correct for.
        varying = [m for m in compared if not (own.is_constant(m) and reference.is_constant(m))]
        tested = differences.p_value[varying]
        corrected = pd.Series(uncertainty.holm(tested), tested.index).reindex(compared).fillna(1)
        differences["p_value_holm"] = corrected
        differences["against_reference"] = list(
            map(uncertainty.verdict, differences.difference, corrected)
        )
        table = tables[dataset][["balanced_accuracy", *INTERVAL, "photos_scored"]]
        parts.append(table.join(differences).rename_axis("model"))
    scores = pd.concat(parts, keys=results, names=["dataset"]).reset_index()
    return scores.astype(dict.fromkeys([*DIFFERENCE, *SURVIVAL, "p_value_holm"], float))


def _difference(
    own: Results, reference: Results, model: str, rows: np.ndarray
) -> dict[str, float | bool]:
    """`rows` gives each of `own`'s photos in the reference, or -1."""
    ours, theirs = np.flatnonzero(own.scored(model)), np.flatnonzero(reference.scored(model))
    shared = ours[np.isin(rows[ours], theirs)]
    is_paired = len(shared) >= SAME_PHOTOS * max(len(ours), len(theirs))
    is_paired &= len({*own.labels[shared]}) == len({*reference.labels[rows[shared]]}) == 2
    if is_paired:
        ours, theirs = shared, rows[shared]
    chance, other_chance = own.chance(ours, model), reference.chance(theirs, model)
    if is_paired:
        units = units_of_both(own.data.units[ours], reference.data.units[theirs])
        is_cross_validated = chance.is_cross_validated or other_chance.is_cross_validated
        chance = uncertainty.Chance(units, is_cross_validated)
    first = uncertainty.Scored(own.labels[ours], own.right(model)[:, ours], chance)
    other_right = reference.right(model)[:, theirs]
    other = uncertainty.Scored(reference.labels[theirs], other_right, other_chance)
    difference = uncertainty.Comparison(0.0, 0.0, 0.0, 1.0)
    if not (own.is_constant(model) and reference.is_constant(model)):
        difference = uncertainty.compare_datasets(first, other, is_paired)
    row = dict(zip(DIFFERENCE, astuple(difference), strict=True)) | {"paired": is_paired}
    return row | _survival(own, reference, model, (ours, theirs), chance) if is_paired else row


def _survival(
    own: Results,
    reference: Results,
    model: str,
    pairs: tuple[np.ndarray, np.ndarray],
    chance: uncertainty.Chance,
) -> dict[str, float]:
    """`pairs` are the same photos' rows in each."""
    sides = list(zip((own, reference), pairs, strict=True))
    ours, theirs = (np.array([run.predicted[rows] for run in r.runs[model]]) for r, rows in sides)
    columns = survival.flipped(ours, theirs, chance).columns("flipped")
    person = reference.data.vocabulary.person
    first, other = (survival.leading_categories(r, model, person).iloc[rows] for r, rows in sides)
    same = survival.same_reason(first, other, chance)
    return columns | same.columns("same_reason") if same else columns


def _goes_by(results: dict[str, Results], tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """For each fitted model, the categories that lead in any dataset in which it beats chance."""
    person, rows = next(iter(results.values())).data.vocabulary.person, []
    fitted = (m for own in results.values() for m in own.runs if own.kind(m) not in RULE_KINDS)
    for model in dict.fromkeys(fitted):

        def ranked(dataset: str, also: list[str], model: str = model) -> pd.DataFrame:
            return _ranking(results[dataset], tables[dataset], model, person, also)

        leading = {dataset: ranked(dataset, []).index[:TOP_CATEGORIES] for dataset in results}
        shown = list(dict.fromkeys(name for names in leading.values() for name in names))
        for dataset in (dataset for dataset in results if len(leading[dataset])):
            ranking = ranked(dataset, shown).assign(place=lambda table: range(1, len(table) + 1))
            for category, own in ranking[ranking.index.isin(shown)].iterrows():
                towards = "private" if own.private >= own.public else "public"
                rows.append((model, dataset, category, int(own.place), *own[SHARES], towards))
    return pd.DataFrame(rows, columns=["model", "dataset", "category", "place", *SHARES, "towards"])
