"""Embeds each photo's views, once per photo, encoder and detector."""

from dataclasses import dataclass
from pathlib import Path

from privlens.core.files import value_digest
from privlens.core.fingerprints import results_digest
from privlens.settings.loading import Settings
from privlens.settings.vision import ConceptSettings, InferenceSettings
from privlens.stages.job import Job, no_effect

FOLDER = "data/detect/{dataset}/embeddings"
OUTPUTS = ("embedded.parquet",)
LOG = "embed"
PHOTOS_SEEN = "embedded.parquet"


@dataclass(frozen=True)
class Reads:
    on_disk: Path
    detections: Path
    examined: Path
    encoder: ConceptSettings
    precision: str
    inference: InferenceSettings = no_effect()


def reads(settings: Settings) -> Reads:
    objects = Path("data/detect", settings.dataset, "objects")
    return Reads(
        on_disk=Path("data/download", settings.dataset, "on_disk"),
        detections=objects / "detections.parquet",
        examined=objects / "examined.parquet",
        encoder=settings.concepts.encoder(),
        precision=settings.inference.precision,
        inference=settings.inference,
    )


def run(job: Job[Reads]) -> None:
    from privlens.core.storage import read_about, read_table, write_table
    from privlens.vision.concepts import embedding
    from privlens.vision.shards import Shards

    given = job.reads
    photos = read_table(given.examined).query("lost == ''")
    # The detector's key covers the crops and the precision.
    key = [given.encoder.weights, given.encoder.revision, read_about(given.detections)["key"]]
    shards = Shards(job.folder, "views", value_digest([*key, results_digest(embedding.__name__)]))
    detections = read_table(given.detections)
    embedding.embed_pending(photos, detections, shards, given.encoder, given.inference, job.threads)
    job.extra_outputs.extend(shards.paths)
    names = sorted(path.name for path in shards.paths)
    write_table(job.folder / "embedded.parquet", photos[["id", "sha256"]], shards=names)
