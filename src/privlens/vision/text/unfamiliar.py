"""Text that cannot be vouched for. It needs no pattern for what it covers, only for what may stay.

A word stays if it was read well, and is a common word or a small number. A name or an address also
has such parts, so what stands beside an unfamiliar word and looks like more of it goes too.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from privlens.vision.text import entities
from privlens.vision.text.blocks import Block
from privlens.vision.text.common_words import MIN_ZIPF, common_words, language_of
from privlens.vision.text.lines import Line

MIN_READING_CONFIDENCE = 0.85
MAX_WORDS_OF_A_SIGN = 2
HEIGHTS_OF_A_WORD = 3.5  # its usual length
MIN_SMALL_WORDS_OF_A_SENTENCE = 3  # in a line
MIN_NUMBERS_IN_A_ROW = 3  # small ones, for them to be groups of a longer number
MAX_WORDS_OF_AN_ADDRESS_LINE = 6
MAX_GAP = 2.5  # between two characters, in heights of the line. In a wider one, some were not read
# The small words within names and addresses, as in "van der" or "via dei".
LINK = re.compile(
    r"d[aeiou]s?|de[ilnr]|della|v[ao]n|l[aeo]s?|[ae]l|of|am|im|zu[mr]?|te[nr]|y|and|[-–/#]"
)
MAX_LINKS = 2
MIN_ZIPF_IN_SMALL_LETTERS = 3.0  # few such words are names
MIN_ZIPF_WITH_A_CAPITAL = 3.7  # many first names are a little rarer than this
MIN_ZIPF_OF_A_FIRST_WORD = 4.8  # for its capital to be the sentence's, and not a name's
AROUND_A_WORD = "\"'“”„‘’«»()[]{}<>.,;:!?¿¡*•…-–—"  # noqa: RUF001
SMALL_NUMBER = re.compile(r"[$€£]?\d{1,2}([.,:]\d\d?)?(%|€|[ap]m|st|nd|rd|th|h)?", re.IGNORECASE)
HOUSE_NUMBER = re.compile(r"\d+([a-z]|bis|ter)?([/-]\w{1,4})*", re.IGNORECASE)  # 7, 2a, 9/3
WORD_PARTS = re.compile(r"[^\W\d_]+(['’-][^\W\d_]+)*")
ENDS_A_SENTENCE = re.compile(r"\w{4}[.!?:][\"”]?$|[!?:]$")
Place = tuple[int, int]


@dataclass
class Word:
    text: str
    place: Place  # in the block's text
    line: int
    is_covered: bool
    is_named: bool  # by a recogniser, which then decides whether it is covered
    has_a_telling_capital: bool = False
    starts_a_sentence: bool = False

    @property
    def bare(self) -> str:
        return self.text.strip(AROUND_A_WORD)

    @property
    def has_a_digit(self) -> bool:
        return any(map(str.isdigit, self.text))


def unfamiliar_in(block: Block, named: Iterable[Place], is_on_a_paper: bool) -> list[Place]:
    """The spans to cover, besides those that recognisers have `named`."""
    if not is_on_a_paper and is_a_sign([block]):
        return []
    language = language_of(block.text)
    words = _words_of(block, list(named), language)
    _cover_long_numbers(words)
    lines = [[word for word in words if word.line == n] for n in range(len(block.lines))]
    if language != "de":
        _cover_proper_names(lines)
    before = -1
    while before != (before := sum(word.is_covered for word in words)):
        _cover_beside(words, lines)
        _cover_lines(lines)
    spans = _spans([word for word in words if word.is_covered and not word.is_named], block.text)
    return spans + [(at, at + len(line.text)) for at, line in block.lines if _has_gaps(line)]


def is_a_sign(blocks: Iterable[Block]) -> bool:
    lines = (line for block in blocks for _, line in block.lines)
    return sum(map(_length_in_words, lines)) <= MAX_WORDS_OF_A_SIGN


def _length_in_words(line: Line) -> int:
    """Of a line that could not be read, only the length is known."""
    if _has_gaps(line):
        return max(1, round(line.elongation / HEIGHTS_OF_A_WORD))
    return sum(len(word.strip(AROUND_A_WORD)) > 1 for word in line.text.split())


def _has_gaps(line: Line) -> bool:
    """The reader passes over the letters of a script that it does not know."""
    inked = [place for place, each in zip(line.places, line.text, strict=True) if each.strip()]
    return line.is_unread or np.diff([0, *inked, 1]).max() * line.elongation > MAX_GAP


def _words_of(block: Block, named: list[Place], language: str) -> list[Word]:
    # German gives every noun a capital.
    least = MIN_ZIPF if language == "de" else MIN_ZIPF_WITH_A_CAPITAL
    with_a_capital = [common_words(each, least) for each in ("en", language)]
    in_small_letters = [common_words(each, MIN_ZIPF_IN_SMALL_LETTERS) for each in ("en", language)]
    very_common = [common_words(each, MIN_ZIPF_OF_A_FIRST_WORD) for each in ("en", language)]
    words: list[Word] = []
    for number, (offset, line) in enumerate(block.lines):
        is_misread = line.confidence < MIN_READING_CONFIDENCE or _has_gaps(line)
        for position, match in enumerate(re.finditer(r"\S+", line.text)):
            start, end = offset + match.start(), offset + match.end()
            inside = sum(max(0, min(end, last) - max(start, first)) for first, last in named)
            bare = match[0].strip(AROUND_A_WORD)
            own = in_small_letters if bare.islower() else with_a_capital
            is_unfamiliar = not _is_plain(bare, own) or _is_a_proper_noun(
                bare, language, very_common
            )
            is_covered = is_misread or inside > 0 or is_unfamiliar
            word = Word(match[0], (start, end), number, is_covered, inside >= max(len(bare), 1))
            word.starts_a_sentence = not words or bool(ENDS_A_SENTENCE.search(words[-1].text))
            follows_a_sentence = _is_a_sentence([each for each in words if each.line == number - 1])
            starts_a_new_line = position == 0 and not follows_a_sentence
            follows_a_label = position > 0 and words[-1].text.endswith(":")
            may_be_first = (word.starts_a_sentence or starts_a_new_line) and not follows_a_label
            word.has_a_telling_capital = (
                bare[:1].isupper()
                and not line.text.isupper()
                and not re.fullmatch(r"I(['’]\w+)?", bare)
                and not (may_be_first and _is_plain(bare, very_common))
            )
            words.append(word)
    return words


def _is_plain(word: str, common: list[frozenset[str]]) -> bool:
    if not any(map(str.isalnum, word)) or SMALL_NUMBER.fullmatch(word):
        return True
    if not WORD_PARTS.fullmatch(word) or re.search("[a-z][A-Z]", word):
        return False
    whole = word.casefold().replace("’", "'")
    if any(whole in each for each in common):
        return True
    # Such as "l'heure" or "well-known". Three words in a row may be a password.
    parts = re.split("['-]", whole)
    return len(parts) == 2 and all(any(part in each for each in common) for part in parts)


def _is_a_proper_noun(word: str, language: str, very_common: list[frozenset[str]]) -> bool:
    """A word that English print always gives a capital, where the network for names would miss it:
    in a chat's small letters, or in another language."""
    if language == "en" and (not word.islower() or _is_plain(word, very_common)):
        return False
    if language != "en" and not (word.istitle() and len(word) > 3):
        return False
    return entities.is_known(word) and not entities.is_common(word)


