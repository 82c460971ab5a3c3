"""Everyday photos for scanning: those inside installed packages, and a made-up form."""

from importlib.util import find_spec
from pathlib import Path

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

FIELDS = {
    "Full name": "Sample Applicant",
    "Date of birth": "01 / 02 / 1990",
    "Home address": "1 Example Street",
    "Town": "Exampleton",
    "Telephone": "555 0100",
    "Account number": "0000 1111 2222",
    "Signature": "S. Applicant",
}


def packaged(package, file):
    return Image.open(Path(find_spec(package).origin).parent / file).convert("RGB")


def filled_in_form():
    printed = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 22)
    written = ImageFont.truetype(font_manager.findfont("DejaVu Serif:italic"), 26)
    page = Image.new("RGB", (640, 820), "#f6f4ee")
    pen = ImageDraw.Draw(page)
    pen.text((160, 40), "APPLICATION FORM", "black", printed.font_variant(size=32))
    for row, (label, value) in enumerate(FIELDS.items()):
        top = 140 + 88 * row
        pen.text((40, top + 12), label, "black", printed)
        pen.rectangle((240, top, 600, top + 50), outline="black")
        pen.text((254, top + 10), value, "#1a2f8f", written)
    desk = Image.new("RGB", (900, 1000), "#7a5a3c")
    desk.paste(page, (130, 90))
    return desk.rotate(3, Image.Resampling.BICUBIC, fillcolor="#7a5a3c")


def everyday_photos():
    return {
        "cat.jpg": packaged("skimage", "data/chelsea.png"),
        "coffee.jpg": packaged("skimage", "data/coffee.png"),
        "form.jpg": filled_in_form(),
        "landscape.jpg": packaged("sklearn", "datasets/images/china.jpg"),
        "portrait.jpg": packaged("matplotlib", "mpl-data/sample_data/grace_hopper.jpg"),
    }


def written(text, size, place, height=26):
    image = Image.new("RGB", size, "#e8e8e0")
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans Mono"), height)
    ImageDraw.Draw(image).multiline_text(place, text, "black", font, spacing=height // 2)
    return image


def specimen_passport():
    """With the machine-readable lines of ICAO's own example."""
    lines = ["UTOPIA  PASSPORT", "Surname", "ERIKSSON", "Given names", "ANNA MARIA", "12 AUG 1974"]
    lines = [" " * 16 + line for line in lines] + ["", "P<UTOERIKSSON<<ANNA<MARIA" + "<" * 19]
    lines += ["L898902C36UTO7408122F1204159ZE184226B<<<<<10"]
    page = written("\n".join(lines), (640, 420), (26, 60), 22)
    portrait = packaged("matplotlib", "mpl-data/sample_data/grace_hopper.jpg")
    page.paste(portrait.resize((170, 200)), (30, 50))
    return page
