"""What this process may use of the machine: its cores and its memory."""

import ctypes
import gc
import os
import platform

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # Linux: respects Slurm's and taskset's limits
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def return_freed_memory() -> None:
    """To the system. Loading a network frees as much as it keeps, in pieces that are not reused."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def reuse_freed_memory() -> None:
    """Keep the C allocator from asking the system for fresh pages for every tensor."""
    if platform.libc_ver()[0] == "glibc":  # mallopt(3)
        for parameter, megabytes in {
            M_MMAP_THRESHOLD: 32,
            M_TRIM_THRESHOLD: 128,
            M_TOP_PAD: 64,
        }.items():
            ctypes.CDLL(None).mallopt(parameter, megabytes * 2**20)


def prepare_imports() -> None:
    """Before a job's heavy imports."""
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"  # stages that use more cores start their own workers
    # Importing torch makes millions of objects and no garbage. Collecting as often as Python
    # does by default would double its time.
    gc.set_threshold(100_000, 20, 20)


def hide_gpus() -> None:
    """Even on the processor, torch's optimisers would open GPU 0, and take memory on it."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
