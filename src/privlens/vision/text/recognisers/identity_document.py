"""The machine-readable line of a passport, a visa or an identity card."""

from privlens.vision.text.numbers import Place, machine_lines

KIND = "identity document"


def find(text: str) -> list[Place]:
    return machine_lines(text)
