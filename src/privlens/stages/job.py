"""What a stage is handed, and the marks with which it declares what it reads."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from privlens.core.files import source_digest

Reads = TypeVar("Reads")


class Code(str):
    """An import path that the settings chose. Its source is part of the recipe."""


@dataclass(frozen=True)
class IfPresent:
    """A file that an earlier stage writes only for some datasets, as one of its extra outputs."""

    path: Path


def no_effect() -> Any:
    """Marks a field of `Reads` that changes how the work goes, but not its result."""
    return field(compare=False)


@dataclass(frozen=True)
class Sources:
    """The user's files that a job has read, with their hashes. A change to one reruns the job."""

    needed: dict[str, str | None] = field(default_factory=dict)
    # Downloaded photos and weights. Results outlive them.
    replaceable: dict[str, str | None] = field(default_factory=dict)
    # Those of the job's last run, for files that are absent now but not because of a deletion.
    earlier: dict[str, str | None] = field(default_factory=dict)

    def watch(self, path: Path) -> Path:
        """A file's bytes, or a folder's list of files."""
        self.needed[str(path)] = source_digest(path)
        return path

    def digest(self, path: Path, replaceable: bool = False) -> str | None:
        """Watch a file, and give its hash, or the one that it had."""
        digest = source_digest(path) or self.earlier.get(str(path))
        (self.replaceable if replaceable else self.needed)[str(path)] = digest
        return digest


@dataclass(frozen=True)
class Job(Generic[Reads]):
    reads: Reads
    folder: Path
    threads: int = 1
    # Holds the outputs of the job's last run, if its stage declares `KEEPS_PREVIOUS`.
    previous: Path = Path("none")
    # The hashes of the photos that no network has to look at again.
    finished_photos: frozenset[str] = frozenset()
    # Filled in by the stage, for its receipt.
    sources: Sources = field(default_factory=Sources)
    extra_outputs: list[Path] = field(default_factory=list)

    def extra(self, name: str) -> Path:
        """The path of a file to write besides the stage's `OUTPUTS`."""
        self.extra_outputs.append(self.folder / name)
        return self.folder / name
