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
class Facts:
    """What a file holds beside its picture."""

    metadata: list[str]  # its kinds
    has_a_further_picture: bool
    has_a_video: bool

    @property
    def has_position(self) -> bool:
        return metadata.POSITION in self.metadata

    @property
    def notes(self) -> list[str]:
        notes = [f"{', '.join(self.metadata)} in the metadata"] if self.metadata else []
        if self.has_a_further_picture:
            notes.append("it holds a further picture")
        if self.has_a_video:
            notes.append("it holds a video, of which a few frames are looked at")
        return notes


@dataclass(frozen=True)
class Contents:
    shown: Photo
    image: Image.Image  # opened, for its metadata and its frames
    embedded: Embedded
    data: bytes = b""  # the file's, if there is one

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest() if self.data else ""

    def facts(self) -> Facts:
        return _facts(self.image, self.embedded)

    def hidden_pictures(self) -> Iterator[tuple[str, Photo]]:
        return hidden_pictures(self.image, self.shown, self.embedded)


def contents_of(source: Source, for_text: bool) -> Contents:
    """Raises `UnreadablePhoto`."""
    shown = read_for_text(source) if for_text else read_photo(source)
    if isinstance(source, Image.Image):
        return Contents(shown, source, _embedded(b"", source))
    with opened(source) as stream:  # only now, or a video would be read into memory
        return contents_beside(shown, stream.read())


def contents_beside(shown: Photo, data: bytes) -> Contents:
    """Of a file whose picture has been decoded."""
    with decoding():
        image = with_hidden_frames(data)
    return Contents(shown, image, _embedded(data, image), data)


def facts_of(data: bytes) -> Facts:
    """Of a file that is known to decode."""
    with decoding():
        image = with_hidden_frames(data)
    return _facts(image, _embedded(data, image))


def _embedded(data: bytes, image: Image.Image) -> Embedded:
    try:
        with decoding():
            return embedded_in(data, image)
    except UnreadablePhoto:  # the picture that is shown can still be looked at, and copied
        return Embedded(has_unknown_data=True)


def _facts(image: Image.Image, embedded: Embedded) -> Facts:
    kinds = metadata.metadata_kinds(image, embedded.blocks)
    if embedded.has_credentials:
        kinds.append("content credentials")
    if embedded.thumbnails:
        kinds.append("thumbnail")
    return Facts(kinds, bool(embedded.pictures), bool(embedded.videos))


def name_of(source: Source) -> str:
    return str(source if isinstance(source, Path) else getattr(source, "filename", ""))
