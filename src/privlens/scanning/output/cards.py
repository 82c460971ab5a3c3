"""The cards that the pages of `scan --html` and of `review` share."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from privlens.scanning.output.terminal import printable

FOLDER = Path(__file__).parent
ORDER = ("high", "medium", "unreadable", "low", "none")  # the riskiest first


def environment(*folders: Path) -> Environment:
    """It finds the templates in those folders, and cards.html."""
    templates = Environment(loader=FileSystemLoader([*folders, FOLDER]), autoescape=True)
    templates.globals["levels"], templates.filters["printable"] = ORDER, printable
    return templates
