"""A bank account's IBAN, with the right check digits."""

from privlens.vision.text.numbers import Place, blanked, ibans, machine_lines

KIND = "iban"


def find(text: str) -> list[Place]:
    return ibans(blanked(text, machine_lines(text)))
