"""Finds the text and codes in each photo, once per photo and detector."""

import logging
from dataclasses import dataclass
from pathlib import Path

from privlens.core.files import value_digest
from privlens.settings.loading import Settings
from privlens.stages.job import Job

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "text 2"
FOLDER = "data/detect/{dataset}/text"
OUTPUTS = ("read.parquet", "searched.parquet")
LOG = "text"
SHARDS = "places"
# Earlier code only found a little less, so no photo is fetched again for this stage alone.
OUTDATED_WILL_DO = True
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    on_disk: Path
    detections: Path  # plates are looked for on vehicles
    examined: Path


def reads(settings: Settings) -> Reads:
    objects = Path("data/detect", settings.dataset, "objects")
    return Reads(
        on_disk=Path("data/download", settings.dataset, "on_disk"),
        detections=objects / "detections.parquet",
        examined=objects / "examined.parquet",
    )


def run(job: Job[Reads]) -> None:
    from privlens.core.storage import read_about, read_table, write_parts, write_table
    from privlens.vision.region_tables import TABLE, all_regions, by_digest
    from privlens.vision.shards import Shards

    given = job.reads
    photos = read_table(given.examined).query("lost == ''")
    shards = Shards(job.folder, SHARDS, shard_key(given, read_about(given.detections)["key"]))
    pending = shards.pending(photos, job.outdated_shards, OUTDATED_WILL_DO)
    log.info("reading %d of %d photos", len(pending), len(photos))
    if pending:
        from privlens.vision.text.reading import read  # only now are its networks needed

        read(pending, by_digest(read_table(given.detections), photos), shards, job.threads)
    job.extra_outputs.extend(shards.paths)
    found, versions = all_regions(shards, photos), shards.noted("versions")
    write_parts(job.folder / "read.parquet", TABLE, found, versions=versions)
    searched = photos[photos.sha256.isin(shards.held())]
    write_table(job.folder / "searched.parquet", searched[["id", "sha256"]])


def shard_key(_: Reads, detector_key: str) -> str:
    return value_digest([detector_key, RESULTS])
