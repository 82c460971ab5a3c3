"""`privlens evaluate`: Table 1's columns for anyone's predictions, matched on their ids."""

import logging
from pathlib import Path

import numpy as np

from privlens import uncertainty
from privlens.errors import PrivlensError
from privlens.metrics import TABLE_1_COLUMNS, scores
from privlens.spreadsheets import Row, loose_id, read_rows, unique_rows

ID = ("id", "image", "image name", "filename", "photoid", "photo id")
LABEL = ("label", "privacy", "label 2-class")
PREDICTION = ("prediction", "pred class", "predicted", "pred", "verdict", "label", "privacy")
log = logging.getLogger(__name__)


def evaluate(
    labels: Path, predictions: Path, against: Path | None = None, private_value: int = 1
) -> dict[str, float]:
    known = unique_rows(read_rows(labels, {"id": ID, "label": LABEL}))
    predicted = _read_predictions(predictions, known, labels)
    if len(predicted) < len(known):
        log.warning(
            "%s: %d of the %d photos in %s have no prediction and are not scored",
            *(predictions, len(known) - len(predicted), len(known), labels),
        )
    truth = np.array([known[photo].label("label", private_value) for photo in predicted])
    if truth.min() == truth.max():
        raise PrivlensError(f"{labels}: the scored photos are all of one class")
    guesses = np.array(list(predicted.values()))
    measured = scores(truth, guesses)
    result = {column: measured[column] for column in TABLE_1_COLUMNS}
    low, high = uncertainty.interval(truth, guesses == truth)
    result |= {"balanced_accuracy_low": low, "balanced_accuracy_high": high}
    if against:
        other = _read_predictions(against, known, labels)
        if unshared := sorted(other.keys() ^ predicted.keys()):
            raise PrivlensError(
                f"{against} and {predictions} must cover the same photos, but {len(unshared)} "
                f"are in only one, such as '{unshared[0]}'"
            )
        other_guesses = np.array([other[photo] for photo in predicted])
        paired = uncertainty.compare(truth, guesses == truth, other_guesses == truth)
        result |= {
            "difference": paired.difference,
            "difference_low": paired.low,
            "difference_high": paired.high,
            "p_value": paired.p_value,
        }
    return {name: round(value, 4) for name, value in result.items()}


def _read_predictions(path: Path, known: dict[str, Row], labels: Path) -> dict[str, int]:
    rows: dict[str, Row] = {}
    for row in read_rows(path, {"id": ID, "prediction": PREDICTION}):
        # The authors' files write ids as batch1/<id>.
        folder, _, name = row.id().partition("/")
        photo = name if row.id() not in known and folder.startswith("batch") else row.id()
        if photo not in known:
            near = next((other for other in known if loose_id(other) == loose_id(photo)), None)
            hint = f", which has '{near}'; ids must be written alike" if near else ""
            row.refuse(f"the id '{row.id()}' is not in {labels}{hint}")
        if (first := rows.setdefault(photo, row)) is not row:
            row.refuse(f"the id '{photo}' is already used in row {first.line}")
    return {photo: row.label("prediction") for photo, row in rows.items()}


def in_words(result: dict[str, float]) -> str:
    lines = [f"{name.replace('_', ' '):<18}{result[name]:7.2f}" for name in TABLE_1_COLUMNS]
    low, high = result["balanced_accuracy_low"], result["balanced_accuracy_high"]
    lines[-1] += f"  (95% interval {low:.1f} to {high:.1f})"
    if "difference" in result:
        gain, p_value = result["difference"], result["p_value"]
        low, high = result["difference_low"], result["difference_high"]
        lines.append(
            f"Against the other file: {uncertainty.verdict(gain, p_value)}, {gain:+.2f} points "
            f"(95% interval {low:+.1f} to {high:+.1f}, p = {p_value:.4f})"
        )
    return "\n".join(lines)
