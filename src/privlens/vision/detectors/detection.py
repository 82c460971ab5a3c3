"""Runs a detector on the photos that it has not seen."""

import logging
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from privlens.core.errors import PrivlensError
from privlens.download.losses import VANISHED
from privlens.images.altering import read_altered
from privlens.images.photos import UnreadablePhoto
from privlens.settings.datasets import Alteration
from privlens.settings.vision import DetectorSettings, FromTheHub, InferenceSettings
from privlens.vision.detectors.base import ObjectFinder
from privlens.vision.finder import observe
from privlens.vision.region_tables import IN_A_SHARD, as_stored
from privlens.vision.runner import Runner
from privlens.vision.shards import Shards
from privlens.vision.weights import exact_revision

SHARD = pa.schema(
    {
        "sha256": pa.string(),
        "unreadable": pa.string(),
        "photo_width": pa.int32(),
        "photo_height": pa.int32(),
        "precision": pa.string(),
        "boxes": IN_A_SHARD,
    }
)
log = logging.getLogger(__name__)


def detect(
    pending: dict[str, Path],
    shards: Shards,
    settings: DetectorSettings,
    alter: Alteration | None,
    inference: InferenceSettings,
    threads: int,
) -> None:
    revision = None
    if isinstance(settings, FromTheHub):  # a branch moves on, so the shards name its commit
        revision = exact_revision(settings.weights, settings.revision, shards.noted("revision"))
        settings = settings.model_copy(update={"revision": revision})
    runner = Runner(partial(ObjectFinder, settings), inference, threads, prefer_exports=True)
    detector = runner.finders[0].detector
    if shards.noted("weights_sha256") not in ([], [detector.weights_sha256]):
        raise PrivlensError(
            f"{getattr(settings, 'weights', settings.kind)}: these weights are not those that "
            "found the stored boxes. Name a `revision` or a file, so that all photos get the same"
        )
    about = {
        "categories": detector.categories,
        "weights_sha256": detector.weights_sha256,
        "revision": revision,
    }
    rows = runner.map(partial(_rows, alter), pending.items())
    shards.fill(rows, len(pending), SHARD, lambda: about)


def _rows(
    alter: Alteration | None, finder: ObjectFinder, batch: list[tuple[str, Path]]
) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    photos = {}
    for sha256, path in batch:
        try:
            photos[sha256] = read_altered(path, alter)
        except UnreadablePhoto as error:
            rows.append({"sha256": sha256, "unreadable": str(error), "boxes": []})
    for sha256, found in zip(photos, observe(finder, [*photos.values()]), strict=True):
        size = {"photo_width": found.size[0], "photo_height": found.size[1]}
        rows.append({"sha256": sha256, **size, "boxes": as_stored(found.objects)})
    return [row | {"precision": finder.detector.precision} for row in rows]


def examined(shards: Shards, photos: pd.DataFrame) -> pd.DataFrame:
    """The photos with their sizes, or with the reason for which they have no boxes."""
    seen = pa.concat_tables(table.drop_columns("boxes") for table in shards.tables()).to_pandas()
    photos = photos.merge(seen.drop_duplicates("sha256"), on="sha256", how="left")
    photos.loc[(photos.lost == "") & photos.precision.isna(), "lost"] = VANISHED
    unreadable = photos.unreadable.notna()
    photos.loc[unreadable, "lost"] = "unreadable"
    photos["detail"] = photos.detail.mask(unreadable, photos.unreadable)
    for photo in photos[unreadable].itertuples():
        log.info("%s is left out: %s", photo.path, photo.detail)
    photos = photos.fillna({"photo_width": 0, "photo_height": 0, "precision": ""})
    return photos.drop(columns="unreadable").astype({"photo_width": int, "photo_height": int})
