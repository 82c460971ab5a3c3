"""Writes a torch network as ONNX, and checks that it still computes the same."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from privlens.core.machine import return_freed_memory
from privlens.vision import onnx_runtime
from privlens.vision.exported import large
from privlens.vision.exported.cache import NotExported

Shape = tuple[int, int]  # height, width


class _Outputs(torch.nn.Module):
    def __init__(self, network: torch.nn.Module, pick: Callable[[Any], list[torch.Tensor]]) -> None:
        super().__init__()
        self.network, self._pick = network, pick

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        return self._pick(self.network(pixels))


def trace(
    network: torch.nn.Module,
    pick: Callable[[Any], list[torch.Tensor]],
    shapes: tuple[Shape, Shape],
    path: Path,
    compared: Callable[[Any], Any] | None = None,
    rewrite: Callable[[Path], None] | None = None,
) -> None:
    """`pick` takes the tensors to keep from the network's output. It is traced at the first shape
    and checked at the second. If they differ, the export takes photos of any shape.
    `compared` picks the part of each output to check, by default all of it. `rewrite` changes the
    file before that check."""
    chance = torch.Generator().manual_seed(0)
    examples = [{"pixels": torch.rand(1, 3, *shape, generator=chance)} for shape in shapes]
    trace_module(_Outputs(network, pick), examples, path, compared, rewrite)


def trace_module(
    module: torch.nn.Module,
    examples: list[dict[str, torch.Tensor]],
    path: Path,
    compared: Callable[[Any], Any] | None = None,
    rewrite: Callable[[Path], None] | None = None,
) -> None:
    """`trace`, for a module with any inputs. `examples` are two sets of them, by name."""
    module, (example, other) = module.eval(), examples
    axes = {
        name: {
            n: f"{name}_{n}" for n, size in enumerate(tensor.shape) if size != other[name].size(n)
        }
        for name, tensor in example.items()
    }
    try:
        # The exporter that is built on torch.export takes several times as long.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            wanted = module(*other.values())
            inputs = tuple(example.values())
            export: Any = large.export if large.is_large(module) else torch.onnx.export
            export(module, inputs, path, input_names=[*example], dynamic_axes=axes, dynamo=False)
            return_freed_memory()
            if rewrite:
                rewrite(path)
            found = onnx_runtime.session(path).run(None, {n: t.numpy() for n, t in other.items()})
            for ours, expected in zip(found, wanted, strict=True):
                left, right = map(compared or np.asarray, (ours, expected.numpy()))
                if not np.linalg.norm(left - right) <= 0.01 * np.linalg.norm(right):
                    raise ValueError("its export computes something else")
    except Exception as error:  # each exporter and operator has errors of its own
        raise NotExported(str(error).strip().partition("\n")[0]) from error
