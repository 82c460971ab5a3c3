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
FOLDING_ONLY = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
FOR_ANY_PROCESSOR = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED


def session(path: os.PathLike[str], keeps_memory: bool = False) -> Session:
    """It runs in the thread that calls it, and several may do so at once. One that `keeps_memory`
    holds on to what its largest input needed: fresh pages for large tensors cost a third."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = keeps_memory
    options.enable_mem_pattern = False  # it keeps a plan for each shape, and photos have all shapes
    loaded = Session(os.fspath(path), options, providers=["CPUExecutionProvider"])
    return_freed_memory()
    return loaded


def optimise(path: os.PathLike[str], level: onnxruntime.GraphOptimizationLevel) -> None:
    """Rewrites a network's file as the runtime would each time that it loads it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = level
    options.optimized_model_filepath = os.fspath(path)
    Session(os.fspath(path), options, providers=["CPUExecutionProvider"])
