"""Numbers with check digits in text that was read from a photo, and so has look-alike letters."""

import re
from collections.abc import Iterator

from stdnum import iban, luhn

AS_DIGITS = str.maketrans("OoIl|", "00111")
AS_LETTERS = str.maketrans("01", "OI")
LOOKS_LIKE_DIGITS = re.compile(r"(?<![A-Za-z])[\dOoIl|]*\d[\dOoIl|]*(?![A-Za-z])")
DIGIT_GROUPS = re.compile(r"\d+(?:[ .·-]{1,3}\d+)*")
# By the issuers' first digits: 16 to 19 digits, American Express's 15, and Diners Club's 14.
CARD_SHAPE = re.compile(
    r"(2[2-7]|35|[456]\d|8[12])\d{14}(\d{3})?|(6\d|35)\d{15,16}|3[47]\d{13}|3[0689]\d{12}"
)
# After one of these, any 12 to 19 digits with the right check digit are a card's.
CARD_WORD = re.compile(r"(?i)\b(card|cc|visa|amex|maestro|mastercard|karte|carte)\b\D{0,20}$")
IBAN_START = re.compile(r"(?=([A-Z]{2})([\dOI]{2})([A-Z\d]{11,30}))")
IBAN_LENGTHS = range(15, 35)
LEAST_IBAN_DIGITS = 7  # one in 97 runs of prose has the right check digits by chance
# ICAO 9303: capitals, digits and fillers; or a birth date, the sex and an expiry date.
MACHINE_LINE = re.compile(r"(?=.*<<)(?=(.*[A-Z\d]){5})[A-Z\d<]{24,}|.{13,}\d{7}[MF<]\d{7}.{6,}")
Place = tuple[int, int]  # start and end


def with_digits_mended(text: str) -> str:
    return LOOKS_LIKE_DIGITS.sub(lambda match: match[0].translate(AS_DIGITS), text)


def blanked(text: str, places: list[Place]) -> str:
    """Without digits that belong to a longer number. The rest keeps its place."""
    for start, end in places:
        text = text[:start] + "_" * (end - start) + text[end:]
    return text


def machine_lines(text: str) -> list[Place]:
    return [
        line.span()
        for line in re.finditer(r"[^\t\n]+", text)
        if MACHINE_LINE.fullmatch(re.sub(r"[^\w<]", "", line[0].replace("«", "<<")))
    ]


def just_before(text: str, place: int) -> str:
    """Enough of it to hold the words that announce a detail."""
    return text[max(0, place - 48) : place]


def ibans(text: str) -> list[Place]:
    kept = list(re.finditer(r"[A-Za-z\d]", text))
    characters, places = "".join(match[0] for match in kept).upper(), []
    for match in IBAN_START.finditer(characters):
        length = max(_iban_lengths(*match.groups()), default=0)
        if sum(map(str.isdigit, "".join(match.groups())[:length])) >= LEAST_IBAN_DIGITS:
            places.append((kept[match.start()].start(), kept[match.start() + length - 1].end()))
    return places


def card_numbers(text: str) -> list[Place]:
    """Any run of whole groups may be one: a date may follow a card's number."""
    places = []
    for match in DIGIT_GROUPS.finditer(text := with_digits_mended(text)):
        groups = list(re.compile(r"\d+").finditer(text, *match.span()))
        for first in range(len(groups)):
            for run in (
                groups[first : first + n] for n in range(1, min(6, len(groups) - first) + 1)
            ):
                is_grouped = len(run) == len(groups) or all(len(group[0]) >= 3 for group in run)
                number = "".join(group[0] for group in run)
                is_announced = 12 <= len(number) <= 19 and len(run) == len(groups)
                is_announced &= bool(CARD_WORD.search(just_before(text, match.start())))
                is_shaped = is_grouped and CARD_SHAPE.fullmatch(number)
                if (is_announced or is_shaped) and luhn.is_valid(number):
                    places.append((run[0].start(), run[-1].end()))
    return places


def _iban_lengths(country: str, check: str, account: str) -> Iterator[int]:
    # A bank's code may have letters. After it, an O is more likely a zero.
    readings = [account[:n] + account[n:].translate(AS_DIGITS) for n in (30, 4, 0)]
    for rest in {*readings, account[:4].translate(AS_LETTERS) + readings[1][4:]}:
        number = country + check.translate(AS_DIGITS) + rest
        for length in IBAN_LENGTHS[: len(number) - IBAN_LENGTHS.start + 1]:
            if iban.is_valid(number[:length], check_country=False):
                yield length
