"""Archives from Zenodo or from disk, checked and unpacked."""

import hashlib
import shutil
import tarfile
import zipfile
from pathlib import Path, PurePosixPath

import requests

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest
from privlens.core.http import download_file, new_session

ARCHIVES = Path("data/archives")
MAX_UNPACKED_GIGABYTES = 5
WANTED = (".csv", ".txt", ".json")


def from_zenodo(site: str, record: int, name: str, timeout: float) -> Path:
    """Download one file of a record, once, and check it against the record's own MD5."""
    path = ARCHIVES / str(record) / name
    if path.is_file() and zipfile.is_zipfile(path):
        return path
    page, unchecked = f"{site.rstrip('/')}/records/{record}", path.with_name(f".{name}.unchecked")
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
        for _ in range(3):
            download_file(f"{page}/files/{name}?download=1", unchecked, timeout)
            with unchecked.open("rb") as stream:
                checksum = hashlib.file_digest(stream, "md5").hexdigest()
            if checksum == checksums[name]:
                return unchecked.replace(path)
            unchecked.unlink()
        raise ValueError("its MD5 is not the one that the record lists")
    except (requests.RequestException, ValueError, KeyError, TypeError) as error:
        raise PrivlensError(
            f"{page}: could not fetch {name}: {error}\nTry again later. If Zenodo keeps refusing, "
            f"save that file with a browser as {path}"
        ) from error


def unpack(source: Path) -> Path:
    """A folder with the archive's tables. A folder is returned as it is."""
    if source.is_dir():
        return source
    try:
        target = ARCHIVES / "unpacked" / file_digest(source)[:16]
        # Afresh each time, so that a half-written or altered copy is never read.
        shutil.rmtree(target, ignore_errors=True)
        if zipfile.is_zipfile(source):
            with zipfile.ZipFile(source) as archive:
                sizes = {member.filename: member.file_size for member in archive.infolist()}
                archive.extractall(target, _wanted(source, sizes))
        else:
            with tarfile.open(source) as tar:
                files = {member.name: member for member in tar if member.isfile()}
                names = _wanted(source, {name: member.size for name, member in files.items()})
                tar.extractall(target, [files[name] for name in names], filter="data")
    except (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError) as error:
        raise PrivlensError(f"{source}: not a readable zip or tar archive: {error}") from error
    return target


def _wanted(source: Path, sizes: dict[str, int]) -> list[str]:
    for name in sizes:
        path = PurePosixPath(name.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise PrivlensError(f"{source}: refused, as its member '{name}' points outside it")
    names = [name for name in sizes if name.lower().endswith(WANTED)]
    if sum(sizes[name] for name in names) > MAX_UNPACKED_GIGABYTES * 1e9:
        raise PrivlensError(f"{source}: unpacks to more than {MAX_UNPACKED_GIGABYTES} GB")
    return names
