"""A person's name: in a sentence, after a word such as "Dear", or above an address or an employer.
A name that stands alone may be a shop's or an author's, and counts only on papers and screens."""

import re
from collections.abc import Iterator

from privlens.vision.text import entities
from privlens.vision.text.common_words import GRAMMAR_ZIPF, common_words, language_of
from privlens.vision.text.numbers import Place, just_before
from privlens.vision.text.recognisers import address

KIND = "name"
WORD = r"[^\W\d_a-zß-ÿ][^\W\d_]*(?:[-'’][^\W\d_]{2,})*"  # it starts with a capital
NAME = rf"(?:{WORD}(?: |(?<=\b\w)\. ?)){{0,3}}{WORD}(?![\w:])"
# After these, words with capitals are a name whatever the network says.
ANNOUNCED = re.compile(
    r"(?i:\b(my name is|(?<![a-z] )name ?:|(full|first|last|sur|your) ?name( ?:|(?=[\t\n]))"
    r"|patient ?:|attn:?|c/o)\s+|\b(?=(mr|mrs|herr|frau)\.? ))"
    rf"(?P<name>(?i:mrs?\. )?{NAME})"
)
INTRODUCED = re.compile(r"(?i)\bmy name is\s(?P<name>[^\W\d]+)")  # in small letters too
GREETING = r"(?i)\b(dear|hi|hello|hey|thanks|regards|(from|to)(?=:)|dr|ms|miss|name)\b"
# A word that no title or sign would have.
SENTENCE = re.compile(
    r"(?<![\w.'’/@])(?!(and|the|of|in|by|to|for|on|at|with|from|de|la|van|von)\b)[a-z]{2,}\b(?!\.\w)"
    r"|\b(IS|WAS|MY|YOU|ME|HAS|PLEASE)\b"
)
A_BOOK = re.compile(
    r"(?im)\b(a novel|bestsell\w+|author of|(translated|illustrated|edited|written) by)\b|^by\b"
)
TRADES = (
    r"& (sons?|co|daughters)|bakery|butchers?|bar|caf[eé]|diner|restaurant|pizz\w+|pub|hotel|shop"
    r"|store|garage|motors|books|salon|street|road|avenue|square|park|school|museum|hall|airport"
)
A_SHOP = re.compile(rf"(?i)(['’]s)?\s({TRADES})\b")
AN_OWNER = re.compile(r"['’][sS]\b")
A_TRADE = re.compile(rf"(?i)\b({TRADES})\b")
EMPLOYER = re.compile(
    r"(?im)\n(?P<line>.{3,40} (ltd|limited|inc|llc|gmbh|plc|corp|university)\.?)$"
)
MOST_WORDS_OF_A_COVER = 30


def find(text: str) -> list[Place]:
    return list(_names(text, may_stand_alone=False))


def find_on_papers(text: str) -> list[Place]:
    return list(_names(text, may_stand_alone=True))


def _names(text: str, may_stand_alone: bool) -> Iterator[Place]:
    for match in ANNOUNCED.finditer(text):
        is_a_title_alone = re.fullmatch(r"(?i)mrs?|herr|frau", match["name"])
        if not (
            is_a_title_alone or A_SHOP.match(text, match.end()) or A_TRADE.search(match["name"])
        ):
            yield match.span("name")
    for match in INTRODUCED.finditer(text):
        if match["name"].islower() and not entities.is_common(match["name"]):
            yield match.span("name")
    addresses = list(address.find(text))
    for start, _ in addresses:
        may_stand_alone = True
        above = re.search(rf"(?m)^\W*(?P<name>{NAME})\W*\n\W*\Z", text[:start])
        if above and " " in above["name"] and not A_TRADE.search(above["name"]):
            yield above.span("name")
    has_a_hint = SENTENCE.search(text) or EMPLOYER.search(text) or re.search(GREETING, text)
    if (
        not (may_stand_alone or has_a_hint)
        or _is_a_cover(text)
        or not re.search(r"[^\W\d]{3}", text)
    ):
        return
    for start, end, _ in entities.people_in(text):
        if end - start < 3 or A_SHOP.match(text, end) or _is_part_of_a_link(text, start, end):
            continue
        if any(re.search(r"\d", text[first:start]) for first, last in addresses if end <= last):
            continue  # many a street and town bears someone's name
        if _is_a_foreign_word(text[start:end], text):
            continue
        start, end = _whole_name(text, start, end)
        employer = EMPLOYER.match(text, end)
        line = text[text.rfind("\n", 0, start) + 1 : start] + text[end:].partition("\n")[0]
        is_spoken_of = SENTENCE.search(line) and len(line.split()) >= 2
        is_greeted = re.search(GREETING + r"[.,:]?\s*$", just_before(text, start))
        stands_alone = (
            may_stand_alone and _can_stand_alone(text[start:end]) and not AN_OWNER.match(text, end)
        )
        if stands_alone or employer or is_spoken_of or is_greeted:
            yield start, end
            yield from [employer.span("line")] if employer else []


def _whole_name(text: str, start: int, end: int) -> Place:
    """The network often tags only a part of a rare name. Its other parts are no ordinary words."""
    before = re.search(rf"(?<![\w'’])({WORD})( \w\.?)? \Z", just_before(text, start))
    if before and not entities.is_common(before[1]):
        start -= len(before[0])
    after = re.compile(rf"( \w\.?)? ({WORD})(?![\w:])").match(text, end)
    return start, after.end() if after and not entities.is_common(after[2]) else end


def _is_a_foreign_word(name: str, text: str) -> bool:
    """The network knows only English, and takes "Gestern" or "Bitte" for someone's name."""
    language = language_of(text)
    is_frequent = name.casefold() in common_words(language, GRAMMAR_ZIPF)
    return language != "en" and is_frequent and not entities.is_known(name)


def _can_stand_alone(name: str) -> bool:
    """The network takes many a single word for a name, and much that was misread."""
    if " " in name:
        is_more_than_scraps = any(len(word) > 3 for word in name.split())
        return len(name) >= 6 and (is_more_than_scraps or all(map(entities.is_known, name.split())))
    return len(name) >= 4 and name.istitle() and not entities.is_common(name)


def _is_a_cover(text: str) -> bool:
    is_brief = len(text.split()) <= MOST_WORDS_OF_A_COVER and not re.search(r"[.?!]$", text)
    return is_brief and bool(A_BOOK.search(text))


def _is_part_of_a_link(text: str, start: int, end: int) -> bool:
    before, after = (
        re.split(r"\s", just_before(text, start))[-1],
        re.split(r"\s", text[end : end + 48])[0],
    )
    return bool(re.search(r"@|www\.|://|\.(com|org|net)\b", before + after))
