"""Exports a large network one weight at a time. Torch's exporter would hold three more copies of
them all."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx.helper import get_node_attr_value

LARGE = 60_000_000  # parameters


def is_large(module: torch.nn.Module) -> bool:
    return sum(weight.numel() for weight in module.parameters()) > LARGE


def export(
    module: torch.nn.Module, inputs: tuple[torch.Tensor, ...], path: Path, **options: Any
) -> None:
    """As `torch.onnx.export`. The module gives up its weights, to make room for checking it."""
    options |= {"export_params": False, "do_constant_folding": False}
    torch.onnx.export(module, inputs, path, **options)
    model, weights = onnx.load(path), module.state_dict()
    del model.graph.input[len(inputs) :]  # the others stood for the weights
    for node in list(model.graph.node):
        if node.op_type == "Transpose" and node.input[0] in weights:  # before each product
            weights[node.output[0]] = weights[node.input[0]].permute(
                get_node_attr_value(node, "perm")
            )
            model.graph.node.remove(node)
    used = {name for node in model.graph.node for name in node.input}
    used -= {name for node in model.graph.node for name in node.output}  # equal weights share one
    with path.open("wb") as stream:
        stream.write(model.SerializeToString())
        for name in sorted(used & weights.keys()):
            # Protocol buffers that follow each other are read as one, with their lists joined.
            tensor = onnx.numpy_helper.from_array(weights[name].numpy(), name)
            stream.write(onnx.ModelProto(graph={"initializer": [tensor]}).SerializeToString())
    module.to("meta")
