"""A postal address. One sure part is found first, such as a street with its number, and the span
then grows over the words and lines around it that look like more of an address."""

import re
from collections.abc import Iterator
from itertools import takewhile

from privlens.vision.text.numbers import Place
from privlens.vision.text.recognisers import email, phone_number

KIND = "address"
NUMBER, WORD = r"\d{1,6}[a-z]?", r"[^\W\d][\w'’.-]*"
AFTER_THE_NAME = (
    "street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|mews|terrace|crescent|parkway|pkwy"
    "|highway|turnpike|gardens|grove|str"
)
ALSO_OTHER_WORDS = "way|place|pl|court|ct|close|square|circle|row|walk|hill|loop|trail|dr|rise"
BEFORE_THE_NAME = (
    r"rue|avenue|boulevard|chemin|impasse|quai|via|viale|vicolo|piazza|corso|calle|avenida|avda\.?"
    r"|paseo|plaza|carrer|rua|travessa|praça|ul\.|ulica|trg"
)
JOINED_TO_THE_NAME = (
    r"stra(ß|ss)e|str\.|weg|gasse|platz|allee|damm|straat|laan|gracht|plein|gatan|vägen|gata|gade"
    r"|vej|stræde|veien|vegen|vei|katu|kuja|ntie|vegur|braut| (stra(ß|ss)e|utca|útja|út|tér|u\.)"
)
ANY_CASE = [
    rf"(?<![\d:.,]){NUMBER},? ({WORD} ){{1,4}}({AFTER_THE_NAME})\b",
    rf"\b{WORD}({JOINED_TO_THE_NAME}) ?{NUMBER}\b",
    r"\b(p\.? ?o\.? ?box|postbox|postfach|apt\.?|suite) ?#?\d+",
    r"\b(psc|unit) \d{3,4},? box \d+|(\b(uss|usn[sv]|uscgc) \w+\s+)?\b[adf]po a[aep] \d{5}",
]
# In a text that has capitals, their names must have them.
CAPITALISED = [
    rf"(?<![\d:.,]){NUMBER},? ({WORD} ){{1,3}}({ALSO_OTHER_WORDS})\b",
    rf"\b{NUMBER},? ({BEFORE_THE_NAME}) {WORD}",
    rf"\b({BEFORE_THE_NAME}) ({WORD},? ){{1,5}}{NUMBER}\b",
]
STREETS = re.compile("|".join(ANY_CASE), re.I), re.compile("|".join(CAPITALISED), re.I)
# A British postcode that ends a further line, or an American state with its ZIP code.
POSTCODE = re.compile(
    r"(?m)(?<=\n)(\w+ ){0,2}[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}$|\w, [A-Z]{2} \d{5}\b"
)
ANNOUNCED = re.compile(
    r"(?i)\b((?<!mail )(?<!ip )(address(es)?|adresse|anschrift)( is| to| with|\W+it is|\W+it's)?:?"
    r"|(lives?|living|located|staying|is|are) (at|on)|it['’]s (at|in)"
    r"|(deliver|ship|send|return|moved?|taxi|cab|drive|come)( it)? to:?"
    r")\s+(?=\w)"
)
NUMBER_AND_NAME = re.compile(r"(?<![\d:.])\d+[a-z]?,? [^\W\d]{3}|[^\W\d]{3}\.? \d+\b(?!:)")
NO_STREET = re.compile(
    r"(?i)\b(january|february|march|april|may|june|july|august|(sept|nov|dec)ember|october|\w+day"
    r"|gate|platform|floor|level|page|room)\b"
)
CORNER = re.compile(r"(?i)\bthe\scorner\sof\s(?P<first>(\S+\s){1,5}?)and(?=\s)")
# Many countries put the number after the street, and a letter may add a flat's before it.
BETWEEN_NUMBERS = re.compile(
    rf"(?<![\w:.,/-])\d{{3,5}} ({WORD} ){{1,3}}\d{{1,3}}(?=[,\n]\s*[^\W\d])"
)
TOKEN = re.compile(r"[^\s,]*\w[^\s,]*")
# Small words within the name of a street or a town.
PARTICLES = re.compile(r"d[aeiou]s?|de[lnr]|dei|della|l[aeo]s?|van|von|upon|sur|[dl]['’].*|ul\.")
COMMON = re.compile(
    r"(?i)an?d?|the|i[nstf]?|a[ts]|o[nfr]|to|for|with|from|my|me|we|you|your|our|after|before|by"
    r"|but|are|was|this|that|please|thanks?|call|tel|phone|fax|open|dear|hi|hello|see|can|will"
)
SENTENCE_END = re.compile(r"(?i).*\w[!?]+|(?!avda|blvd|pkwy|p\.o).{4,}\.")  # and no abbreviation
MOST_LINES = 5  # after the one with the sure part


