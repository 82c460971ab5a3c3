"""The manual's pages, and their examples."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text()


def blocks(text):
    """Each one's language and code."""
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)


def opening(name):
    """The examples above a page's first heading."""
    found = blocks(page(name).partition("\n## ")[0])
    assert found, f"{name}.md opens without an example"
    return found


def section(name, heading):
    return page(name).split(f"\n## {heading}\n")[1].partition("\n## ")[0]
