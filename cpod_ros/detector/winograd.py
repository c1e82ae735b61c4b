"""Halve the multiplications of the widest 3x3 convolutions, for the CPU.

Winograd's F(4, 3), down the columns only: four rows of output come from six 1x3 convolutions
in place of twelve. In both directions it would save more work, but the weights would grow
fourfold and fetching them takes the gain back. Results differ by rounding, about 1e-6.
"""

import math
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from cpod_ros.detector.graph import GraphBuilder, attributes_of, prune, shape_of
from cpod_ros.support.files import MEGABYTE

MIN_CHANNELS = 384  # below this the transforms cost what the convolutions save
MAX_ADDED_BYTES = 32 * MEGABYTE
PLAIN = {"strides": [1, 1], "dilations": [1, 1], "group": 1}

# Interpolation at 0, ±1, ±2 and infinity.
INPUT = np.array([
    [4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1],
], np.float32)  # fmt: skip
KERNEL = (
    np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], np.float32)
    / 24
)
OUTPUT = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32
)


def with_winograd(serialized: bytes) -> bytes:
    model = onnx.load_model_from_string(serialized)
    graph, builder, budget = model.graph, GraphBuilder(model, "winograd/"), MAX_ADDED_BYTES
    constants, shapes = {tensor.name: tensor for tensor in graph.initializer}, shapes_in(model)
    for index in reversed(range(len(graph.node))):
        node = graph.node[index]
        if not is_plain_3x3(node, constants, MIN_CHANNELS):
            continue
        shape, added = shapes.get(node.output[0], [0]), 4 * math.prod(constants[node.input[1]].dims)
        if all(shape) and added <= budget:
            budget -= added
            image, output, count = node.input[0], node.output[0], len(graph.node)
            kernel, bias = (numpy_helper.to_array(constants[name]) for name in node.input[1:])
            _convolve(builder, image, kernel, bias, shape, output)
            builder.move_to(index, len(graph.node) - count)
            del graph.node[index + len(graph.node) - count]
    prune(graph)
    return model.SerializeToString() if budget < MAX_ADDED_BYTES else serialized


def is_plain_3x3(
    node: onnx.NodeProto, constants: dict[str, onnx.TensorProto], min_channels: int
) -> bool:
    if node.op_type != "Conv" or len(node.input) != 3 or set(node.input[1:]) - constants.keys():
        return False
    weights, attributes = constants[node.input[1]], PLAIN | attributes_of(node)
    return (
        weights.data_type == onnx.TensorProto.FLOAT
        and weights.dims[2:] == [3, 3]
        and weights.dims[1] >= min_channels
        and attributes.get("pads") == [1] * 4
        and all(attributes[name] == value for name, value in PLAIN.items())
    )


def _convolve(
    graph: GraphBuilder, image: str, kernel: Any, bias: Any, shape: list[int], output: str
) -> None:
    (_, filters, height, width), channels = shape, kernel.shape[1]
    tiles, products = math.ceil(height / 4), []
    for point in range(len(INPUT)):
        rows = graph.op(
            "Conv", image, np.tile(INPUT[point, :, None], (channels, 1, 1, 1)),
            group=channels, strides=[4, 1], pads=[1, 0, 4 * tiles + 1 - height, 0],
        )  # fmt: skip
        # The product at 1 enters every output row once, so it carries the bias.
        weights = (KERNEL[point] @ kernel)[:, :, None]
        products.append(graph.op("Conv", rows, weights, bias * (point == 1), pads=[0, 1, 0, 1]))
    stacked = graph.op("Reshape", graph.op("Concat", *products, axis=1), [len(INPUT), -1])
    by_row = graph.op("Reshape", graph.op("MatMul", OUTPUT, stacked), [4, filters * tiles, width])
    whole = graph.op(
        "Reshape", graph.op("Transpose", by_row, perm=[1, 0, 2]), [1, filters, 4 * tiles, width]
    )
    graph.ops("Slice", [output], whole, [0], [height], [2])
    graph.graph.node[-1].name = graph.fresh("Slice")


def shapes_in(model: onnx.ModelProto) -> dict[str, list[int]]:
    """Inferred on a copy without the weights, which would be copied twice more."""
    graph = model.graph
    large = [t for t in graph.initializer if math.prod(t.dims) > 64]
    inputs = [
        *graph.input,
        *(helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in large),
    ]
    small = [t for t in graph.initializer if math.prod(t.dims) <= 64]
    light = helper.make_model(
        helper.make_graph(graph.node, "", inputs, [], small), opset_imports=model.opset_import
    )
    return {
        value.name: shape_of(value)
        for value in onnx.shape_inference.infer_shapes(light).graph.value_info
    }
