"""The look that all figures share, and how they are saved."""

import io
import textwrap
from pathlib import Path

import matplotlib as mpl
import seaborn as sns
from matplotlib.figure import Figure

from privlens.files import atomic


def use_style() -> None:
    sns.set_theme("paper", "ticks", "colorblind")
    # Names are users' text, never mathematics. Publishers want TrueType fonts.
    mpl.rcParams.update({"text.parse_math": False, "pdf.fonttype": 42})
    mpl.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})


def new_figure(width: float, height: float, note: str = "") -> Figure:
    figure = Figure((width, height), layout="constrained")
    if note:
        figure.supxlabel(textwrap.fill(note, int(16.5 * width)), fontsize=7.5, color="0.3")
    return figure


def message_figure(message: str, note: str) -> Figure:
    figure = new_figure(7, 1.5, note)
    figure.text(0.5, 0.6, message, ha="center")
    return figure


def short(name: str, width: int = 20) -> str:
    return name if len(name) <= width else name[: width - 1] + "…"


def png(figure: Figure, dpi: int) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=dpi)
    figure.set_layout_engine("none")  # it is laid out now, which is the slow part
    return stream.getvalue()


def save_figure(figure: Figure, stem: Path) -> bytes:
    """Write the PNG and the PDF, and return the PNG."""
    with atomic(stem.with_suffix(".png")) as scratch:
        scratch.write_bytes(image := png(figure, 170))
    with atomic(stem.with_suffix(".pdf")) as scratch:
        figure.savefig(scratch, format="pdf", metadata={"CreationDate": None})
    return image
