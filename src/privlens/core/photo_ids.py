"""Ids that name one photo in any dataset, and at any size."""

import re

# 4313064667, with a folder, Flickr's secret and size, or a suffix: 4313064667_1e7dcef901_z.jpg.
FLICKR = re.compile(r"(?:.*/)?(?:(\d{9,})|(\d+)_[0-9a-f]{10}(?:_\w{1,2})?)(?:\.[A-Za-z]{3,4})?")
LONG_NUMBER = re.compile(r"\d{9,}")


def worldwide_id(photo_id: str) -> str:
    """The same for all of a photo's names. Empty for one that many have, such as "IMG_1"."""
    if found := FLICKR.fullmatch(photo_id):
        return f"flickr {found[1] or found[2]}"
    return photo_id if LONG_NUMBER.search(photo_id) else ""
