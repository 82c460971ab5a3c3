"""Sentences set into screenshots and photos, with a map from each pixel of ink to its word."""

import random
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import planted
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

OTHER = "other"  # the type of a word outside every span
DETAIL = "detail"


class Piece(NamedTuple):
    """A word, or the part of one that lies within a span."""

    type: str
    span: int | None  # the same for all pieces of one span


class Typeset(NamedTuple):
    image: Image.Image
    ink: np.ndarray  # (height, width): 1 + the place of each pixel's piece, or 0
    pieces: list[Piece]


def from_brackets(marked: str) -> dict:
    """What stands in brackets is a detail. The other words count only in a whole sentence."""
    text, spans = "", []
    for line in marked.split("\n"):
        is_a_sentence = len(line.split()) > 2 and not line.startswith(("$", ">"))
        is_a_sentence &= len(re.findall(r"\b[a-z]{2,}\b", re.sub(r"\[.*?\]", "", line))) >= 2
        for number, part in enumerate(re.split(r"[\[\]]", line)):
            if number % 2 or not is_a_sentence:
                spans.append((len(text), len(text) + len(part), DETAIL if number % 2 else "label"))
            text += part
        text += "\n"
    return {"text": text.rstrip(), "spans": spans}


def note(
    sentence: dict,
    face: ImageFont.FreeTypeFont,
    width: int,
    colours: tuple[str, str],
    pieces: list[Piece],
) -> tuple[Image.Image, Image.Image]:
    """A bubble or a slip with the wrapped sentence, and its map of ink. It adds to `pieces`."""
    text, size, first = sentence["text"], round(face.size), len(pieces)
    cuts = sorted({edge for start, end, _ in sentence["spans"] for edge in (start, end)})
    paper = Image.new("RGB", (width + 2 * size, 60 * size), colours[0])
    ink, x, y, right = Image.new("I", paper.size), 0.0, size // 2, 0.0
    for word in re.finditer(r"\n|\S+", text):
        if word[0] == "\n" or (x and x + face.getlength(word[0]) > width):
            x, y = 0, y + round((1.35 if x else 0.5) * size)
        if word[0] == "\n":
            continue
        edges = [
            word.start(),
            *(cut for cut in cuts if word.start() < cut < word.end()),
            word.end(),
        ]
        for start, end in pairwise(edges):
            spans = (n for n, (a, b, _) in enumerate(sentence["spans"]) if a <= start < b)
            span = next(spans, None)
            ImageDraw.Draw(paper).text((size + x, y), text[start:end], colours[1], face)
            if re.search(r"\w", text[start:end]):
                pieces.append(
                    Piece(OTHER, None)
                    if span is None
                    else Piece(sentence["spans"][span][2], first + span)
                )
                ImageDraw.Draw(ink).text((size + x, y), text[start:end], len(pieces), face)
            x += face.getlength(text[start:end])
        right, x = max(right, x), x + face.getlength(" ")
    corners = 0, 0, min(round(right) + 2 * size, paper.width), y + 2 * size
    return paper.crop(corners), ink.crop(corners)


def in_screenshot(sentences: list[dict], seed: int, is_a_terminal: bool = False) -> Typeset:
    chance, pieces, top = random.Random(seed), [], 80
    page, *colours = chance.choice([("#fff", "#e6e8ec", "#111"), ("#111", "#1f4037", "#eee")])
    face = planted.font(chance, chance.choice((24, 28, 34)))
    if is_a_terminal:
        page, *colours = "#1e1e1e", "#1e1e1e", "#ddd"
        face = ImageFont.truetype(findfont("DejaVu Sans Mono"), chance.choice((16, 20)))
    notes = [note(sentence, face, 720, tuple(colours), pieces) for sentence in sentences]
    size = 900, max(1600, 160 + sum(bubble.height + 40 for bubble, _ in notes))
    image, ink = Image.new("RGB", size, page), Image.new("I", size)
    for number, (bubble, own) in enumerate(notes):
        place = (30 if number % 2 else size[0] - 30 - bubble.width), top
        image.paste(bubble, place)
        ink.paste(own, place)
        top += bubble.height + 40
    return Typeset(image, np.asarray(ink), pieces)


def in_photo(sentences: list[dict], photo: Image.Image, seed: int) -> Typeset:
    """Each on a slip of paper that lies a little aslant."""
    chance, pieces, slips = random.Random(seed), [], []
    for sentence in sentences:
        colours = chance.choice([("#f4f1e8", "#222"), ("#ffe98a", "#23408e")])
        paper, own = note(
            sentence, planted.font(chance, chance.choice((20, 24, 28))), 620, colours, pieces
        )
        angle = chance.uniform(-8, 8)
        slips.append(
            (
                paper.convert("RGBA").rotate(angle, Image.Resampling.BICUBIC, expand=True),
                own.rotate(angle, expand=True),
            )
        )
    size = 1280, max(960, sum(slip.height + 30 for slip, _ in slips))
    image, ink, top = photo.convert("RGB").resize(size), Image.new("I", size), 15
    for slip, own in slips:
        place = chance.randint(0, size[0] - slip.width), top
        image.paste(slip, place, slip)
        ink.paste(own, place)
        top += slip.height + 30
    return Typeset(image, np.asarray(ink), pieces)
