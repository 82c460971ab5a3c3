"""Runs a scan for the command line: progress, the chosen outputs and a summary."""

import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from privlens.core.errors import PrivlensError
from privlens.scan import writers
from privlens.scan.api import Scanner, to_look_at


def run_scan(
    paths: list[Path],
    model: Path | None,
    detector: str | None,
    as_json: bool,
    csv: Path | None,
    html: Path | None,
    code: list[str],
    needs_every_verdict: bool,
) -> Counter[str]:
    passed_over: list[Path] = []
    own_outputs = {path.resolve() for path in (csv, html) if path}
    listed = (path for path in to_look_at(paths, passed_over) if isinstance(path, Path))
    named = set(paths)
    photos = [path for path in listed if path in named or path.resolve() not in own_outputs]
    if not photos:
        raise PrivlensError(f"{', '.join(map(str, paths))}: no photos found")
    if csv and html and csv.resolve() == html.resolve():
        raise PrivlensError(f"{csv}: --csv and --html need different files")
    out, errors = Console(highlight=False), Console(stderr=True, highlight=False)
    # A bar and the table must share a console, or the bar would write over the rows.
    shares_terminal = out.is_terminal and not as_json
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=out if shares_terminal else errors,
        transient=True,
        redirect_stdout=False,
        disable=not shares_terminal and (out.is_terminal or not errors.is_terminal),
    )
    verdicts: Counter[str] = Counter()
    with ExitStack() as stack:
        files = ((writers.csv_file, csv), (writers.html_file, html))
        outputs = [stack.enter_context(writer(path)) for writer, path in files if path]
        results = Scanner(model, detector=detector, code=code).scan(photos)
        printed = writers.Printer(sys.stdout)
        outputs.append(
            writers.json_lines(printed) if as_json else writers.terminal_table(out, printed)
        )
        for result in stack.enter_context(bar).track(results, len(photos), description="Scanning"):
            verdicts[result.verdict] += 1
            for write in outputs:
                write(result)
            if printed.is_unread and not (csv or html or needs_every_verdict):
                break
    summary = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in writers.COLOURS)
    if passed_over:
        example = writers.printable(passed_over[0].name)
        summary += f"; not looked at: {len(passed_over)} files without pictures, such as {example}"
    writers.Printer(sys.stderr).say(summary)
    return verdicts
