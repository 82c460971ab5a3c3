"""DIPA2 from its archive on GitHub, whose bytes may change while its members do not."""

import gzip
import hashlib
import io
import json
import logging
import tarfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath

import requests
from PIL import Image

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest, value_digest
from privlens.core.http import download_file
from privlens.core.progress import progress
from privlens.datasets.archives import ARCHIVES, MAX_UNPACKED_GIGABYTES, made_once
from privlens.images.photos import UnreadablePhoto, opened, read_photo
from privlens.settings.datasets import DIPA2_ARCHIVE, Dipa2Dataset

INDEX = "img_annotation_map.json"
UNPACKED = Path("data/photos")
# Of the judgements behind docs/results.md, and of those photos' bytes.
KNOWN_JUDGEMENTS = "99543193b8be3b5650425937f6078dcf8bbffba2fd5c203ca2ca1a043e7eba49"
KNOWN_PHOTOS = "dbe7b1648f6da759db1715baded249460bc32ce4cf601313e298e4abf35608c4"
log = logging.getLogger(__name__)


def in_results_part(photo_id: str) -> bool:
    """Four photos in five. The others are kept aside, as a test that nothing was tuned on."""
    return hashlib.sha256(photo_id.encode()).digest()[0] % 5 != 0


def unpacked(settings: Dipa2Dataset, timeout: float) -> Path:
    """The dataset's folder, downloaded and unpacked unless it is here and whole."""
    source = value_digest(settings.archive)[:8]
    # The dots keep it apart from any dataset's name.
    root = UNPACKED / f"dipa2.{settings.part}.{source}"
    archive = ARCHIVES / f"dipa2-{source}.tar.gz"
    return made_once(root, partial(_fetch_and_unpack, settings, timeout, archive))


def _fetch_and_unpack(settings: Dipa2Dataset, timeout: float, archive: Path, scratch: Path) -> None:
    try:
        download_file(settings.archive, archive, timeout)
    except requests.RequestException as error:
        raise PrivlensError(
            f"{settings.archive}: could not be fetched: {error}\nThe same command tries again. "
            f"Or save that file with a browser as {archive}"
        ) from error
    try:
        _extract(archive, scratch, settings.part == "results")
        _check(scratch, settings)
    except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, ValueError) as error:
        aside = archive.replace(archive.with_suffix(".damaged"))
        raise PrivlensError(
            f"{settings.archive}: not a whole copy of DIPA2: {error}. It is now {aside}, "
            "and the same command downloads it again"
        ) from error


def reduced(original: bytes) -> bytes:
    """A photo as it was made for docs/results.md: at most 640 pixels, JPEG at quality 76."""
    with opened(io.BytesIO(original)) as stream:
        image = Image.open(stream, formats=["JPEG", "PNG", "WEBP"]).convert("RGB")
    image.thumbnail((640, 640), Image.Resampling.LANCZOS)
    image.save(result := io.BytesIO(), "JPEG", quality=76, optimize=True)
    return result.getvalue()


def results_digests(root: Path) -> tuple[str, str]:
    """Of the judgements, whatever their JSON's layout, and of the photos, in the results' part."""
    index = json.loads((root / INDEX).read_bytes())
    photos = sorted(filter(in_results_part, index))
    judgements = [
        json.loads(path.read_bytes())
        for photo in photos
        for path in _label_files(root, index[photo])
    ]
    pixels = [file_digest(root / "images" / f"{photo}.jpg") for photo in photos]
    return value_digest([photos, judgements]), value_digest(pixels)


def _extract(archive: Path, root: Path, only_results: bool) -> None:
    size = 0
    with tarfile.open(archive) as tar:
        for member in progress("unpacking DIPA2", tar, unit=" files"):
            parts = PurePosixPath(member.name.replace("\\", "/")).parts
            if not member.isfile() or "dipa2" not in parts[:2] or ".." in parts:
                continue
            if (size := size + member.size) > MAX_UNPACKED_GIGABYTES * 1e9:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_GIGABYTES} GB")
            path = root.joinpath(*parts[parts.index("dipa2") + 1 :])
            is_photo = path.parent == root / "images" and path.suffix == ".jpg"
            if is_photo and only_results and not in_results_part(path.stem):
                continue
            if is_photo or path.suffix in (".json", ".csv"):
                data = tar.extractfile(member).read()  # type: ignore[union-attr]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(
                    _checked_photo(member.name, data, only_results) if is_photo else data
                )
        while tar.fileobj and tar.fileobj.read(2**20):  # gzip's checksum lies at the very end
            pass


def _checked_photo(name: str, data: bytes, reduce: bool) -> bytes:
    try:
        read_photo(io.BytesIO(data), side=64)
        return reduced(data) if reduce else data
    except UnreadablePhoto as error:
        raise ValueError(f"{name} is {error}") from error


def _check(root: Path, settings: Dipa2Dataset) -> None:
    """Every member that the index names must be there; GitHub's must also be the known ones."""
    for needed in (INDEX, "annotations.csv"):
        if not (root / needed).is_file():
            raise ValueError(f"it lacks dipa2/{needed}")
    for photo, platforms in json.loads((root / INDEX).read_bytes()).items():
        if settings.part == "all" or in_results_part(photo):
            for path in (root / "images" / f"{photo}.jpg", *_label_files(root, platforms)):
                if not path.is_file():
                    raise ValueError(f"it lacks dipa2/{path.relative_to(root)}")
    if settings.archive == DIPA2_ARCHIVE:
        judgements, photos = results_digests(root)
        if judgements != KNOWN_JUDGEMENTS:
            raise ValueError("its judgements are not those of the commit that it is named for")
        if settings.part == "results" and photos != KNOWN_PHOTOS:
            log.warning(
                "DIPA2's reduced photos differ in their bytes from those behind the documented "
                "results, as another JPEG library may cause. Scores may differ slightly"
            )


def _label_files(root: Path, platforms: dict[str, list[str]]) -> Iterator[Path]:
    for platform, names in sorted(platforms.items()):
        yield from (root / "annotations" / platform / "labels" / name for name in sorted(names))
