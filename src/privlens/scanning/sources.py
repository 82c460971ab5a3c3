"""A file or an image as a scan needs it: the picture that is shown, and all else that it holds."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from privlens.images import metadata
from privlens.images.embedded import Embedded, embedded_in
from privlens.images.hidden import hidden_pictures, with_hidden_frames
from privlens.images.photos import (
    Photo,
    UnreadablePhoto,
    decoding,
    opened,
    read_for_text,
    read_photo,
)

Source = Path | Image.Image


@dataclass(frozen=True)
class Contents:
    shown: Photo
    image: Image.Image  # opened, for its metadata and its frames
    embedded: Embedded
    data: bytes = b""  # the file's, if there is one

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest() if self.data else ""

    def notes(self) -> list[str]:
        kinds = _metadata_kinds(self.image, self.embedded)
        notes = [f"{', '.join(kinds)} in the metadata"] if kinds else []
        if self.embedded.pictures:
            notes.append("it holds a further picture")
        if self.embedded.videos:
            notes.append("it holds a video, of which a few frames are looked at")
        return notes

    def hidden_pictures(self) -> Iterator[tuple[str, Photo]]:
        return hidden_pictures(self.image, self.shown, self.embedded)


def contents_of(source: Source, for_text: bool) -> Contents:
    """Raises `UnreadablePhoto`."""
    shown = read_for_text(source) if for_text else read_photo(source)
    if isinstance(source, Image.Image):
        return Contents(shown, source, _embedded(b"", source))
    with opened(source) as stream:  # only now, or a video would be read into memory
        data = stream.read()
    with decoding():
        image = with_hidden_frames(data)
    return Contents(shown, image, _embedded(data, image), data)


def metadata_kinds_in(data: bytes) -> list[str]:
    """Of a file that is known to decode."""
    image = with_hidden_frames(data)
    return _metadata_kinds(image, _embedded(data, image))


def _embedded(data: bytes, image: Image.Image) -> Embedded:
    try:
        with decoding():
            return embedded_in(data, image)
    except UnreadablePhoto:  # the picture that is shown can still be looked at, and copied
        return Embedded(has_unknown_data=True)


def _metadata_kinds(image: Image.Image, embedded: Embedded) -> list[str]:
    kinds = metadata.metadata_kinds(image)
    if embedded.has_credentials:
        kinds.append("content credentials")
    if embedded.thumbnails:
        kinds.append("thumbnail")
    return kinds


def name_of(source: Source) -> str:
    return str(source if isinstance(source, Path) else getattr(source, "filename", ""))
