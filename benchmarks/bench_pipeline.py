"""Whole runs through the real commands: the full report, doing nothing, and growth with size."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from loopback import Server
from made_up import with_made_up_boxes, write_made_up
from measuring import race, run, show
from ruamel.yaml import YAML
from tiny_yolo import fit_tiny_yolo
from workspace import ROOT, Workspace, serve_squares, squares

from privlens.settings.kinds import MODELS
from privlens.settings.models import NetworkSettings


def measure(workspace: Workspace, command: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest single process."""
    shutil.rmtree(workspace / "logs", ignore_errors=True)
    seconds, megabytes, _ = run(command.split(), workspace.folder)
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
    """6,800 photos, the default rows and 5 seeds. Then the same commands with nothing to do."""
    rows = YAML(typ="safe").load(ROOT / "params.yaml")
    workspace = made_up_workspace(folder / "study", 1, rows["models"])
    with workspace.params() as params:
        params["seeds"] = rows["seeds"]
    seconds, megabytes = measure(workspace, "snakemake --cores 2")
    spent: Counter[str] = Counter()
    for job, of_job, _ in finished_jobs(workspace):
        spent[job] += of_job
    print(f"ready detections to the report: {seconds:.0f} s, and at most {megabytes:.0f} MB a job")
    print(
        "  shares:", ", ".join(f"{job} {s / spent.total():.0%}" for job, s in spent.most_common(12))
    )
    measure(workspace, "dvc repro")  # records the results
    (folder / "Snakefile").write_text("rule all:\n    input: []\n")
    empty = partial(run, ["snakemake", "--cores", "2"], folder)
    for command in ("snakemake --cores 2", "dvc repro"):
        floor, ours, _, _ = race(empty, partial(measure, workspace, command), rounds=5)
        jobs = f"jobs that ran: {len([*finished_jobs(workspace)])}"
        show(f"an empty workflow against `{command}` with nothing to do", floor, ours, "s", jobs)


def large_study(folder: Path) -> None:
    """The default rows, at PrivacyAlert's size and at IPD's. One seed and a fixed number of epochs,
    so that only the size differs."""
    rows, results = YAML(typ="safe").load(ROOT / "params.yaml")["models"], []
    for name, row in rows.items():
        if issubclass(MODELS[row.get("kind", name)].settings, NetworkSettings):
            row["max_epochs"] = 10
    for photos in (6800, 34562):
        workspace = made_up_workspace(folder / str(photos), photos / 6800, rows)
        with_made_up_boxes(workspace / "detections.csv")
        seconds, megabytes = measure(workspace, "snakemake --cores 2")
        jobs = {job: (own, peak) for job, own, peak in finished_jobs(workspace)}
        results.append((seconds, jobs))
        print(
            f"{photos:,} photos: {seconds:.0f} s, and at most {megabytes:.0f} MB a job", flush=True
        )
    (_, small), (_, large) = results
    for job in sorted(large, key=lambda job: -large[job][0])[:8]:
        print(f"  {job}: {small[job][0]:.1f} to {large[job][0]:.1f} s, {large[job][1]:.0f} MB")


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
