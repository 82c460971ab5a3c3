"""ONNX Runtime, with its telemetry off. Import it from here, and before whatever else uses it."""

import os
from typing import TypeAlias

from privlens.core.machine import return_freed_memory

# Read once, on import. Without it the runtime reports to its makers, on Linux too.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # in case the user's program has imported it before
VERSION: str = onnxruntime.__version__
Session: TypeAlias = onnxruntime.InferenceSession


def session(path: os.PathLike[str]) -> Session:
    """It runs in the thread that calls it, and several may do so at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Both keep memory for the shapes that they have seen, and photos come in every shape.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    loaded = Session(os.fspath(path), options, providers=["CPUExecutionProvider"])
    return_freed_memory()
    return loaded
