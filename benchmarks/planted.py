"""Made-up card numbers, IBANs, e-mail addresses and phone numbers, set into pictures."""

import random
import string
from typing import NamedTuple

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont
from stdnum import iban, luhn

KINDS = ("card number", "iban", "email", "phone number")
FONTS = ("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono", "STIXGeneral", "DejaVu Sans:bold")
CHAT = ("See you at the station at 18:45", "Did the parcel arrive?", "It was 24.99 in the end")


class Planted(NamedTuple):
    image: Image.Image
    text: str
    box: tuple[int, int, int, int]  # of the ink of the whole line: left, top, right, bottom


def made_up(kind: str, chance: random.Random) -> tuple[str, str]:
    """The words before it, and the detail itself."""

    def digits(pattern: str) -> str:
        return "".join(chance.choice(string.digits) if c == "#" else c for c in pattern)

    if kind == "card number":
        start = digits(chance.choice(["4##############", "53#############", "37############"]))
        number, gap = start + luhn.calc_check_digit(start), chance.choice([" ", " ", "-", "", "  "])
        cuts = (0, 4, 8, 12, 16) if len(number) == 16 else (0, 4, 10, 15)
        groups = (number[cuts[n] : cuts[n + 1]] for n in range(len(cuts) - 1))
        return chance.choice(["", "Card "]), gap.join(groups)
    if kind == "iban":
        shapes = [
            "DE00" + "#" * 18,
            "GB00BANK" + "#" * 14,
            "NL00BANK" + "#" * 10,
            "FR00" + "#" * 23,
        ]
        number = digits(chance.choice(shapes))
        number = number[:2] + iban.calc_check_digits(number) + number[4:]
        return chance.choice(["", "IBAN: "]), chance.choice([number, iban.format(number)])
    if kind == "email":
        name = chance.choice(["a.sample", "test_user##", "someone", "nobody.here#"])
        return chance.choice(["", "write to "]), digits(
            f"{name}@example.{chance.choice(['org', 'com'])}"
        )
    shapes = ["+44 20 7946 0###", "+1 202-555-01##", "(415) 555-01##", "020 7946 0###"]
    shapes += ["+49 30 23125 ###", "+33 6 39 98 ## ##", "212-555-01##", "07700 900###"]
    return chance.choice(["", "", "Tel. "]), digits(chance.choice(shapes))


def font(chance: random.Random, height: int) -> ImageFont.FreeTypeFont:
    """`height` is the font's size in pixels. Its digits are about seven tenths as high."""
    return ImageFont.truetype(font_manager.findfont(chance.choice(FONTS)), height)


def in_photo(photo: Image.Image, kind: str, height: int, angle: float, seed: int) -> Planted:
    """On a slip of paper. The photo is enlarged if the slip would not fit."""
    chance = random.Random(seed)
    (before, text), face = made_up(kind, chance), font(chance, height)
    size = round(face.getlength(before + text)) + 2 * height, round(2.4 * height)
    ink = Image.new("L", size)
    ImageDraw.Draw(ink).text((height, size[1] / 2), before + text, 255, face, "lm")
    paper, pen = chance.choice([("#f4f1e8", "#222"), ("#ffe98a", "#23408e"), ("#1d3557", "#eee")])
    slip = Image.composite(Image.new("RGBA", size, pen), Image.new("RGBA", size, paper), ink)
    slip, ink = (part.rotate(angle, Image.Resampling.BICUBIC, expand=True) for part in (slip, ink))
    grow = max(1, 1.05 * slip.width / photo.width, 1.05 * slip.height / photo.height)
    photo = photo.convert("RGB").resize((round(photo.width * grow), round(photo.height * grow)))
    x, y = (
        chance.randint(0, photo.width - slip.width),
        chance.randint(0, photo.height - slip.height),
    )
    photo.paste(slip, (x, y), slip)
    left, top, right, bottom = ink.getbbox()
    return Planted(photo, text, (x + left, y + top, x + right, y + bottom))


def in_screenshot(size: tuple[int, int], kind: str, height: int, seed: int) -> Planted:
    """One message among others, in a light or a dark chat."""
    chance = random.Random(seed)
    (before, text), face = made_up(kind, chance), font(chance, height)
    page, bubble, pen = chance.choice([("#fff", "#e6e8ec", "#111"), ("#111", "#2a2f36", "#eee")])
    image = Image.new("RGB", size, page)
    draw, lines = ImageDraw.Draw(image), [*CHAT, before + text]
    chance.shuffle(lines)
    for row, line in enumerate(lines):
        place = 2 * height, size[1] // 4 + 3 * height * row
        left, top, right, bottom = draw.textbbox(place, line, face)
        around = left - height // 2, top - height // 2, right + height // 2, bottom + height // 2
        draw.rounded_rectangle(around, height // 2, bubble)
        draw.text(place, line, pen, face)
        if text in line:
            box = left, top, right, bottom
    return Planted(image, text, box)
