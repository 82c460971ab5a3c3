"""`privlens evaluate`: Table 1's columns for anyone's predictions, matched on their ids."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.joining import Manifest, MatchBy
from privlens.core.same_photos import units
from privlens.core.spreadsheets import Row, Table, fold_value
from privlens.core.votes import is_private_by
from privlens.scoring import uncertainty
from privlens.scoring.interval import LEVEL, Interval
from privlens.scoring.metrics import TABLE_1_COLUMNS, is_private, scores
from privlens.scoring.predictions import LABEL, PredictionFile, learnt_from

ID = ("id", "image", "image name", "filename", "photoid", "photo id")
AUTHORS_LABEL = "label 2-class"
AUTHORS_SPLITS = {"0": "train", "1": "val", "2": "test"}
OF_THE_PHOTO = ("path", "group", "sha256", "appearance")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """As `privlens evaluate --help` describes them."""

    private_value: int = 1
    model: str | None = None
    against_model: str | None = None
    predicted_private_value: int | None = None
    votes: str = "half"
    missing: Literal["wrong", "skip"] = "wrong"
    match_by: MatchBy | None = None


def evaluate(
    labels: Path | Any, predictions: Path | Any, against: Path | Any | None, options: Options
) -> dict[str, float]:
    """Each table is a file or a DataFrame. Scores are means over the predictions' seeds."""
    photos = _read_labels(labels, options)
    manifest = Manifest(photos.path.to_dict(), (), options.match_by, "--match-by")
    files = [PredictionFile(predictions, manifest, options.model, "--model")]
    if against is not None or options.against_model:
        source = predictions if against is None else against
        files.append(PredictionFile(source, manifest, options.against_model, "--against-model"))
    photos, split = _held_out(photos, files)
    verdicts = [_verdicts(file, photos, split, options) for file in files]
    own = verdicts[0]
    truth = _labels_of(own.index, photos)
    is_the_truth = own.dropna().eq(photos.label[own.dropna().index], axis=0).all(axis=None)
    if is_the_truth and files[0].column in LABEL and options.predicted_private_value is None:
        raise PrivlensError(
            f"{files[0].path}: its column '{files[0].column}' equals the labels. If it really "
            "holds predictions, name it 'prediction'"
        )
    chance = _chance(photos.loc[own.index], files[:1])
    if warning := uncertainty.tiny_class(truth, chance):
        log.warning("%s", warning)
    guesses = _with_gaps_as_wrong(own, truth)
    by_seed = [scores(truth, seed) for seed in guesses]
    result = {name: float(np.mean([seed[name] for seed in by_seed])) for name in TABLE_1_COLUMNS}
    low, high = uncertainty.interval(truth, guesses == truth, chance)
    result |= {"balanced_accuracy_low": low, "balanced_accuracy_high": high}
    if len(files) > 1:
        shared = own.index.intersection(verdicts[1].index)
        truth = _labels_of(shared, photos)
        first, other = (_with_gaps_as_wrong(each.loc[shared], truth) == truth for each in verdicts)
        paired = uncertainty.compare(truth, first, other, _chance(photos.loc[shared], files))
        result |= {
            "difference": paired.difference,
            "difference_low": paired.low,
            "difference_high": paired.high,
            "p_value": paired.p_value,
        }
    counts = {"scored": len(own), "missing": len(photos) - int(own.iloc[:, 0].count())}
    counts["counted_wrong"] = int(own.iloc[:, 0].isna().sum())
    return {name: round(value, 4) + 0.0 for name, value in result.items()} | counts


def _read_labels(source: Path | Any, options: Options) -> pd.DataFrame:
    """By id: `label`, `split`, `is_lost`, and what recognises a photo."""
    optional = {name: [name] for name in ("annotator", "split", "lost", *OF_THE_PHOTO)}
    table = Table(source, {"id": ID, "label": (*LABEL, AUTHORS_LABEL)}, optional, "the labels")
    is_the_authors = table.columns["label"] == AUTHORS_LABEL
    if is_the_authors:
        table.add_columns({"split code": ["original"]})
    # A photo has several rows only where each is another annotator's.
    by_photo: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in table:
        row.blank_missing(["split", *OF_THE_PHOTO])
        if (first := by_photo[row.id()].setdefault(fold_value(row["annotator"]), row)) is not row:
            row.refuse(f"the id '{row.id()}' is already used in row {first.line}")
    photos = {}
    for photo, by_annotator in by_photo.items():
        rows = list(by_annotator.values())
        is_lost = bool(rows[0]["lost"]) or (is_the_authors and rows[0].number("label") == -1)
        private = 0 if is_lost else sum(row.label("label", options.private_value) for row in rows)
        stated = max(row.split() if row["split"] else "" for row in rows)
        photos[photo] = {
            "label": int(is_private_by(options.votes, private, len(rows))),
            "split": stated or AUTHORS_SPLITS.get(rows[0]["split code"], ""),
            "is_lost": is_lost,
            **{column: max(row[column] for row in rows) for column in OF_THE_PHOTO},
        }
    return pd.DataFrame.from_dict(photos, orient="index")


