"""A latitude and a longitude, as camera apps stamp them into a picture or into its file's name."""

import re

KIND = "position"
DECIMAL = r"[-+−]?\d{1,3}[.,]\d{4,}\s?°?"
SEXAGESIMAL = r"\d{1,3}\s?°\s?\d{1,2}\s?['’′]\s?\d{1,2}([.,]\d+)?\s?[\"”″']{0,2}"
ANGLE = rf"([NSEW]\s?)?({DECIMAL}|{SEXAGESIMAL})(\s?[NSEW](?![a-z]))?"
PAIR = re.compile(rf"(?<![\d.]){ANGLE}[\s,;/_]*(?i:l(on|ng)[a-z]*\.?:?\s*)?{ANGLE}")


def find(text: str) -> list[tuple[int, int]]:
    """Two bare numbers may be any measurements. A sign of degrees or a direction must go along."""
    pairs = PAIR.finditer(text)
    is_labelled = re.search(r"(?i)\b(lat|latitude|gps)\b", text)
    return [pair.span() for pair in pairs if is_labelled or re.search("[°NSEW]", pair[0])]
