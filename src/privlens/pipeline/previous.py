"""Keeps a job's last outputs while it runs, since Snakemake deletes them beforehand.

They come back if the job fails or is stopped, or finds that nothing it reads has changed.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest, link_or_copy, write_text
from privlens.pipeline.receipts import LOCAL, RECEIPT, Receipt
from privlens.pipeline.tasks import Task

PREVIOUS = LOCAL / "previous"
# Lies with the outputs of a job that is to run because of its receipt, not because it was forced.
STALE = "stale"
FORCED = PREVIOUS / "forced"  # has a file for each rule that the user has forced to run


def set_aside(task: Task, is_stale: bool) -> None:
    if not (task.folder / RECEIPT).exists():
        return _refuse_others_files(task)
    if is_stale or getattr(task.stage, "KEEPS_PREVIOUS", False):
        (PREVIOUS / task.folder).mkdir(parents=True, exist_ok=True)
        for path in filter(Path.exists, [*task.outputs, task.folder / RECEIPT]):
            link_or_copy(path, PREVIOUS / path)
        if is_stale:
            (PREVIOUS / task.folder / STALE).touch()


def note_forced(rules: Iterable[str]) -> None:
    for rule in rules:
        write_text(FORCED / rule, "")


def was_forced(task: Task) -> bool:
    return (FORCED / task.rule).exists()


def was_stale(task: Task) -> bool:
    return (PREVIOUS / task.folder / STALE).exists()


def intact(folder: Path, receipt: Receipt) -> Path:
    """Where a job finds its last outputs, without any that have been altered since."""
    kept = PREVIOUS / folder
    for path in kept.glob("*.parquet"):
        if "files" in receipt and file_digest(path) != receipt["files"].get(path.name):
            path.unlink()
    return kept


def put_back(folder: Path) -> None:
    """The outputs that are missing from a folder, unless its job has finished since."""
    kept, receipt = PREVIOUS / folder, folder / RECEIPT
    if receipt.exists() and receipt.read_bytes() == (kept / RECEIPT).read_bytes():
        for path in kept.iterdir():
            if path.name != STALE and path.is_file() and not (folder / path.name).exists():
                link_or_copy(path, folder / path.name)


def put_all_back() -> None:
    """At the end of a run, or at the start of the one after a kill."""
    for receipt in PREVIOUS.rglob(RECEIPT):
        put_back(receipt.parent.relative_to(PREVIOUS))
    shutil.rmtree(PREVIOUS, ignore_errors=True)


def _refuse_others_files(task: Task) -> None:
    """Without a receipt, only a stored format's stamp shows that a file is ours to replace."""
    for path in task.outputs:
        if path.is_file() and (data := path.read_bytes()) and not _is_stamped(data):
            raise PrivlensError(
                f"{path}: privlens has no record of writing this file, and would replace it. "
                "Move it away"
            )


def _is_stamped(data: bytes) -> bool:
    return b"privlens" in data and (data.startswith(b"PAR1") or data[8:9] == b"{")
