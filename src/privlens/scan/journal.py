"""What an unfinished `clean` has done so far, so that a rerun need not look at those photos again.

It lies in the user's cache, not among the copies that are to be shared. It holds hashes, kinds
and boxes but no name or path, and is removed when the run ends.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_cache_path

from privlens.core.files import source_digest, value_digest, write_json
from privlens.core.fingerprints import code_digest
from privlens.scan.copies import Planned
from privlens.scan.result import CleanResult, Finding


class Journal:
    def __init__(self, options: object) -> None:
        run = value_digest([options, code_digest("privlens.scan.cleaner")])
        self._folder = user_cache_path("privlens") / "unfinished" / run[:24]

    def record(self, planned: Planned, result: CleanResult) -> None:
        with suppress(OSError):  # without it, a rerun is only slower
            write_json(self._entry(planned), asdict(result) | {"path": "", "copy": ""})

    def recall(self, planned: Planned) -> CleanResult | None:
        """None unless both files are as they were."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            if planned.target.is_file():
                kept = json.loads(self._entry(planned).read_bytes())
                covered, left = (
                    [
                        Finding(f["kind"], f["level"], f["box"] and tuple(f["box"]))
                        for f in kept[key]
                    ]
                    for key in ("covered", "left")
                )
                source, target = map(str, planned)
                return CleanResult(source, target, kept["status"], covered, left, kept["notes"])
        return None

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _entry(self, planned: Planned) -> Path:
        return self._folder / value_digest([source_digest(path) for path in planned])[:32]
