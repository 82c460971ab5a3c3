"""What the stages that look at photos have stored. It may be all that is left of a photo."""

from contextlib import suppress
from pathlib import Path

from privlens.core.files import source_digest
from privlens.core.plugins import is_import_path
from privlens.pipeline.freshness import Judge
from privlens.pipeline.receipts import RECEIPT, earlier_sources, read_receipt
from privlens.pipeline.tasks import Task, all_tasks


def finished_photos(download: Task) -> frozenset[str]:
    """The hashes of the photos whose pixels no stage needs. The shards say so, not the receipts:
    a stage may be stale and yet have a result for every photo."""
    if download.settings.explains_on_pixels:  # it may draw any photo
        return frozenset()
    tasks = [task for task in all_tasks(download.settings) if hasattr(task.stage, "SHARDS")]
    tasks = [task for task in tasks if task.name == download.name]
    if not tasks:  # the photos only illustrate the report
        return frozenset(filter(None, read_receipt(download.folder).get("sources", {}).values()))
    detector, *others = tasks
    key = detector.stage.shard_key(detector.reads, earlier_sources(detector.folder))
    keys = [key, *(task.stage.shard_key(task.reads, key) for task in others)]
    return frozenset(set.intersection(*map(_finished_by, tasks, keys)))


def _finished_by(task: Task, key: str) -> set[str]:
    from privlens.vision.shards import Shards, photos_in

    shards = Shards(task.folder, task.stage.SHARDS, key)
    outdated = outdated_shards(task) if hasattr(task.stage, "OUTDATED_WILL_DO") else []
    return photos_in([*shards.paths, *shards.of_other_datasets(), *outdated])


def photos_of_other_datasets(download: Task) -> dict[str, str]:
    """By path, the hashes of their photos that may be absent here without a deletion."""
    receipts = sorted(download.folder.parent.glob(f"*/{RECEIPT}"))
    others = (earlier_sources(path.parent) for path in receipts if path.parent != download.folder)
    return {name: digest for other in others for name, digest in other.earlier.items() if digest}


def outdated_shards(task: Task) -> list[Path]:
    """Those of the job's last run, if only one of our `RESULTS` has been changed since."""
    last = read_receipt(task.folder)
    if not hasattr(task.stage, "SHARDS"):
        return []
    with suppress(LookupError, TypeError, AttributeError):  # a damaged receipt
        users_code = [kind for kind in task.code if is_import_path(kind)]
        is_same_code = all(last["code"][kind] == task.code[kind] for kind in users_code)
        if is_same_code and Judge().has_same_settings(task, last):
            files = {task.folder / name: digest for name, digest in last["files"].items()}
            shards = (path for path in files if path.parent == task.folder / "shards")
            return [path for path in shards if source_digest(path) == files[path]]
    return []
