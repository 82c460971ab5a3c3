"""An e-mail address. The reader may add a space beside the @, or take a dot for a comma."""

import re
from collections.abc import Iterator

KIND = "email"
ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]*[\w+-](?P<at> ?@ ?)"
    r"[^\W_][\w-]*((\.[\w-]+)*\.|(?P<misread>\. |,))(?P<end>[^\W\d_]{2,})"
)
FILE_ENDINGS = ("png", "jpg", "jpeg", "gif", "svg", "webp", "pdf", "js", "css", "json")
COMMON_ENDINGS = ("com", "org", "net", "edu", "gov", "info", "de", "fr", "uk", "nl", "ch", "es")
# All that the reader leaves of an address in a script that it does not know.
WITHOUT_LETTERS = re.compile(r"(?m)^[^\w\n]*@[^\w\n]*\.[^\w\n]*$")


def find(text: str) -> Iterator[tuple[int, int]]:
    for match in ADDRESS.finditer(text):
        ending = match["end"].lower()
        may_be_a_sentence = match["misread"] and match["at"] != "@"
        if ending not in FILE_ENDINGS and (not may_be_a_sentence or ending in COMMON_ENDINGS):
            yield match.span()
    yield from (match.span() for match in WITHOUT_LETTERS.finditer(text))
