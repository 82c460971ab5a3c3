"""Several datasets as one study: each model's score against the reference, and its reasons."""

from dataclasses import astuple, dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from privlens.core.same_photos import Identities, SameId, units_of_both
from privlens.report.analysis import attribution
from privlens.report.analysis.results import Results
from privlens.report.analysis.shortcuts import Shortcut, shortcuts
from privlens.report.analysis.table1 import CONSTANT_KINDS, INTERVAL, ablations, table_1
from privlens.scoring import uncertainty
from privlens.settings.models import RULE_KINDS

# Two datasets have the same test photos if this share of each one's is in the other.
SAME_PHOTOS = 0.9
TOP_CATEGORIES = 3  # of each dataset
DIFFERENCE = ["difference", "difference_low", "difference_high", "p_value"]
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


def compare(name: str, results: dict[str, Results], origins: dict[str, str]) -> Study:
    """`origins` says which dataset each one is `like`, in the end."""
    tables = {dataset: table_1(own) for dataset, own in results.items()}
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
    )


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
            [*DIFFERENCE, "paired"],
        )
        # A constant verdict cannot differ, so it is no further test to correct for.
        tested = differences.p_value[[m for m in compared if own.kind(m) not in CONSTANT_KINDS]]
        corrected = pd.Series(uncertainty.holm(tested), tested.index).reindex(compared).fillna(1)
        differences["p_value_holm"] = corrected
        differences["against_reference"] = list(
            map(uncertainty.verdict, differences.difference, corrected)
        )
        table = tables[dataset][["balanced_accuracy", *INTERVAL, "photos_scored"]]
        parts.append(table.join(differences).rename_axis("model"))
    scores = pd.concat(parts, keys=results, names=["dataset"]).reset_index()
    return scores.astype(dict.fromkeys([*DIFFERENCE, "p_value_holm"], float))


def _difference(
    own: Results, reference: Results, model: str, rows: np.ndarray
) -> tuple[float | bool, ...]:
    """`rows` gives each of `own`'s photos in the reference, or -1."""
    ours, theirs = np.flatnonzero(own.scored(model)), np.flatnonzero(reference.scored(model))
    shared = ours[np.isin(rows[ours], theirs)]
    is_paired = len(shared) >= SAME_PHOTOS * max(len(ours), len(theirs))
    is_paired &= len({*own.labels[shared]}) == len({*reference.labels[rows[shared]]}) == 2
    if is_paired:
        ours, theirs = shared, rows[shared]
    if own.kind(model) in CONSTANT_KINDS:
        return 0.0, 0.0, 0.0, 1.0, is_paired
    chance, other_chance = own.chance(ours, model), reference.chance(theirs, model)
    if is_paired:
        units = units_of_both(own.data.units[ours], reference.data.units[theirs])
        is_cross_validated = chance.is_cross_validated or other_chance.is_cross_validated
        chance = uncertainty.Chance(units, is_cross_validated)
    first = uncertainty.Scored(own.labels[ours], own.right(model)[:, ours], chance)
    other_right = reference.right(model)[:, theirs]
    other = uncertainty.Scored(reference.labels[theirs], other_right, other_chance)
    return *astuple(uncertainty.compare_datasets(first, other, is_paired)), is_paired


def _goes_by(results: dict[str, Results], tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """For each fitted model, the categories that lead in any dataset in which it beats chance.
    Whatever means a person gets the reference's word for it."""
    person, rows = next(iter(results.values())).data.vocabulary.person, []
    fitted = (m for own in results.values() for m in own.runs if own.kind(m) not in RULE_KINDS)
    for model in dict.fromkeys(fitted):

        def ranked(dataset: str, also: list[str], model: str = model) -> pd.DataFrame:
            ranking = attribution.ranking(results[dataset], tables[dataset], model, also)
            return ranking.rename(index={results[dataset].data.vocabulary.person: person})

        leading = {dataset: ranked(dataset, []).index[:TOP_CATEGORIES] for dataset in results}
        shown = list(dict.fromkeys(name for names in leading.values() for name in names))
        for dataset in (dataset for dataset in results if len(leading[dataset])):
            ranking = ranked(dataset, shown).assign(place=lambda table: range(1, len(table) + 1))
            for category, own in ranking[ranking.index.isin(shown)].iterrows():
                towards = "private" if own.private >= own.public else "public"
                rows.append((model, dataset, category, int(own.place), *own[SHARES], towards))
    return pd.DataFrame(rows, columns=["model", "dataset", "category", "place", *SHARES, "towards"])
