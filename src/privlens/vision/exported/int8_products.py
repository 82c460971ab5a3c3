"""A transformer's products with its weights, in 8-bit integers.

In a transformer a few activations are far larger than the rest, so one scale for a whole tensor
would round the rest to zero. Here each token gets its own scale as it runs. Before that, a rotation
R spreads each large number over its neighbours. It changes no product: (x R)(Rᵀ W) = x W.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser
from scipy.linalg import hadamard

BLOCK = 32  # R mixes this many neighbours. More would cost time, and fewer precision
ROTATION = (hadamard(BLOCK) / np.sqrt(BLOCK)).astype(np.float32)
# Without VNNI instructions, two products of 255 and a larger weight would overflow their 16 bits.
LARGEST_WEIGHT = 64
OURS, MICROSOFT = "privlens", "com.microsoft"
PRODUCT = """
<domain: "{ours}", opset_import: ["": {opset}, "{microsoft}": 1]>
Product(x, rotation, weights, weight_scales) => (y) {{
    in_blocks = Constant<value_ints = [-1, {block}]>()
    last_axis = Constant<value_ints = [-1]>()
    levels = Constant<value_float = 127.0>()
    tiny = Constant<value_float = 1e-20>()
    one = Constant<value_float = 1.0>()
    zero_point = Constant<value = uint8 {{128}}>()

    shape = Shape(x)
    blocks = Reshape(x, in_blocks)
    rotated_blocks = MatMul(blocks, rotation)
    rotated = Reshape(rotated_blocks, shape)

    sizes = Abs(rotated)
    largest = ReduceMax(sizes, last_axis)
    above_zero = Max(largest, tiny)
    token_scales = Div(above_zero, levels)
    scaled = Div(rotated, token_scales)
    rounded = QuantizeLinear(scaled, one, zero_point)

    product = {microsoft}.MatMulIntegerToFloat(rounded, weights, one, weight_scales, zero_point)
    y = Mul(product, token_scales)
}}
"""


def reduce_products(model: onnx.ModelProto) -> None:
    """In place, and only within its layers: the heads cost little, and nothing follows them that
    could even an error out."""
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "MatMul" and "/layer" in node.name and node.input[1] in stored:
            x, name = node.input
            weights, scales = _rounded(numpy_helper.to_array(stored[name]))
            stored[name].CopyFrom(numpy_helper.from_array(weights, name))
            graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
            node.domain, node.op_type = OURS, "Product"
            node.input[:] = x, "rotation", name, f"{name}.scales"
    graph.initializer.append(numpy_helper.from_array(ROTATION, "rotation"))
    opset = model.opset_import[0].version
    text = PRODUCT.format(ours=OURS, microsoft=MICROSOFT, opset=opset, block=BLOCK)
    model.functions.append(parser.parse_function(text))
    model.opset_import.extend(helper.make_opsetid(domain, 1) for domain in (OURS, MICROSOFT))


def _rounded(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From W (inputs, outputs) to Rᵀ W in integers, and their scales (outputs,)."""
    rotated = (ROTATION.T @ weights.reshape(-1, BLOCK, weights.shape[1])).reshape(weights.shape)
    scales = np.abs(rotated).max(0).clip(min=1e-20) / LARGEST_WEIGHT
    return np.round(rotated / scales).astype(np.int8), scales
