"""Which results are still right, decided by content and told to Snakemake through file times.

Snakemake compares file times, which neither git nor DVC keeps. So each job leaves a receipt
beside its outputs, and the receipt travels with them. Before every run, `audit` dates the outputs
of jobs whose receipts still hold to now, and all others to long ago. It deletes nothing.
"""

import json
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from privlens.files import file_digest, write_json
from privlens.pipeline.job import Job, source_digest
from privlens.pipeline.recipes import recipe
from privlens.settings.loading import Settings

RECEIPT = "receipt.json"
SOURCE_DIGESTS = Path(".snakemake/privlens/sources.json")
LONG_AGO = 10**18  # nanoseconds: the year 2001
Receipt = dict[str, Any]


def write_receipt(job: Job, rule: str, job_recipe: str, outputs: list[Path]) -> None:
    parents = sorted({path.parent for path in job.inputs if path.parts[0] == "data"})
    receipt = {
        "version": 1,
        "job": [rule, job.model, job.run],
        "recipe": job_recipe,
        "sources": job.sources,
        "parents": {folder.as_posix(): file_digest(folder / RECEIPT) for folder in parents},
        # An empty output is a marker, which says something about this machine alone.
        "files": {
            path.relative_to(job.folder).as_posix(): file_digest(path)
            for path in sorted({*outputs, *job.extra_outputs})
            if path.stat().st_size
        },
    }
    if rule == "build_features":
        # Features may be pulled alone, so they carry what is needed to judge their ancestors.
        receipt["ancestors"] = [
            {key: ancestor[key] for key in ("job", "recipe", "sources")}
            for ancestor in _ancestors(receipt).values()
        ]
    write_json(job.folder / RECEIPT, receipt)


def audit(settings: Settings) -> None:
    sources = _SourceDigests()
    receipt_digest = cache(lambda folder: file_digest(folder / RECEIPT))

    def is_current(receipt: Receipt) -> bool:
        # A user's file that is absent here, as photos are in a fresh clone, contradicts nothing.
        return receipt["recipe"] == recipe(settings, *receipt["job"]) and all(
            sources.digest(name) in (None, digest) for name, digest in receipt["sources"].items()
        )

    @cache
    def is_fresh(folder: Path) -> bool:
        try:
            receipt = _read(folder)
            parents = {Path(name): digest for name, digest in receipt["parents"].items()}
            if "ancestors" in receipt and not all(path.exists() for path in parents):
                if not all(map(is_current, receipt["ancestors"])):
                    return False
                parents = {}
            return (
                is_current(receipt)
                and all(file_digest(folder / name) == d for name, d in receipt["files"].items())
                and all(is_fresh(p) and receipt_digest(p) == d for p, d in parents.items())
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return False  # no receipt, a damaged one, or one for a model that is gone

    now = time.time_ns()
    roots = [*Path("data").glob(f"*/{settings.dataset}"), Path("reports", settings.dataset)]
    for root in (root for root in roots if root.parent.name not in ("photos", "recipes")):
        for folder, _, names in os.walk(root):
            moment = now if is_fresh(Path(folder)) else LONG_AGO
            for name in names:
                os.utime(Path(folder, name), ns=(moment, moment))
    sources.save()


def _read(folder: Path) -> Receipt:
    return json.loads((folder / RECEIPT).read_bytes())


def _ancestors(receipt: Receipt) -> dict[str, Receipt]:
    found = {}
    for folder in receipt["parents"]:
        found[folder] = _read(Path(folder))
        found |= _ancestors(found[folder])
    return found


class _SourceDigests:
    """Hashes of users' files, kept while a file is untouched, so photos are read only once."""

    def __init__(self) -> None:
        self.known: dict[str, list[Any]] = {}
        with suppress(OSError, ValueError):
            self.known = json.loads(SOURCE_DIGESTS.read_bytes())

    def digest(self, name: str) -> str | None:
        path = Path(name)
        if not path.is_file():
            return source_digest(path)
        status = path.stat()
        state = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self.known.get(name, [None])[0] != state:
            self.known[name] = [state, source_digest(path)]
        return self.known[name][1]

    def save(self) -> None:
        write_json(SOURCE_DIGESTS, self.known)
