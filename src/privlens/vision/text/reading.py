"""Reads each photo that has not been read yet. Only kinds and boxes are kept."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from privlens.core.boxes import Found
from privlens.core.machine import reuse_freed_memory
from privlens.core.workers import bounded_map
from privlens.images.photos import read_photo
from privlens.vision.detection import BOX
from privlens.vision.shards import Shards
from privlens.vision.text.kinds import DETAIL_SIDE, VEHICLES

SHARD = pa.schema({"sha256": pa.string(), "boxes": pa.list_(pa.struct(BOX))})
log = logging.getLogger(__name__)


def read_pending(
    photos: pd.DataFrame, detections: pd.DataFrame, shards: Shards, threads: int
) -> None:
    pending = shards.pending(photos)
    log.info("reading %d of %d photos", len(pending), len(photos))
    if not pending:
        return
    from privlens.vision.text.reader import Reader  # only now are its networks needed

    ids = dict(zip(photos.sha256, photos.id, strict=True))
    vehicles: dict[str, list[Found]] = {}
    for photo, *box in detections[detections.category.isin(VEHICLES)].itertuples(index=False):
        vehicles.setdefault(photo, []).append(Found(*box))
    reader = Reader()

    def read(entry: tuple[str, Path]) -> dict[str, Any]:
        sha256, path = entry
        boxes = reader.read(read_photo(path, DETAIL_SIDE), vehicles.get(ids[sha256], []))
        return {"sha256": sha256, "boxes": [box._asdict() for box in boxes]}

    reuse_freed_memory()
    with ThreadPoolExecutor(threads) as pool:
        shards.fill(bounded_map(pool, read, pending, ahead=4 * threads), len(pending), SHARD)
