"""Sets a process up for a job's heavy imports."""

import gc
import os


def prepare_imports() -> None:
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"  # stages that use more cores start their own workers
    # Importing torch makes millions of objects and no garbage. Collecting as often as Python
    # does by default would double its time.
    gc.set_threshold(100_000, 20, 20)


def hide_gpus() -> None:
    """Even on the processor, torch's optimisers would open GPU 0, and take memory on it."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
