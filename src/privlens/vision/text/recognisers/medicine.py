"""A medicine with its dose, and how to take it. On a packet without a name it is nobody's."""

import re

from privlens.vision.text.recognisers import name

KIND = "medicine"
GOES_BY_LINES = True
DOSE = re.compile(r"(?i)\b[a-z-]{5,} \d+([.,]\d+)? ?(mg|mcg|µg|μg|micrograms?|iu|units)\b")
DIRECTIONS = re.compile(
    r"(?im)^(take|apply|inject|inhale|give|use)\b.*\b(daily|day|morning|night|hours|meals?)\b.*"
)


def find(text: str) -> list[tuple[int, int]]:
    doses = [match.span() for match in DOSE.finditer(text)]
    if not doses or not name.find_on_papers(text):
        return []
    return doses + [match.span() for match in DIRECTIONS.finditer(text)]
