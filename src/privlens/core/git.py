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


def tracked_files() -> list[Path]:
    return [Path(name) for name in ask_git("ls-files", "-z").split("\0") if name]


def unmerged_files() -> list[Path]:
    names = ask_git("diff", "--name-only", "--relative", "-z", "--diff-filter=U").split("\0")
    return [Path(name) for name in dict.fromkeys(names) if name]
