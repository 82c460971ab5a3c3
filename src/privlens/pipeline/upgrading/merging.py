"""Carries a user's edits of a file that `init` wrote over to today's form of that file."""

import re
import subprocess
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

Lines = list[str]
STARTS_A_STATEMENT = re.compile(r"[^\s)\]}]")


class Additions(NamedTuple):
    statements: Lines  # rules, includes and Python
    targets: Lines  # further inputs of `rule all`
    has_other_edits: bool  # within the rules that privlens wrote


def merged(released: Lines, edited: Lines, current: Lines) -> Lines | None:
    """None where the user and privlens have changed the same lines."""
    if edited[: len(released)] == released:  # git would refuse this if privlens has added lines too
        return [*current, *edited[len(released) :]]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("edited", "released", "current")]
        for file, lines in zip(files, (edited, released, current), strict=True):
            file.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        done = subprocess.run(["git", "merge-file", "--quiet", *files], check=False)
        return None if done.returncode else files[0].read_text("utf-8").splitlines()


def merged_ignores(released: Lines, edited: Lines, current: Lines) -> Lines:
    """Later lines win, so the user's own go last."""
    own = [line for line in edited if line.strip() and line not in released and line not in current]
    return [*current, "", "# Your own lines.", *own] if own else current


def additions(released: Lines, edited: Lines) -> Additions:
    """What a user has added to the Snakefile or a rule file of the first release."""
    ours = {block[0]: block for block in _blocks(released)}
    statements: Lines = []
    targets: Lines = []
    has_other_edits = False
    for block in _blocks(edited):
        if block[0] not in ours:
            statements += ["", "", *block] if block[0].startswith("rule") else block
        elif block[0] == "rule all:":
            targets = [line for line in block if line not in ours[block[0]]]
        elif block != ours[block[0]]:
            has_other_edits = True
    return Additions(statements, targets, has_other_edits)


def closest(candidates: list[Lines], edited: Lines) -> Lines:
    """The released form from which a file was edited."""
    return max(candidates, key=lambda lines: SequenceMatcher(None, lines, edited).ratio())


def _blocks(lines: Lines) -> list[Lines]:
    """Each statement at the left margin, with all that is indented under it."""
    blocks: list[Lines] = []
    for line in lines:
        if STARTS_A_STATEMENT.match(line) or not blocks:
            blocks.append([])
        blocks[-1].append(line)
    return [text.split("\n") for block in blocks if (text := "\n".join(block).strip("\n"))]
