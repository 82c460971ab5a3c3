"""What a stage is handed, and the marks with which it declares what it reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from privlens.core.files import source_digest, walk

Reads = TypeVar("Reads")


@dataclass(frozen=True)
class Code:
    """Code that the settings chose. Receipts know it by its kind, so that it can be moved."""

    kind: str
    path: str  # to import it by


def chosen(paths: Mapping[str, str]) -> list[Code]:
    return [Code(kind, path) for kind, path in paths.items()]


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

    def watch_contents(self, path: Path) -> None:
        """A file's bytes, or those of all files in a folder."""
        for file in walk(path) if self.watch(path).is_dir() else ():
            self.watch(file)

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
    # By path, the hashes of other datasets' photos. This one may list them too.
    photos_of_others: Mapping[str, str] = field(default_factory=dict)
    # Whether it was asked to run, by `--forcerun` or the like, whatever its receipt says.
    is_forced: bool = False
    # Whether the files of earlier jobs that it reads are those of its last run.
    has_same_inputs: bool = False
    # What it stored with the same settings, before its `RESULTS` was changed.
    outdated_shards: list[Path] = field(default_factory=list)
    # The outputs of its last run that have been deleted or altered since, by their names.
    damaged: frozenset[str] = frozenset()
    # Filled in by the stage, for its receipt.
    sources: Sources = field(default_factory=Sources)
    extra_outputs: list[Path] = field(default_factory=list)

    def extra(self, name: str) -> Path:
        """The path of a file to write besides the stage's `OUTPUTS`."""
        self.extra_outputs.append(self.folder / name)
        return self.folder / name
