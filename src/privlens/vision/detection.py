"""Runs a detector on the photos that it has not seen, and gathers all boxes in one table."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privlens.core.boxes import Found
from privlens.images.photos import UnreadablePhoto, read_photo
from privlens.settings.vision import DetectorSettings, InferenceSettings
from privlens.vision.detector import Detector, build_detector
from privlens.vision.shards import Shards

BOX = [("category", pa.string()), *((name, pa.float64()) for name in Found._fields[1:])]
SHARD = pa.schema(
    {
        "sha256": pa.string(),
        "unreadable": pa.string(),
        "photo_width": pa.int32(),
        "photo_height": pa.int32(),
        "precision": pa.string(),
        "boxes": pa.list_(pa.struct(BOX)),
    }
)
DETECTIONS = pa.schema([("id", pa.string()), *BOX])
log = logging.getLogger(__name__)


def detect_pending(
    photos: pd.DataFrame,
    shards: Shards,
    settings: DetectorSettings,
    inference: InferenceSettings,
    threads: int,
) -> None:
    pending = shards.pending(photos)
    log.info("detecting %d of %d photos", len(pending), len(photos))
    if not pending:
        return
    from privlens.vision.runner import Runner  # only now is torch needed

    runner: Runner[Detector] = Runner(partial(build_detector, settings), inference, threads)
    detector = runner.networks[0]
    about = {"categories": detector.categories, "weights_sha256": detector.weights_sha256}
    shards.fill(runner.map(_examine, pending), len(pending), SHARD, **about)


def _examine(detector: Detector, batch: list[tuple[str, Path]]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    photos = {}
    for sha256, path in batch:
        try:
            photos[sha256] = read_photo(path)
        except UnreadablePhoto as error:
            rows.append({"sha256": sha256, "unreadable": str(error), "boxes": []})
    for (sha256, photo), boxes in zip(
        photos.items(), detector.detect([*photos.values()]), strict=True
    ):
        size = {"photo_width": photo.size[0], "photo_height": photo.size[1]}
        rows.append({"sha256": sha256, **size, "boxes": [box._asdict() for box in boxes]})
    return [row | {"precision": detector.precision} for row in rows]


def all_boxes(shards: Shards, photos: pd.DataFrame) -> Iterator[pa.Table]:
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
            yield pa.table([owners, *lists.flatten().flatten()], schema=DETECTIONS)


def examined(shards: Shards, photos: pd.DataFrame) -> pd.DataFrame:
    seen = pa.concat_tables(table.drop_columns("boxes") for table in shards.tables()).to_pandas()
    photos = photos.merge(seen.drop_duplicates("sha256"), on="sha256", how="left")
    unreadable = photos.unreadable.notna()
    photos.loc[unreadable, "lost"] = "unreadable"
    photos["detail"] = photos.detail.mask(unreadable, photos.unreadable)
    for photo in photos[unreadable].itertuples():
        log.warning("%s is left out: %s", photo.path, photo.detail)
    photos = photos.fillna({"photo_width": 0, "photo_height": 0, "precision": ""})
    return photos.drop(columns="unreadable").astype({"photo_width": int, "photo_height": int})
