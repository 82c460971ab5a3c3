"""How many cores this process may really use."""

import os


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # Linux: respects Slurm's and taskset's limits
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
