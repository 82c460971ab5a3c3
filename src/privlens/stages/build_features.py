"""Writes all that later stages need, so that they never read photos' lists or detections."""

import logging
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from privlens.core.errors import PrivlensError
from privlens.settings.study import Settings
from privlens.stages.job import Job, Stage, if_set

if TYPE_CHECKING:
    import pandas as pd

KEPT_SPLITS = (
    "Photos keep the splits of an earlier run, or of the dataset that this one is like. Another "
    "`split_seed` draws all of them anew"
)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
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
    uses_text: bool
    origin_of_splits: str | None
    is_confidence_stated: bool
    frozen_from: str | None = if_set()


def reads(settings: Settings) -> Reads:
    source = settings.source
    return Reads(
        name=settings.dataset,
        folds=source.folds,
        split_seed=source.split_seed,
        may_grow=source.may_grow,
        part=getattr(source, "part", None),
        person=source.person,
        vocabulary_size=source.vocabulary_size,
        confidence=settings.confidence,
        min_score=settings.concepts.min_score if settings.uses_concepts else None,
        allow_incomplete=settings.download.allow_incomplete,
        uses_text=settings.uses_text,
        origin_of_splits=settings.origin_of_splits,
        is_confidence_stated=source.confidence is not None or settings.detector is not None,
        frozen_from=settings.frozen_from,
    )


def run(job: Job[Reads]) -> None:
    import pandas as pd

    from privlens.core.storage import read_about, read_table, write_table
    from privlens.download.losses import require_enough
    from privlens.features import building, splits, tags

    given = job.reads
    examined = read_table(job.input("examined"))
    if path := job.optional("appearances"):
        examined = examined.merge(read_table(path), "left", "sha256").fillna({"appearance": ""})
    require_enough(given.name, examined, given.allow_incomplete)
    listed, placing, is_kept = _split(job, examined)
    listed = splits.without_leaks(listed)
    splits.require_both_classes(given.name, listed, given.folds, KEPT_SPLITS if is_kept else "")
    photos = listed[listed.lost == ""]
    is_drawn = given.folds or (examined.split == "").all()
    if uneven := splits.unevenness(photos, given.folds) if is_drawn else "":
        log.warning("%s: %s Is a `group` very large?", given.name, uneven)

    detected = read_about(job.input("detections"))
    boxes = read_table(job.input("detections"))
    if not given.is_confidence_stated:
        building.refuse_faint_boxes(given.name, boxes)
    boxes = boxes[boxes.id.isin(photos.id)]
    boxes = boxes.sort_values(["id", "confidence"], ascending=[True, False])
    boxes["counted"] = boxes.confidence >= given.confidence
    # Under cross-validation no photo is always a training photo. Labels play no part here.
    is_training = photos.split == "train"
    training = photos.id[is_training] if is_training.any() else photos.id
    features, vocabulary = building.from_objects(
        boxes, detected["categories"], given.person, given.vocabulary_size, training
    )

    concepts, embeddings = None, pd.DataFrame(columns=["id", "embedding"])
    if given.min_score:
        concepts = read_about(job.input("concepts"))
        scored = read_table(job.input("concepts"))
        concepts["settings"]["min_score"] = given.min_score
        scored = scored[scored.id.isin(photos.id)]
        listed["lacks_concepts"] = ~listed.id.isin(scored.id)
        roles = {name: entry["role"] for name, entry in concepts["prompts"]["concepts"].items()}
        features, vocabulary = building.with_concepts(
            features, vocabulary, scored, roles, given.min_score
        )
        embeddings = scored.drop(columns="scores")

    regions = boxes
    if given.uses_text:
        read = read_table(job.input("text"))
        read = read[read.id.isin(photos.id)]
        listed["lacks_text"] = ~listed.id.isin(read_table(job.input("searched")).id)
        features, vocabulary = building.with_text(features, vocabulary, read)
        regions = pd.concat([boxes, read.assign(counted=False)])

    if path := job.optional("own"):
        own = read_table(path)
        features, vocabulary = building.with_own(features, vocabulary, own[own.id.isin(photos.id)])
    if path := job.optional("tags"):
        tagged = read_table(path)
        tagged = tagged[tagged.id.isin(photos.id)]
        chosen = tags.chosen_tags(tagged, photos, given.folds, given.vocabulary_size)
        features, vocabulary = tags.with_tags(features, vocabulary, tagged, chosen)
    for name in ("judgements", "subgroups"):
        if path := job.optional(name):
            table = read_table(path)
            write_table(job.extra(path.name), table[table.id.isin(photos.id)], **read_about(path))

    dataset = read_about(job.input("labels"))
    notes = [dataset["note"], detected.get("note"), _how_it_differs(given, detected.get("alter"))]
    write_table(
        job.outputs["features"],
        features.sort_values(["id", "category"]),
        vocabulary=asdict(vocabulary),
        folds=given.folds,
        detector=detected["detector"] and detected["detector"] | {"confidence": given.confidence},
        confidence=given.confidence,
        weights_sha256=detected.get("weights_sha256"),
        concepts=concepts,
        detector_versions=detected.get("versions", []),
        uneven_splits=uneven,
        note=" ".join(filter(None, notes)),
        alter=detected.get("alter"),
        frozen_from=given.frozen_from,
        is_privacyalert=dataset["is_privacyalert"],
    )
    write_table(job.outputs["photos"], listed, **placing)
    write_table(job.outputs["boxes"], building.boxes_to_show(boxes, vocabulary))
    write_table(job.outputs["embeddings"], embeddings)
    write_table(job.outputs["flagged"], read_table(job.input("flagged")))
    # Ready detections get COCO's categories, whether or not their maker looked for people.
    looked_for = detected["categories"] if detected["detector"] else boxes.category.unique()
    regions = regions[regions.counted | (regions.confidence >= building.OBSCURED_CONFIDENCE)]
    write_table(job.outputs["regions"], regions, knows_people=vocabulary.person in looked_for)


