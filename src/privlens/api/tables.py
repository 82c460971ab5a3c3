"""A workspace's features and results as DataFrames, and the scoring of any predictions."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.files import AnyPath, value_digest
from privlens.core.regions import COLUMNS
from privlens.core.storage import read_table
from privlens.features.boxes import PHOTO_SIZE, box_matrix, box_table
from privlens.features.feature_set import FeatureSet
from privlens.features.matrix import FEATURES, feature_matrix
from privlens.scoring import evaluation

# In a DataFrame's `attrs`: tells a model whether the column `fold` is that of its own dataset.
ORIGIN = "privlens features"


def load_features(
    dataset: AnyPath, *, workspace: AnyPath = ".", boxes: bool = False
) -> pd.DataFrame:
    """A dataset's features, with a row per usable photo and its id as the index.

    The columns are `label` (1 is private), `split`, `fold` and `path`, then `<category> count` and
    `<category> confidence` for every category. Your own features keep their names. A dataset with
    concepts also has `embedding`. `boxes` adds a column of that name, with a list for each photo:
    category, confidence, left, top, width and height, the last four as shares of the photo.
    `dataset` is its name in params.yaml, or its folder in data/features.

    Example:
        >>> features = privlens.load_features("demo")
        >>> features.groupby("person count").label.mean()
    """
    data = FeatureSet.read(_find(dataset, Path(workspace, "data/features"), "features.parquet"))
    names = data.vocabulary.names
    matrix = feature_matrix(data.features, data.photos.id, names).reshape(len(data.photos), -1)
    values = pd.DataFrame(matrix, columns=feature_columns(names))
    values = values.drop(columns=[f"{name} count" for name in data.vocabulary.own])
    values = values.rename(columns={f"{name} confidence": name for name in data.vocabulary.own})
    table = data.photos[["id", "label", "split", "fold", "path"]].join(values).set_index("id")
    if data.about["concepts"]:
        rows = zip(data.matrix("embedding"), data.left_out("embedding"), strict=True)
        table["embedding"] = [None if reason else embedding for embedding, reason in rows]
    if boxes:
        listed = box_table(data.matrix("boxes"), data.vocabulary.objects)
        rows_of, cells = listed.groupby("photo").indices, listed[list(COLUMNS)].to_numpy()
        table["boxes"] = [[*map(tuple, cells[rows_of.get(n, [])])] for n in range(len(table))]
    table.attrs[ORIGIN] = value_digest(data.about)
    return table


def load_results(
    dataset: AnyPath,
    table: Literal[
        "table1", "predictions", "attributions", "explainers", "people", "subgroups"
    ] = "table1",
    *,
    workspace: AnyPath = ".",
) -> pd.DataFrame:
    """One table of a dataset's report. By default Table 1, with a row per model.

    `predictions` has a row per model, seed and photo, and `attributions` one per score.
    `dataset` is its name in params.yaml, or its folder in reports.

    Example:
        >>> privlens.load_results("demo").balanced_accuracy.sort_values()
        >>> privlens.load_results("demo", "predictions").query("split == 'test'")
    """
    reports = Path(workspace, "reports")
    if table in ("predictions", "attributions"):
        return read_table(_find(dataset, reports, f"{table}.parquet"))
    rows = pd.read_csv(_find(dataset, reports, f"{table}.csv"), converters={"model": str})
    return rows.set_index("model") if table == "table1" else rows


def evaluate(
    labels: AnyPath | pd.DataFrame,
    predictions: AnyPath | pd.DataFrame,
    *,
    against: AnyPath | pd.DataFrame | None = None,
    private_value: int = 1,
    model: str | None = None,
    against_model: str | None = None,
    predicted_private_value: int | None = None,
    votes: Literal["any", "half", "majority", "all"] = "half",
    missing: Literal["wrong", "skip"] = "wrong",
    match_by: Literal["id", "path", "name"] | None = None,
) -> pd.Series:
    """Table 1's columns, in percent, for predictions that are matched with labels by their ids.

    `labels` has `id` and `label`, and `predictions` has `id` and `prediction`; an index may serve
    as `id`. `against` adds the paired difference from other predictions. `model` and
    `against_model` choose from a table that holds several models. The others are as on the
    command line.

    Example:
        >>> test = privlens.load_features("demo").query("split == 'test'")
        >>> privlens.evaluate(test, model.predict(test)).balanced_accuracy
    """
    tables = [None if given is None else _table(given) for given in (labels, predictions, against)]
    first, second, third = tables
    options = evaluation.Options(
        private_value, model, against_model, predicted_private_value, votes, missing, match_by
    )
    return pd.Series(evaluation.evaluate(first, second, third, options))


def feature_columns(names: list[str]) -> list[str]:
    return [f"{name} {feature}" for name in names for feature in FEATURES]


def boxes_from_column(column: pd.Series, names: list[str]) -> np.ndarray:
    """The column `boxes` of `load_features` as a model's input."""
    rows = [(number, *box) for number, own in enumerate(column) for box in own]
    photos = pd.DataFrame({"id": range(len(column))} | dict.fromkeys(PHOTO_SIZE, 1))
    return box_matrix(pd.DataFrame(rows, columns=["id", *COLUMNS]), photos, names)


def _table(given: AnyPath | pd.DataFrame) -> Path | pd.DataFrame:
    if not isinstance(given, pd.DataFrame):
        return Path(given).expanduser()
    table = given.drop(columns=["embedding", "boxes"], errors="ignore")
    return table.reset_index(drop=table.index.name in (None, *table.columns))


def _find(dataset: AnyPath, parent: Path, name: str) -> Path:
    for folder in (parent / dataset, Path(dataset)):
        if (folder / name).is_file():
            return folder / name
    raise PrivlensError(
        f"{parent / dataset / name}: not found. Run `snakemake --config dataset={dataset}` first, "
        "or say where the `workspace` is"
    )
