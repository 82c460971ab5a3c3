"""A job's receipt: hashes of all that went into its outputs, and of the outputs themselves.

It lies beside them, and travels with them through git and DVC.
"""

import json
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest, write_json
from privlens.core.version import loaded_versions
from privlens.pipeline.tasks import Task
from privlens.stages.job import Sources

RECEIPT = "receipt.json"
VERSION = 3
# What privlens notes about this machine alone.
LOCAL = Path(".snakemake/privlens")
PARSED_CODE = LOCAL / "code.json"
# What a receipt says of its job apart from other jobs.
OWN_KEYS = ("job", "settings", "setting_names", "code", "sources", "replaceable")
Receipt = dict[str, Any]


def read_receipt(folder: Path) -> Receipt:
    """Empty where there is none, or a damaged one."""
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        is_newer = receipt["version"] > VERSION
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    if is_newer:
        raise PrivlensError(f"{folder / RECEIPT}: written by a later privlens; upgrade to use it")
    return receipt


def write_receipt(task: Task, sources: Sources, extra_outputs: list[Path]) -> None:
    receipt = {
        "version": VERSION,
        "job": [task.rule, task.model, task.run],
        "settings": task.settings_digest(),
        "setting_names": " ".join(task.setting_names),
        "code": task.code,
        "versions": loaded_versions(),
        "sources": sources.needed,
        "replaceable": sources.replaceable,
        "inputs": digests(task.files_read),
        "files": digests([*task.outputs, *extra_outputs], task.folder),
    }
    if task.rule == "build_features":
        # Features may be pulled alone, so they carry what is needed to judge their ancestors.
        receipt["ancestors"] = ancestors(receipt)
    write_json(task.folder / RECEIPT, receipt)
    note_if_sources_are_here(task.folder, receipt)


def digests(paths: list[Path], folder: Path = Path()) -> dict[str, str]:
    # A file without a suffix is a marker, which says something about this machine alone.
    files = sorted({path for path in paths if path.suffix})
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


def ancestors(receipt: Receipt) -> dict[str, Receipt]:
    found: dict[str, Receipt] = {}
    waiting = [Path(name).parent for name in receipt["inputs"]]
    for folder in waiting:
        if folder.as_posix() not in found:
            parent = read_receipt(folder)
            found[folder.as_posix()] = {key: parent.get(key) for key in OWN_KEYS}
            waiting += [Path(name).parent for name in parent.get("inputs", ())]
    return found


def note_if_sources_are_here(folder: Path, receipt: Receipt) -> None:
    """This tells a file that was deleted from one that a clone has never had."""
    names = [name for name, digest in receipt["sources"].items() if digest]
    if names and not (mark := _mark(folder)).exists() and all(Path(n).exists() for n in names):
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def earlier_sources(folder: Path) -> Sources:
    """For a job's next run: the hashes of the files that may be absent without a deletion."""
    last = read_receipt(folder)
    earlier = dict(last.get("replaceable", {}))
    if last and not sources_were_here(folder):
        earlier |= last.get("sources", {})
    return Sources(earlier=earlier)


def sources_were_here(folder: Path) -> bool:
    return _mark(folder).exists()


def _mark(folder: Path) -> Path:
    return LOCAL / "had-sources" / file_digest(folder / RECEIPT)[:32]
