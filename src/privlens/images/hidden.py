"""The pictures in a file that its first frame does not show."""

import mmap
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from PIL import Image

from privlens.images.photos import (
    FORMATS,
    MAX_PIXELS,
    OversizedPhoto,
    Photo,
    UnreadablePhoto,
    as_photo,
    decoding,
)

MOST_FRAMES = 200  # decoded
MOST_PICTURES = 8  # that differ
# Two pictures are the same if no cell of a grid this fine differs by more, in 255.
GRID, SAME_WITHIN = 64, 12
VIDEO_START = re.compile(rb"ftyp(mp4[12]|isom|qt  )")


def hidden_pictures(source: Path | Image.Image, shown: Photo) -> Iterator[tuple[str, Photo]]:
    """Each further frame, and what lies under transparency, with a name for its place.

    Repeats, such as a camera's preview, are left out. Raises `UnreadablePhoto` if any remain.
    """
    seen = [_outline(shown)]
    for place, photo in _pictures(source):
        outline = _outline(photo)
        if all(np.abs(outline - other).max() > SAME_WITHIN for other in seen):
            if len(seen) > MOST_PICTURES:
                raise UnreadablePhoto(f"it holds more than {MOST_PICTURES} further pictures")
            seen.append(outline)
            yield place, photo


def _pictures(source: Path | Image.Image) -> Iterator[tuple[str, Photo]]:
    with decoding(), ExitStack() as stack:
        image = source
        if isinstance(image, Path):
            image = stack.enter_context(Image.open(image, formats=FORMATS))
        frames, first = getattr(image, "n_frames", 1), image.tell()
        stack.callback(image.seek, first)
        for frame in (first, *(n for n in range(min(frames, MOST_FRAMES)) if n != first)):
            image.seek(frame)
            if image.width * image.height > MAX_PIXELS:
                raise OversizedPhoto
            if frame != first:
                yield f"in frame {frame + 1}", as_photo(image.copy())
            if image.has_transparency_data:
                opaque = image.convert("RGBA")
                opaque.putalpha(255)
                yield "under transparency", as_photo(opaque)
        if frames > MOST_FRAMES:
            raise UnreadablePhoto(f"it holds more than {MOST_FRAMES} frames")


def _outline(photo: Photo) -> np.ndarray:
    return np.asarray(photo.image.resize((GRID, GRID), Image.Resampling.BOX), dtype=int)


def holds_a_video(path: Path) -> bool:
    """As a phone's motion photo does, after the picture."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        return (
            VIDEO_START.search(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), 8) is not None
        )
    return False
