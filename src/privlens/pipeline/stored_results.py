"""Which photos need not be fetched, as the stages that look at photos have stored their results."""

from pathlib import Path

from privlens.core.plugins import is_import_path
from privlens.pipeline.judge import Judge
from privlens.pipeline.receipts import RECEIPT, Receipt
from privlens.pipeline.recipes import Recipe
from privlens.stages import detect_objects, embed_photos, read_text
from privlens.stages.job import Sources

LOOK_AT_PHOTOS = {
    "detect_objects": "data/detect/{dataset}/objects",
    "embed_photos": "data/detect/{dataset}/embeddings",
    "read_text": "data/detect/{dataset}/text",
    "explain_on_pixels": "data/explain/{dataset}/_on_pixels",
}


def jobs_on_photos(judge: Judge, wildcards: dict[str, str]) -> dict[Path, Recipe]:
    """Of one dataset, by their folders."""
    return {
        Path(folder.format(**wildcards)): recipe
        for rule, folder in LOOK_AT_PHOTOS.items()
        if (recipe := Recipe.of(judge.settings, rule, wildcards))
    }


def lacks_photos(judge: Judge, download: Receipt) -> bool:
    """Whether a job is about to look at photos, and some of them are not on disk."""
    if all(map(judge.holds, jobs_on_photos(judge, download.wildcards))):
        return False
    photos = download.sources | download.replaceable
    return not all(Path(name).exists() for name, digest in photos.items() if digest)


def finished_photos(judge: Judge, download: Recipe, last: Receipt) -> frozenset[str]:
    """The hashes of the photos whose pixels no stage needs. The shards say so, not the receipts:
    a stage may be stale and yet have a result for every photo."""
    from privlens.vision.shards import Shards, photos_in

    if download.settings.explains_on_pixels:  # it may draw any photo
        return frozenset()
    jobs = jobs_on_photos(judge, download.wildcards)
    if not jobs:  # the photos only illustrate the report
        return frozenset(filter(None, last.sources.values()))
    finished, key = [], ""
    for folder, recipe in jobs.items():
        outdated = []
        if recipe.rule == "detect_objects":
            key = detect_objects.shard_key(recipe.reads, earlier_sources(judge, folder))
            shards = Shards(folder, detect_objects.SHARDS, key)
        elif recipe.rule == "embed_photos":
            shards = Shards(folder, embed_photos.SHARDS, embed_photos.shard_key(recipe.reads, key))
        else:
            shards = Shards(folder, read_text.SHARDS, read_text.shard_key(recipe.reads, key))
            outdated = outdated_shards(judge, folder, recipe)
        finished.append(photos_in([*shards.paths, *shards.of_other_datasets(), *outdated]))
    return frozenset(set.intersection(*finished))


def earlier_sources(judge: Judge, folder: Path) -> Sources:
    last = judge.receipt(folder)
    return Sources(earlier=last.absent_without_deletion() if last else {})


def photos_of_other_datasets(judge: Judge, download: Path) -> dict[str, str]:
    """By path, the hashes of their photos that may be absent here without a deletion."""
    folders = [path.parent for path in sorted(download.parent.glob(f"*/{RECEIPT}"))]
    others = (earlier_sources(judge, folder).earlier for folder in folders if folder != download)
    return {name: digest for other in others for name, digest in other.items() if digest}


def outdated_shards(judge: Judge, folder: Path, recipe: Recipe) -> list[Path]:
    """Those of the job's last run, if only one of our `RESULTS` has been changed since."""
    last = judge.receipt(folder)
    if not (last and judge.has_same_settings(last, recipe)):
        return []
    if any(
        last.code.get(kind) != recipe.code[kind] for kind in filter(is_import_path, recipe.code)
    ):
        return []
    shards = {folder / name for name in last.files if name.startswith("shards/")}
    return sorted(shards - judge.damaged(folder))
