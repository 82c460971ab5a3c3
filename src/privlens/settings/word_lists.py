"""Lists of words that users write: what a detector looks for, and what `clean` hides."""

import re
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.table_files import read_text

LARGEST_FILE = 1_000_000
SEPARATORS = re.compile(r"[,;\t]")  # as a spreadsheet saves a row, or as one types a list
BULLET = re.compile(r"^([-*•]|\d{1,3}[.)]) +")
HEADINGS = ("word", "words", "name", "names")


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
