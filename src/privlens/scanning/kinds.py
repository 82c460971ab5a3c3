"""The table of kinds: all that `scan` and `clean` know about each thing that can be found."""

from collections.abc import Collection, Iterable
from enum import Enum
from typing import NamedTuple

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.regions import FACE, PERSON
from privlens.scanning.results import Level

POSITION = "position"


class Cover(Enum):
    """How `clean` hides a kind. sharing/covering.py turns each into regions."""

    BOX = "its box"
    OUTLINE = "their outline"
    OVAL = "an oval around it"
    SPAN = "those words alone"
    LINE = "the line of text"
    PLATE = "the whole plate"
    CODE = "the whole code"
    DOCUMENT = "the whole page"
    DETAILS = "its details, and what cannot be read"
    TEXT = "all text"
    PEOPLE = "all people"
    TEXT_AND_PEOPLE = "all text and people"
    SCREEN = "the screen, or else as a letter"
    METADATA = "goes with the metadata; in print, its digits"
    NOWHERE = "cannot be covered"


class Kind(NamedTuple):
    name: str
    level: Level  # where it is clearly seen. High is for what lets a stranger do harm
    cover: Cover
    wording: str
    spellings: tuple[str, ...] = ()


# fmt: off
TABLE = (
    Kind("identity document", "high", Cover.DOCUMENT, "a passport, ID card or driving licence",
         ("passport", "id", "id card")),
    Kind("card number", "high", Cover.SPAN, "the number of a payment card"),
    Kind("iban", "high", Cover.SPAN, "the number of a bank account"),
    Kind("id number", "high", Cover.SPAN, "a passport's, account's or insurance number"),
    Kind("secret", "high", Cover.SPAN, "a password, key or token", ("password",)),
    Kind("bank card", "high", Cover.TEXT_AND_PEOPLE, "a payment card", ("credit card",)),
    Kind("medical matter", "high", Cover.TEXT_AND_PEOPLE, "a patient, treatment or medicine",
         ("medical",)),
    Kind("nudity", "high", Cover.PEOPLE, "someone who is undressed"),
    Kind(PERSON, "medium", Cover.OUTLINE, "someone who could be recognised", ("people",)),
    Kind(FACE, "medium", Cover.OVAL, "a face that could be recognised", ("human face",)),
    Kind("child", "medium", Cover.PEOPLE, "a child", ("children",)),
    Kind("number plate", "medium", Cover.PLATE, "a vehicle's plate",
         ("plate", "licence plate", "license plate")),
    Kind("name", "medium", Cover.SPAN, "a person's name"),
    Kind("address", "medium", Cover.SPAN, "a postal address", ("addresses", "postal address")),
    Kind("date of birth", "medium", Cover.SPAN, "a date that is said to be one", ("dob",)),
    Kind("medicine", "medium", Cover.SPAN, "a medicine and its dose, beside a name"),
    Kind("word", "medium", Cover.SPAN, "one of your own --words"),
    Kind("ip address", "medium", Cover.SPAN, "a computer's public address", ("ip",)),
    Kind("email", "medium", Cover.SPAN, "an e-mail address", ("e-mail", "email address")),
    Kind("phone number", "medium", Cover.SPAN, "a phone number", ("telephone number",)),
    Kind("code", "medium", Cover.CODE, "a QR or bar code",
         ("qr", "qr code", "barcode", "bar code")),
    Kind("letter or receipt", "medium", Cover.DETAILS, "post or a bill", ("letter", "receipt")),
    # Any answer on a form may be personal, whether or not a recogniser knows its kind.
    Kind("form or document", "medium", Cover.TEXT, "a form or an official paper", ("form",)),
    Kind("screen or chat", "medium", Cover.SCREEN, "a screen's contents", ("screen", "chat")),
    Kind("home interior", "medium", Cover.NOWHERE, "a room in a home", ("home", "interior")),
    Kind(POSITION, "medium", Cover.METADATA, "a GPS position, as a tag or in print", ("gps",)),
    Kind("unfamiliar text", "low", Cover.SPAN, "rare words, long numbers, and what cannot be read",
         ("unfamiliar",)),
    Kind("text", "none", Cover.LINE, "any line of text"),
    Kind("unread text", "none", Cover.LINE, "a line that could not be read"),
    Kind("portrait", "none", Cover.PEOPLE, "a picture of one person"),
    Kind("friends or family", "none", Cover.PEOPLE, "a group that poses", ("friends", "family")),
)
# fmt: on
_BY_NAME = {kind.name: kind for kind in TABLE}


def kind_named(name: str, has_box: bool = True) -> Kind:
    """A detector's other objects, and a vocabulary's other concepts, get a default row."""
    return _BY_NAME.get(name) or Kind(name, "none", Cover.BOX if has_box else Cover.NOWHERE, name)


def plain(name: str) -> str:
    """Letter case, `_` and `-` do not matter."""
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").split())


def spellings_of(known: Collection[str]) -> dict[str, str]:
    """From each accepted spelling to the kind's name. A name beats another kind's spelling."""
    spelt = {plain(other): name for name in known for other in kind_named(name).spellings}
    spelt |= {plain(name): name for name in known}
    return {f"{spelling}s": name for spelling, name in spelt.items()} | spelt


def chosen_kinds(given: str | Iterable[str], known: Collection[str]) -> frozenset[str]:
    """The names of the kinds that a user means. Commas may part several."""
    spelt, chosen = spellings_of(known), set()
    for entry in [given] if isinstance(given, str) else given:
        for name in map(plain, [entry] if plain(entry) in spelt else entry.split(",")):
            if name not in spelt:
                raise PrivlensError(f"unknown kind '{name}'; {_advice(name, known)}")
            chosen.add(spelt[name])
    return frozenset(chosen)


def _advice(name: str, known: Collection[str]) -> str:
    return suggestion(name, known) if known else "this model knows no kinds"
