"""Whether a file that the settings name may go into git."""

import re
from collections.abc import Collection
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import PHOTO_SUFFIXES
from privlens.core.git import HOLDS_SECRET
from privlens.core.joining import HEADINGS
from privlens.core.spreadsheets import Table, fold

# Git cannot compare workbooks, and nor are they searched.
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".xml", ".yaml", ".yml")
SIGNS = {
    "a URL with a query or a password, or a picture": HOLDS_SECRET,
    # As LabelMe stores a photo, in base64.
    "a picture": re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{500}"),
    # As a heading or a key. Google Takeout's is geoData.
    "positions": re.compile(
        r"""(?im)(^|[,;\t|<{"'])\s*(exif[\w :]*|gps[\w :]*|geo ?_?(data|tag|loc)\w*"""
        r"""|lat|lon|lng|\w*(latitude|longitude))\s*($|[,;\t|>:="'])"""
    ),
}
MANIFEST_COLUMNS = {*HEADINGS, "label", "split", "url", "group", "annotator"}
# A column that privlens does not read passes only as a short list of words, or as row numbers.
PLAIN_WORD = re.compile(r"[\w -]{0,24}|\d{1,2}\.0")
PLAIN_NUMBER = re.compile(r"\d{0,6}")
MAX_PLAIN_WORDS = 12


def private_content(
    path: Path, manifest_columns: Collection[str] | None = None, tags: Collection[str] = ()
) -> str:
    """What the file holds that must stay out of git, in words, or "". For a manifest,
    `manifest_columns` are those that the settings name, besides those of `tags`."""
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return "a picture"
    if path.suffix.lower() not in TEXT_SUFFIXES or not path.is_file():
        return ""
    # Only ASCII is looked for, so any encoding will do. UTF-16 has zeros between the letters.
    text = path.read_bytes().replace(b"\0", b"").decode("latin-1").replace("\\/", "/")
    for what, sign in SIGNS.items():
        if sign.search(text):
            return what
    return "" if manifest_columns is None else _private_column(path, manifest_columns, tags)


def _private_column(path: Path, named: Collection[str], tags: Collection[str]) -> str:
    try:
        table = Table(path, {"id": [*HEADINGS]})
        for column in set(table.headings).intersection(map(fold, tags)):
            return f"the column '{column}', whose tags may be names and addresses"
        others = set(table.headings) - {*MANIFEST_COLUMNS, *map(fold, named)}
        table.columns = {heading: heading for heading in others}
        values = {heading: set[str]() for heading in others}
        for row in table if others else ():
            for heading, cell in row.cells.items():
                values[heading].add(cell)
    except PrivlensError:
        return ""  # the run stops when it reads the manifest, and says why
    for heading, cells in sorted(values.items()):
        is_words = len(cells) <= MAX_PLAIN_WORDS and all(map(PLAIN_WORD.fullmatch, cells))
        if not (is_words or all(map(PLAIN_NUMBER.fullmatch, cells))):
            name = heading or "without a name"
            return f"the column '{name}', which privlens does not read and cannot vouch for"
    return ""
