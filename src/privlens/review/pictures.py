"""The pictures on the page: JPEGs, upright, in sRGB and without metadata."""

import io
import threading
from functools import lru_cache
from pathlib import Path
from typing import Literal

from PIL import Image

from privlens.images.formats.png import SIGNATURE
from privlens.images.painting import paint
from privlens.images.photos import Photo, read_photo
from privlens.images.pictures import Picture
from privlens.review.session import Item, Outdated, Session
from privlens.sharing.originals import OriginalFile
from privlens.sharing.painted import scaled

Size = Literal["small", "large", "full"]
# The longer side: on a card, in the editor, and there when it is zoomed. Browsers show no more.
SIDES: dict[Size, int] = {"small": 400, "large": 2400, "full": 16_384}


class Pictures:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._one_at_a_time = threading.Lock()  # a large picture takes hundreds of megabytes
        self._decoding_small = threading.Lock()  # so that a card's two pictures decode once
        # The browser may keep none, so what comes and goes is spared its decoding here.
        self._small = lru_cache(256)(_small)
        self._picture = lru_cache(1)(lambda path, sha256: OriginalFile(path, sha256).picture)
        self._large = lru_cache(2)(self._shrunk)

    def jpeg(self, item: Item, which: Literal["original", "copy", "there"], size: Size) -> bytes:
        """The copy is painted at this size. What is "there" is the file in the folder."""
        session = self._session
        record, original = session.record(item), session.original(item)
        if which == "there" and (copies := session.folder.copies_of(record)):
            file = session.folder.path / copies[0].name, copies[0].sha256
        elif which != "there" and item.source and original:
            file = item.source, original.sha256
        else:
            raise Outdated("That picture is no longer there")
        with self._decoding_small if size == "small" else self._one_at_a_time:
            photo = self._small(*file) if size == "small" else self._large(*file, size)
            image = photo.image.copy()
            if which == "copy":
                regions = [scaled(each, image.width / photo.size[0]) for each in record.painted]
                paint(image, regions, session.setup.finish.style)
            image.info.clear()
            image.save(stream := io.BytesIO(), "JPEG", quality=90, subsampling=0)
        return stream.getvalue()

    def _shrunk(self, path: Path, sha256: str, size: Size) -> Photo:
        picture: Picture = self._picture(path, sha256)
        return _within(read_photo(picture.pixels, SIDES[size]), SIDES[size])


def _small(path: Path, sha256: str) -> Photo:
    file = OriginalFile(path, sha256)
    # A JPEG is shrunk as it is decoded. Of an animated PNG, that way would take another frame.
    source = file.picture.pixels if file.data.startswith(SIGNATURE) else io.BytesIO(file.data)
    return _within(read_photo(source, SIDES["small"]), SIDES["small"])


def _within(photo: Photo, side: int) -> Photo:
    # A long screenshot must stay readable.
    longest = min(max(side, side * max(photo.size) // (2 * min(photo.size))), SIDES["full"])
    photo.image.thumbnail((longest, longest), Image.Resampling.BICUBIC)
    return photo
