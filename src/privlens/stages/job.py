"""What a stage is handed, and how it declares what it reads."""

from collections.abc import Callable, Mapping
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


def no_effect() -> Any:
    """Marks a field of `Reads` that changes how the work goes, but not its result."""
    return field(compare=False)


def if_set() -> Any:
    """Marks a field of `Reads` that counts only if it is not None, so it can be added freely."""
    return field(default=None, kw_only=True, metadata={"if_set": True})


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
    # By their names in the rule. An input may be a list, and may be empty.
    inputs: Mapping[str, list[Path]]
    outputs: Mapping[str, Path]
    threads: int = 1
    # Whether the user has asked for it to run, by `--forcerun` or the like.
    is_forced: bool = False
    # Whether its inputs are those of its last run.
    has_same_inputs: bool = False
    # The outputs of its last run that have been deleted or altered since.
    damaged: frozenset[Path] = frozenset()
    # What it stored with the same settings, before its `RESULTS` was changed.
    outdated_shards: list[Path] = field(default_factory=list)
    # For `download`: the hashes of the photos that no network has to look at again.
    finished_photos: frozenset[str] = frozenset()
    # For `download`: by path, the hashes of other datasets' photos. This one may list them too.
    photos_of_others: Mapping[str, str] = field(default_factory=dict)
    # Filled in by the stage, for its receipt.
    sources: Sources = field(default_factory=Sources)
    extra_outputs: list[Path] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.outputs["receipt"].parent

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def optional(self, name: str) -> Path | None:
        """An input that only some datasets have."""
        return next((path for path in self.inputs.get(name, ()) if path.exists()), None)

    def last(self, name: str) -> Path | None:
        """An output as its last run left it."""
        path = self.outputs[name]
        return path if path.exists() and path not in self.damaged else None

    def extra(self, name: str) -> Path:
        """The path of a file that only some of this rule's jobs write."""
        self.extra_outputs.append(self.folder / name)
        return self.folder / name


@dataclass(frozen=True)
class Stage(Generic[Reads]):
    reads: Callable[..., Reads | None]
    run: Callable[[Job[Reads]], None]
    # Refuses a plug-in's wrong settings, before any job starts.
    check: Callable[[Reads], None] | None = None
    # It cannot run without the user's files. Where those have never been, new code waits for them.
    needs_users_files: bool = False
