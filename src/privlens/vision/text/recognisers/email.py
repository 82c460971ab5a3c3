"""An e-mail address. The reader may add a space beside the @, or take a dot for a comma."""

import re

KIND = "email"
ADDRESS = re.compile(r"[\w.+-]*[\w+-] ?@ ?[a-z\d][a-z\d-]*(\.[a-z\d-]+)*(\. ?|,)[a-z]{2,}", re.I)


def find(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in ADDRESS.finditer(text)]
