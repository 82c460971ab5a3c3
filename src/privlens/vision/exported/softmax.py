"""Rewrites an export's softmax over channels as the steps that define it.

ONNX Runtime takes one short row at a time. YOLO has 25,000 rows of 16 bins in a photo, which cost
YOLO11n a tenth of its time. The separate steps run along the places instead.
"""

from pathlib import Path

import onnx
from onnx.helper import get_node_attr_value, make_node


def spell_out_softmax(path: Path) -> None:
    model = onnx.load(path)
    nodes: list[onnx.NodeProto] = []
    for node in model.graph.node:
        is_over_channels = node.op_type == "Softmax" and get_node_attr_value(node, "axis") == 1
        nodes += _steps(node.input[0], node.output[0]) if is_over_channels else [node]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    onnx.save(model, path)


def _steps(x: str, y: str) -> list[onnx.NodeProto]:
    """y = exp(x − max x) / Σ exp(x − max x), over axis 1. The arguments name tensors."""
    return [
        make_node("Constant", [], [f"{y}.axes"], value_ints=[1]),
        make_node("ReduceMax", [x, f"{y}.axes"], [f"{y}.max"]),
        make_node("Sub", [x, f"{y}.max"], [f"{y}.shifted"]),
        make_node("Exp", [f"{y}.shifted"], [f"{y}.exp"]),
        make_node("ReduceSum", [f"{y}.exp", f"{y}.axes"], [f"{y}.sum"]),
        make_node("Div", [f"{y}.exp", f"{y}.sum"], [y]),
    ]
