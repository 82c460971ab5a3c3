"""Writes all that later stages need, so that they never read photos' lists or detections."""

import logging
from dataclasses import asdict

import numpy as np
import pandas as pd

from privlens import splits
from privlens.errors import PrivlensError
from privlens.features import concept_features, object_features
from privlens.pipeline.job import Job
from privlens.spreadsheets import fold
from privlens.storage import read_about, read_table, write_table
from privlens.vocabulary import Vocabulary

MAX_CATEGORIES = 1000
# People are obscured in pictures even where the detector is too unsure to count them.
OBSCURED_CONFIDENCE = 0.25
log = logging.getLogger(__name__)


def build_features(job: Job) -> None:
    settings, source = job.settings, job.settings.source
    listed = splits.assign(
        read_table(job.input("examined.parquet")), source.folds, source.split_seed
    )
    photos = listed[listed.lost == ""]
    splits.require_both_classes(settings.dataset, photos, source.folds)
    _flag_copies(photos, source.folds)

    detected = read_about(job.input("detections.parquet"))
    boxes = read_table(job.input("detections.parquet"))
    boxes = boxes[boxes.id.isin(photos.id)].sort_values(
        ["id", "confidence"], ascending=[True, False]
    )
    boxes["counted"] = boxes.confidence >= settings.confidence
    features = object_features(boxes[boxes.counted])
    objects = _choose_objects(job, detected["categories"], features, photos)
    person = next((name for name in objects if fold(name) == fold(source.person)), source.person)
    features = features[features.category.isin(objects)]

    concepts, roles, embeddings = None, {}, pd.DataFrame(columns=["id", "embedding"])
    if settings.uses_concepts:
        concepts = read_about(job.input("concepts.parquet"))
        concepts["settings"]["min_score"] = min_score = settings.concepts.min_score
        roles = {name: entry["role"] for name, entry in concepts["prompts"]["concepts"].items()}
        if clash := sorted(roles.keys() & objects):
            raise PrivlensError(
                f"{settings.concepts.vocabulary}: rename '{clash[0]}'; it is an object"
            )
        embeddings = read_table(job.input("concepts.parquet"))
        scores = np.stack(embeddings.pop("scores"))
        features = pd.concat(
            [features, concept_features(embeddings.id, [*roles], scores, min_score)]
        )

    dataset = read_about(job.input("labels.parquet"))
    detector = detected["detector"] and detected["detector"] | {"confidence": settings.confidence}
    write_table(
        job.folder / "features.parquet",
        features.sort_values(["id", "category"]),
        vocabulary=asdict(Vocabulary(objects, person, roles)),
        folds=source.folds,
        detector=detector,
        confidence=settings.confidence,
        weights_sha256=detected.get("weights_sha256"),
        concepts=concepts,
        note=" ".join(filter(None, [dataset["note"], detected.get("note")])),
        is_privacyalert=dataset["is_privacyalert"],
    )
    write_table(job.folder / "photos.parquet", listed)
    maybe_person = (boxes.category == person) & (boxes.confidence >= OBSCURED_CONFIDENCE)
    shown = boxes[(boxes.counted & boxes.category.isin(objects)) | maybe_person]
    write_table(job.folder / "boxes.parquet", shown)
    write_table(job.folder / "embeddings.parquet", embeddings)
    write_table(job.folder / "flagged.parquet", read_table(job.input("flagged.parquet")))


def _choose_objects(
    job: Job, names: list[str], features: pd.DataFrame, photos: pd.DataFrame
) -> list[str]:
    source = job.settings.source
    if source.vocabulary_size:
        # Under cross-validation no photo is always a training photo. Labels play no part here.
        training = photos.id if source.folds else photos.id[photos.split == "train"]
        counts = features.category[features.id.isin(training)].value_counts().sort_index()
        commonest = set(counts.nlargest(source.vocabulary_size).index)
        names = [name for name in names if name in commonest or fold(name) == fold(source.person)]
    if not 0 < len(names) <= MAX_CATEGORIES:
        raise PrivlensError(
            f"{job.settings.dataset}: {len(names)} categories, but 1 to {MAX_CATEGORIES} are "
            "possible. The dataset's 'vocabulary_size' keeps only the commonest"
        )
    return names


def _flag_copies(photos: pd.DataFrame, folds: int | None) -> None:
    copies = photos[(photos.sha256 != "") & photos.sha256.duplicated(keep=False)]
    groups = copies.groupby("sha256")
    for _, group in groups:
        log.info("identical bytes: %s", ", ".join(group.id + " (" + group.split + ")"))
    if len(copies):
        across = (groups["fold" if folds else "split"].nunique() > 1).sum()
        log.warning(
            "%d photos have identical bytes under other ids; %d such groups lie across splits, "
            "which inflates test scores. The features log names them",
            len(copies),
            across,
        )
