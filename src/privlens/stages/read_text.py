"""Finds the text and codes in each photo, once per photo and detector."""

from dataclasses import dataclass
from pathlib import Path

from privlens.core.files import value_digest
from privlens.core.fingerprints import results_digest
from privlens.settings.loading import Settings
from privlens.stages.job import Job

FOLDER = "data/detect/{dataset}/text"
OUTPUTS = ("read.parquet", "searched.parquet")
LOG = "text"
PHOTOS_SEEN = "searched.parquet"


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
    from privlens.vision.detection import DETECTIONS, all_boxes
    from privlens.vision.shards import Shards
    from privlens.vision.text import reading

    given = job.reads
    photos = read_table(given.examined).query("lost == ''")
    key = value_digest([read_about(given.detections)["key"], results_digest(reading.__name__)])
    shards = Shards(job.folder, "places", key)
    reading.read_pending(photos, read_table(given.detections), shards, job.threads)
    job.extra_outputs.extend(shards.paths)
    write_parts(job.folder / "read.parquet", DETECTIONS, all_boxes(shards, photos))
    write_table(job.folder / "searched.parquet", photos[["id", "sha256"]])
