"""Writes all that later stages need, so that they never read photos' lists or detections."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from privlens.settings.loading import Settings
from privlens.stages.job import IfPresent, Job

if TYPE_CHECKING:
    import pandas as pd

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
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    labels: Path
    flagged: Path
    detections: Path
    examined: Path
    concepts: Path | None
    text: Path | None
    searched: Path | None
    optional: dict[str, IfPresent]
    name: str
    folds: int | None
    split_seed: int
    may_grow: bool
    part: str | None  # of a published dataset; each part has its own splits
    person: str
    vocabulary_size: int | None
    confidence: float
    min_score: float | None
    allow_incomplete: bool
    like: str | None


def reads(settings: Settings) -> Reads:
    source, has_concepts = settings.source, settings.uses_concepts
    listed, detected = (Path("data", stage, settings.dataset) for stage in ("dataset", "detect"))
    return Reads(
        labels=listed / "labels.parquet",
        flagged=listed / "flagged.parquet",
        detections=detected / "objects/detections.parquet",
        examined=detected / "objects/examined.parquet",
        concepts=detected / "concepts/concepts.parquet" if has_concepts else None,
        text=detected / "text/read.parquet" if settings.uses_text else None,
        searched=detected / "text/searched.parquet" if settings.uses_text else None,
        optional={
            name: IfPresent(listed / f"{name}.parquet")
            for name in ("own", "groups", "judgements", "subgroups")
        },
        name=settings.dataset,
        folds=source.folds,
        split_seed=source.split_seed,
        may_grow=source.may_grow,
        part=getattr(source, "part", None),
        person=source.person,
        vocabulary_size=source.vocabulary_size,
        confidence=settings.confidence,
        min_score=settings.concepts.min_score if has_concepts else None,
        allow_incomplete=settings.download.allow_incomplete,
        like=source.like and settings.origin(source.like),
    )


def borrowed(given: Reads) -> list[Path]:
    """The splits of the dataset that this one is like."""
    return [Path("data/features", given.like, "photos.parquet")] if given.like else []


def run(job: Job[Reads]) -> None:
    import pandas as pd

    from privlens.core.storage import read_about, read_if_present, read_table, write_table
    from privlens.download.losses import require_enough
    from privlens.features import building, splits
    from privlens.scanning.obscuring import to_obscure

    given = job.reads
    examined = read_table(given.examined)
    require_enough(given.name, examined, given.allow_incomplete)
    listed, placing = _split(job, examined)
    listed = splits.without_leaks(listed)
    splits.require_both_classes(given.name, listed, given.folds)
    photos = listed[listed.lost == ""]
    is_drawn = given.folds or (examined.split == "").all()
    if uneven := splits.unevenness(photos, given.folds) if is_drawn else "":
        log.warning("%s: %s Is a `group` very large?", given.name, uneven)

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
        scored = scored[scored.id.isin(photos.id)]
        listed["lacks_concepts"] = ~listed.id.isin(scored.id)
        roles = {name: entry["role"] for name, entry in concepts["prompts"]["concepts"].items()}
        features, vocabulary = building.with_concepts(
            features, vocabulary, scored, roles, given.min_score
        )
        embeddings = scored.drop(columns="scores")

    regions = boxes
    if given.text and given.searched:
        read = read_table(given.text)
        read = read[read.id.isin(photos.id)]
        listed["lacks_text"] = ~listed.id.isin(read_table(given.searched).id)
        features, vocabulary = building.with_text(features, vocabulary, read)
        regions = pd.concat([boxes, read.assign(counted=False)])

    if (own := read_if_present(given.optional["own"].path)) is not None:
        features, vocabulary = building.with_own(features, vocabulary, own[own.id.isin(photos.id)])
    for name in ("judgements", "subgroups"):
        if (table := read_if_present(path := given.optional[name].path)) is not None:
            write_table(job.extra(path.name), table[table.id.isin(photos.id)], **read_about(path))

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
        detector_versions=detected.get("versions", []),
        uneven_splits=uneven,
        note=" ".join(filter(None, [dataset["note"], detected.get("note")])),
        is_privacyalert=dataset["is_privacyalert"],
    )
    write_table(job.folder / "photos.parquet", listed, **placing)
    write_table(job.folder / "boxes.parquet", building.boxes_to_show(boxes, vocabulary))
    write_table(job.folder / "embeddings.parquet", embeddings)
    write_table(job.folder / "flagged.parquet", read_table(given.flagged))
    # Ready detections get COCO's categories, whether or not their maker looked for people.
    looked_for = detected["categories"] if detected["detector"] else boxes.category.unique()
    obscured = to_obscure(photos.id, regions, features, vocabulary, vocabulary.person in looked_for)
    write_table(job.extra("obscured.parquet"), obscured)


def _split(job: Job[Reads], photos: "pd.DataFrame") -> tuple["pd.DataFrame", dict[str, Any]]:
    """The photos with their splits, and what the next run must know to keep those."""
    import pandas as pd

    from privlens.core.storage import read_about, read_if_present, read_table
    from privlens.features import splits

    given, last = job.reads, job.previous / "photos.parquet"
    groups = read_if_present(given.optional["groups"].path)
    group = "" if groups is None else photos.id.map(groups.set_index("id").group).fillna("")
    earlier, ignores_groups = read_if_present(last), False
    if earlier is not None:
        about = read_about(last)
        is_version_1 = "split_seed" not in about
        if is_version_1 and splits.dealt_with(earlier, given.split_seed):
            ignores_groups = groups is not None  # that column meant nothing to version 1
        elif (about.get("split_seed"), about.get("part")) == (given.split_seed, given.part):
            ignores_groups = about.get("ignores_groups", False)
        else:
            earlier = None
    for path in borrowed(given):
        job.sources.digest(path, replaceable=True)
        about = read_about(path) if path.exists() else {}
        if (about.get("split_seed"), about.get("part")) == (given.split_seed, given.part):
            earlier = pd.concat([read_table(path), earlier]).drop_duplicates("id")
            ignores_groups = about["ignores_groups"]
    photos = photos.assign(group="" if ignores_groups else group)
    photos = splits.assign(photos, given.folds, given.split_seed, earlier, given.may_grow)
    return photos.assign(group=group), {
        "split_seed": given.split_seed,
        "part": given.part,
        "ignores_groups": ignores_groups,
    }
