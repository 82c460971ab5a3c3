"""What the benchmarks share."""

import hashlib
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PRIVLENS_DATA", ROOT.parent / "shared" / "data"))
COCO = DATA / "coco-sample"
# A child of the benchmark's own process would count that process's memory.
LAUNCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def race(
    baseline: Callable[[], Any], ours: Callable[[], Any], rounds: int = 3
) -> tuple[float, float, Any, Any]:
    """Each side's best time in seconds, and its result. They alternate, so load hits both."""
    times: list[list[float]] = [[], []]
    results = [None, None]
    for _ in range(rounds):
        for side, work in enumerate((baseline, ours)):
            started = time.perf_counter()
            results[side] = work()
            times[side].append(time.perf_counter() - started)
    return min(times[0]), min(times[1]), results[0], results[1]


def show(work: str, baseline: float, ours: float, unit: str, agreement: str) -> None:
    print(
        f"{work}: {baseline:.3g} against {ours:.3g} {unit}, {baseline / ours:.1f}×; {agreement}",
        flush=True,
    )


def hardware() -> str:
    import torch

    from privlens.core.machine import usable_cores

    name = torch.cpu.get_capabilities().get("cpu_name", platform.processor())
    gpus = torch.cuda.device_count()
    return f"{name}, {usable_cores()} cores, {gpus} GPUs, torch {torch.__version__}"


class Run(NamedTuple):
    seconds: float
    megabytes: float  # at the peak of the largest single process
    lines: list[str]


def run(command: list[str], folder: Path, statuses: tuple[int, ...] = (0,)) -> Run:
    """A whole command, with its start-up."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *command],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode in statuses, done.stdout[-2000:] + done.stderr[-2000:]
    *lines, kilobytes = done.stdout.splitlines()
    return Run(time.perf_counter() - started, int(kilobytes) / 1024, lines)


# The figures of the model card are from the third that is held out. Develop on the rest.
PART = os.environ.get("PRIVLENS_PART", "held out")


def is_in_part(name: str) -> bool:
    is_held_out = hashlib.sha256(name.encode()).digest()[0] % 3 == 0
    return is_held_out == (PART == "held out")
