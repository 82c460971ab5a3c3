"""Reads the name of a file or a folder like any text. Cameras and apps fill names with digits,
dates and random letters, so those count for less here."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePath

from privlens.core.files import PHOTO_SUFFIXES
from privlens.vision.text import entities
from privlens.vision.text.own_words import OwnWords
from privlens.vision.text.recognisers import address, name, position, recognisers, secret, spans_in

# What devices and apps call their files, and the dates and times that they add.
DEVICES = r"img|dsc[fn]?|pxl|dji|photo|image|picture|screen ?shot|scan|copy|edited|whatsapp|signal"
MOMENT = r"(19|20)\d\d([-_.]?\d\d){2}(([-_ T]|[ _]at[ _])\d\d([-_.]?\d\d){2}\d*)?"
AUTOMATIC = re.compile(rf"(?i)(?<![^\W_])({DEVICES}|{MOMENT})(?![^\W_])")
IDENTIFIER = re.compile(
    r"(?i)\d{6,}(_\d{6,})+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?<![^\W_])(?=\d*[a-f])(?![a-z]{2}\d{16})[\da-f]{12,}(?![^\W_])"  # in hex, but no IBAN
)
YEAR_FIRST = re.compile(r"(19|20)\d\d\b")
ABBREVIATION = re.compile(r"(?i)\b[b-df-hj-np-tv-xz]{3,}\b")
SURE_OF_A_NAME = 0.9
MAX_WORDS_TO_PAIR = 4


def kinds_in_a_name(given: str, own_words: OwnWords) -> list[str]:
    path = PurePath(unicodedata.normalize("NFKC", given.encode(errors="replace").decode()))
    whole = path.stem if path.suffix.lower() in PHOTO_SUFFIXES else path.name
    text = IDENTIFIER.sub("|", AUTOMATIC.sub("|", whole))
    spaced = re.sub(r"[\s_.,+-]+|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text)
    plain = [each for each in recognisers() if each not in (name, address, secret)]
    kinds = {span.kind for own in (text, text.replace("_", " ")) for span in spans_in(own, plain)}
    if position.PAIR.search(whole):  # a name has no room for the label that print would have
        kinds.add(position.KIND)
    if any(own_words.find(whole)) or any(own_words.find(spaced)):
        kinds.add(own_words.KIND)
    if any(not YEAR_FIRST.match(spaced, start) for start, _ in address.find(spaced.lower())):
        kinds.add(address.KIND)
    if re.search(r"(?i)pass|pwd|key|token|pin|ghp_|akia", text) and secret.find(text):
        kinds.add(secret.KIND)
    if any(_full_names(spaced)):
        kinds.add(name.KIND)
    return sorted(kinds)


def _full_names(text: str) -> Iterator[str]:
    """A first name alone says little, and is as often a place or a pet."""
    text = ABBREVIATION.sub("|", text)  # so that few names of files need the network
    for run in re.findall(r"[^\W\d]{2,}(?: [^\W\d]+)* [^\W\d]{2,}", text):
        words = run.split()
        # The network goes by capitals, and may be misled by a further word.
        pairs = map(" ".join, pairwise(words)) if len(words) <= MAX_WORDS_TO_PAIR else ()
        readings = {run: ""} | {pair.title(): run.partition(pair)[2] for pair in pairs}
        for reading, rest in readings.items():
            for start, end, probability in entities.people_in(reading):
                is_full = len(set(reading[start:end].lower().split())) >= 2
                is_a_shop = name.A_SHOP.match(reading + rest, end)
                if is_full and probability >= SURE_OF_A_NAME and not is_a_shop:
                    yield reading[start:end]
