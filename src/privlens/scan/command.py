"""Runs `scan` and `clean` for the command line: progress, the chosen outputs and a summary."""

import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.scan import writers
from privlens.scan.api import Scanner, to_look_at
from privlens.scan.result import Finding, Level, reaches
from privlens.scan.terminal import Printer, Rows, printable


def run_scan(
    paths: list[Path],
    as_json: bool,
    csv: Path | None,
    html: Path | None,
    fail_on: Level | None,
    **options: Any,
) -> bool:
    """Whether any photo reaches `fail_on`. `options` are those of `Scanner`."""
    passed_over: list[Path] = []
    own_outputs = {path.resolve() for path in (csv, html) if path}
    listed = (path for path in to_look_at(paths, passed_over) if isinstance(path, Path))
    named = set(paths)
    photos = [path for path in listed if path in named or path.resolve() not in own_outputs]
    if not photos:
        raise PrivlensError(f"{', '.join(map(str, paths))}: no photos found")
    if csv and html and csv.resolve() == html.resolve():
        raise PrivlensError(f"{csv}: --csv and --html need different files")
    rows, fails = Rows(as_json, "verdict", "photo", "reasons"), False
    verdicts = Counter(private=0, public=0, unreadable=0)
    with ExitStack() as stack:
        files = [stack.enter_context(writers.csv_file(csv))] if csv else []
        files += [stack.enter_context(writers.html_file(html, options["profile"]))] if html else []
        results = Scanner(**options).scan(photos)
        for result in stack.enter_context(rows.bar).track(
            results, len(photos), description="Scanning"
        ):
            verdicts[result.verdict] += 1
            fails |= bool(fail_on and reaches(result.level, fail_on))
            for write in files:
                write(result)
            words = "; ".join(result.reasons + [f"note: {note}" for note in result.notes])
            level = f" [{result.level}]" if result.findings and result.level else ""
            rows.write(result, result.verdict, words + level)
            if rows.printer.is_unread and not (files or fail_on):
                break
    _sum_up(verdicts, "not looked at", passed_over)
    return fails


def run_clean(
    paths: list[Path], out: Path, hide: list[str], keep: list[str], as_json: bool, **options: Any
) -> bool:
    """Whether every photo has a clean copy. `options` are those of `load_graded`."""
    from privlens.scan.cleaner import Cleaner
    from privlens.scan.copies import plan_copies
    from privlens.scan.scanner import load_graded

    passed_over: list[Path] = []
    plan = plan_copies(paths, out, passed_over)
    results = Cleaner(load_graded(**options), hide, keep).clean(plan)
    rows, has_people = Rows(as_json, "copy", "photo", "what was done"), False
    statuses = Counter({"clean": 0, "still private": 0, "not copied": 0})
    with rows.bar:
        for result in rows.bar.track(results, len(plan), description="Cleaning"):
            statuses[result.status] += 1
            has_people |= any(finding.kind == "person" for finding in result.covered)
            words = [*_listed("covered", result.covered), *_listed("left", result.left)]
            if result.copy:
                is_renamed = Path(result.copy).name != Path(result.path).name
                words += ["metadata removed", *[f"as {Path(result.copy).name}"] * is_renamed]
            rows.write(result, result.status, "; ".join(words + result.notes))
    _sum_up(statuses, "left out", passed_over)
    if has_people:
        Printer(sys.stderr).say(
            "People are covered whole: privlens has no face detector of its own. With --detector "
            "weights that know faces, --hide face covers only those."
        )
    return statuses["clean"] == statuses.total()


def _listed(heading: str, findings: list[Finding]) -> list[str]:
    counts = Counter(finding.kind for finding in findings)
    kinds = (kind + f" ({count})" * (count > 1) for kind, count in counts.items())
    return [f"{heading}: {', '.join(kinds)}"] if findings else []


def _sum_up(counts: Counter[str], what: str, passed_over: list[Path]) -> None:
    summary = ", ".join(f"{count} {name}" for name, count in counts.items())
    if passed_over:
        example = printable(passed_over[0].name)
        summary += f"; {what}: {len(passed_over)} files without pictures, such as {example}"
    Printer(sys.stderr).say(summary)
