"""`privlens clean`: progress, a row per photo and a summary."""

import sys
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from privlens.images.copies import Finish
from privlens.scanning.output.terminal import Printer, Rows, sum_up, with_progress
from privlens.scanning.results import Finding
from privlens.sharing.cleaning import start
from privlens.sharing.options import Options
from privlens.sharing.results import CleanResult


def run_clean(options: Options, as_json: bool) -> bool:
    """Whether every photo has its copy, and none is known to be private."""
    listing, finish, results = start(options)
    rows = Rows(as_json, "copy", "photo", "what was done")
    statuses = Counter({"clean": 0, "still private": 0, "not copied": 0})
    with closing(results):  # so that Ctrl-C keeps the record so far
        for result in with_progress("Cleaning", results, len(listing.names)):
            statuses[result.status] += 1
            rows.write(asdict(result), result.status, "; ".join(_in_words(result, finish)))
    passed_over = {"files without pictures": listing.without_pictures}
    sum_up(statuses, "left out", passed_over | {"hidden or deleted files": listing.hidden})
    if options.dry_run:
        Printer(sys.stderr).say("This was a dry run: no copy was written.")
    return statuses["clean"] + statuses["painted"] == statuses.total()


def _in_words(result: CleanResult, finish: Finish) -> list[str]:
    not_asked_for = [finding for finding in result.left if finding not in result.failed]
    words = _listed("could not be hidden", result.failed)
    if result.copy or not result.notes:
        words += _listed("covered", result.covered)
        words += _listed("left, as it was not asked for", not_asked_for)
    if result.copy:
        if finish.metadata:
            words.append(f"metadata removed, but for: {', '.join(finish.metadata)}")
        else:
            words.append("metadata removed")
        name = Path(result.copy).name
        if name != Path(result.path).name and not any(name in note for note in result.notes):
            words.append(f"as {name}")
    return words + result.notes


def _listed(heading: str, findings: list[Finding]) -> list[str]:
    counts = Counter(finding.kind for finding in findings)
    kinds = (f"{kind} ({count})" if count > 1 else kind for kind, count in counts.items())
    return [f"{heading}: {', '.join(kinds)}"] if findings else []
