"""Which results are still right, decided by content and told to Snakemake through file times.

Snakemake compares file times, which neither git nor DVC keeps. So before every run, the
outputs of jobs whose receipts still hold are dated to now, and those of other jobs to long ago.
No file is touched but the outputs that the stages declare.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from privlens.core.files import file_digest, source_digest, write_json
from privlens.pipeline import receipts
from privlens.pipeline.receipts import LOCAL, Receipt, read_receipt
from privlens.pipeline.tasks import Task

SOURCE_DIGESTS = LOCAL / "sources.json"
# Dated to now by every audit. It is the first rule's input, in place of any file of the user's.
CLOCK = LOCAL / "now"
LONG_AGO = 10**18  # nanoseconds: the year 2001
# They cannot run without the user's files, so where those never were, new code waits for them.
READ_USERS_FILES = ("list_photos", "import_detections")


class Judge:
    """Says whether receipts hold. Hashes of users' files are kept while a file is untouched."""

    def __init__(self) -> None:
        self._known: dict[str, list[Any]] = {}
        self._outputs: dict[Path, str | None] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(SOURCE_DIGESTS.read_bytes())

    def is_current(self, task: Task, receipt: Receipt, sources_were_here: bool) -> bool:
        """Whether the job's own settings, code and users' files are those of the receipt."""
        if not self.has_same_settings(task, receipt):
            return False
        sources = receipt["sources"].items()
        is_absent = any(digest and not self._source(name) for name, digest in sources)
        # A file that was never here, as photos are not in a fresh clone, contradicts nothing.
        if is_absent and sources_were_here:
            return False
        return receipt["code"] == task.code or (is_absent and task.rule in READ_USERS_FILES)

    def has_same_settings(self, task: Task, receipt: Receipt) -> bool:
        """And the same bytes in those of the user's files that are here."""
        if receipt.get("job") != [task.rule, task.model, task.run]:
            return False
        known = (receipt.get("setting_names") or "").split()
        if receipt.get("settings") != task.settings_digest(known):
            return False
        files = receipt["sources"] | receipt["replaceable"]
        return all(self._source(name) in (None, digest) for name, digest in files.items())

    def has_own_results(self, task: Task, receipt: Receipt, folder: Path | None = None) -> bool:
        """Whether the receipt holds, apart from the files of earlier jobs. `folder` is where it
        and its files lie, if not in the job's own."""
        folder = folder or task.folder
        return (
            "files" in receipt
            and self.is_current(task, receipt, receipts.sources_were_here(folder))
            and all(self._output(folder / n) == d for n, d in receipt["files"].items())
        )

    def has_same_inputs(self, task: Task, receipt: Receipt) -> bool:
        inputs = {path.as_posix(): self._output(path) for path in task.files_read if path.suffix}
        return inputs == receipt["inputs"]

    def save(self) -> None:
        write_json(SOURCE_DIGESTS, self._known)

    def _output(self, path: Path) -> str | None:
        if path not in self._outputs:
            self._outputs[path] = file_digest(path) if path.is_file() else None
        return self._outputs[path]

    def _source(self, name: str) -> str | None:
        path = Path(name)
        if not os.path.isfile(name):  # noqa: PTH113  (it raises no error)
            return source_digest(path)
        status = path.stat()
        # The time of the last change to a file's status cannot be set, unlike its date.
        state = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self._known.get(name, [None])[0] != state:
            self._known[name] = [state, source_digest(path)]
        return self._known[name][1]


def stale_tasks(tasks: list[Task]) -> list[Task]:
    judge, by_folder = Judge(), {task.folder: task for task in tasks}
    stale: dict[Path, Task] = {}

    def is_fresh(task: Task, receipt: Receipt) -> bool:
        if not judge.has_own_results(task, receipt):
            return False
        receipts.note_if_sources_are_here(task.folder, receipt)
        if any(path.parent in stale for path in task.borrowed):
            return False
        parents = {path.parent for path in task.inputs}
        if "ancestors" in receipt and not all(folder.exists() for folder in parents):
            return all(
                judge.is_current(by_folder[Path(folder)], ancestor, sources_were_here=False)
                for folder, ancestor in receipt["ancestors"].items()
            )
        return (
            not parents & stale.keys()
            and judge.has_same_inputs(task, receipt)
            and ("ancestors" not in receipt or receipt["ancestors"] == receipts.ancestors(receipt))
        )

    for task in tasks:
        stale[task.folder] = task
        with suppress(LookupError, TypeError, AttributeError):  # a damaged receipt
            if is_fresh(task, read_receipt(task.folder)):
                del stale[task.folder]
    judge.save()
    return list(stale.values())


def date_outputs(tasks: list[Task], stale: list[Task]) -> None:
    now, is_stale = time.time_ns(), set(stale)
    CLOCK.touch()
    os.utime(CLOCK, ns=(now, now))
    for task in tasks:
        moment = LONG_AGO if task in is_stale else now
        for path in task.outputs:
            with suppress(FileNotFoundError):
                os.utime(path, ns=(moment, moment), follow_symlinks=False)


def forget_absent_photos(download: Task) -> None:
    """Withdraw `on_disk`, so that a job that needs pixels is preceded by a download."""
    receipt = read_receipt(download.folder)
    photos = receipt.get("sources", {}) | receipt.get("replaceable", {})
    if not all(Path(name).exists() for name, digest in photos.items() if digest):
        (download.folder / "on_disk").unlink(missing_ok=True)
