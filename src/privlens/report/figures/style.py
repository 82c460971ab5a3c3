"""The look that all figures share, and how they are saved."""

import io
import logging
import textwrap
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import matplotlib as mpl
import seaborn as sns
from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image

from privlens.core.files import atomic

# In inches, as in a two-column paper.
COLUMN_WIDTH, PAGE_WIDTH = 3.25, 6.875
log = logging.getLogger(__name__)


def use_style(names: Iterable[str] = ()) -> None:
    """`names` is the users' text that figures will show."""
    sns.set_theme("paper", "ticks", "colorblind", font_scale=0.85)
    # Names are users' text, never mathematics. Publishers want TrueType fonts.
    mpl.rcParams.update({"text.parse_math": False, "pdf.fonttype": 42})
    mpl.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    _find_fonts({letter for name in names for letter in name if not letter.isspace()})


def _find_fonts(letters: set[str]) -> None:
    """Add installed fonts for the letters that the usual one lacks."""

    def lacking(file: str) -> set[str]:
        font = font_manager.get_font(file)
        return {letter for letter in letters if not font.get_char_index(ord(letter))}

    letters = lacking(font_manager.findfont(font_manager.FontProperties()))
    # Matplotlib's own list is made once, and so lacks a font that was installed for this.
    for file in sorted(font_manager.findSystemFonts(), key=len) if letters else ():
        with suppress(OSError, RuntimeError, NotImplementedError):  # a font of bitmaps
            if (left := lacking(file)) != letters:
                font_manager.fontManager.addfont(file)
                family = font_manager.get_font(file).family_name
                mpl.rcParams["font.family"] = [*mpl.rcParams["font.family"], family]
                mpl.rcParams["pdf.fonttype"] = 42 if file.endswith(".ttf") else 3
                letters = left
    if letters:
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing|Matplotlib currently does not")
        log.warning(
            "No installed font has %s, so the figures show boxes in their place. Install one, "
            "such as Noto Sans CJK, and run `snakemake --forcerun write_report`",
            ", ".join(sorted(letters)[:5]),
        )


def new_figure(width: float, height: float, note: str = "") -> Figure:
    figure = Figure((width, height), layout="constrained")
    if note:
        figure.supxlabel(textwrap.fill(note, int(18 * width)), fontsize=6.5, color="0.3")
    return figure


def message_figure(message: str, note: str) -> Figure:
    figure = new_figure(PAGE_WIDTH, 1.5, note)
    figure.text(0.5, 0.6, message, ha="center")
    return figure


def short(name: str, width: int = 20) -> str:
    return name if len(name) <= width else name[: width - 1] + "…"


def png(figure: Figure, dpi: int) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=dpi)
    figure.set_layout_engine("none")  # it is laid out now, which is the slow part
    image = Image.open(stream).convert("RGB")  # its alpha channel is all opaque
    if not any(axes.images for axes in figure.axes):  # a chart needs few colours, unlike a photo
        image = image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    image.save(small := io.BytesIO(), "PNG", dpi=(dpi, dpi))
    return small.getvalue()


def save_figure(figure: Figure, stem: Path) -> bytes:
    """Write the PNG and the PDF, and return the PNG."""
    with atomic(stem.with_suffix(".png")) as scratch:
        scratch.write_bytes(image := png(figure, 200))
    with atomic(stem.with_suffix(".pdf")) as scratch:
        figure.savefig(scratch, format="pdf", metadata={"CreationDate": None})
    return image
