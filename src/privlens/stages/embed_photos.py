"""Embeds each photo's views, once per photo, encoder and detector."""

import logging
from dataclasses import dataclass

from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest
from privlens.settings.study import Settings
from privlens.settings.vision import ConceptSettings, InferenceSettings
from privlens.stages.job import Job, Stage, no_effect

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "ff7d9765855272e16e31e610aa4f34b5a9fccf44a4c9331119a1ae6784865aec"
SHARDS = "views"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    encoder: ConceptSettings
    precision: str
    inference: InferenceSettings = no_effect()


def reads(settings: Settings) -> Reads | None:
    if not settings.uses_concepts:
        return None
    return Reads(
        encoder=settings.concepts.encoder(),
        precision=settings.inference.precision,
        inference=settings.inference.for_a_study(),
    )


def run(job: Job[Reads]) -> None:
    from privlens.core.storage import read_about, read_table, write_table
    from privlens.images.altering import alteration_in
    from privlens.vision.concepts.embedding import embed
    from privlens.vision.region_tables import by_digest
    from privlens.vision.shards import Shards

    given, detections = job.reads, job.input("detections")
    photos = read_table(job.input("examined")).query("lost == ''")
    shards = Shards(job.folder, SHARDS, shard_key(given, read_about(detections)["key"]))
    pending = shards.pending(photos, job.outdated_shards)
    log.info("embedding %d of %d photos", len(pending), len(photos))
    if pending:
        objects = by_digest(read_table(detections), photos)
        detected = sorted(detections.parents[2].glob(f"*/objects/{detections.name}"))
        alter = alteration_in(read_about(detections))
        alike = [about for about in map(read_about, detected) if alteration_in(about) == alter]
        keys = {shard_key(given, about.get("key", "")) for about in alike}
        others = (
            p for key in sorted(keys) for p in Shards(job.folder, SHARDS, key).of_other_datasets()
        )
        embed(pending, objects, shards, others, alter, given.encoder, given.inference, job.threads)
    embedded = photos[photos.sha256.isin(shards.held())]
    if embedded.empty:
        raise PrivlensError("every photo has vanished. Set the dataset's 'concepts' to false")
    job.extra_outputs.extend(shards.paths)
    write_table(
        job.outputs["embedded"],
        embedded[["id", "sha256"]],
        shards=sorted(path.name for path in shards.paths),
        **{fact: shards.noted(fact) for fact in ("revision", "precision", "versions")},
    )


def shard_key(given: Reads, detector_key: str) -> str:
    """The detector's key covers the crops, the precision and any alteration."""
    return value_digest([given.encoder.weights, given.encoder.revision, detector_key, RESULTS])


STAGE = Stage(reads, run)
