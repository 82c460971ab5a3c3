"""`kind: predictions`: a row of Table 1 from someone else's file."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import Row, Table, fold, loose_id
from privlens.scoring.evaluation import ID, PREDICTION, WORDS, photo_named
from privlens.scoring.metrics import is_private

PROBABILITY = ("probability", "prob")


def read_outside(path: Path, ids: Collection[str], private_value: int | None) -> pd.Series:
    """The probability of private for each id in the file, whether or not it is among `ids`.

    `private_value` is None where it must be asked, as the labels write private as 0.
    """
    table = Table(path, {"id": ID, "answer": PREDICTION + PROBABILITY})
    table.add_columns({"prediction": PREDICTION, "probability": PROBABILITY})
    rows: dict[str, Row] = {}
    for row in table:
        if (first := rows.setdefault(photo_named(row.id(), ids), row)) is not row:
            row.refuse(f"the id '{row.id()}' is already used in row {first.line}")
    _refuse_near_misses(rows, ids)
    if private_value is None and any(fold(row["answer"]) not in WORDS for row in rows.values()):
        raise PrivlensError(
            f"{path}: 0 means private in the dataset's labels, but what does it mean here? "
            "Set the row's 'private_value'"
        )
    private = 1 if private_value is None else private_value
    if "probability" not in table.columns:
        return _verdicts(rows, private)
    # Beside verdicts it may be any score, such as the probability of the predicted class.
    read = Row.number if "prediction" in table.columns else Row.share
    of_1 = pd.Series({photo: read(row, "probability") for photo, row in rows.items()})
    probability = of_1 if private else 1 - of_1
    if "prediction" not in table.columns:
        return probability
    verdicts = _verdicts(rows, private)
    agrees = probability.between(0, 1) & (is_private(probability.to_numpy()) == verdicts)
    return probability if agrees.all() else verdicts


def _verdicts(rows: dict[str, Row], private_value: int) -> pd.Series:
    labels = {photo: row.label("prediction", private_value) for photo, row in rows.items()}
    return pd.Series(labels, dtype=float)


def _refuse_near_misses(rows: dict[str, Row], ids: Collection[str]) -> None:
    absent = {loose_id(photo): photo for photo in ids if photo not in rows}
    for photo, row in rows.items():
        if photo not in ids and (near := absent.get(loose_id(photo))):
            row.refuse(f"the dataset has '{near}' for the id '{photo}'; ids must be written alike")
