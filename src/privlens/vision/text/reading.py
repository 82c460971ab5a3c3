"""Reads each photo that has not been read yet. Only kinds and boxes are kept."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa

from privlens.core.regions import Region
from privlens.images.altering import read_altered
from privlens.images.photos import DETAIL_SIDE
from privlens.settings.datasets import Alteration
from privlens.settings.vision import InferenceSettings
from privlens.vision.finder import Observation
from privlens.vision.region_tables import IN_A_SHARD, as_stored
from privlens.vision.runner import Runner
from privlens.vision.shards import Shards
from privlens.vision.text.finder import TextFinder
from privlens.vision.text.kinds import STORED_KINDS

SHARD = pa.schema({"sha256": pa.string(), "boxes": IN_A_SHARD})
ON_THE_PROCESSOR = InferenceSettings(device="cpu", precision="float32")


def read(
    pending: dict[str, Path],
    objects: Mapping[str, list[Region]],
    alter: Alteration | None,
    shards: Shards,
    threads: int,
) -> None:
    """`pending` and `objects` are by the photo's hash."""

    def row(finder: TextFinder, sha256: str) -> dict[str, object]:
        photo = read_altered(pending[sha256], alter, DETAIL_SIDE)
        (found,) = finder.find([photo], [Observation(photo.size, objects[sha256])])
        return {"sha256": sha256, "boxes": as_stored(found.text)}

    runner = Runner(
        lambda _: TextFinder(STORED_KINDS), ON_THE_PROCESSOR, threads, prefer_exports=True
    )
    rows = runner.map(lambda finder, batch: [row(finder, sha256) for sha256 in batch], pending)
    shards.fill(rows, len(pending), SHARD)
