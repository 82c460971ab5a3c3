"""Anyone's predictions, for `privlens evaluate` and for a row of `kind: predictions`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.joining import HEADINGS, Manifest, Names, name_columns
from privlens.core.spreadsheets import Row, Table, fold, fold_value
from privlens.scoring.metrics import is_private

PREDICTION = ("prediction", "pred class", "predicted", "pred", "verdict", "y pred")
PROBABILITY = ("probability", "prob")
LABEL = ("label", "privacy")  # may hold the predictions, if no other column can
# A report's own predictions.parquet has them all.
OF_A_RUN = ("model", "seed", "split", "fold", "group", "learns", "left out")
# They say which photo a row is, so none of them can be its prediction.
ABOUT_THE_PHOTO = {*HEADINGS, "url", "split", "fold", "group", ""}
WORDS = ("private", "public")


class PredictionFile:
    """One model's rows, joined to the manifest. `option` is how the user names the `model`."""

    def __init__(
        self, source: Path | Any, manifest: Manifest, model: str | None = None, option: str = ""
    ) -> None:
        required = {"id": [*HEADINGS], "answer": (*PREDICTION, *PROBABILITY, *LABEL)}
        table = Table(source, required, {name: [name] for name in OF_A_RUN}, "the predictions")
        self.path, self.column = table.path, table.columns["answer"]
        others = [name for name in table.headings if name not in {self.column, *ABOUT_THE_PHOTO}]
        if self.column in LABEL and others:
            table.refuse(
                f"it is unclear whether '{self.column}' or {' or '.join(map(repr, others))} holds "
                "the predictions. Name that column 'prediction'"
            )
        table.add_columns({"probability": PROBABILITY})
        self._columns = table.columns
        kinds = name_columns(table)
        self.unlisted: list[Row] = []
        # For each seed, the rows that give an answer, by their photos.
        self._seeds: list[dict[str, Row]] = []
        for rows in _rows_by_seed(table, model, option):
            offered = [Names(kinds[name], [row.name(name) for row in rows]) for name in kinds]
            photos = manifest.join(self.path, offered, [f"row {row.line}" for row in rows], "")
            pairs = list(zip(photos, rows, strict=True))
            self.unlisted = [row for photo, row in pairs if not photo]
            self.rows = {photo: row for photo, row in pairs if photo}
            self._seeds.append({photo: row for photo, row in self.rows.items() if row["answer"]})
        if self.rows and not any(self._seeds):
            raise PrivlensError(f"{self.path}: its column '{self.column}' holds no prediction")
        if any(seed.keys() != self._seeds[0].keys() for seed in self._seeds):
            raise PrivlensError(f"{self.path}: its seeds do not cover the same photos")

    @property
    def seeds(self) -> int:
        return len(self._seeds)

    @property
    def has_numbers(self) -> bool:
        """Rather than the words private and public."""
        return any(fold(row["answer"]) not in WORDS for row in self._seeds[0].values())

    @property
    def is_a_reports(self) -> bool:
        """Such a file itself says which photos are scored."""
        return set(OF_A_RUN) - {"group", "learns"} <= self._columns.keys()

    @property
    def is_cross_validated(self) -> bool:
        folds = {row["fold"] for row in self.rows.values() if fold(row["learns"]) != "false"}
        return len(folds) > 1

    def splits(self) -> dict[str, str]:
        """Of the photos for which the file names one."""
        return {photo: row.split() for photo, row in self.rows.items() if row["split"]}

    def probabilities(self, private_value: int) -> pd.DataFrame:
        """Of private, with a row per photo that has an answer and a column per seed."""
        by_seed = [self._probabilities(rows, private_value) for rows in self._seeds]
        return pd.concat(by_seed, axis=1)

    def _probabilities(self, rows: dict[str, Row], private_value: int) -> pd.Series:
        if self.column in PROBABILITY:
            of_1 = pd.Series(
                {photo: row.share("answer") for photo, row in rows.items()}, dtype=float
            )
            return of_1 if private_value else 1 - of_1
        labels = {photo: row.label("prediction", private_value) for photo, row in rows.items()}
        verdicts = pd.Series(labels, dtype=float)
        if not rows or not all(row["probability"] for row in rows.values()):
            return verdicts
        # Beside verdicts it may be any score, such as the probability of the predicted class.
        of_1 = pd.Series({photo: row.number("probability") for photo, row in rows.items()})
        probability = of_1 if private_value else 1 - of_1
        agrees = probability.between(0, 1) & (is_private(probability.to_numpy()) == verdicts)
        return probability if agrees.all() else verdicts


def learnt_from(file: PredictionFile, scored: pd.Index, split: str, skip: str) -> pd.Index:
    """Those of the `scored` photos that the file puts into another split. It stops for any, and
    names the setting `skip`, unless that is empty."""
    splits = file.splits()
    elsewhere = scored[[splits.get(photo, split) != split for photo in scored]]
    if len(elsewhere) and skip:
        raise PrivlensError(
            f"{file.path}: {len(elsewhere):,} of the photos to score are in another split there, "
            f"such as '{elsewhere[0]}', so its model may have learnt them. {skip} leaves them out"
        )
    return elsewhere


def _rows_by_seed(table: Table, model: str | None, option: str) -> list[list[Row]]:
    by_seed, names = defaultdict(list), set()
    for row in table:
        names.add(row["model"])
        if row["model"] == model or (model is None and len(names) == 1):
            row.blank_missing(["answer", "probability", "split"])
            row.cells["prediction"] = row["answer"]  # as messages call it
            by_seed[fold_value(row["seed"])].append(row)
    if model is None and len(names) > 1:
        advice = f"Name one with {option}" if option else "Keep the rows of one"
        raise PrivlensError(
            f"{table.path}: holds several models. {advice}: {', '.join(sorted(names))}"
        )
    if not by_seed:
        raise PrivlensError(
            f"{table.path}: has no model '{model}'; {suggestion(model or '', names)}"
        )
    return list(by_seed.values())
