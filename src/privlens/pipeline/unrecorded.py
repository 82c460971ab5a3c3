"""Keeps results that DVC has not recorded yet, as hard links, which take no room.

`dvc exp run` and `dvc checkout --force` delete whatever dvc.lock does not list. What they have
deleted comes back before the next run, if it still holds.
"""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path

from privlens.core.files import link_or_copy
from privlens.pipeline.dvc_files import LOCK
from privlens.pipeline.freshness import Judge
from privlens.pipeline.receipts import LOCAL, RECEIPT, read_receipt
from privlens.pipeline.tasks import Task

KEPT = LOCAL / "unrecorded"
DVC_CACHE = Path(".dvc/cache/files/md5")


def keep(task: Task) -> None:
    """After a job, finished or not. A report is quickly made again."""
    if not LOCK.exists() or task.rule in ("write_report", "write_comparison"):
        return
    files = [*task.folder.glob("shards/*.parquet")]
    if names := read_receipt(task.folder).get("files"):
        files += [task.folder / name for name in (*names, RECEIPT)]
    with suppress(OSError):
        _link_all(files, Path(), KEPT)


def restore(tasks: list[Task]) -> None:
    if not LOCK.exists():  # deleting it with a stage's folder is the way to redo that stage
        shutil.rmtree(KEPT, ignore_errors=True)
    for task in tasks:
        kept = KEPT / task.folder
        if not kept.exists():
            continue
        # Shards are named by their contents, so they can never be the wrong ones.
        shards = [path.relative_to(KEPT) for path in kept.glob("shards/*.parquet")]
        _link_all([path for path in shards if not path.exists()], KEPT, Path())
        if (
            not _is_in_place(kept, task.folder)
            and not _holds(task, task.folder)
            and _holds(task, kept)
        ):
            names = [*read_receipt(kept)["files"], RECEIPT]
            _link_all([task.folder / name for name in names], KEPT, Path())
        if all(map(_is_recorded, filter(Path.is_file, kept.rglob("*")))):
            shutil.rmtree(kept)


def _is_in_place(kept: Path, folder: Path) -> bool:
    """Much quicker to tell than whether a receipt holds."""
    receipt = read_receipt(folder)
    names = receipt.get("files", ())
    return receipt == read_receipt(kept) and all((folder / name).exists() for name in names)


def _holds(task: Task, folder: Path) -> bool:
    judge, receipt = Judge(), read_receipt(folder)
    with suppress(LookupError, TypeError, AttributeError):  # a damaged receipt
        return judge.has_own_results(task, receipt, folder) and judge.has_same_inputs(task, receipt)
    return False


def _is_recorded(path: Path) -> bool:
    with path.open("rb") as stream:
        name = hashlib.file_digest(stream, "md5").hexdigest()
    return (DVC_CACHE / name[:2] / name[2:]).exists()


def _link_all(files: list[Path], source: Path, target: Path) -> None:
    for file in files:
        if (source / file).is_file():
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            (target / file).unlink(missing_ok=True)
            link_or_copy(source / file, target / file)
