"""Whether a job's results still hold. Only contents count: neither git nor DVC keeps file times.

Receipts name their inputs, so following them to earlier jobs needs no graph besides the rules.
"""

import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from privlens.core.files import source_digest, write_json
from privlens.pipeline.receipts import LOCAL, Facts, Receipt
from privlens.pipeline.recipes import Recipe
from privlens.settings.study import Settings

KNOWN_DIGESTS = LOCAL / "sources.json"


class Judge:
    """It looks at each file and receipt once, so it is of one moment."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.receipt = cache(Receipt.read)
        self.digest = cache(self._digest)
        self._verdicts: dict[Path, bool] = {}
        self._known: dict[str, list[Any]] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(KNOWN_DIGESTS.read_bytes())

    def holds(self, folder: Path) -> bool:
        """Whether the receipt in this folder does, and those of all jobs before it."""
        if folder not in self._verdicts:
            self._verdicts[folder] = False  # for receipts that name each other in a circle
            self._verdicts[folder] = self.holds_alone(folder) and self._parents_hold(folder)
        return self._verdicts[folder]

    def holds_alone(self, folder: Path) -> bool:
        """Whether its settings, code, inputs and outputs have the receipt's hashes."""
        receipt = self.receipt(folder)
        if not receipt or receipt.is_unfinished:
            return False
        if not self._is_current(receipt) or self.damaged(folder):
            return False
        receipt.note_if_sources_are_here()
        return all(
            self.digest(name) == digest or self._was_not_pulled(Path(name).parent, receipt)
            for name, digest in receipt.inputs.items()
        )

    def damaged(self, folder: Path) -> set[Path]:
        """The job's outputs that have been deleted or altered."""
        receipt = self.receipt(folder) or Receipt()
        files = {folder / name: digest for name, digest in receipt.files.items()}
        return {path for path, digest in files.items() if self.digest(str(path)) != digest}

    def has_same_settings(self, facts: Facts, recipe: Recipe) -> bool:
        """And the same bytes in those of the user's files that are here."""
        files = facts.sources | facts.replaceable
        return (
            facts.rule == recipe.rule
            and facts.settings == recipe.settings_digest(facts.setting_names.split())
            and all(self.digest(name) in (None, digest) for name, digest in files.items())
        )

    def lineage(self, folder: Path) -> dict[Path, Receipt]:
        """Its receipt, and those of the jobs before it, as far as they are here."""
        found, waiting = {}, [folder]
        for each in waiting:
            if each not in found and (receipt := self.receipt(each)):
                found[each] = receipt
                waiting += receipt.parents
        return found

    def ancestors(self, receipt: Receipt) -> dict[str, Facts]:
        """For a receipt that is to carry them."""
        found: dict[str, Facts] = {}
        for parent in receipt.parents:
            for folder, own in self.lineage(parent).items():
                found |= own.ancestors | {str(folder): Facts(**own.model_dump())}
        return dict(sorted(found.items()))

    def save(self) -> None:
        write_json(KNOWN_DIGESTS, self._known)

    def _is_current(self, facts: Facts) -> bool:
        recipe = Recipe.of(self.settings, facts.rule, facts.wildcards)
        if not (recipe and self.has_same_settings(facts, recipe)):
            return False
        is_absent = any(digest and not self.digest(name) for name, digest in facts.sources.items())
        # A file that was never here, as photos are not in a fresh clone, contradicts nothing.
        if is_absent and facts.sources_were_here():
            return False
        return facts.code == recipe.code or (is_absent and recipe.stage.needs_users_files)

    def _parents_hold(self, folder: Path) -> bool:
        receipt = self.receipt(folder)
        assert receipt
        here = [parent for parent in receipt.parents if not self._was_not_pulled(parent, receipt)]
        if not all(map(self.holds, here)):
            return False
        if len(here) < len(receipt.parents):
            return all(map(self._is_current, receipt.ancestors.values()))
        return not receipt.ancestors or receipt.ancestors == self.ancestors(receipt)

    def _was_not_pulled(self, parent: Path, receipt: Receipt) -> bool:
        """One may pull features without what came before, and a dataset without the others."""
        is_of_another = parent.parts[2:3] != (receipt.wildcards.get("dataset"),)
        may_be_absent = receipt.ancestors or (receipt.rule == "train_model" and is_of_another)
        return bool(may_be_absent) and not any(parent.glob("*"))

    def _digest(self, name: str) -> str | None:
        """Hashes are kept between runs, while a file is untouched."""
        if not os.path.isfile(name):  # noqa: PTH113  (it raises no error)
            return source_digest(Path(name))
        status = os.stat(name)  # noqa: PTH116
        # The time of the last change to a file's status cannot be set, unlike its date.
        state = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self._known.get(name, [None])[0] != state:
            self._known[name] = [state, source_digest(Path(name))]
        return self._known[name][1]
