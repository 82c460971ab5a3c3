"""What this process may use of the machine: its cores and its memory."""

import os


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # Linux: respects Slurm's and taskset's limits
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def reuse_freed_memory() -> None:
    """Keep the C allocator from asking the system for fresh pages for every tensor."""
    # Once a block this large is freed, glibc recycles smaller ones (mallopt(3), M_MMAP_THRESHOLD).
    bytes(31 * 2**20)