def _cover_long_numbers(words: list[Word]) -> None:
    for first in range(len(words) - MIN_NUMBERS_IN_A_ROW + 1):
        run = words[first : first + MIN_NUMBERS_IN_A_ROW]
        if all(word.bare.isdigit() for word in run):
            for word in run:
                word.is_covered = True


def _cover_proper_names(lines: list[list[Word]]) -> None:
    """Three capitals in a row within a sentence, as in "we met on Marina Fort Street"."""
    for line in filter(_is_a_sentence, lines):
        for run in zip(line, line[1:], line[2:], strict=False):
            if all(word.has_a_telling_capital for word in run):
                for word in run:
                    word.is_covered = True


def _cover_beside(words: list[Word], lines: list[list[Word]]) -> None:
    """Within a line, and across the break of a sentence that goes on in the next."""
    for number, word in enumerate(words):
        if not (word.is_covered and (word.bare[:1].isupper() or word.has_a_digit)):
            continue
        line = lines[word.line]
        _cover_start_of_a_street(line[: line.index(word)])
        after = words[number + 1 : number + 2 + MAX_LINKS]
        for way in (after, words[max(0, number - 1 - MAX_LINKS) : number][::-1]):
            links: list[Word] = []
            for other in way:
                earlier, later = sorted((word, other), key=lambda each: each.place)
                is_broken = earlier.line != later.line and not _is_a_sentence(lines[earlier.line])
                if is_broken or later.starts_a_sentence:
                    break
                if other.is_covered or other.has_a_digit or other.has_a_telling_capital:
                    for each in (*links, other):
                        each.is_covered = True
                    break
                if not LINK.fullmatch(other.text):
                    break
                links.append(other)


