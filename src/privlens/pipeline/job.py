"""What a rule hands to its stage."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from privlens.files import file_digest, value_digest
from privlens.settings.loading import FIXED_RUN, Settings


@dataclass(frozen=True)
class Job:
    settings: Settings
    folder: Path
    inputs: list[Path] = field(default_factory=list)
    model: str = ""
    run: str = ""
    threads: int = 1
    # Filled in by the stage, for its receipt.
    sources: dict[str, str | None] = field(default_factory=dict)
    extra_outputs: list[Path] = field(default_factory=list)

    @property
    def seed(self) -> int | None:
        return None if self.run == FIXED_RUN else int(self.run.removeprefix("seed-"))

    def all_inputs(self, name: str) -> list[Path]:
        return [path for path in self.inputs if path.name == name]

    def input(self, name: str) -> Path:
        (path,) = self.all_inputs(name)
        return path

    def watch(self, path: Path) -> Path:
        """Rerun this job when a user's file, or the list of files in a folder, changes."""
        self.sources[str(path)] = source_digest(path)
        return path


def source_digest(path: Path) -> str | None:
    """None for what is absent or cannot be read."""
    try:
        if path.is_dir():
            return value_digest(sorted(_listing(path)))
        return file_digest(path) if path.is_file() else None
    except OSError:
        return None


def _listing(folder: Path) -> Iterator[str]:
    for inner, _, names in os.walk(folder, followlinks=True):
        for name in names:
            if not name.startswith(("._", ".DS_Store")):  # macOS writes these by itself
                yield Path(inner, name).relative_to(folder).as_posix()
