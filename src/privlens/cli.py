"""The `privlens` command. Each subcommand imports what it needs, so that the others stay quick."""

import io
import json
import logging
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Classify photos as private or public from what they show, and explain why."""
    if version:
        print(__version__)
        raise typer.Exit


@app.command()
def scan(
    paths: Annotated[list[Path], Argument(help="Photos, or folders to search.", readable=False)],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object per photo.")] = False,
    csv: Annotated[Path | None, Option(help="Also write a table to this file.")] = None,
    html: Annotated[Path | None, Option(help="Also write a gallery to this file.")] = None,
    fail_on_private: Annotated[
        bool, Option("--fail-on-private", help="Exit with 1 if any photo is private or unreadable.")
    ] = False,
    model: Annotated[Path | None, Option(help="A trained model's folder in data/train.")] = None,
    detector: Annotated[str | None, Option(help="Ultralytics weights, by name or path.")] = None,
    code: Annotated[
        list[str] | None,
        Option(help="An import path, such as my_models:SetNet, that --model may run."),
    ] = None,
) -> None:
    """Say whether each photo looks private, and why. No photo leaves this machine."""
    from privlens.scan.command import run_scan

    try:
        verdicts = run_scan(paths, model, detector, as_json, csv, html, code or [], fail_on_private)
    except BrokenPipeError as error:  # Typer would exit with 1, which means "private"
        raise PrivlensError("the pipe given to --csv or --html was closed") from error
    if fail_on_private and verdicts["public"] < verdicts.total():
        raise typer.Exit(1)


@app.command()
def evaluate(
    labels: Annotated[Path, Argument(help="A table with the columns id and label.")],
    predictions: Annotated[Path, Argument(help="A table with the columns id and prediction.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    against: Annotated[Path | None, Option(help="Other predictions to compare with.")] = None,
    private_value: Annotated[
        int, Option(min=0, max=1, help="The number that means private in LABELS.")
    ] = 1,
    model: Annotated[str | None, Option(help="Which one, if PREDICTIONS has several.")] = None,
    against_model: Annotated[str | None, Option(help="Which one to compare with.")] = None,
) -> None:
    """Give Table 1's columns for anyone's predictions, matched on their ids."""
    from privlens.scoring import evaluation

    result = evaluation.evaluate(labels, predictions, against, private_value, model, against_model)
    print(json.dumps(result) if as_json else evaluation.in_words(result))


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or existing folder.")],
) -> None:
    """Write a workspace in which `snakemake` and `dvc repro` run the pipeline."""
    from privlens.pipeline.workspace import create_workspace

    create_workspace(folder)
    print(f"Ready. In {folder}, run: snakemake --cores 2")


def main() -> None:
    logging.basicConfig(format="Warning: %(message)s", level=logging.WARNING)
    for stream in (sys.stdout, sys.stderr):
        # Redirected output on Windows has a code page that lacks most names' letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    try:
        app()
    except (PrivlensError, OSError) as error:
        print(f"Error: {in_one_line(error)}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)  # Python's own 1 would mean "private"
