"""Questions to git about the workspace. Outside a repository there is no answer."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path


def ask_git(*arguments: str) -> str:
    if not shutil.which("git"):
        return ""
    # Without the lock, `git status` leaves the index as it is.
    command = ["git", "--no-optional-locks", *arguments]
    return os.fsdecode(subprocess.run(command, capture_output=True).stdout).strip()


def would_commit(paths: Iterable[Path]) -> Path | None:
    """One of these files that is new to git, and that `git add --all` would take."""
    names = ask_git("ls-files", "-z", "--others", "--exclude-standard").split("\0")
    exposed = {os.path.abspath(name) for name in names if name}  # noqa: PTH100
    return next((path for path in paths if os.path.abspath(path) in exposed), None)  # noqa: PTH100