def _how_it_differs(given: Reads, alter: dict[str, float] | None) -> str:
    changes = ", ".join(f"{name} {value:g}" for name, value in (alter or {}).items())
    altered = f"The photos are altered ({changes})." if alter else ""
    frozen = f"The models are those trained on {given.frozen_from}." if given.frozen_from else ""
    return f"{altered} {frozen}".strip()


def _split(job: Job[Reads], photos: "pd.DataFrame") -> tuple["pd.DataFrame", dict[str, Any], bool]:
    """The photos with their splits, what the next run must know to keep those, and whether any
    were kept."""
    import pandas as pd

    from privlens.core.storage import read_about, read_table
    from privlens.features import splits

    given = job.reads
    groups = read_table(path) if (path := job.optional("groups")) else None
    group = "" if groups is None else photos.id.map(groups.set_index("id").group).fillna("")
    earlier, about = _stored_splits(job)
    # That column meant nothing to version 1.
    ignores_groups = about.get("ignores_groups", "split_seed" not in about and groups is not None)
    ignores_groups &= earlier is not None
    # Earlier releases drew splits of its own for a dataset that ran before its origin.
    has_own_splits = earlier is not None and about.get("has_own_splits", True)
    if given.origin_of_splits:
        origins = read_table(job.input("origins_splits"))
        tables = [earlier, origins] if has_own_splits else [origins, earlier]
        earlier = pd.concat(tables).drop_duplicates("id")
        if not has_own_splits:
            ignores_groups = read_about(job.input("origins_splits"))["ignores_groups"]
    photos = photos.assign(group="" if ignores_groups else group)
    photos = splits.assign(photos, given.folds, given.split_seed, earlier, given.may_grow)
    placing = {"split_seed": given.split_seed, "part": given.part, "ignores_groups": ignores_groups}
    placing["has_own_splits"] = has_own_splits and given.origin_of_splits is not None
    return photos.assign(group=group), placing, earlier is not None


def _stored_splits(job: Job[Reads]) -> tuple["pd.DataFrame | None", dict[str, Any]]:
    """Those of the last run with their facts, unless the settings ask for others."""
    from privlens.core.storage import read_about, read_table
    from privlens.features import splits

    given, last = job.reads, job.outputs["photos"]
    if last in job.damaged:
        raise PrivlensError(
            f"{last}: this file holds the splits, and is missing or damaged. Drawn "
            "anew, they could make test photos into training photos. Restore it with `dvc checkout "
            f"--force features@{given.name}`, or delete {job.folder} to draw them anew"
        )
    if not last.exists():
        return None, {}
    table, about = read_table(last), read_about(last)
    if "split_seed" in about:
        is_same = (about["split_seed"], about.get("part")) == (given.split_seed, given.part)
    else:  # version 1
        is_same = splits.dealt_with(table, given.split_seed)
    return (table, about) if is_same else (None, {})


STAGE = Stage(reads, run)
