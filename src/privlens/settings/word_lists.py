"""Lists of words that users write: what a detector looks for, and what `clean` hides."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.table_files import read_text

LARGEST_FILE = 1_000_000
SEPARATORS = re.compile(r"[,;\t]")  # as a spreadsheet saves a row, or as one types a list
BULLET = re.compile(r"^([-*•]|\d{1,3}[.)]) +")
HEADINGS = ("word", "words", "name", "names")


def read_words_to_hide(path: Path) -> list[str]:
    """A few names do not show which code page they are in, and a misread one would stay visible."""
    words = read_words(path)
    data = path.read_bytes()
    if not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        try:
            data.decode()
        except UnicodeError as error:
            raise PrivlensError(
                f"{path}: is not UTF-8, so its accented letters could be misread. Save it as UTF-8"
            ) from error
    return words


def read_words(path: Path) -> list[str]:
    """One a line. A line that starts with "# " is a comment."""
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise PrivlensError(f"{path}: larger than the limit of {LARGEST_FILE // 10**6} MB")
    text = read_text(path)
    if re.search(r"[\0-\x08]", text) or text.startswith("{\\rtf"):
        raise PrivlensError(f"{path}: is not plain text. Save it as text, with one word a line")
    lines = (line for line in text.splitlines() if not re.match(r"#(\s|$)|sep=.$", line.strip()))
    cells = (cell.strip(' "') for line in lines for cell in SEPARATORS.split(line))
    words = [" ".join(BULLET.sub("", cell).split()) for cell in cells if cell.strip()]
    if words and words[0].casefold().rstrip(":") in HEADINGS:
        del words[0]
    if not words:
        raise PrivlensError(f"{path}: holds no words")
    return words
