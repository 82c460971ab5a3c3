"""A payment card's number, with the right check digit."""

from privlens.vision.text.numbers import Place, blanked, card_numbers, ibans, machine_lines

KIND = "card number"


def find(text: str) -> list[Place]:
    return card_numbers(blanked(text, machine_lines(text) + ibans(text)))
