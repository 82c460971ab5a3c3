"""A date after the words that say that someone was born on it."""

import re

KIND = "date of birth"
DAY, MONTH, YEAR = r"\d{1,2}(st|nd|rd|th)?", r"[^\W\d]{3,9}\.?", r"(\d{4}|\d\d)\b"
DATE = rf"\d{{1,4}}( ?[-./] ?\d{{1,4}}){{2}}|{DAY}\.?( of)? {MONTH},? {YEAR}|{MONTH} {DAY},? {YEAR}"
ANNOUNCED = re.compile(
    r"(?i)\b(date of birth|birth ?date|d\.?o\.?b|born( on)?|geburtsdatum|date de naissance)\b"
    rf"( is)?\W{{0,3}}(?P<date>{DATE})"
)


def find(text: str) -> list[tuple[int, int]]:
    return [match.span("date") for match in ANNOUNCED.finditer(text)]
