"""Where a report's files lie within reports/<dataset>/."""

from pathlib import Path

from privlens.core.files import source_digest, write_text

# The page and Figure 2 with photos. Git ignores this folder, and DVC does not know it.
WITH_PHOTOS = "with-photos"
SHOW_PHOTOS = ("index.html", "figure2.png", "figure2.pdf")
# Further charts and their tables.
DETAILS = "details"
# What the terminal shows at the end of a run.
SUMMARY = f"{DETAILS}/summary.txt"


def best_page(folder: Path) -> Path:
    with_photos = folder / WITH_PHOTOS / "index.html"
    return with_photos if with_photos.exists() else folder / "index.html"


def prepare_with_photos(folder: Path, beside: Path) -> None:
    """For its owner alone. It notes the hash of the page without photos that it belongs to."""
    (folder / WITH_PHOTOS).mkdir(exist_ok=True)
    (folder / WITH_PHOTOS).chmod(0o700)
    text = f"# These show photos. They belong to the page {source_digest(beside)}\n*\n"
    write_text(folder / WITH_PHOTOS / ".gitignore", text)


def remove_with_photos(folder: Path) -> None:
    for name in SHOW_PHOTOS:
        (folder / WITH_PHOTOS / name).unlink(missing_ok=True)


def remove_outdated_with_photos(reports: Path) -> None:
    """`dvc checkout` replaces a report, but knows nothing of its twin with photos."""
    for note in reports.glob(f"*/{WITH_PHOTOS}/.gitignore"):
        folder, text = note.parents[1], note.read_text("utf-8")
        if "belong to" in text and str(source_digest(folder / "index.html")) not in text:
            remove_with_photos(folder)