def find(text: str) -> Iterator[Place]:
    if sure_parts := list(_sure_parts(text)):
        others = [start for start, _ in (*phone_number.find(text), *email.find(text))]
        for start, end in sure_parts:
            limit = min((other for other in others if other >= end), default=len(text))
            yield _grown_back(text, start), _grown(text[:limit], end)


def _sure_parts(text: str) -> Iterator[Place]:
    for pattern in STREETS:
        position = 0
        while match := pattern.search(text, position):
            words, position = TOKEN.findall(match[0]), match.start() + 1
            is_named = pattern is STREETS[0] or all(_fits(text, word) for word in words[1:])
            if is_named and not any(COMMON.fullmatch(word) for word in words[1:-1]):
                yield match.span()
                position = match.end()
    yield from (match.span() for match in POSTCODE.finditer(text))
    for cue in ANNOUNCED.finditer(text):
        said = text[cue.end() : _grown(text, cue.end())].partition("\n")[0]
        if NUMBER_AND_NAME.search(said) and not NO_STREET.search(said):
            yield cue.end(), cue.end() + len(said)
    for cue in CORNER.finditer(text):
        if all(_fits(text, word) for word in cue["first"].split()):
            yield cue.span()
    for match in BETWEEN_NUMBERS.finditer(text):
        words = match[0].split()[1:-1]
        if all(word.istitle() and _fits(text, word) for word in words) and not NO_STREET.search(
            match[0]
        ):
            yield match.span()


def _fits(text: str, word: str) -> bool:
    """Whether a word may be part of an address."""
    if COMMON.fullmatch(word.rstrip(".!?")) and not re.fullmatch(r"[A-Z]{2}", word):
        return False
    if word.endswith(":") or "@" in word or "//" in word:
        return False
    return not word[0].islower() or bool(PARTICLES.fullmatch(word)) or text.islower()


def _grown(text: str, end: int) -> int:
    """To the end of the sentence, or of the last line that is part of the address."""
    lines = 0
    for token in TOKEN.finditer(text, end):
        if end and SENTENCE_END.fullmatch(text[max(0, end - 48) : token.start()].split()[-1]):
            break
        if "\n" in text[end : token.start()]:
            lines, words = lines + 1, TOKEN.findall(text[token.start() :].partition("\n")[0])
            has_a_number = re.search(r"\d", "".join(words[:5]))
            if lines > MOST_LINES or not (has_a_number or all(_fits(text, w) for w in words)):
                break
        # A word in small letters fits if a number follows, as in "Stensås terrasse 38".
        is_numbered = re.compile(r" \d+\b").match(text, token.end()) and token[0].isalpha()
        if not (_fits(text, token[0]) or (is_numbered and not COMMON.fullmatch(token[0]))):
            break
        end = token.end()
    return end - (text[end - 1] in ".!?")


def _grown_back(text: str, start: int) -> int:
    """Within its line, or to a street of no known form above a flat's number or a postcode."""
    line = text.rfind("\n", 0, start) + 1
    for token in reversed(list(TOKEN.finditer(text, line, start))[-5:]):
        if not _fits(text, token[0]) or SENTENCE_END.fullmatch(token[0]):
            return start
        start = token.start()
    above = list(TOKEN.finditer(text, text.rfind("\n", 0, max(line - 1, 0)) + 1, line))[-6:]
    street = list(takewhile(lambda token: _fits(text, token[0]), reversed(above)))
    if len(street) >= 2 and any(token[0].strip(".").isdigit() for token in street):
        return street[-1].start()
    return start
