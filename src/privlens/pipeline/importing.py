"""Imports heavy code the way that a job needs it."""

import gc
import os
from pkgutil import resolve_name
from typing import Any


def import_for_job(name: str) -> Any:
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"  # stages that use more cores start their own workers
    # Importing torch makes millions of objects and no garbage; collecting would double its time.
    gc.disable()
    found = resolve_name(name)
    gc.freeze()
    gc.enable()
    return found
