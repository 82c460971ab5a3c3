"""Renews the files that `init` wrote. It keeps the user's edits, and backs up what it replaces."""

import json
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import write_text
from privlens.core.git import ask_git, tracked_files
from privlens.pipeline import dvc_files, git_privacy
from privlens.pipeline.old_receipts import upgrade_receipts
from privlens.pipeline.startup import lock_workspace
from privlens.pipeline.tasks import all_tasks
from privlens.pipeline.upgrading.merging import Lines, additions, closest, merged, merged_ignores
from privlens.pipeline.workspace import SNAKEFILE, is_checkout, is_of_first_release, workspace_files
from privlens.settings.loading import load_settings
from privlens.settings.yaml_files import PARAMS

RELEASES = ("9bdf4b6", "669539d")
USERS_OWN = ("params.yaml", "concepts.yaml", ".dvc/config", ".dvc/.gitignore")
BACKUPS = Path("upgrade-backups")
# The first release had git hold these. They may show photos, and are DVC's now.
ONCE_IN_GIT = ("index.html", "figure2.png", "figure2.pdf", "figure3.png", "figure3.pdf")


def upgrade() -> Iterator[str]:
    """In the current folder. Yields a line for each thing that is done, or left to the user."""
    if not (PARAMS.is_file() and SNAKEFILE.is_file()):
        raise PrivlensError(f"{Path.cwd()}: this is no workspace. `privlens init` makes one")
    settings = load_settings()
    lock_workspace()
    renewed, remarks = ({}, []) if is_checkout() else _renewed_files()
    if renewed:
        backup = _back_up(list(renewed))
        # The Snakefile's own rules are safe before the files that held them go.
        for name, lines in sorted(renewed.items(), key=lambda entry: entry[1] is None):
            if lines is None:
                Path(name).unlink()
            else:
                write_text(Path(name), "".join(f"{line}\n" for line in lines))
            yield f"{'Removed' if lines is None else 'Renewed'} {name}"
        yield f"The earlier files are in {backup}/"
    git_privacy.protect()
    dvc_files.list_recorded(settings)
    for dataset in settings.datasets:
        if Path("data/dataset", dataset).is_dir():
            upgrade_receipts(all_tasks(settings.for_dataset(dataset)))
    yield from remarks
    if not is_checkout():
        yield from _what_git_holds()
    yield "The workspace is up to date."


def _renewed_files() -> tuple[dict[str, Lines | None], list[str]]:
    """By path, the new lines of each file that changes, or None for one that goes."""
    released = [
        json.loads(Path(__file__).with_name(f"written_by_{r}.json").read_bytes()) for r in RELEASES
    ]
    renewed: dict[str, Lines | None] = {}
    remarks: list[str] = []
    for name, text in workspace_files().items():
        current = text.splitlines()
        if name in USERS_OWN:
            continue
        if not Path(name).exists():
            renewed[name] = current
            continue
        edited = _lines(Path(name))
        base = closest([current, *(files[name] for files in released if name in files)], edited)
        if name == ".gitignore":
            is_current = git_privacy.BEGIN.strip() in edited
            renewed[name] = edited if is_current else merged_ignores(base, edited, current)
        elif Path(name) == SNAKEFILE and is_of_first_release():
            renewed |= _without_own_rule_files(released[0], current, remarks)
        elif (both := merged(base, edited, current)) is not None:
            renewed[name] = both
        else:
            renewed[name] = current
            remarks.append(
                f"Your edits of {name} clash with privlens' own. Redo them from the backup"
            )
    changed = {
        n: lines for n, lines in renewed.items() if not Path(n).exists() or lines != _lines(Path(n))
    }
    return changed, remarks


def _without_own_rule_files(
    released: dict[str, Lines], snakefile: Lines, remarks: list[str]
) -> dict[str, Lines | None]:
    """The first release copied its rules into each workspace. What users added to those moves to
    the Snakefile, which now includes the installed rules."""
    renewed: dict[str, Lines | None] = {}
    snakefile = [*snakefile]
    rule_files = [name for name in released if name.endswith(".smk") and Path(name).exists()]
    for name in (*rule_files, SNAKEFILE.as_posix()):
        own = additions(released[name], _lines(Path(name)))
        last_target = snakefile.index("        RESULTS,") + 1
        snakefile[last_target:last_target] = own.targets
        snakefile += own.statements
        renewed[name] = None
        if own.has_other_edits:
            remarks.append(f"Your edits of privlens' own rules in {name} are only in the backup")
    return renewed | {SNAKEFILE.as_posix(): snakefile}


def _back_up(names: list[str]) -> Path:
    folder = next(path for n in count(1) if not (path := BACKUPS / str(n)).exists())
    for name in filter(lambda name: Path(name).exists(), names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(name, folder / f"{name}.old")  # so that neither git nor DVC acts on it
    return folder


def _what_git_holds() -> Iterator[str]:
    tracked = tracked_files()
    if ours := [p for p in tracked if p.parts[0] == "reports" and p.name in ONCE_IN_GIT]:
        ask_git("rm", "--cached", "--quiet", "--", *map(str, ours))
        yield "Git no longer tracks the reports' pages and figures. Earlier commits hold them."
    if private := git_privacy.private_among(tracked):
        yield (
            f"Git already holds {len(private):,} files that may be private, such as {private[0]}. "
            "`git rm --cached` takes them out of later commits, but not out of earlier ones."
        )


def _lines(path: Path) -> Lines:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError as error:
        raise PrivlensError(f"{path}: is not UTF-8 text. Nothing was changed") from error
    return (dvc_files.with_lists(text) if path == dvc_files.PIPELINE else text).splitlines()
