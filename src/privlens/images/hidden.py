"""The pictures in a file that its first frame does not show."""

import io
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
from PIL import Image, ImageOps

from privlens.images.embedded import Embedded, frames_of
from privlens.images.formats.others import with_every_picture_as_a_frame
from privlens.images.orientation import orientation_of, turned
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
MOST_DIFFERENT_FRAMES = 8
# Two pictures are the same if no cell of a grid this fine differs by more, in 255.
GRID, SAME_WITHIN = 64, 12
# A thumbnail is too small and too coarsely coded for that.
THUMBNAIL_SIDE, THUMBNAIL_GRID, THUMBNAIL_WITHIN = 320, 24, 24


def hidden_pictures(
    image: Image.Image, shown: Photo, embedded: Embedded
) -> Iterator[tuple[str, Photo]]:
    """Each with a name for its place. Repeats, such as a camera's preview, are left out.

    Raises `UnreadablePhoto` after the last, if the file holds more than can be looked at.
    """
    seen = [_shrunk(shown)]
    with decoding():
        for place, photo in _embedded(embedded, orientation_of(image)):
            if not any(looks_the_same(photo, other) for other in seen):
                seen.append(_shrunk(photo))
                yield place, photo
        most = len(seen) + MOST_DIFFERENT_FRAMES
        for place, photo in _frames(image):
            if not any(looks_the_same(photo, other) for other in seen):
                if len(seen) == most:
                    raise UnreadablePhoto(
                        f"it holds more than {MOST_DIFFERENT_FRAMES} further pictures"
                    )
                seen.append(_shrunk(photo))
                yield place, photo
    if embedded.has_unknown_data:
        raise UnreadablePhoto("it holds data that no viewer shows. `privlens clean` removes it")


def with_hidden_frames(data: bytes) -> Image.Image:
    """The file opened so that Pillow gives all of its frames."""
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    if image.format != "HEIF":
        return image
    return Image.open(io.BytesIO(with_every_picture_as_a_frame(data)), formats=FORMATS)


def looks_the_same(photo: Photo, other: Photo) -> bool:
    image, grid, within = photo.image, GRID, SAME_WITHIN
    if max(image.size) <= THUMBNAIL_SIDE < max(other.size):
        grid, within = THUMBNAIL_GRID, THUMBNAIL_WITHIN
        scale = min(image.width / other.size[0], image.height / other.size[1])
        fitted = max(1, round(scale * other.size[0])), max(1, round(scale * other.size[1]))
        bars = np.asarray(image, int).sum() - np.asarray(ImageOps.fit(image, fitted), int).sum()
        if bars < 3 * within * (image.width * image.height - fitted[0] * fitted[1]):
            image = ImageOps.fit(image, fitted)  # without the black bars that cameras add
    first, second = (
        np.asarray(each.resize((grid, grid), Image.Resampling.BOX), dtype=int)
        for each in (image, other.image)
    )
    return bool(np.abs(first - second).max() <= within)


def _shrunk(photo: Photo) -> Photo:
    return Photo(photo.image.resize((3 * GRID, 3 * GRID), Image.Resampling.BOX), photo.size)


def _embedded(embedded: Embedded, orientation: int) -> Iterator[tuple[str, Photo]]:
    for place, files in (
        ("in its thumbnail", embedded.thumbnails),
        ("in a further picture", embedded.pictures),
    ):
        for data in dict.fromkeys(files):
            image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
            if "exif" not in image.info:  # it lies the way that the photo does
                image = turned(image, orientation)
            yield place, as_photo(image)
    for video in embedded.videos:
        yield from (("in its video", as_photo(frame)) for frame in frames_of(video))


def _frames(image: Image.Image) -> Iterator[tuple[str, Photo]]:
    frames, first = getattr(image, "n_frames", 1), image.tell()
    with ExitStack() as stack:
        stack.callback(image.seek, first)
        for frame in (first, *(n for n in range(min(frames, MOST_FRAMES)) if n != first)):
            image.seek(frame)
            if image.width * image.height > MAX_PIXELS:
                raise OversizedPhoto
            if frame != first or image.info.get("default_image"):  # no copy shows that one
                yield f"in frame {frame + 1}", as_photo(image.copy())
            if image.has_transparency_data:
                yield "under transparency", as_photo(image, opaque=True)
    if frames > MOST_FRAMES:
        raise UnreadablePhoto(f"it holds more than {MOST_FRAMES} frames")
