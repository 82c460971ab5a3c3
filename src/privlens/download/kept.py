"""data/kept/: what has been learnt from photos, outside the folders that DVC manages.

DVC deletes from those whatever it has not recorded, and a detection may be all that is left of a
photo. So each shard has a hard link here, and a table says which file had which hash. Everything
here is named by its contents, so nothing can be out of date, and nothing is ever put back:
jobs look here as they look among other datasets' results.
"""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from privlens.core.files import atomic, link_or_copy, value_digest
from privlens.core.storage import read_table, write_table

KEPT = Path("data/kept")
COLUMNS = ["path", "sha256", "appearance"]


def keep_shards(shards: Iterable[Path], kept: Path = KEPT) -> None:
    for shard in shards:
        if not (kept / shard.name).exists():
            with atomic(kept / shard.name) as scratch:
                link_or_copy(shard, scratch)


def keep_photos(photos: pd.DataFrame, appearances: pd.DataFrame | None) -> None:
    """For photos that may be absent though nobody has deleted them. Only new rows are added."""
    table = photos.loc[photos.sha256 != "", ["path", "sha256"]]
    if appearances is not None:
        table = table.merge(appearances, "left", "sha256")
    table = table.reindex(columns=COLUMNS).fillna("").astype("str")
    marked = table.merge(kept_photos(), "left", indicator="side")
    if len(new := marked.loc[marked.side == "left_only", COLUMNS]):
        write_table(KEPT / f"seen.{value_digest(new.to_numpy().tolist())[:16]}.parquet", new)


def kept_photos() -> pd.DataFrame:
    tables = map(read_table, sorted(KEPT.glob("seen.*.parquet")))
    return pd.concat([pd.DataFrame(columns=COLUMNS, dtype="str"), *tables])
