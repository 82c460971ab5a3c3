"""Which files in a folder are photos, and which others might hold a picture."""

import mimetypes
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

import chardet
from PIL import Image

from privlens.core.files import PHOTO_SUFFIXES, AnyPath, walk
from privlens.core.table_files import ENCODINGS
from privlens.images.photos import FORMATS

# AppleDouble's `._name` and `.DS_Store`, in which macOS keeps metadata.
MACOS_METADATA = (b"\x00\x05\x16\x07", b"\x00\x00\x00\x01Bud1")
# These may hold a picture though they are text.
DOCUMENTS = (b"%PDF", b"%!PS", b"{\\rtf")
Photos = AnyPath | Image.Image | Iterable[AnyPath | Image.Image]


def find_photos(folder: Path) -> Iterator[Path]:
    """A dataset's files: those that are photos by name or by content, outside housekeeping.

    A folder that cannot be listed is yielded too, so that it is reported as unreadable.
    """
    for path in walk(folder, housekeeping=False):
        if path.suffix.lower() in PHOTO_SUFFIXES or path.is_dir() or _starts_like_a_photo(path):
            yield path


def to_look_at(
    photos: Photos, without_pictures: list[Path], folders: set[Path] | None = None
) -> Iterator[Path | Image.Image]:
    """Folders give every file that may hold a picture. The others go to `without_pictures`.
    Each folder that is given is added to `folders` before its files come."""
    for given in [photos] if isinstance(photos, str | PathLike | Image.Image) else photos:
        if isinstance(given, Image.Image):
            yield given
        else:
            if folders is not None and Path(given).is_dir():
                folders.add(Path(given))
            yield from files_to_look_at(Path(given), without_pictures)


def files_to_look_at(given: Path, without_pictures: list[Path]) -> Iterator[Path]:
    if not given.is_dir():
        yield given
        return
    for path in walk(given):
        if may_hold_a_picture(path):
            yield path
        else:
            without_pictures.append(path)


def may_hold_a_picture(path: Path) -> bool:
    """True for everything but plain text and macOS's metadata: videos, PDFs and archives too."""
    try:
        if not path.is_file():
            return True
        with path.open("rb") as stream:
            start = stream.read(4096)
    except OSError:
        return True
    if start.startswith(MACOS_METADATA):
        return False
    kind = mimetypes.guess_type(path.name)[0] or ""
    return (
        path.suffix.lower() in PHOTO_SUFFIXES
        or kind.startswith(("image/", "video/", "text/html", "message/"))
        or start.startswith(DOCUMENTS)
        or chardet.detect(start, include_encodings=ENCODINGS)["encoding"] is None
    )


def _starts_like_a_photo(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as stream:
            Image.open(stream, formats=FORMATS)
    except (Image.DecompressionBombError, PermissionError):
        return True
    except Exception:  # decoders raise many kinds of error on what is not theirs
        return False
    return True
