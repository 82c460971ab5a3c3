"""`make bench`, or `make bench ONLY="models download"`. docs/performance.md has the results."""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from measuring import ROOT, hardware

WHOLE_RUNS = ("full_report", "more_cores_than_there_are", "growth", "large_study")
PARTS = (
    "scan",
    "vision",
    "open_words",
    "jobs",
    "rates",
    "models",
    "learning",
    "download",
    "study",
    *WHOLE_RUNS,
)


def main(parts: list[str]) -> None:
    sys.path.append(str(ROOT / "tests/helpers"))  # the loopback server and workspaces
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from {', '.join(PARTS)}")
    if len(parts) != 1:
        print(hardware(), flush=True)
        for part in parts or PARTS:  # each in its own process, with its own thread settings
            subprocess.run([sys.executable, __file__, part], check=True)
    elif parts[0] in WHOLE_RUNS:
        with tempfile.TemporaryDirectory() as folder:
            getattr(import_module("bench_pipeline"), parts[0])(Path(folder))
    else:
        import_module(f"bench_{parts[0]}").main()


if __name__ == "__main__":
    main(sys.argv[1:])
