"""Whole runs through the real commands: the full report, doing nothing, and growth with size."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from loopback import Server
from made_up import write_made_up
from ruamel.yaml import YAML
from tiny_yolo import fit_tiny_yolo
from workspace import ROOT, Workspace, serve_squares, squares

LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(workspace: Workspace, command: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest single process."""
    shutil.rmtree(workspace / "logs", ignore_errors=True)
    # Through a small launcher: a child of this process would count this process's memory.
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *command.split()],
        cwd=workspace.folder,
        env=workspace.environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    seconds, kilobytes = done.stdout.split()
    # Forked jobs are nobody's child here, so their own logs count too.
    of_jobs = [megabytes for _, _, megabytes in finished_jobs(workspace)]
    return float(seconds), max([int(kilobytes) / 1024, *of_jobs])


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
    defaults = YAML(typ="safe").load(ROOT / "params.yaml")
    workspace = made_up_workspace(folder / "full", 1, defaults["models"])
    with workspace.params() as params:
        params["seeds"] = defaults["seeds"]
    seconds, megabytes = measure(workspace, "snakemake --cores 2")
    print(f"6,800 photos, every row, 5 seeds: {seconds:.0f} s, at most {megabytes:.0f} MB a job")
    spent: dict[str, float] = {}
    for job, seconds, _ in finished_jobs(workspace):
        spent[job] = spent.get(job, 0) + seconds
    print("  seconds in jobs:", ", ".join(f"{job} {value:.0f}" for job, value in spent.items()))
    for command in ("snakemake --cores 2", "privlens --help"):
        seconds = min(measure(workspace, command)[0] for _ in range(3))
        print(f"`{command}` with nothing to do: {seconds:.2f} s")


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
