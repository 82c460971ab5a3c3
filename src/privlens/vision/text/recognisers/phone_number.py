"""A phone number: after a word such as "Tel.", with its +, or in a country's own grouping."""

import re
from collections.abc import Iterator

import phonenumbers

from privlens.vision.text import numbers

KIND = "phone number"
PHONE_SHAPE = re.compile(r"(?<![\d.,:/-])(\+ ?)?\(?\d(?:[ ()./-]{0,3}\d){6,16}(?![\d:])")
PHONE_WORD = re.compile(r"\b(t[eé]l|(tele)?phone|mob|cell|call|fax|whatsapp|handy)\w*\W*$", re.I)
NORTH_AMERICAN = re.compile(r"(1[ .-]?)?(\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]?\d{4}")
DATE = re.compile(r"\d\d?([./-])\d\d?\1(19|20)?\d\d(?![\d./-])|(19|20)\d\d([./-])\d\d\4\d\d")
# Where national numbers begin with a zero. Elsewhere, a number needs its + or a word before it.
REGIONS = ("GB", "DE", "FR", "IT", "NL", "CH", "AT", "SE", "AU", "JP", "IN", "ZA")


def find(text: str) -> Iterator[numbers.Place]:
    longer = numbers.machine_lines(text) + numbers.ibans(text) + numbers.card_numbers(text)
    text = numbers.with_digits_mended(numbers.blanked(text, longer))
    for match in PHONE_SHAPE.finditer(text):
        is_announced = PHONE_WORD.search(text[: match.start()]) and not DATE.match(match[0])
        groups = match[0].split(" ")  # other figures may follow it
        for number in (" ".join(groups[:end]) for end in range(len(groups), 0, -1)):
            if is_announced or _is_phone(number):
                yield match.start(), match.start() + len(number)
                break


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
