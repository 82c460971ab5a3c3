"""The names of people in a text, as BERT tags them."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from privlens.vision.networks import Source
from privlens.vision.on_demand import OnDemand
from privlens.vision.placement import Placement

BERT = Source(
    "privlens.vision.text.entity_network:Tagger",
    "dslim/bert-base-NER",
    "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
    ("config.json", "*.safetensors", "vocab.txt"),
    in_8_bits="transformer",
)
PERSON_TAGS = [3, 4]  # B-PER and I-PER
TOKENS_AT_ONCE, OVERLAP = 160, 24
LEAST_PROBABILITY = 0.4
WORD = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]{2,})*")
# Like the other networks for text, it runs on the processor. In 8 bits it takes half the memory.
_tagger = OnDemand(BERT, Placement("cpu", "int8", is_exported=True))


class Person(NamedTuple):
    start: int
    end: int
    probability: float


def people_in(text: str) -> list[Person]:
    """Whole words. Those that follow each other, perhaps with an initial between, are one name."""
    recased = _recased(text)
    if recased.islower():  # it has only ordinary words, which spares loading the network
        return []
    probability = _probabilities(recased)
    people: list[Person] = []
    for word in WORD.finditer(text):
        own = float(probability[word.start() : word.end()].max())
        if own < LEAST_PROBABILITY:
            continue
        if people and re.fullmatch(r" |\. ?| \w\.? ", text[people[-1].end : word.start()]):
            people[-1] = Person(people[-1].start, word.end(), max(own, people[-1].probability))
        else:
            people.append(Person(*word.span(), own))
    return people


def is_common(word: str) -> bool:
    """Whether the network knows it as an ordinary word, in small letters."""
    return _tokenizer().token_to_id(word.lower()) is not None and len(word) > 1


def is_known(word: str) -> bool:
    """Whether the network knows it whole, with a capital."""
    return _tokenizer().token_to_id(word.title()) is not None


def _recased(text: str) -> str:
    """The network goes by capitals, which a line in one case has lost. Each place stays."""

    def line(match: re.Match[str]) -> str:
        if not (match[0].islower() or match[0].isupper()):
            return match[0]
        is_short = len(match[0].split()) <= 3 and match[0].isupper()
        words = WORD.sub(
            lambda w: w[0].lower() if is_common(w[0]) and not is_short else w[0].title(), match[0]
        )
        return words if len(words) == len(match[0]) else match[0]

    return re.sub(r"[^\t\n]+", line, text).replace("\n", ",").replace("\t", " ")


@lru_cache(maxsize=64)  # several recognisers ask about one block
def _probabilities(text: str) -> np.ndarray:
    """For each character, that it belongs to a person's name."""
    tokenizer, found = _tokenizer(), np.zeros(len(text))
    encoded = tokenizer.encode(text, add_special_tokens=False)
    first, last = map(tokenizer.token_to_id, ("[CLS]", "[SEP]"))
    for start in range(0, max(len(encoded) - OVERLAP, 1), TOKENS_AT_ONCE - OVERLAP):
        part = slice(start, start + TOKENS_AT_ONCE)
        (tags,) = _tagger.loaded()(np.array([[first, *encoded.ids[part], last]], np.int64))
        for (begin, end), own in zip(
            encoded.offsets[part], tags[1:-1, PERSON_TAGS].sum(1), strict=True
        ):
            found[begin:end] = found[begin:end].clip(min=own)
    return found


@cache
def _tokenizer() -> Any:
    from tokenizers import BertWordPieceTokenizer

    return BertWordPieceTokenizer(str(_tagger.folder() / "vocab.txt"), lowercase=False)
