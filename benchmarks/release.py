"""The first release, as the baseline of whole commands. It runs on today's libraries."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from measuring import ROOT

RELEASE = "9bdf4b6"
# A child of the benchmark's own process would count that process's memory.
LAUNCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float  # at the peak of the largest single process
    lines: list[str]


def unpack_release(folder: Path) -> Path:
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder / RELEASE], check=True)
    subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=folder / RELEASE, check=True)
    return folder / RELEASE


def with_working_tests(release: Path) -> Path:
    """Its tests need a library that we have dropped, and their commands must find its package."""
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "pooch"]
    subprocess.run([*install, "--target", release / "src"], check=True)
    (release / ".git/info/exclude").write_text("src/pooch*\n")  # so that ruff leaves it alone
    helper, own = release / "tests/workspace.py", 'str(folder / "src"),  # used where a test gives'
    both = 'f"{folder}/src:{ROOT}/src",  # gives'
    helper.write_text(helper.read_text().replace(own, both))
    return release


def run(checkout: Path, command: list[str], folder: Path) -> Run:
    """With the package of that checkout."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PYTHONPATH": str(checkout / "src"), "PATH": path}
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *command],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    *lines, kilobytes = done.stdout.splitlines()
    return Run(time.perf_counter() - started, int(kilobytes) / 1024, lines)
