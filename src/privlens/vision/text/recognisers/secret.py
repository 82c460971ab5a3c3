"""A password, a key or a token: by its label, by its maker's format, or by looking random.

The formats are those of detect-secrets. Only its patterns are used, so no key is ever tried online.
"""

import re
from collections.abc import Iterator
from functools import cache

from privlens.vision.text.numbers import Place

KIND = "secret"
GOES_BY_LINES = True
PASSWORD = (
    r"pass ?(word|wort|code|phrase)|passwd|pwd|kennwort|mot de passe|contrase[nñ]a|wachtwoord|senha"
    r"|(api|secret|access|private|network|wi-?fi|wpa2?|wlan|licen[cs]e|recovery)[ _-]?(key|code)"
)
# These mean other things too, so their values must have a digit.
CODE = (
    r"pin( code)?|pw|pass|key|token|secret|cvv|cvc"
    r"|(verification|security|door|gate|login|alarm) code"
)
VARIABLE = r"\w+_(key|token|secret|pass(word)?|pwd)(_\w+)?"
LABELLED = re.compile(
    rf"(?i)(?<![a-z])((?P<sure>{VARIABLE}|{PASSWORD})|{CODE})(?![a-z])"
    r"(?P<link>[\"']? ?[:=]\s*|\sis:?\s+|\s+)[\"']?(?P<value>\S+)(?P<rest>[^\n\t]*)"
)
PRIVATE_KEY = re.compile(r"(?s)-* ?BEGIN[A-Z ]*PRIVATE KEY.*?(END[A-Z ]*PRIVATE KEY ?-*|\Z)")
BEARER = re.compile(r"\bBearer +(?P<value>\S{8,})")
LONG_WORD = re.compile(r"(?<![\w+/.-])[\w+/-]{24,}={0,2}")
NO_VALUE = re.compile(r"(?i)[\W_x]*|none|null|true|false|required|incorrect|wrong|[$<{].*[>}]")


def find(text: str) -> list[Place]:
    places = [*_labelled(text), *(match.span() for match in PRIVATE_KEY.finditer(text))]
    places += [match.span("value") for match in BEARER.finditer(text)]
    if re.search(r"\S{16}", text):
        found = (match for pattern in _formats() for match in pattern.finditer(text))
        # They are meant for source code. On a sign, some match an ordinary word.
        places += [_whole_word(text, *m.span()) for m in found if re.search(r"[\d_:]", m[0])]
        places += [match.span() for match in LONG_WORD.finditer(text) if _looks_random(match[0])]
    return places


def _labelled(text: str) -> Iterator[Place]:
    position = 0
    while match := LABELLED.search(text, position):
        position, value = match.start("value"), match["value"].rstrip(".,;?\"'")
        has_a_sign, has_a_digit = bool(re.search("[:=]", match["link"])), re.search(r"\d", value)
        if match["sure"]:
            is_odd = has_a_digit or re.search(r"\w[^\w'’]|[a-z][A-Z]", value)
            counts = has_a_sign or (is_odd and len(value) >= 4)
        else:
            is_set = match["link"].strip() or value.isdigit()
            counts = bool(is_set and has_a_digit and len(value) >= 4 - has_a_sign)
        if counts and not NO_VALUE.fullmatch(value) and not value.endswith(":"):
            # In a sentence it is one word. After a label it may have spaces, or be read with some.
            lead = text[: match.start()].rpartition("\n")[2]
            takes_the_line = has_a_sign and len(lead.split()) <= 2
            yield match.start("value"), match.end("rest" if takes_the_line else "value")


@cache
def _formats() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    rules = get_mapping_from_secret_type_to_class().items()
    lists = (getattr(rule, "denylist", ()) for name, rule in rules if "IP" not in name)
    return [pattern for own in lists if isinstance(own, list | tuple) for pattern in own]


def _whole_word(text: str, start: int, end: int) -> Place:
    """Some patterns know only how a token begins, and some take a space along."""
    found = text[start:end]
    rest = re.compile(r"[\w+/=.-]*").match(text, start + len(found.rstrip()))
    return end - len(found.lstrip()), rest.end() if rest else end


def _looks_random(word: str) -> bool:
    """Capitals, small letters and digits change places all the time. They do not in a hash."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", word)
    has_all = all(re.search(kind, word) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return has_all and len(runs) >= 0.35 * len(word)
