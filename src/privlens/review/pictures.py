"""The pictures on the page: JPEGs, upright, in sRGB and without metadata."""

import io
from functools import lru_cache

from PIL import Image

from privlens.core.regions import Region
from privlens.images.copies import make_copy
from privlens.images.formats.png import SIGNATURE
from privlens.images.painting import paint
from privlens.images.photos import Photo, read_photo
from privlens.review.session import Item, Session

SMALL, LARGE = 400, 2400  # the longer side on a card, and in the editor


class Pictures:
    def __init__(self, session: Session) -> None:
        self._session = session
        # The browser may keep none, so the cards that come and go are spared their decoding here.
        self._small = lru_cache(256)(self._decode_small)

    def large(self, item: Item, is_copy: bool) -> bytes:
        """That of a copy is made from the very file that would be written."""
        entry, data = self._session.data_of(item)
        if is_copy:
            data = make_copy(data, entry.planned().to_cover(), self._session.setup.finish).data
        return _encoded(_shown(data, LARGE).image, quality=92)

    def small(self, item: Item, is_copy: bool) -> bytes:
        """A copy is painted at this size, as a page of large photos would take too long."""
        entry = self._session.ready(item)
        photo = self._small(item.number, entry.scanned.sha256)
        image, scale = photo.image.copy(), photo.image.width / photo.size[0]
        if is_copy:
            regions = [_scaled(region, scale) for region in entry.planned().to_cover()]
            paint(image, regions, self._session.setup.finish.style)
        return _encoded(image, quality=80)

    def _decode_small(self, number: int, _sha256: str) -> Photo:
        return _shown(self._session.data_of(self._session.items[number])[1], SMALL)


def _shown(data: bytes, side: int) -> Photo:
    # Of an animated PNG, the decoder takes a picture that neither a viewer nor a copy shows.
    data = make_copy(data).data if data.startswith(SIGNATURE) else data
    photo = read_photo(io.BytesIO(data), side)
    # A long screenshot must stay readable.
    longest = max(side, side * max(photo.size) // (2 * min(photo.size)))
    photo.image.thumbnail((longest, longest))
    return photo


def _scaled(region: Region, by: float) -> Region:
    left, top, width, height = (by * edge for edge in region.box)
    outline = region.outline and tuple((by * x, by * y) for x, y in region.outline)
    return region._replace(box=(left, top, width, height), outline=outline)


def _encoded(image: Image.Image, quality: int) -> bytes:
    image.info.clear()
    image.save(stream := io.BytesIO(), "JPEG", quality=quality, subsampling=0)
    return stream.getvalue()