def _cover_start_of_a_street(before: list[Word]) -> None:
    """Any one word may be the kind of a street, as in "8 impasse Bellevue" or "2 quai des Arts"."""
    unlinked = [word for word in before if not LINK.fullmatch(word.text)]
    if len(unlinked) < 2:
        return
    number, kind = unlinked[-2:]
    if HOUSE_NUMBER.fullmatch(number.text.rstrip(",")) and kind.text.isalpha():
        for word in before[before.index(number) :]:
            word.is_covered = True


def _is_a_sentence(line: list[Word]) -> bool:
    small = [word for word in line if word.bare.islower() and not word.is_covered]
    return len(small) >= MIN_SMALL_WORDS_OF_A_SENTENCE


def _cover_lines(lines: list[list[Word]]) -> None:
    """A short line beside a covered one goes as a whole, if it too could be part of an address."""
    for number, line in enumerate(lines):
        beside = [lines[n] for n in (number - 1, number + 1) if 0 <= n < len(lines)]
        covered_neighbours = sum(map(_is_mostly_covered, beside))
        value = _after_its_label(line)
        if _could_be_of_an_address(value, covered_neighbours):
            for word in value:
                word.is_covered = True


def _after_its_label(line: list[Word]) -> list[Word]:
    """The name in "To: Rose Hill", and all of a line that has no label."""
    starts = [number + 1 for number, word in enumerate(line) if word.text.endswith(":")]
    return line[max(starts, default=0) :]


def _could_be_of_an_address(line: list[Word], covered_neighbours: int) -> bool:
    is_short = 0 < len(line) <= MAX_WORDS_OF_AN_ADDRESS_LINE
    if not (covered_neighbours and is_short):
        return False
    if ENDS_A_SENTENCE.search(line[-1].text):  # an earlier stop may be a title's
        return False
    has_a_house_number = any(HOUSE_NUMBER.fullmatch(word.bare) for word in line)
    if has_a_house_number or covered_neighbours == 2:
        return True
    has_capitals = all(word.bare[:1].isupper() or LINK.fullmatch(word.text) for word in line)
    is_a_heading = all(word.text.isupper() for word in line)
    return has_capitals and not is_a_heading


def _is_mostly_covered(line: list[Word]) -> bool:
    return bool(line) and 2 * sum(word.is_covered for word in line) > len(line)


def _spans(words: list[Word], text: str) -> list[Place]:
    """Neighbours are joined, so that the lengths of single words do not show."""
    spans: list[Place] = []
    for start, end in (word.place for word in words):
        if spans and not text[spans[-1][1] : start].strip(" "):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
