"""The recogniser of the user's own words and names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from privlens.vision.text.kinds import WORD

LOOK_ALIKE = str.maketrans("01i5", "olls")
# Letters that are printed without their stroke, or as two, and that Unicode does not take apart.
PLAIN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i"})
PLAIN_LETTERS |= str.maketrans({"æ": "ae", "œ": "oe", "þ": "th"})
FORGIVING_FROM = 8  # from this length, one letter in a word may be misread
UNSPACED = r"\u2e80-\u9fff\uac00-\ud7af"  # scripts that part no words
PIECE = re.compile(rf"[{UNSPACED}]|\d+|[^\W\d_{UNSPACED}]+")


class OwnWords:
    """They are found as whole words, whatever their case, accents, spaces and punctuation."""

    KIND = WORD

    def __init__(self, words: Iterable[str]) -> None:
        self._by_length: dict[int, set[str]] = defaultdict(set)
        for key in filter(None, map(_key, words)):
            self._by_length[len(key)].add(key)

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        pieces, longest = list(PIECE.finditer(text)), max(self._by_length, default=0)
        keys = [_key(piece[0]) for piece in pieces]
        for first in range(len(pieces)):
            key = ""
            for last in range(first, len(pieces)):
                if len(key := key + keys[last]) > longest:
                    break
                if self._is_listed(key):
                    yield pieces[first].start(), pieces[last].end()

    def _is_listed(self, key: str) -> bool:
        listed = self._by_length.get(len(key), set())
        if key in listed or len(key) < FORGIVING_FROM:
            return key in listed
        return any(sum(map(str.__ne__, key, other)) == 1 for other in listed)


def _key(word: str) -> str:
    plain = unicodedata.normalize("NFKD", word.casefold()).translate(PLAIN_LETTERS)
    return "".join(filter(str.isalnum, plain)).translate(LOOK_ALIKE)
