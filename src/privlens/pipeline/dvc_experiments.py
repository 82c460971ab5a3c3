"""`dvc exp run --temp` and `--queue` run in a copy of the workspace that has only git's files."""

from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import source_digest
from privlens.pipeline.receipts import read_receipt
from privlens.pipeline.tasks import Task

COPIES = (".dvc", "tmp", "exps")


def refuse_edited_originals(tasks: list[Task]) -> None:
    """A file that is absent here contradicts no receipt, as in a clone. But if it was edited in the
    workspace itself, the experiment would run on its old contents."""
    copies = next((p for p in Path.cwd().parents if p.parts[-len(COPIES) :] == COPIES), None)
    if copies is None:
        return
    workspace = copies.parents[len(COPIES) - 1]
    for task in tasks:
        for name, digest in read_receipt(task.folder).get("sources", {}).items():
            if not Path(name).exists() and source_digest(workspace / name) not in (None, digest):
                raise PrivlensError(
                    f"{name} has changed, but git does not hold it, so this experiment would use "
                    "its old contents. Run `dvc repro` in the workspace first, or `git add` it"
                )
