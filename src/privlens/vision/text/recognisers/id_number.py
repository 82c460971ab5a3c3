"""The number of a passport, a licence, an insurance or an account, after the words that say so."""

import re

KIND = "id number"
ANNOUNCED = re.compile(
    r"(?i:\b(ssn|social security|national insurance|passport|driv(er'?s?|ing) licen[cs]e|tax id"
    r"|(account|policy|member(ship)?|patient|nhs|customer|employee)(?= ?(no|nr|number|id|#)))"
    r"\b\W*(no|nr|number|id)?( is)?)\W{0,3}(?P<number>[A-Z]{0,2} ?\d[\d -]{4,20}\d( ?[A-Z]\b)?)"
)


def find(text: str) -> list[tuple[int, int]]:
    return [match.span("number") for match in ANNOUNCED.finditer(text.replace("’", "'"))]
