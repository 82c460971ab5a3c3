"""Private to whom? The annotators' agreement, the ceiling, and scores on single judgements."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privlens.core.storage import read_about
from privlens.report.analysis.results import Results, Run
from privlens.report.analysis.table1 import highest
from privlens.scoring import uncertainty
from privlens.scoring.agreement import Ceiling, agreement, ceiling
from privlens.scoring.interval import Interval

ASSUMPTION = (
    "The ceiling is the score of a model that knew each photo's true share of “private” votes. It "
    "assumes that those shares follow a beta distribution, and that annotators are drawn at random."
)
SCORE = ["balanced_accuracy", "low", "high"]


@dataclass(frozen=True)
class Annotators:
    people: int
    scored: int  # judgements of test photos
    agreement: float | None  # None where no photo has two judgements
    ceiling: Ceiling | None
    judgements: pd.DataFrame  # by row: SCORE
    newcomers: pd.DataFrame  # by row and number of answers: SCORE, and the judgements scored
    # The first personal row, the best of the others, and their difference with its interval.
    gain: tuple[str, str, Interval] | None

    def as_json(self) -> dict[str, Any]:
        names = ("ceiling", "ceiling_low", "ceiling_high", "ceiling_of_judgements")
        values = [round(value, 4) for value in self.ceiling] if self.ceiling else [None] * 4
        newcomers = self.newcomers.groupby("model")
        return {
            "agreement": self.agreement and round(self.agreement, 4),
            **dict(zip(names, values, strict=True)),
            "judgements": self.judgements.balanced_accuracy.round(4).to_dict(),
            "newcomers": {
                row: own.set_index("answers").balanced_accuracy.round(4).to_dict()
                for row, own in newcomers
            },
        }


def held_out_judgements(results: Results) -> pd.DataFrame:
    table = results.data.judgements
    assert table is not None
    return table[results.test[table.photo]]


def verdicts(results: Results, model: str, judgements: pd.DataFrame) -> np.ndarray:
    """(seeds, judgements). A model that ignores who is asking gives each the photo's verdict."""
    runs = results.runs[model]
    if (own := judged(runs[0], judgements)) is not None:
        return (own.crowd + own.personal > 0).to_numpy()[None]
    return np.array([run.predicted[judgements.photo] for run in runs])


def judged(run: Run, judgements: pd.DataFrame) -> pd.DataFrame | None:
    table = run.detail("judged")
    return table if table is None else judgements.merge(table, "left", ["id", "annotator"])


def annotators(results: Results) -> Annotators | None:
    if (every := results.data.judgements) is None:
        return None
    rule = read_about(results.data.folder / "judgements.parquet")["votes"]
    votes = every.photo.to_numpy(), every.label.to_numpy()
    is_shared = every.photo.duplicated().any()
    test = held_out_judgements(results)
    labels, photos = test.label.to_numpy(), test.photo.to_numpy()
    right = {name: verdicts(results, name, test) == labels for name in results.runs}

    rows = {}
    for name in results.runs:
        own = results.scored(name)[photos]
        rows[name] = _score(labels[own], right[name][:, own], results.chance(photos[own], name))
    table = pd.DataFrame.from_dict(rows, orient="index", columns=SCORE)
    personal = [name for name in results.runs if results.runs[name][0].detail("judged") is not None]
    gain = None
    if personal and (best := highest(results, table.balanced_accuracy.drop(personal))):
        own = results.scored(personal[0], best)[photos]
        chance = results.chance(photos[own], personal[0], best)
        by = uncertainty.compare(
            labels[own], right[personal[0]][:, own], right[best][:, own], chance
        )
        gain = personal[0], best, by.interval
    return Annotators(
        people=every.annotator.nunique(),
        scored=len(test),
        agreement=agreement(*votes, rule) if is_shared else None,
        ceiling=ceiling(*votes, rule, uncertainty.Chance(results.data.units))
        if is_shared
        else None,
        judgements=table,
        newcomers=_newcomers(results, personal, test),
        gain=gain,
    )


def _score(
    labels: np.ndarray, right: np.ndarray, chance: uncertainty.Chance
) -> tuple[float, float, float]:
    """A photo's judgements are in its unit, so they are resampled together."""
    return uncertainty.balanced(labels, right), *uncertainty.interval(labels, right, chance)


def _newcomers(results: Results, models: list[str], test: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name in models:
        table = judged(results.runs[name][0], test)
        assert table is not None
        table = table.dropna()
        for column in table.filter(like="after_") if table.label.nunique() == 2 else ():
            labels = table.label.to_numpy()
            right = (table[column] > 0).to_numpy() == labels
            score = _score(labels, right, results.chance(table.photo.to_numpy(), name))
            rows.append((name, int(column.removeprefix("after_")), *score, len(table)))
    return pd.DataFrame(rows, columns=["model", "answers", *SCORE, "judgements"])
