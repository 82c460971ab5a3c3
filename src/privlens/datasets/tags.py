"""Photos' tags. People put names and addresses into them, so rare ones are never stored."""

import re
from collections.abc import Mapping

import pandas as pd

from privlens.core.spreadsheets import Row, fold
from privlens.datasets.base import Tag

MIN_PHOTOS_OF_A_TAG = 10  # those of one group count once
# A comma between two digits is a decimal one.
SEPARATORS = re.compile(r"[;|\n]|(?<!\d),|,(?!\d)|\s(?=#)")
AROUND_A_TAG = " \t\r\"'[]#"
WITH_A_CONFIDENCE = re.compile(r"(?P<name>.*[^\W\d].*?)\s*:\s*(?P<confidence>-?[\d.,]+ ?%?)")
# However often they occur: e-mail addresses, handles, links, positions and long numbers.
IDENTIFYING = re.compile(r"@|://|www\.|=|\d{5}|\d[ .,/-]\d{3}")


def tags_in(row: Row, column: str) -> dict[str, float]:
    """From a cell such as `beach; dog:0.8` to each tag's confidence."""
    tags: dict[str, float] = {}
    for entry in SEPARATORS.split(row[column]):
        name, confidence = entry.strip(AROUND_A_TAG), 1.0
        if match := WITH_A_CONFIDENCE.fullmatch(name):
            cell = Row(row.path, row.line, {"tag's confidence": match["confidence"]})
            name, confidence = match["name"], cell.share("tag's confidence")
        if name and confidence:
            tags[name] = max(confidence, tags.get(name, 0))
    return tags


def common_tags(tags: list[Tag], groups: Mapping[str, str]) -> pd.DataFrame:
    """`id`, `tag` and `confidence`, with each tag in one spelling. Only these may be stored."""
    table = pd.DataFrame(tags, columns=Tag._fields).astype({"id": "str", "tag": "str"})
    table = table[~table.tag.str.contains(IDENTIFYING.pattern)]
    table = table.assign(tag=table.tag.map({tag: fold(tag) for tag in table.tag.unique()}))
    table = table[table.tag != ""].groupby(["id", "tag"], as_index=False).confidence.max()
    owners = pd.Series([("group", groups[n]) if n in groups else n for n in table.id], table.index)
    return table[owners.groupby(table.tag).transform("nunique") >= MIN_PHOTOS_OF_A_TAG]
