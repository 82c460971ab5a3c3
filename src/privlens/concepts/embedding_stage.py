"""Embeds the views of each photo that has not been embedded yet."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from privlens.concepts.views import CROP_CONFIDENCE, views
from privlens.detection.base import Found
from privlens.files import value_digest
from privlens.inference.shards import Shards
from privlens.photos import read_photo
from privlens.pipeline.job import Job
from privlens.pipeline.recipes import code_digest
from privlens.storage import read_about, read_table, write_table

SHARD = pa.schema({"sha256": pa.string(), "views": pa.list_(pa.list_(pa.float16()))})
log = logging.getLogger(__name__)


def embed_photos(job: Job) -> None:
    settings = job.settings.concepts
    photos = read_table(job.input("examined.parquet")).query("lost == ''")
    crops_from = read_about(job.input("detections.parquet"))["key"]
    code = code_digest(["privlens.concepts.image_encoder", "privlens.concepts.views"])
    shards = Shards(
        job, "views", value_digest([settings.weights, settings.revision, crops_from, code])
    )
    pending = shards.pending(photos)
    log.info("embedding %d of %d photos", len(pending), len(photos))
    if pending:
        _embed(job, shards, pending, dict(zip(photos.sha256, photos.id, strict=True)))
    names = sorted(path.name for path in shards.paths)
    write_table(job.folder / "embedded.parquet", photos[["id", "sha256"]], shards=names)


def _embed(job: Job, shards: Shards, pending: list[tuple[str, Path]], ids: dict[str, str]) -> None:
    from privlens.concepts.image_encoder import ImageEncoder  # only now is torch needed
    from privlens.inference.runner import Runner

    detections = read_table(job.input("detections.parquet"))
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

    runner = Runner(
        partial(ImageEncoder, job.settings.concepts), job.settings.inference, job.threads
    )
    shards.fill(runner.map(embed, pending), len(pending), SHARD, precision=runner.precision)
