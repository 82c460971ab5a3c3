"""Archives from Zenodo or from disk, checked and unpacked."""

import shutil
import tarfile
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import pooch
import requests
from urllib3.util import Retry

from privlens.download.session import new_session
from privlens.errors import PrivlensError
from privlens.files import file_digest
from privlens.progress import progress

ARCHIVES = Path("data/archives")
MAX_UNPACKED_GIGABYTES = 5
WANTED = (".csv", ".txt", ".json")


def fetch(site: str, record: int, name: str, timeout: float) -> Path:
    """Download one file of a record, once, and check it against the record's own MD5."""
    folder = ARCHIVES / str(record)
    if (folder / name).is_file() and zipfile.is_zipfile(folder / name):
        return folder / name
    retries = Retry(4, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))
    page = f"{site.rstrip('/')}/records/{record}"
    try:
        with new_session(retries) as session:
            listing = session.get(f"{site.rstrip('/')}/api/records/{record}", timeout=timeout)
            listing.raise_for_status()
            # Zenodo has two shapes of listing.
            checksums = {
                file.get("key") or file["filename"]: file["checksum"].removeprefix("md5:")
                for file in listing.json()["files"]
            }
            if name not in checksums:
                raise ValueError(f"the record lists only {', '.join(checksums)}")
            url, known_hash = f"{page}/files/{name}?download=1", f"md5:{checksums[name]}"
            pooch.get_logger().setLevel("WARNING")
            downloader = partial(_download, session, timeout)
            # `retry_if_failed` repeats a transfer that breaks off or has the wrong hash.
            store = pooch.create(
                folder, "", registry={name: known_hash}, urls={name: url}, retry_if_failed=3
            )
            return Path(store.fetch(name, downloader=downloader))
    except (requests.RequestException, ValueError, KeyError, TypeError) as error:
        raise PrivlensError(
            f"{page}: could not fetch {name}: {error}\nTry again later. If Zenodo keeps refusing, "
            f"save that file with a browser as {folder / name}"
        ) from error


def _download(session: requests.Session, timeout: float, url: str, path: str, _: Any) -> None:
    with session.get(url, stream=True, timeout=timeout) as response, Path(path).open("wb") as file:
        response.raise_for_status()
        for chunk in progress("Zenodo", response.iter_content(10**6), unit=" MB"):
            file.write(chunk)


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
