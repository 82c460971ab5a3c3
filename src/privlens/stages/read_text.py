"""Finds the text and codes in each photo, once per photo and detector."""

import logging
from dataclasses import dataclass

from privlens.core.files import value_digest
from privlens.settings.study import Settings
from privlens.stages.job import Job, Stage

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "text 2"
SHARDS = "places"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    """No setting changes what is read."""


def reads(settings: Settings) -> Reads | None:
    return Reads() if settings.uses_text else None


def run(job: Job[Reads]) -> None:
    from privlens.core.storage import read_about, read_table, write_parts, write_table
    from privlens.images.altering import alteration_in
    from privlens.vision.region_tables import TABLE, all_regions, by_digest
    from privlens.vision.shards import Shards

    detections = job.input("detections")
    photos = read_table(job.input("examined")).query("lost == ''")
    shards = Shards(job.folder, SHARDS, shard_key(job.reads, read_about(detections)["key"]))
    # Earlier code only found a little less, so no photo is fetched again for this stage alone.
    pending = shards.pending(photos, job.outdated_shards, outdated_will_do=True)
    log.info("reading %d of %d photos", len(pending), len(photos))
    if pending:
        from privlens.vision.text.reading import read  # only now are its networks needed

        objects = by_digest(read_table(detections), photos)
        read(pending, objects, alteration_in(read_about(detections)), shards, job.threads)
    job.extra_outputs.extend(shards.paths)
    found, versions = all_regions(shards, photos), shards.noted("versions")
    write_parts(job.outputs["read"], TABLE, found, versions=versions)
    searched = photos[photos.sha256.isin(shards.held())]
    write_table(job.outputs["searched"], searched[["id", "sha256"]])


def shard_key(_: Reads, detector_key: str) -> str:
    return value_digest([detector_key, RESULTS])


STAGE = Stage(reads, run)
