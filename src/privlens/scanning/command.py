"""`privlens scan`: progress, the chosen outputs and a summary."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import real_path
from privlens.images.listing import files_to_look_at
from privlens.scanning.judges import Judge
from privlens.scanning.kinds import chosen_kinds
from privlens.scanning.output.files import Writer, csv_file, html_file
from privlens.scanning.output.terminal import Rows, sum_up, with_progress
from privlens.scanning.results import Level, reaches
from privlens.scanning.verdicts import scan_all


def run_scan(
    load_judge: Callable[[], Judge],
    paths: list[Path],
    ignore: list[str],
    as_json: bool,
    csv: Path | None,
    html: Path | None,
    fail_on: Level | None,
) -> bool:
    """Whether any photo reaches `fail_on`. The networks load once the outputs are known to work."""
    without_pictures: list[Path] = []
    outputs, named = {real_path(path) for path in (csv, html) if path}, set(paths)
    listed = (path for given in paths for path in files_to_look_at(given, without_pictures))
    photos = [path for path in listed if path in named or real_path(path) not in outputs]
    if not photos:
        raise PrivlensError(f"{', '.join(map(str, paths))}: no photos found")
    if csv and html and len(outputs) == 1:
        raise PrivlensError(f"{csv}: --csv and --html need different files")
    rows, fails = Rows(as_json, "verdict", "photo", "reasons"), False
    verdicts = Counter(private=0, public=0, unreadable=0)
    with ExitStack() as stack:
        files: list[Writer] = []
        if csv:
            files.append(stack.enter_context(csv_file(csv)))
        if html:
            files.append(stack.enter_context(html_file(html)))
        judge = load_judge()
        scanned = scan_all(judge, photos, chosen_kinds(ignore, judge.kinds), named)
        for result in with_progress("Scanning", (each.result for each in scanned), len(photos)):
            verdicts[result.verdict] += 1
            if fail_on and reaches(result.level, fail_on):
                fails = True
            for write in files:
                write(result)
            words = "; ".join(result.reasons + [f"note: {note}" for note in result.notes])
            level = f" [{result.level}]" if result.findings and result.level else ""
            rows.write(asdict(result), result.verdict, words + level)
            if rows.printer.is_unread and not (files or fail_on):
                break
    sum_up(verdicts, "not looked at", {"files without pictures": without_pictures})
    return fails
