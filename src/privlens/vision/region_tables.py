"""Regions as the stages store them: per photo in shards, and then as one table."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privlens.core.regions import COLUMNS, Region
from privlens.vision.shards import Shards

FIELDS = [("category", pa.string()), *((name, pa.float64()) for name in COLUMNS[1:])]
IN_A_SHARD = pa.list_(pa.struct(FIELDS))
TABLE = pa.schema([("id", pa.string()), *FIELDS])


def as_stored(regions: list[Region]) -> list[dict[str, object]]:
    return [dict(zip(COLUMNS, region.as_row(), strict=True)) for region in regions]


def by_digest(table: pd.DataFrame, photos: pd.DataFrame) -> dict[str, list[Region]]:
    """A table's regions for each photo's hash. Photos without any get an empty list."""
    digests = {photo: sha256 for sha256, photo in dict(photos[["sha256", "id"]].to_numpy()).items()}
    regions = defaultdict(list)
    for photo, kind, confidence, left, top, width, height in table.itertuples(index=False):
        if photo in digests:
            regions[digests[photo]].append(Region(kind, confidence, (left, top, width, height)))
    return regions


def all_regions(shards: Shards, photos: pd.DataFrame) -> Iterator[pa.Table]:
    ids: dict[str, list[str]] = {}
    for photo, sha256 in zip(photos.id, photos.sha256, strict=True):
        ids.setdefault(sha256, []).append(photo)
    for table in shards.tables():
        digests = table["sha256"].to_pylist()
        pairs = [
            (row, photo) for row, sha256 in enumerate(digests) for photo in ids.pop(sha256, [])
        ]
        if pairs:
            rows, names = zip(*pairs, strict=True)
            lists = table["boxes"].take(list(rows)).combine_chunks()
            owners = pa.array(names).take(pc.list_parent_indices(lists))
            yield pa.table([owners, *lists.flatten().flatten()], schema=TABLE)
