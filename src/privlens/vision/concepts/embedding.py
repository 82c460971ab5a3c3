"""Embeds the views of each photo that has not been embedded yet."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from privlens.core.boxes import Found
from privlens.core.storage import read_about, read_table
from privlens.images.photos import read_photo
from privlens.settings.vision import ConceptSettings, InferenceSettings
from privlens.vision.concepts.views import CROP_CONFIDENCE, views
from privlens.vision.shards import Shards

SHARD = pa.schema({"sha256": pa.string(), "views": pa.list_(pa.list_(pa.float16()))})
log = logging.getLogger(__name__)


def embed_pending(
    photos: pd.DataFrame,
    detections: pd.DataFrame,
    shards: Shards,
    settings: ConceptSettings,
    inference: InferenceSettings,
    threads: int,
) -> None:
    pending = shards.pending(photos)
    log.info("embedding %d of %d photos", len(pending), len(photos))
    if not pending:
        return
    from privlens.vision.concepts.image_encoder import ImageEncoder  # only now is torch needed
    from privlens.vision.runner import Runner

    ids = dict(zip(photos.sha256, photos.id, strict=True))
    boxes: dict[str, list[Found]] = {}
    for photo, *box in detections[detections.confidence >= CROP_CONFIDENCE].itertuples(index=False):
        boxes.setdefault(photo, []).append(Found(*box))

    def embed(encoder: ImageEncoder, batch: list[tuple[str, Path]]) -> list[dict[str, Any]]:
        looks = {
            sha256: views(read_photo(path), boxes.get(ids[sha256], [])) for sha256, path in batch
        }
        return [
            {"sha256": sha256, "views": list(encoder.embed(images))}
            for sha256, images in looks.items()
        ]

    runner = Runner(partial(ImageEncoder, settings), inference, threads)
    shards.fill(runner.map(embed, pending), len(pending), SHARD, precision=runner.precision)


def stored_views(index: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Each photo's hash with its (views, dimensions) embeddings."""
    for name in read_about(index)["shards"]:
        for sha256, stored in read_table(index.parent / "shards" / name).itertuples(index=False):
            yield sha256, np.stack(stored)
