"""Whether a line of text is a number plate. Its place on a vehicle tells more than its letters."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from privlens.vision.text.lines import Line

PLATE_SHAPE = re.compile(r"[A-Z\d]{4,10}")
ROW_SHAPE = re.compile(r"[A-Z\d][A-Z\d .·-]{0,7}")
PLATE_WIDTHS = (0.05, 0.6)  # of its vehicle's
CUT_OFF = 5  # pixels from the photo's top. A plate is not on a roof, but that one has none
DOUBTFUL = 0.3


def plate_characters(text: str) -> str:
    """Those of a line that is shaped like a number plate, and nothing for any other line."""
    characters = re.sub(r"[^A-Za-z\d]", "", unicodedata.normalize("NFKC", text))
    # One small letter may be a misread badge or sticker between the capitals.
    is_plate = sum(map(str.islower, characters)) <= 1 and not re.search(r"\d:\d\d:|www|\.com", text)
    return characters.upper() if is_plate and PLATE_SHAPE.fullmatch(characters.upper()) else ""


def plate_confidence(line: Line, vehicles: list[np.ndarray]) -> float:
    """Zero for what is no plate. The same characters over a shop door are not one."""
    characters = plate_characters(line.text)
    if not characters or line.confidence < 0.5 or line.length > 8 * line.height:
        return 0
    (x, y), narrowest, widest = line.centre, *PLATE_WIDTHS
    is_on_vehicle = any(
        left < x < right
        and (top + (bottom - top) / 5 if top > CUT_OFF else top) < y < bottom
        and narrowest < line.length / (right - left) < widest
        for left, top, right, bottom in vehicles
    )
    has_digits = not characters.isalpha()
    if is_on_vehicle and has_digits and len(characters) >= 5:
        return line.confidence
    return DOUBTFUL if is_on_vehicle or has_digits else 0


def plates_of_two_rows(lines: list[Line], vehicles: list[np.ndarray]) -> Iterator[Line]:
    """Each as one line. Neither row alone need look like a plate."""
    rows = [line for line in lines if ROW_SHAPE.fullmatch(line.text.strip())]
    for upper, lower in permutations(rows, 2):
        across, down = lower.centre - upper.centre
        height = max(upper.height, lower.height)
        is_below = 0.5 * height < down < 1.6 * height
        is_below &= abs(across) < 0.3 * max(upper.length, lower.length)
        if is_below and min(upper.height, lower.height) > 0.6 * height:
            every = np.concatenate([upper.corners, lower.corners])
            (left, top), (right, bottom) = every.min(0), every.max(0)
            corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
            both = Line(corners, upper.text + lower.text, min(upper.confidence, lower.confidence))
            if plate_confidence(both, vehicles) > DOUBTFUL:
                yield both
