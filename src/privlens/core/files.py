"""Atomic writes and content hashes. Free of heavy imports, as the Snakefile loads it."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

AnyPath = str | os.PathLike[str]
# Is told of each file or folder that is read, and returns it. The pipeline's reruns a job when
# one of them changes.
Watch = Callable[[Path], Path]
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".heic", ".heif", ".hif"}
    | {".avif", ".tif", ".tiff", ".gif", ".bmp"}
    # Not decoded, but photos all the same: a folder's listing must not pass over them in silence.
    | {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".jxl", ".jp2"}
)
# What file servers, photo managers and operating systems keep beside photos: previews and bins.
HOUSEKEEPING = re.compile(
    r"\..*|@eaDir|@__thumb|@Recycle|@Recently-Snapshot|@Transcode|#recycle|#snapshot|\$RECYCLE\.BIN"
    r"|__MACOSX|System Volume Information|lost\+found|Thumbs\.db|.*\.lrdata",
    re.IGNORECASE,
)
SCRATCH_FILES = f".*.{'[0-9a-f]' * 12}.partial"


def real_path(path: Path) -> Path:
    """Without links. `Path.resolve` raises an error for a link that points to itself."""
    return Path(os.path.realpath(path))


def real_place(path: Path) -> Path:
    """Where the file itself lies. Unlike `real_path`, a link is not taken for what it points to."""
    return real_path(path.parent) / path.name


def unwatched(path: Path) -> Path:
    """The `Watch` for use outside the pipeline."""
    return path


@contextmanager
def atomic(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes. A `private` file can
    be read by its owner alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A name of its own, so that two processes may write one file at once.
    scratch = path.with_name(f".{path.name[:40]}.{secrets.token_hex(6)}.partial")
    try:
        if private:
            scratch.touch(0o600)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def remove_scratch_files(folder: Path) -> None:
    """Clear what killed writers left. The caller must be the folder's only writer."""
    for path in folder.rglob(SCRATCH_FILES):
        path.unlink()


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source.resolve(), target)  # takes no room, so it works on a full disk
    except OSError:
        shutil.copy2(source, target)


def write_text(path: Path, text: str, private: bool = False) -> None:
    with atomic(path, private) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_bytes(path: Path, data: bytes) -> None:
    """On Linux the file has no name until it is whole, so even `kill -9` leaves no part of it."""
    with atomic(path) as scratch:
        try:
            _write_then_name(scratch, data)
        except (AttributeError, OSError):  # not every system or disk has files without a name
            scratch.write_bytes(data)


def _write_then_name(path: Path, data: bytes) -> None:
    descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    with os.fdopen(descriptor, "wb") as stream:
        stream.write(data)
        stream.flush()
        # Python follows the link in /proc only if it is given some `src_dir_fd`.
        os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)


def status_on_disk(path: Path) -> tuple[int, ...]:
    """It changes with the file's contents, and is much cheaper than their hash. Empty if there is
    no such file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def value_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def walk(folder: Path, housekeeping: bool = True) -> Iterator[Path]:
    """Yield the files below `folder`, in name order, and each folder that cannot be listed.

    Links are followed, but no folder is entered twice and none that holds `folder` itself.
    Without `housekeeping`, hidden files and folders and the likes of `@eaDir` are left out.
    """
    entered = set(real_path(folder).parents)

    def below(inner: Path) -> Iterator[Path]:
        if (real := real_path(inner)) in entered:
            return
        entered.add(real)
        try:
            entries = sorted(os.scandir(inner), key=lambda entry: entry.name)
        except OSError:
            yield inner
            return
        for entry in entries:
            if housekeeping or not HOUSEKEEPING.fullmatch(entry.name):
                path = inner / entry.name
                yield from below(path) if os.path.isdir(path) else [path]  # noqa: PTH112

    return below(folder)


def source_digest(path: Path) -> str | None:
    """Of a file's bytes or a folder's list of files. None for what is absent or unreadable.

    A name such as `*.yaml` stands for the list of the files that match it."""
    try:
        if path.name.startswith("*"):
            names = sorted(file.name for file in path.parent.glob(path.name))
            return value_digest(names) if names else None
        if path.is_dir():
            # macOS writes these by itself.
            files = (file for file in walk(path) if not file.name.startswith(("._", ".DS_Store")))
            return value_digest(sorted(file.relative_to(path).as_posix() for file in files))
        return file_digest(path) if path.is_file() else None
    except OSError:
        return None
