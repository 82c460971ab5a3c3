"""The looks taken at a photo. At 224 pixels, a number plate in the whole photo is a smudge."""

from math import ceil

from PIL import Image

from privlens.core.regions import Region
from privlens.images.photos import Photo

TILE_SHARE = 0.6  # four overlapping tiles
FIXED_VIEWS = 5  # the whole and the tiles, which no detector has a part in
MAX_CROPS = 3
# Fixed, so that changing the detector's threshold embeds nothing again.
CROP_CONFIDENCE = 0.7
CROP_MARGIN = 1.15
SMALLEST_CROP = 0.15  # of the longer side; less would be all blur


def views(photo: Photo, objects: list[Region]) -> list[Image.Image]:
    """The whole photo first, then tiles, then squares around the largest objects."""
    image = photo.image
    starts = (0, 1 - TILE_SHARE)
    parts = [
        (x * image.width, y * image.height, TILE_SHARE * image.width, TILE_SHARE * image.height)
        for y in starts
        for x in starts
    ]
    scale = image.width / photo.size[0]
    cropped = [r for r in objects if r.confidence >= CROP_CONFIDENCE and r.kind != "person"]
    squares = []
    for region in sorted(cropped, key=lambda region: -region.area):
        x, y, width, height = region.box
        side = max(CROP_MARGIN * scale * max(width, height), SMALLEST_CROP * max(image.size))
        if side < min(image.size):  # a larger one adds nothing to the whole photo
            left = min(max(scale * (x + width / 2) - side / 2, 0), image.width - side)
            top = min(max(scale * (y + height / 2) - side / 2, 0), image.height - side)
            squares.append((left, top, side, side))
    parts += squares[:MAX_CROPS]
    return [
        image,
        *(
            image.crop((int(x), int(y), ceil(x + w - 1e-6), ceil(y + h - 1e-6)))
            for x, y, w, h in parts
        ),
    ]
