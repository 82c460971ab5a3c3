"""Archives from Zenodo or from disk, checked and unpacked."""

import hashlib
import json
import shutil
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

import requests
from filelock import FileLock

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest, value_digest, write_json
from privlens.core.http import download_file, new_session

ARCHIVES = Path("data/archives")
MAX_UNPACKED_GIGABYTES = 5
MEMBERS = "members.json"  # in an unpacked folder: the hash of each file
WANTED = (".csv", ".tsv", ".txt", ".json")


def from_zenodo(site: str, record: int, name: str, timeout: float) -> Path:
    """Download one file of a record, once, and check it against the record's own MD5."""
    path = ARCHIVES / str(record) / name
    if path.is_file() and zipfile.is_zipfile(path):
        return path
    page = f"{site.rstrip('/')}/records/{record}"
    try:
        with new_session() as session:
            listing = session.get(f"{site.rstrip('/')}/api/records/{record}", timeout=timeout)
            listing.raise_for_status()
        # Zenodo has two shapes of listing.
        checksums = {
            file.get("key") or file["filename"]: file["checksum"].removeprefix("md5:")
            for file in listing.json()["files"]
        }
        if name not in checksums:
            raise ValueError(f"the record lists only {', '.join(checksums)}")
        is_whole = partial(_has_md5, checksums[name])
        download_file(f"{page}/files/{name}?download=1", path, timeout, is_whole)
        return path
    except (requests.RequestException, ValueError, KeyError, TypeError) as error:
        raise PrivlensError(
            f"{page}: could not fetch {name}: {error}\nTry again later. If Zenodo keeps refusing, "
            f"save that file with a browser as {path}"
        ) from error


def _has_md5(checksum: str, path: Path) -> bool:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "md5").hexdigest() == checksum


def unpack(source: Path) -> Path:
    """A folder with the archive's tables. A folder is returned as it is."""
    if source.is_dir():
        return source
    try:
        target = ARCHIVES / "unpacked" / value_digest([file_digest(source), WANTED])[:16]
        return made_once(target, partial(_extract, source))
    except (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError) as error:
        raise PrivlensError(f"{source}: not a readable zip or tar archive: {error}") from error


def made_once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Has `fill` write the folder's files, unless they are there and unaltered. Jobs that ask at
    once take turns, and none sees the folder half made."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if _is_whole(folder):
            return folder
        scratch = folder.with_name(f".{folder.name}.partial")
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            fill(scratch)
            files = (path for path in scratch.rglob("*") if path.is_file())
            listing = {path.relative_to(scratch).as_posix(): file_digest(path) for path in files}
            write_json(scratch / MEMBERS, {"version": 1, "files": listing})
            shutil.rmtree(folder, ignore_errors=True)
            return scratch.replace(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _is_whole(folder: Path) -> bool:
    try:
        files = json.loads((folder / MEMBERS).read_bytes())["files"]
        return all(file_digest(folder / name) == digest for name, digest in files.items())
    except (OSError, ValueError, KeyError):
        return False


def _extract(source: Path, target: Path) -> None:
    if zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            archive.extractall(target, _wanted(source, sizes))
    else:
        with tarfile.open(source) as tar:
            files = {member.name: member for member in tar if member.isfile()}
            names = _wanted(source, {name: member.size for name, member in files.items()})
            tar.extractall(target, [files[name] for name in names], filter="data")


def _wanted(source: Path, sizes: dict[str, int]) -> list[str]:
    for name in sizes:
        path = PurePosixPath(name.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise PrivlensError(f"{source}: refused, as its member '{name}' points outside it")
    names = [name for name in sizes if name.lower().endswith(WANTED)]
    if sum(sizes[name] for name in names) > MAX_UNPACKED_GIGABYTES * 1e9:
        raise PrivlensError(f"{source}: unpacks to more than {MAX_UNPACKED_GIGABYTES} GB")
    return names
