"""Where a report's files lie within reports/<dataset>/, and how they get there."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from privlens.core.files import source_digest, write_text

# The page and Figure 2 with photos. Git ignores this folder, and DVC does not know it.
WITH_PHOTOS = "with-photos"
SHOW_PHOTOS = ("index.html", "figure2.png", "figure2.pdf")
# Further charts and their tables.
DETAILS = "details"
# Hides the warning on the page with photos, for as long as the report beside it is its own.
CURRENT = f"{DETAILS}/current.css"
# What the terminal shows at the end of a run.
SUMMARY = f"{DETAILS}/summary.txt"


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """In which a report is made, so that a failure leaves the last one whole."""
    scratch = folder / ".report.partial"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        scratch.mkdir(0o700, parents=True)
        write_text(scratch / ".gitignore", "*\n")
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*"))


def move_files(scratch: Path, folder: Path) -> list[str]:
    (folder / DETAILS).mkdir(exist_ok=True)
    names = files_in(scratch)
    for name in names:
        (scratch / name).replace(folder / name)
    return names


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
