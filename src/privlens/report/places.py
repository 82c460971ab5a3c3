"""Where a report's files lie within reports/<dataset>/."""

from pathlib import Path

# The page and Figure 2 with photos. Git ignores this folder, and DVC does not know it.
WITH_PHOTOS = "with-photos"
# Further charts and their tables.
DETAILS = "details"
# What the terminal shows at the end of a run.
SUMMARY = f"{DETAILS}/summary.txt"


def best_page(folder: Path) -> Path:
    with_photos = folder / WITH_PHOTOS / "index.html"
    return with_photos if with_photos.exists() else folder / "index.html"
