"""A phone number: after a word such as "Tel.", with its +, or in a country's own grouping."""

import re
from collections.abc import Iterator
from contextlib import suppress

import phonenumbers

from privlens.vision.text import numbers

KIND = "phone number"
PHONE_SHAPE = re.compile(
    r"(?<!\d)(?<!\d[.,:/-])(\+ ?)?\(?\d(?:[ ()./-]{0,3}\d){6,16}(?!\d|:\d)( ?x\d{1,6})?"
)
# "Ten." is how the reader spells the Cyrillic word.
PHONE_WORD = re.compile(
    r"(?i)(\b(t[eé]l|(tele)?phone|mob|cell|call|fax|whatsapp|handy)\w*|\bten\.|電話|电话|携帯)\W*$"
)
# Digits in groups are a phone number also with one of these earlier in their sentence.
IN_A_SENTENCE = re.compile(
    r"(?i)\b(call\w*|ring|dial|text|sms|messages?|answer\w*|reach|contact|phone)\b[^\d.!?\n]*$"
)
FOLLOWS = re.compile(r"(?i)[ (-]{0,2}(office|fax|mobile|cell|home|work)\b")
OTHER_NUMBER = re.compile(
    r"(?i)\b(tracking|order|invoice|ref(erence)?|serial|s/n|isbn|parcel|ticket|booking|item|article"
    r"|ssn|customer|account)\b[ .:#]*(no|nr|number|code|id)?( is)?[ .:#]*$"
)
RUSSIAN = re.compile(r"8 ?\(\d{3}\) ?\d{3}-\d\d-\d\d")
NORTH_AMERICAN = re.compile(r"(1[ .-]?)?(\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]?\d{4}")
DATE = re.compile(r"\d\d?([./-])\d\d?\1(19|20)?\d\d(?![\d./-])|(19|20)\d\d([./-])\d\d\4\d\d")
# Where national numbers begin with a zero. Elsewhere, a number needs its + or a word before it.
REGIONS = ("GB", "DE", "FR", "IT", "NL", "CH", "AT", "SE", "AU", "JP", "IN", "ZA")


def find(text: str) -> Iterator[numbers.Place]:
    longer = numbers.machine_lines(text) + numbers.ibans(text) + numbers.card_numbers(text)
    text = numbers.with_digits_mended(numbers.blanked(text, longer))
    for match in PHONE_SHAPE.finditer(text):
        before, groups = numbers.just_before(text, match.start()), match[0].split(" ")
        is_announced = PHONE_WORD.search(before)
        if OTHER_NUMBER.search(before) and not (
            match[0].startswith("+") or "to order" in before.lower()
        ):
            continue
        is_announced = is_announced or FOLLOWS.match(text, match.end())
        if not match[0].isdigit():
            is_announced = is_announced or IN_A_SENTENCE.search(before)
        # Other figures may follow it.
        for number in (" ".join(groups[:end]) for end in range(len(groups), 0, -1)):
            if (is_announced and not DATE.match(match[0])) or _is_phone(number):
                yield match.start(), match.start() + len(number)
                break


def _is_phone(number: str) -> bool:
    number = number.partition("x")[0].strip()
    if number.startswith("+"):
        return phonenumbers.is_possible_number_string(number, None) and len(number) > 9
    if re.match(r"00[1-9]", number) and not number.isdigit():
        with suppress(phonenumbers.NumberParseException):
            return phonenumbers.is_valid_number(phonenumbers.parse(f"+{number[2:]}"))
    if NORTH_AMERICAN.fullmatch(number) or RUSSIAN.fullmatch(number):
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
