"""All runs' predictions and attributions as long tables, for pandas."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa

from privlens.core.storage import write_parts
from privlens.report.analysis.results import Results, Run
from privlens.report.places import DETAILS


def write_tidy_tables(results: Results, folder: Path) -> None:
    photos = results.data.photos[["id", "split", "fold", "label"]].assign(group=results.data.units)

    def predictions(run: Run) -> pd.DataFrame:
        table = photos.assign(probability=run.probability, prediction=run.predicted.astype(int))
        table = table.join(run.explained.drop(columns=["id", "checked"]))
        table = table.assign(left_out=pd.Series(run.left_out, dtype="str"))
        table = table.assign(learns=run.training["learns"])
        return table[table.left_out == ""] if results.kind(run.model) == "predictions" else table

    def attributions(run: Run) -> pd.DataFrame:
        return run.attributions().astype(
            dict.fromkeys(["id", "category", "explainer", "feature"], "str")
        )

    for name, build in (("predictions", predictions), ("attributions", attributions)):
        parts: Iterator[pa.Table] = (_with_run(build(run), run) for run in results.all_runs())
        first = next(parts)
        write_parts(
            folder / f"{name}.parquet",
            first.schema,
            chain([first], parts),
            note=results.data.about["note"],
        )

    scored = [(run, boxes) for run in results.all_runs() if (boxes := run.box_scores()) is not None]
    if tables := [_with_run(boxes, run) for run, boxes in scored]:
        note = results.data.about["note"]
        write_parts(folder / DETAILS / "box_scores.parquet", tables[0].schema, tables, note=note)


def _with_run(table: pd.DataFrame, run: Run) -> pa.Table:
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    arrow = arrow.add_column(0, "seed", pa.repeat(pa.scalar(run.seed, pa.int64()), len(table)))
    return arrow.add_column(0, "model", pa.repeat(run.model, len(table)))
