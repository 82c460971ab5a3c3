"""Whole runs through the real commands: the full report, doing nothing, and growth with size."""

import re
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from loopback import Server
from made_up import write_made_up
from measuring import race, show
from release import run, unpack_release, with_working_tests
from ruamel.yaml import YAML
from tiny_yolo import fit_tiny_yolo
from workspace import ROOT, Workspace, serve_squares, squares


def measure(workspace: Workspace, command: str, checkout: Path = ROOT) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest single process."""
    shutil.rmtree(workspace / "logs", ignore_errors=True)
    seconds, megabytes, _ = run(checkout, command.split(), workspace.folder)
    # Forked jobs are nobody's child here, so their own logs count too.
    return seconds, max([megabytes, *(of_job for _, _, of_job in finished_jobs(workspace))])


def finished_jobs(workspace: Workspace) -> Iterator[tuple[str, float, float]]:
    """Each one's name without its seed, its seconds and its peak megabytes."""
    for log in sorted(workspace.folder.glob("logs/mine/**/*.log")):
        ((seconds, megabytes),) = re.findall(r"in ([\d.]+) s, with at most (\d+)", log.read_text())
        name = log.relative_to(workspace / "logs/mine").as_posix().partition(".")[0]
        yield name, float(seconds), float(megabytes)


def made_up_workspace(folder: Path, scale: float, models: dict) -> Workspace:
    folder.mkdir()
    return Workspace.create(folder, write_made_up(folder, scale), models=models)


def full_report(folder: Path) -> None:
    """6,800 photos and 5 seeds, with the rows of the first release, in its workspace and ours."""
    release, studies, totals = unpack_release(folder), [], []
    rows = YAML(typ="safe").load(release / "params.yaml")["models"]
    for number, checkout in enumerate((release, ROOT)):
        run(checkout, ["privlens", "init", str(number)], folder)
        studies.append((workspace := Workspace(folder / str(number)), checkout))
        with workspace.params() as params:
            params.update(dataset="mine", models=rows)
            params["datasets"]["mine"] = write_made_up(workspace.folder)
        totals.append(measure(workspace, "snakemake --cores 2", checkout))
        spent: dict[str, float] = {}
        for job, seconds, _ in finished_jobs(workspace):
            spent[job] = spent.get(job, 0) + seconds
        print(
            "  seconds in jobs:", ", ".join(f"{job} {s:.0f}" for job, s in spent.items() if s > 3)
        )
    (slow, before), (fast, now) = totals
    old, new = (workspace.metrics() for workspace, _ in studies)
    gaps = [abs(old[row]["balanced_accuracy"] - new[row]["balanced_accuracy"]) for row in old]
    agreement = f"scores within {max(gaps):.2f}; {before:.0f} against {now:.0f} MB"
    show("ready detections to the report", slow, fast, "s", agreement)
    nothing_to_do(studies, folder)


def nothing_to_do(studies: list[tuple[Workspace, Path]], folder: Path) -> None:
    for workspace, checkout in studies:
        measure(workspace, "dvc repro", checkout)  # records the results
    for command in ("snakemake --cores 2", "dvc repro"):
        sides = (partial(measure, workspace, command, checkout) for workspace, checkout in studies)
        slow, fast, _, _ = race(*sides, rounds=5)
        jobs = [len([*finished_jobs(workspace)]) for workspace, _ in studies]
        show(f"`{command}` with nothing to do", slow, fast, "s", f"jobs that ran: {jobs}")
    (folder / "Snakefile").write_text("rule all:\n    input: []\n")
    floor = min(run(ROOT, ["snakemake", "--cores", "2"], folder).seconds for _ in range(5))
    print(f"  Snakemake on an empty workflow: {floor:.2f} s")


def test_suite(folder: Path) -> None:
    """What `make test` runs, once the tools are installed."""
    seconds, summaries = [], []
    for checkout in (ROOT, with_working_tests(unpack_release(folder))):
        recipe = re.search(r"^test:.*\n((\t.*\n)+)", (checkout / "Makefile").read_text(), re.M)[1]
        done = run(checkout, ["sh", "-ec", recipe.replace(".venv/bin/", "")], checkout)
        print(f"  {checkout.name}: {done.seconds:.0f} s", flush=True)
        seconds.insert(0, done.seconds)
        summaries.insert(0, done.lines[-1].strip("= "))
    show("`make test`", *seconds, "s", " against ".join(summaries))


def more_cores_than_there_are(folder: Path) -> None:
    seconds = []
    for cores in (2, 8):
        workspace = made_up_workspace(folder / f"cores-{cores}", 1, {"mlp": {}, "ga_mlp": {}})
        with workspace.params() as params:
            params["seeds"] = [1, 2, 3, 4]
        seconds.append(measure(workspace, f"snakemake train --cores {cores}")[0])
    print(f"training with --cores 8 takes {seconds[1] / seconds[0]:.2f}× the time of --cores 2")


def growth(folder: Path) -> None:
    weights, results = fit_tiny_yolo(folder / "tiny.pt"), {}
    for scale in (1, 10):
        # A fixed number of epochs, so that only the size differs.
        models = {"ga_mlp": {"max_epochs": 30}, "mlp": {"max_epochs": 30}, "strategy_2": {}}
        workspace = made_up_workspace(folder / f"ready-{scale}", scale, models)
        for stage in ("features", "train", "explain", "report"):
            results[f"{stage}, from 6,800", scale] = measure(workspace, f"snakemake {stage}")
        workspace = Workspace.create(
            folder / f"photos-{scale}", {"manifest": "m.csv", "concepts": False}
        )
        workspace.use_tiny_yolo(weights)
        with Server() as server:
            serve_squares(server, workspace / "m.csv", 680 * scale)
            results["download, from 680", scale] = measure(
                workspace, "snakemake data/download/mine/on_disk"
            )
        results["detect (a tiny YOLO), from 680", scale] = measure(workspace, "snakemake detect")
        (workspace / "scan").mkdir()
        for number in range(8 * scale):
            (workspace / f"scan/{number}.png").write_bytes(squares(number)[0])
        results["scan, from 8", scale] = measure(
            workspace, "privlens scan scan --json --html scan.html"
        )
        shutil.rmtree(workspace.folder)
    for name in dict.fromkeys(name for name, _ in results):
        (seconds, megabytes), (more_seconds, more_megabytes) = results[name, 1], results[name, 10]
        print(
            f"{name} photos to ten times as many: {more_seconds / seconds:.1f}× the time, "
            f"{megabytes:.0f} to {more_megabytes:.0f} MB"
        )
