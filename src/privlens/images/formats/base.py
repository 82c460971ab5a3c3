"""What every format's handler offers."""

from dataclasses import dataclass, field
from typing import Protocol

from PIL import Image

from privlens.images.kept_metadata import Kept


@dataclass(frozen=True)
class Carried:
    """The bytes that a viewer does not show."""

    metadata: list[bytes] = field(default_factory=list)  # blocks that may hold a thumbnail
    appended: bytes = b""  # what the format has no place for
    has_surplus_pixels: bool = False  # coded, but never shown


class Handler(Protocol):
    def carried(self, data: bytes) -> Carried: ...

    def stripped(
        self, data: bytes, image: Image.Image, profile: bytes | None, kept: Kept
    ) -> bytes | None:
        """The file with its coded pixels untouched, and only what is needed to show them. None if
        that cannot be had, so that the pixels must be coded anew."""
        ...
