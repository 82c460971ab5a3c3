"""A computer's public address, which tells roughly where it is."""

import re
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address

KIND = "ip address"
# With a first part of one digit, it is more likely the version of a program.
SHAPE = re.compile(
    r"(?i)(?<![\w.:])(\d{2,3}(\.\d{1,3}){3}|[\da-f]{1,4}(:[\da-f]{0,4}){4,7})(?!\w|\.\d)"
)
VERSION = re.compile(r"([12]?\d\.){3}[12]?\d")  # all its parts are small
DATE_AND_MORE = re.compile(r"[0-3]\d\.[01]?\d\.\d\d\.\d\d")


def find(text: str) -> Iterator[tuple[int, int]]:
    for match in SHAPE.finditer(text):
        with suppress(ValueError):
            is_another_number = DATE_AND_MORE.fullmatch(match[0]) or VERSION.fullmatch(match[0])
            if ip_address(match[0]).is_global and not is_another_number:
                yield match.span()
