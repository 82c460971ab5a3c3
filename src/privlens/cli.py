"""The `privlens` command. Each subcommand imports what it needs, so that the others stay quick."""

import inspect
import io
import json
import logging
import sys
import traceback
from collections.abc import Callable
from contextlib import chdir
from dataclasses import Field, fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.version import __version__
from privlens.scanning.choosing import judge_for
from privlens.sharing.options import Options

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Classify photos as private or public from what they show, and explain why."""
    if version:
        print(__version__)
        raise typer.Exit


Photos = Annotated[list[Path], Argument(help="Photos, or folders to search.", readable=False)]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object per photo.")]
Detector = Annotated[str | None, Option(help="Ultralytics weights, by name or path.")]
Profile = Annotated[Path | None, Option(help="What you mind, from `privlens teach`.")]
Words = Annotated[Path | None, Option(metavar="FILE", help="Your own words and names, one a line.")]
Device = Annotated[str, Option(help="auto, cpu, mps, cuda or cuda:N.")]
Precision = Annotated[str, Option(help="auto, float32, bfloat16 or float16.")]


@app.command()
def scan(
    paths: Photos,
    as_json: AsJson = False,
    csv: Annotated[Path | None, Option(help="Also write a table to this file.")] = None,
    html: Annotated[Path | None, Option(help="Also write a gallery to this file.")] = None,
    fail_on_private: Annotated[
        bool, Option("--fail-on-private", help="The same as --fail-on medium.")
    ] = False,
    fail_on: Annotated[
        Literal["low", "medium", "high"] | None,
        Option(case_sensitive=False, help="Exit with 1 if a photo reaches it or is unreadable."),
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="KIND", help="What you do not mind. It may be repeated.")
    ] = None,
    profile: Profile = None,
    words: Words = None,
    model: Annotated[
        Path | None, Option(help="A trained model's folder in data/train, or strategy_3.")
    ] = None,
    detector: Detector = None,
    code: Annotated[
        list[str] | None,
        Option(help="An import path, such as my_models:SetNet, that --model may run."),
    ] = None,
    fold: Annotated[
        int | None, Option(help="The fold of a cross-validated --model to use, from 0.")
    ] = None,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Say whether each photo looks private, and why. No photo leaves this machine."""
    from privlens.scanning.command import run_scan

    load_judge = partial(
        judge_for, model, detector, code or [], profile, words, device, precision, fold
    )
    if fail_on_private and fail_on != "low":
        fail_on = "medium"
    try:
        fails = run_scan(load_judge, paths, ignore or [], as_json, csv, html, fail_on)
    except BrokenPipeError as error:  # Typer would exit with 1, which means "private"
        raise PrivlensError("the pipe given to --csv or --html was closed") from error
    raise typer.Exit(int(fails))


