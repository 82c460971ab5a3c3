"""Embeds the views of each photo that has not been embedded yet."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from privlens.core.regions import Region
from privlens.core.storage import read_about, read_table
from privlens.images.altering import read_altered
from privlens.settings.datasets import Alteration
from privlens.settings.vision import ConceptSettings, InferenceSettings
from privlens.vision.concepts.finder import ConceptFinder
from privlens.vision.concepts.views import FIXED_VIEWS
from privlens.vision.finder import Observation
from privlens.vision.runner import Runner
from privlens.vision.shards import Shards
from privlens.vision.weights import exact_revision

SHARD = pa.schema({"sha256": pa.string(), "views": pa.list_(pa.list_(pa.float16()))})


def embed(
    pending: dict[str, Path],
    objects: Mapping[str, list[Region]],
    shards: Shards,
    with_other_detectors: Iterable[Path],
    alter: Alteration | None,
    settings: ConceptSettings,
    inference: InferenceSettings,
    threads: int,
) -> None:
    """`pending` and `objects` are by the photo's hash. Shards that were made `with_other_detectors`
    lend the views that are the same with any."""

    def rows_of(finder: ConceptFinder, batch: list[str]) -> list[dict[str, object]]:
        photos = [read_altered(pending[sha256], alter) for sha256 in batch]
        known = [
            Observation(photo.size, objects[sha256], embeddings=np.array(lent.get(sha256, ())))
            for sha256, photo in zip(batch, photos, strict=True)
        ]
        found = zip(batch, finder.find(photos, known), strict=True)
        return [{"sha256": sha256, "views": list(each.embeddings)} for sha256, each in found]

    revision = exact_revision(settings.weights, settings.revision, shards.noted("revision"))
    settings = settings.model_copy(update={"revision": revision})
    runner = Runner(partial(ConceptFinder, settings), inference, threads, prefer_exports=True)
    made_alike = {"precision": runner.precision, "revision": revision}
    lent = {
        sha256: np.stack(stored[:FIXED_VIEWS])
        for path in with_other_detectors
        if made_alike.items() <= read_about(path).items()
        for sha256, stored in read_table(path).itertuples(index=False)
        if sha256 in pending
    }
    rows = runner.map(rows_of, pending)
    # The precision is asked for with each shard, as NaN may have raised it meanwhile.
    shards.fill(
        rows, len(pending), SHARD, lambda: {"precision": runner.precision, "revision": revision}
    )


def stored_views(index: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Each photo's hash with its (views, dimensions) embeddings."""
    for name in read_about(index)["shards"]:
        for sha256, stored in read_table(index.parent / "shards" / name).itertuples(index=False):
            yield sha256, np.stack(stored)
