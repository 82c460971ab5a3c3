"""The paper's claims as measurements, on the test photos: what decides, and where it fails."""

import numpy as np
import pandas as pd

from privlens.report.analysis.attribution import beats_chance, shares
from privlens.report.analysis.results import IG, Results
from privlens.report.words import TITLES
from privlens.settings.models import RULE_KINDS

MOST_PEOPLE_SHOWN = 5
SAME_BOX_IOU = 0.5
MIN_FLAGGED_PHOTOS = 10


def learners(results: Results, table: pd.DataFrame) -> list[str]:
    """The fitted models that collapsed in no seed: only they say anything about the data."""
    fitted = (name for name in results.runs if results.kind(name) not in RULE_KINDS)
    return [name for name in fitted if not table.collapsed[name]]


def behaviour(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """What each row goes by in its first seed, and how far it agrees with the paper's rules."""
    person, rows = results.data.vocabulary.person, {}
    for name, runs in results.runs.items():
        scored = results.scored(name)
        ids, explained = results.data.photos.id[scored], (runs[0].shapley, runs[0].scores(IG))
        exact, approximate = (shares(scores[scores.id.isin(ids)]) for scores in explained)
        if exact.empty:
            top, approximate = "none has an effect" if len(runs[0].shapley) else "", exact
        elif results.kind(name) in RULE_KINDS or beats_chance(table, name):
            top = exact.index[0]
        else:
            top, exact, approximate = "no better than chance", exact[:0], exact[:0]
        empty = [probability for run in runs for probability in run.about["empty"]]
        rows[name] = {
            "Top category": top,
            f"Share to '{person}', Shapley": _share_of(person, exact),
            f"Share to '{person}', IG": _share_of(person, approximate),
            "An empty photo's probability of private": 100 * np.mean(empty) if empty else np.nan,
        }
        for strategy, verdicts in results.strategies.items():
            agreement = np.mean([(run.predicted == verdicts)[scored].mean() for run in runs])
            rows[name][f"Agrees with {TITLES[strategy]}"] = 100 * agreement
    return pd.DataFrame.from_dict(rows, orient="index")


def _share_of(category: str, by_category: pd.Series) -> float:
    return by_category.get(category, 0.0) if len(by_category) else np.nan


def by_people(results: Results) -> pd.DataFrame:
    """Each model's mean private probability, and the true rate, by the number of people."""
    if results.people is None:
        return pd.DataFrame(columns=["people", "model", "private", "photos"])
    columns = {
        name: np.where(results.scored(name), np.mean([run.probability for run in runs], 0), np.nan)
        for name, runs in results.runs.items()
    }
    people = results.people.clip(max=MOST_PEOPLE_SHOWN)
    photos = pd.DataFrame({"true rate": results.labels, **columns, "people": people})
    groups = photos[results.test].groupby("people")
    table = groups.mean().melt(var_name="model", value_name="private", ignore_index=False)
    return table.assign(photos=groups.size()).reset_index()


def error_groups(results: Results) -> dict[str, np.ndarray]:
    if (people := results.people) is None:
        return {}
    private, few = results.labels == 1, np.isin(people, (1, 2))
    groups = {
        "Private, no person": private & (people == 0),
        "Public, one or two people": ~private & few,
        "Crowds (3 or more)": people >= 3,
    }
    groups["The rest"] = ~np.any(list(groups.values()), axis=0)
    return {name: members & results.test for name, members in groups.items()}


def errors(results: Results) -> pd.DataFrame:
    """The mean number of wrong verdicts per group, for the rows that are scored on all of it."""
    wrong = {
        name: np.where(results.scored(name), 1 - results.right(name).mean(0), np.nan)
        for name in results.runs
    }
    return pd.DataFrame(
        {
            f"{group}: of {members.sum():,}": {name: w[members].sum() for name, w in wrong.items()}
            for group, members in error_groups(results).items()
        }
    )


def recall_by_flagged_kind(results: Results) -> pd.DataFrame:
    """The percentage called private, among photos in which people flagged each kind of object."""
    columns = {}
    for kind, ids in results.flagged.groupby("kind").id:
        members = results.data.photos.id.isin(ids).to_numpy() & results.test
        if members.sum() >= MIN_FLAGGED_PHOTOS:
            columns[f"{kind} ({members.sum()})"] = {
                name: 100 * np.mean([run.predicted[own] for run in runs])
                for name, runs in results.runs.items()
                if (own := members & results.scored(name)).any()
            }
    return pd.DataFrame(columns).T


def pointing(results: Results, models: list[str]) -> pd.DataFrame:
    """How often the object that scores most towards private is one that people flagged.

    Chance picks any of the photo's objects. Only photos with two or more offer a choice.
    """
    boxes = results.boxes[results.boxes.counted & results.boxes.id.isin(results.flagged.id)]
    if boxes.empty:
        return pd.DataFrame()
    pairs = boxes.merge(results.data.photos, on="id").merge(
        results.flagged, on="id", suffixes=("", "_flagged")
    )
    overlap = 1.0
    for start, extent, whole in (
        ("left", "width", "photo_width"),
        ("top", "height", "photo_height"),
    ):
        pairs[[start, extent]] = pairs[[start, extent]].div(pairs[whole], axis=0)
        end = np.minimum(
            pairs[start] + pairs[extent], pairs[f"{start}_flagged"] + pairs[f"{extent}_flagged"]
        )
        overlap = overlap * (end - np.maximum(pairs[start], pairs[f"{start}_flagged"])).clip(
            lower=0
        )
    union = pairs.width * pairs.height + pairs.width_flagged * pairs.height_flagged - overlap
    hits = (
        pairs.assign(hit=overlap / union >= SAME_BOX_IOU)
        .groupby(["id", "category"])
        .hit.any()
        .reset_index()
    )
    hits = hits[hits.id.duplicated(keep=False)]
    rows = {}
    for name in models:
        scored = hits.merge(results.runs[name][0].shapley, on=["id", "category"])
        if len(scored):
            top = scored[scored.score == scored.groupby("id").score.transform("max")]
            rows[name] = {
                "Photos": scored.id.nunique(),
                "Top object was flagged": 100 * top.groupby("id").hit.mean().mean(),
                "By chance": 100 * scored.groupby("id").hit.mean().mean(),
            }
    return pd.DataFrame.from_dict(rows, orient="index")
