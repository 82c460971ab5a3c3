"""Questions to git about the workspace. Outside a repository there is no answer."""

import os
import re
import shutil
import subprocess
from pathlib import Path

# A URL with a password, with a query as a signed one has, or with a picture inside it. None of
# them may be versioned.
HOLDS_SECRET = re.compile(
    r'://(?:[^\s/,;|"]{0,500}@|[^\s?"<]{0,2000}\?)|\bdata:(?:[\w.+-]+/[\w.+-]+)?[;,]', re.IGNORECASE
)


def ask_git(*arguments: str) -> str:
    if not shutil.which("git"):
        return ""
    # Without the lock, `git status` leaves the index as it is.
    command = ["git", "--no-optional-locks", *arguments]
    return os.fsdecode(subprocess.run(command, capture_output=True).stdout).strip()


def files_to_add() -> list[Path]:
    """Those that are new to git, and that `git add --all` would take."""
    return _listed("--others", "--exclude-standard")


def tracked_files() -> list[Path]:
    return _listed("--cached")


def unmerged_files() -> list[Path]:
    names = ask_git("diff", "--name-only", "--relative", "-z", "--diff-filter=U").split("\0")
    return [Path(name) for name in dict.fromkeys(names) if name]


def _listed(*options: str) -> list[Path]:
    return [Path(name) for name in ask_git("ls-files", "-z", *options).split("\0") if name]