def _held_out(photos: pd.DataFrame, files: list[PredictionFile]) -> tuple[pd.DataFrame, str]:
    """The photos to score, and their split: the test, or else the latest that was predicted.
    A report's file says where each photo lay, whatever the labels were given."""
    for file in files:
        if file.unlisted:
            row = file.unlisted[0]
            row.refuse(f"the id '{row['id']}' is not among the labels")
    theirs = pd.Series(files[0].splits(), dtype="str").reindex(photos.index, fill_value="")
    split = theirs if files[0].is_a_reports else photos.split.where(photos.split != "", theirs)
    predicted = set(split[split.index.isin(files[0].rows)])
    latest = next((name for name in ("test", "val", "train") if name in predicted), "")
    is_held_out = split.isin([latest] if files[0].is_a_reports else [latest, ""])
    return photos[is_held_out & ~photos.is_lost], latest


def _verdicts(
    file: PredictionFile, photos: pd.DataFrame, split: str, options: Options
) -> pd.DataFrame:
    """A row per photo that is scored, and a column per seed: 1, 0, or NaN for no prediction."""
    private_value = options.predicted_private_value
    is_in_doubt = options.private_value == 0 and file.has_numbers and file.column != "prediction"
    if private_value is None and is_in_doubt:
        raise PrivlensError(
            f"{file.path}: 0 means private in the labels, but what does it mean in this file's "
            f"column '{file.column}'? Say which number is private with --predicted-private-value"
        )
    probability = file.probabilities(1 if private_value is None else private_value)
    verdicts = is_private(probability).astype(float).reindex(photos.index)
    skips = options.missing == "skip"
    if skips or file.is_a_reports:
        verdicts = verdicts.dropna()
    left_out = learnt_from(file, photos.index, split or "test", "" if skips else "--missing skip")
    left_out = left_out.union([photo for photo, row in file.rows.items() if row["left out"]])
    return verdicts.drop(left_out, errors="ignore")


def _labels_of(scored: pd.Index, photos: pd.DataFrame) -> np.ndarray:
    truth = photos.label[scored].to_numpy()
    if len(set(truth)) < 2:
        raise PrivlensError("the scored photos are all of one class")
    return truth


def _with_gaps_as_wrong(verdicts: pd.DataFrame, truth: np.ndarray) -> np.ndarray:
    """(seeds, photos)."""
    return np.where(verdicts.isna().T, 1 - truth, verdicts.T).astype(int)


def _chance(photos: pd.DataFrame, files: list[PredictionFile]) -> uncertainty.Chance:
    theirs = {photo: row["group"] for photo, row in files[0].rows.items()}
    groups = [group or theirs.get(photo, "") for photo, group in photos.group.items()]
    table = photos.assign(group=list(map(fold_value, groups))).reset_index(names="id")
    return uncertainty.Chance(units(table), any(file.is_cross_validated for file in files))


def in_words(result: dict[str, float]) -> str:
    lines = [f"{name.replace('_', ' '):<18}{result[name]:7.2f}" for name in TABLE_1_COLUMNS]
    lines[-1] += f"  ({LEVEL} {Interval.of(result, 'balanced_accuracy').ends()})"
    lines.append(
        f"{result['scored']:,} photos are scored; {result['missing']:,} have no prediction"
    )
    if result["counted_wrong"]:
        lines[-1] += ", and count as wrong. --missing skip leaves them out"
    if "difference" in result:
        gain, p_value = result["difference"], result["p_value"]
        change = Interval.of(result, "difference").as_a_change()
        lines.append(
            f"Against the other file: {uncertainty.verdict(gain, p_value)}, {change}, "
            f"p = {p_value:.4f}"
        )
    return "\n".join(lines)
