"""`privlens evaluate`: Table 1's columns for anyone's predictions, matched on their ids."""

import logging
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.spreadsheets import Row, Table, fold, loose_id, unique_rows
from privlens.core.votes import is_private_by
from privlens.scoring import uncertainty
from privlens.scoring.metrics import TABLE_1_COLUMNS, scores

ID = ("id", "image", "image name", "filename", "photoid", "photo id")
LABEL = ("label", "privacy", "label 2-class")
PREDICTION = ("prediction", "pred class", "predicted", "pred", "verdict", "y pred")
# They say which photo a row is, so none of them can be its prediction.
ABOUT_THE_PHOTO = {*ID, "path", "url", "split", "fold", ""}
OF_A_RUN = {name: [name] for name in ("model", "seed", "split", "fold")}
WORDS = ("private", "public")
log = logging.getLogger(__name__)


class Predictions(NamedTuple):
    source: Path
    column: str
    by_photo: dict[str, list[int]]  # one for each seed

    def of(self, photos: list[str]) -> np.ndarray:
        """(seeds, photos)."""
        return np.array([self.by_photo[photo] for photo in photos]).T


def evaluate(
    labels: Path | Any,
    predictions: Path | Any,
    against: Path | Any | None = None,
    private_value: int = 1,
    model: str | None = None,
    against_model: str | None = None,
    predicted_private_value: int | None = None,
    votes: str = "half",
) -> dict[str, float]:
    """Each table is a file or a DataFrame. Scores are means over the predictions' seeds."""
    table = Table(labels, {"id": ID, "label": LABEL}, {"annotator": ["annotator"]}, "the labels")
    known = _rows_by_photo(table)
    read = partial(_read_predictions, known, table.path, private_value, predicted_private_value)
    predicted = read(predictions, model, "--model")
    photos = list(predicted.by_photo)
    truth = np.array([_label(known[photo], private_value, votes) for photo in photos])
    if truth.min() == truth.max():
        raise PrivlensError(f"{table.path}: the scored photos are all of one class")
    guesses = predicted.of(photos)
    if predicted.column in LABEL and predicted_private_value is None and (guesses == truth).all():
        raise PrivlensError(
            f"{predicted.source}: its column '{predicted.column}' equals the labels. If it really "
            "holds predictions, name it 'prediction'"
        )
    if warning := uncertainty.tiny_class(truth):
        log.warning("%s", warning)
    by_seed = [scores(truth, seed) for seed in guesses]
    result = {name: float(np.mean([seed[name] for seed in by_seed])) for name in TABLE_1_COLUMNS}
    low, high = uncertainty.interval(truth, guesses == truth)
    result |= {"balanced_accuracy_low": low, "balanced_accuracy_high": high}
    if against is not None or against_model:
        source = predictions if against is None else against
        other = read(source, against_model, "--against-model")
        if unshared := sorted(other.by_photo.keys() ^ set(photos)):
            raise PrivlensError(
                f"{other.source} and {predicted.source} must cover the same photos, but "
                f"{len(unshared)} are in only one, such as '{unshared[0]}'"
            )
        paired = uncertainty.compare(truth, guesses == truth, other.of(photos) == truth)
        result |= {
            "difference": paired.difference,
            "difference_low": paired.low,
            "difference_high": paired.high,
            "p_value": paired.p_value,
        }
    counts = {"scored": len(photos), "missing": len(known) - len(photos)}
    return {name: round(value, 4) + 0.0 for name, value in result.items()} | counts


def _rows_by_photo(table: Table) -> dict[str, list[Row]]:
    """Several for a photo only where each is another annotator's."""
    if "annotator" not in table.columns:
        return {photo: [row] for photo, row in unique_rows(table).items()}
    by_photo: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in table:
        if (first := by_photo[row.id()].setdefault(fold(row["annotator"]), row)) is not row:
            row.refuse(f"the id '{row.id()}' is already used in row {first.line}")
    return {photo: list(rows.values()) for photo, rows in by_photo.items()}


