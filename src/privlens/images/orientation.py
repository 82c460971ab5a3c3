"""Which way up a photo is meant to be shown."""

from contextlib import suppress

from PIL import ExifTags, Image

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def orientation_of(image: Image.Image) -> int:
    """EXIF's number for it. Damaged metadata never costs the photo, and counts as upright."""
    with suppress(Exception):
        tags = image.getexif()  # it also reads a PNG to its end
        if image.format != "TIFF":  # Pillow adds XMP's orientation, which no browser heeds
            tags = Image.Exif()
            tags.load(image.info.get("exif", b""))
        if (number := tags.get(ExifTags.Base.Orientation)) in TURNS:
            return int(number)
    return 1


def turned(image: Image.Image, orientation: int) -> Image.Image:
    """Pillow's `exif_transpose` also rewrites the other tags, and fails on an odd one."""
    return image.transpose(TURNS[orientation]) if orientation in TURNS else image