def with_sharing_options(*but: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the fields of `Options` as its own, and hands it them as one."""
    shared = [each for each in fields(Options) if each.name not in but]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def with_options(**given: Any) -> None:
            command(Options(**{each.name: given.pop(each.name) for each in shared}), **given)

        _, *own = inspect.signature(command).parameters.values()
        parameters = [*map(_parameter, shared), *own]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        with_options.__name__, with_options.__doc__ = command.__name__, command.__doc__
        return with_options

    return decorate


def _parameter(option: Field[Any]) -> inspect.Parameter:
    if option.name == "paths":
        info = Argument(help=option.metadata["help"], readable=False)
    else:
        info = Option("--" + option.name.replace("_", "-"), case_sensitive=False, **option.metadata)
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    annotation = Annotated[option.type, info]  # type: ignore[name-defined]
    return inspect.Parameter(option.name, kind, default=option.default, annotation=annotation)


@app.command()
@with_sharing_options()
def clean(options: Options, as_json: AsJson = False) -> None:
    """Write copies without metadata, and with what is private covered.

    Originals are never touched. Exits with 1 if a copy is still private, or a photo has none.
    """
    from privlens.sharing.command import run_clean

    raise typer.Exit(0 if run_clean(options, as_json) else 1)


@app.command()
@with_sharing_options("dry_run", "plan")
def review(
    options: Options,
    port: Annotated[int, Option(min=0, max=65535, help="By default, any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Check and correct the copies on a page, and write those that you accept.

    Exits with 1 if it is stopped before all that you have decided has reached the folder.
    """
    from privlens.review.command import run_review

    run_review(options, port, browser)


@app.command()
def kinds() -> None:
    """Print the kinds of finding, with their levels and how `clean` covers them."""
    from privlens.scanning.output.terminal import print_kinds

    print_kinds()


@app.command()
def teach(
    profile: Annotated[Path, Option(metavar="FILE", help="The profile to write or add to.")],
    private: Annotated[
        list[Path] | None, Option(help="A photo or folder that is private to you.", readable=False)
    ] = None,
    public: Annotated[
        list[Path] | None, Option(help="A photo or folder that you would share.", readable=False)
    ] = None,
    detector: Detector = None,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Learn what you mind from a few examples, for `scan --profile`. Both options repeat."""
    from privlens.scanning import teaching
    from privlens.scanning.judges import RuleJudge

    load_judge = partial(RuleJudge, detector, device=device, precision=precision)
    print(teaching.teach(private or [], public or [], profile, load_judge))


@app.command()
def evaluate(
    labels: Annotated[Path, Argument(help="A table with the columns id and label.")],
    predictions: Annotated[Path, Argument(help="A table with the columns id and prediction.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    against: Annotated[Path | None, Option(help="Other predictions to compare with.")] = None,
    private_value: Annotated[
        int, Option(min=0, max=1, help="The number that means private in LABELS.")
    ] = 1,
    predicted_private_value: Annotated[
        int | None, Option(min=0, max=1, help="The number that means private in PREDICTIONS.")
    ] = None,
    votes: Annotated[
        Literal["any", "half", "majority", "all"],
        Option(help="How many annotators must call a photo private, if LABELS has several."),
    ] = "half",
    model: Annotated[str | None, Option(help="Which one, if PREDICTIONS has several.")] = None,
    against_model: Annotated[str | None, Option(help="Which one to compare with.")] = None,
    missing: Annotated[
        Literal["wrong", "skip"], Option(help="What a photo without a prediction counts as.")
    ] = "wrong",
    match_by: Annotated[
        Literal["id", "path", "name"] | None,
        Option(help="What PREDICTIONS calls a photo by, where that is in doubt."),
    ] = None,
) -> None:
    """Give Table 1's columns for anyone's predictions, matched on their ids."""
    from privlens.scoring import evaluation

    options = evaluation.Options(
        private_value, model, against_model, predicted_private_value, votes, missing, match_by
    )
    result = evaluation.evaluate(labels, predictions, against, options)
    print(json.dumps(result) if as_json else evaluation.in_words(result))


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or existing folder.")],
) -> None:
    """Write a workspace in which `snakemake` and `dvc repro` run the pipeline."""
    from privlens.pipeline.workspace import create_workspace

    create_workspace(folder)
    print(f"Ready. In {folder}, run: snakemake --cores 2")


@app.command()
def upgrade(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="The workspace.")] = Path(),
) -> None:
    """Renew the files that `init` wrote. Your own rules and stages stay, and there is a backup."""
    from privlens.pipeline.upgrade import upgrade as upgrade_workspace

    with chdir(folder):
        for line in upgrade_workspace():
            print(line)


@app.command()
def merge() -> None:
    """After `git merge` has stopped: join the results that both branches have recorded."""
    from privlens.pipeline.branches import merge as merge_results

    for line in merge_results():
        print(line)


def main() -> None:
    logging.basicConfig(format="Warning: %(message)s", level=logging.WARNING)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # its encoding may lack a file name's letters
            stream.reconfigure(errors="backslashreplace")
    try:
        app()
    except (PrivlensError, OSError, MemoryError) as error:
        print(f"Error: {in_one_line(error)}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)  # Python's own 1 would mean "private"