def _label(rows: list[Row], private_value: int, votes: str) -> int:
    private = sum(row.label("label", private_value) for row in rows)
    return int(is_private_by(votes, private, len(rows)))


def _read_predictions(
    known: dict[str, list[Row]],
    labels: Path,
    private_in_labels: int,
    private_value: int | None,
    source: Path | Any,
    model: str | None,
    option: str,
) -> Predictions:
    columns = {"id": ID, "prediction": PREDICTION + LABEL[:2]}
    table = Table(source, columns, OF_A_RUN | {"left out": ["left out"]}, "the predictions")
    column = table.columns["prediction"]
    others = [name for name in table.headings if name not in {column, *ABOUT_THE_PHOTO}]
    if column in LABEL and others:
        table.refuse(
            f"it is unclear whether '{column}' or {' or '.join(map(repr, others))} holds the "
            "predictions. Name that column 'prediction'"
        )
    seeds: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in _rows_of_model(table, model, option):
        photo = photo_named(row.id(), known)
        if photo not in known:
            near = next((other for other in known if loose_id(other) == loose_id(photo)), None)
            hint = f", which has '{near}'; ids must be written alike" if near else ""
            row.refuse(f"the id '{row.id()}' is not in {labels}{hint}")
        if (first := seeds[row["seed"]].setdefault(photo, row)) is not row:
            row.refuse(f"the id '{photo}' is already used in row {first.line}")
    first_seed, *other_seeds = seeds.values()
    if any(seed.keys() != first_seed.keys() for seed in other_seeds):
        raise PrivlensError(f"{table.path}: its seeds do not cover the same photos")
    has_numbers = any(fold(row["prediction"]) not in WORDS for row in first_seed.values())
    if private_value is None and private_in_labels == 0 and has_numbers and column != "prediction":
        raise PrivlensError(
            f"{table.path}: 0 means private in the labels, but what does it mean in this file's "
            f"column '{column}'? Say which number is private with --predicted-private-value"
        )
    private = 1 if private_value is None else private_value
    by_photo = {
        photo: [seed[photo].label("prediction", private) for seed in seeds.values()]
        for photo in first_seed
    }
    return Predictions(table.path, column, by_photo)


def photo_named(written: str, known: Collection[str]) -> str:
    """The authors' files write ids as batch1/<id>."""
    folder, _, name = written.partition("/")
    return name if name and written not in known and folder.startswith("batch") else written


def _rows_of_model(table: Table, model: str | None, option: str) -> list[Row]:
    rows, names = [], set()
    for row in table:
        names.add(row["model"])
        if row["model"] == model or (model is None and len(names) == 1):
            rows.append(row)
    if model is None and len(names) > 1:
        choices = ", ".join(sorted(names))
        raise PrivlensError(
            f"{table.path}: holds several models. Name one with {option}: {choices}"
        )
    if not rows:
        raise PrivlensError(
            f"{table.path}: has no model '{model}'; {suggestion(model or '', names)}"
        )
    # Our own predictions.parquet has the training photos too.
    test = [row for row in rows if row["split"] == "test" and not row["left out"]]
    return test if test and OF_A_RUN.keys() <= table.columns.keys() else rows


def in_words(result: dict[str, float]) -> str:
    lines = [f"{name.replace('_', ' '):<18}{result[name]:7.2f}" for name in TABLE_1_COLUMNS]
    low, high = result["balanced_accuracy_low"], result["balanced_accuracy_high"]
    lines[-1] += f"  (95% interval {low:.1f} to {high:.1f})"
    lines.append(
        f"{result['scored']:,} photos are scored; {result['missing']:,} have no prediction"
    )
    if "difference" in result:
        gain, p_value = result["difference"], result["p_value"]
        low, high = result["difference_low"], result["difference_high"]
        lines.append(
            f"Against the other file: {uncertainty.verdict(gain, p_value)}, {gain:+z.2f} points "
            f"(95% interval {low:+z.1f} to {high:+z.1f}, p = {p_value:.4f})"
        )
    return "\n".join(lines)
