"""Which kinds of personal detail a line of text holds."""

import re
import unicodedata
from collections.abc import Iterator

import phonenumbers
from stdnum import iban, luhn

from privlens.vision.text.kinds import CARD, DOCUMENT, EMAIL, IBAN, PHONE

AS_DIGITS = str.maketrans("OoIl|", "00111")  # the letters that are misread for them
LOOKS_LIKE_DIGITS = re.compile(r"(?<![A-Za-z])[\dOoIl|]*\d[\dOoIl|]*(?![A-Za-z])")
DIGIT_GROUPS = re.compile(r"\d+(?:[ .·-]{1,3}\d+)*")
# By the issuers' first digits: 16 digits or 19, American Express's 15, and Diners Club's 14.
CARD_SHAPE = re.compile(r"(2[2-7]|35|[456]\d)\d{14}(\d{3})?|3[47]\d{13}|3[0689]\d{12}")
IBAN_START = re.compile(r"(?=([A-Z]{2})([\dOI]{2})([A-Z\d]{11,30}))")
IBAN_LENGTHS = range(15, 35)
EMAIL_SHAPE = re.compile(r"[\w+-] ?@ ?[a-z\d][a-z\d-]*(\.[a-z\d-]+)*(\. ?|,)[a-z]{2,}", re.I)
PHONE_SHAPE = re.compile(r"(?<![\d.,:/-])(\+ ?)?\(?\d(?:[ ()./-]{0,3}\d){6,16}(?![\d:])")
PHONE_WORD = re.compile(r"\b(t[eé]l|(tele)?phone|mob|cell|call|fax|whatsapp|handy)\w*\W*$", re.I)
NORTH_AMERICAN = re.compile(r"(1[ .-]?)?(\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]?\d{4}")
DATE = re.compile(r"\d\d?([./-])\d\d?\1(19|20)?\d\d(?![\d./-])|(19|20)\d\d([./-])\d\d\4\d\d")
# Where national numbers begin with a zero. Elsewhere, a number needs its + or a word before it.
REGIONS = ("GB", "DE", "FR", "IT", "NL", "CH", "AT", "SE", "AU", "JP", "IN", "ZA")
# ICAO 9303: capitals, digits and fillers; or a birth date, the sex and an expiry date.
MACHINE_LINE = re.compile(r"(?=.*<<)(?=(.*[A-Z\d]){5})[A-Z\d<]{24,}|.{13,}\d{7}[MF<]\d{7}.{6,}")
PLATE_SHAPE = re.compile(r"[A-Z\d]{4,10}")


def kinds_in(text: str) -> set[str]:
    text = unicodedata.normalize("NFKC", text)
    if MACHINE_LINE.fullmatch(re.sub(r"[^\w<]", "", text.replace("«", "<<"))):
        return {DOCUMENT}
    found = {EMAIL} if EMAIL_SHAPE.search(text) else set()
    digits = LOOKS_LIKE_DIGITS.sub(lambda match: match[0].translate(AS_DIGITS), text)
    # The digits of an IBAN can pass for a card's, and those of either for a phone's.
    if _has_iban(text):
        return found | {IBAN}
    if any(CARD_SHAPE.fullmatch(run) and luhn.is_valid(run) for run in _runs_of_digits(digits)):
        return found | {CARD}
    return found | {PHONE} if _has_phone(digits) else found


def plate_characters(text: str) -> str:
    """Those of a line that is shaped like a number plate, and nothing for any other line."""
    characters = re.sub(r"[^A-Za-z\d]", "", unicodedata.normalize("NFKC", text))
    # One small letter may be a misread badge or sticker between the capitals.
    is_plate = sum(map(str.islower, characters)) <= 1 and not re.search(r"\d:\d\d:|www|\.com", text)
    return characters.upper() if is_plate and PLATE_SHAPE.fullmatch(characters.upper()) else ""


def _runs_of_digits(text: str) -> Iterator[str]:
    """Each run of whole groups that is as long as a card's number: a date may follow one."""
    for match in DIGIT_GROUPS.finditer(text):
        groups = re.findall(r"\d+", match[0])
        for start in range(len(groups)):
            for end in range(start + 1, min(start + 6, len(groups)) + 1):
                if min(map(len, groups[start:end])) >= 3 or end - start == len(groups):
                    yield "".join(groups[start:end])


def _has_iban(text: str) -> bool:
    for country, check, account in IBAN_START.findall(re.sub(r"[^A-Z\d]", "", text.upper())):
        # A bank's code may have letters. After it, an O is more likely a zero.
        mended = (account[:keep] + account[keep:].translate(AS_DIGITS) for keep in (30, 4, 0))
        for number in {country + check.translate(AS_DIGITS) + rest for rest in mended}:
            if any(iban.is_valid(number[:n], check_country=False) for n in IBAN_LENGTHS):
                return True
    return False


def _has_phone(text: str) -> bool:
    for match in PHONE_SHAPE.finditer(text):
        number = match[0]
        if PHONE_WORD.search(text[: match.start()]) and not DATE.match(number):
            return True
        groups = number.split(" ")  # other figures may follow it
        if any(_is_phone(" ".join(groups[:end])) for end in range(len(groups), 0, -1)):
            return True
    return False


def _is_phone(number: str) -> bool:
    if number.startswith("+"):
        return phonenumbers.is_possible_number_string(number, None) and len(number) > 9
    if NORTH_AMERICAN.fullmatch(number):
        return True
    digits = re.sub(r"\D", "", number)
    if not re.fullmatch(r"0[1-9]\d{8,10}", digits) or DATE.match(number):
        return False
    if digits == number:  # without groups, only the length of a mobile number sets it apart
        return bool(re.fullmatch(r"0[1467]\d{8,9}", digits))
    groups = re.findall(r"\d+", number)
    return len(groups[0]) >= 2 and any(
        phonenumbers.is_valid_number(phonenumbers.parse(number, region)) for region in REGIONS
    )
