"""Writes all that later stages need, so that they never read photos' lists or detections."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from privlens.settings.loading import Settings
from privlens.stages.job import Job

FOLDER = "data/features/{dataset}"
OUTPUTS = (
    "features.parquet",
    "photos.parquet",
    "boxes.parquet",
    "embeddings.parquet",
    "flagged.parquet",
)
LOG = "features"
KEEPS_PREVIOUS = True


@dataclass(frozen=True)
class Reads:
    labels: Path
    flagged: Path
    detections: Path
    examined: Path
    concepts: Path | None
    name: str
    folds: int | None
    split_seed: int
    may_grow: bool
    person: str
    vocabulary_size: int | None
    confidence: float
    min_score: float | None


def reads(settings: Settings) -> Reads:
    source, has_concepts = settings.source, settings.uses_concepts
    listed, detected = (Path("data", stage, settings.dataset) for stage in ("dataset", "detect"))
    return Reads(
        labels=listed / "labels.parquet",
        flagged=listed / "flagged.parquet",
        detections=detected / "objects/detections.parquet",
        examined=detected / "objects/examined.parquet",
        concepts=detected / "concepts/concepts.parquet" if has_concepts else None,
        name=settings.dataset,
        folds=source.folds,
        split_seed=source.split_seed,
        may_grow=source.may_grow,
        person=source.person,
        vocabulary_size=source.vocabulary_size,
        confidence=settings.confidence,
        min_score=settings.concepts.min_score if has_concepts else None,
    )


def run(job: Job[Reads]) -> None:
    import pandas as pd

    from privlens.core.storage import read_about, read_table, write_table
    from privlens.features import building, splits

    given = job.reads
    listed = splits.assign(
        read_table(given.examined), given.folds, given.split_seed, _earlier(job), given.may_grow
    )
    photos = listed[listed.lost == ""]
    splits.require_both_classes(given.name, photos, given.folds)
    building.log_copies(photos, given.folds)

    detected, boxes = read_about(given.detections), read_table(given.detections)
    boxes = boxes[boxes.id.isin(photos.id)]
    boxes = boxes.sort_values(["id", "confidence"], ascending=[True, False])
    boxes["counted"] = boxes.confidence >= given.confidence
    # Under cross-validation no photo is always a training photo. Labels play no part here.
    training = photos.id if given.folds else photos.id[photos.split == "train"]
    features, vocabulary = building.from_objects(
        boxes, detected["categories"], given.person, given.vocabulary_size, training
    )

    concepts, embeddings = None, pd.DataFrame(columns=["id", "embedding"])
    if given.concepts and given.min_score:
        concepts, scored = read_about(given.concepts), read_table(given.concepts)
        concepts["settings"]["min_score"] = given.min_score
        roles = {name: entry["role"] for name, entry in concepts["prompts"]["concepts"].items()}
        features, vocabulary = building.with_concepts(
            features, vocabulary, scored, roles, given.min_score
        )
        embeddings = scored.drop(columns="scores")

    dataset = read_about(given.labels)
    write_table(
        job.folder / "features.parquet",
        features.sort_values(["id", "category"]),
        vocabulary=asdict(vocabulary),
        folds=given.folds,
        detector=detected["detector"] and detected["detector"] | {"confidence": given.confidence},
        confidence=given.confidence,
        weights_sha256=detected.get("weights_sha256"),
        concepts=concepts,
        note=" ".join(filter(None, [dataset["note"], detected.get("note")])),
        is_privacyalert=dataset["is_privacyalert"],
    )
    write_table(job.folder / "photos.parquet", listed, split_seed=given.split_seed)
    write_table(job.folder / "boxes.parquet", building.boxes_to_show(boxes, vocabulary))
    write_table(job.folder / "embeddings.parquet", embeddings)
    write_table(job.folder / "flagged.parquet", read_table(given.flagged))


def _earlier(job: Job[Reads]) -> Any:
    """The photos as the last run split them, unless it had another seed."""
    from privlens.core.storage import read_about, read_table
    from privlens.features.splits import dealt_with

    if not (path := job.previous / "photos.parquet").exists():
        return None
    photos, seed = read_table(path), read_about(path).get("split_seed")
    wanted = job.reads.split_seed
    return photos if seed == wanted or (seed is None and dealt_with(photos, wanted)) else None
