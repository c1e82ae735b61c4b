"""Rewrites of a graph that keep its result and suit integer kernels."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from cpod_ros.core.boxes import Size
from cpod_ros.detector.graph import GraphBuilder, attributes_of
from cpod_ros.detector.winograd import shapes_in

STEM = [
    ("Conv", {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1], "strides": [1, 1]}),
    ("MaxPool", {"kernel_shape": [2, 2], "pads": [0, 0, 0, 0], "strides": [2, 2]}),
]
WIDE_STEM: dict[str, Any] = {"kernel_shape": [4, 4], "pads": [1, 1, 1, 1], "strides": [2, 2]}
NEAREST = {
    "mode": b"nearest",
    "nearest_mode": b"floor",
    "coordinate_transformation_mode": b"asymmetric",
}


def pool_before_activation(graph: onnx.GraphProto) -> None:
    """The same result, as a leaky ReLU never changes an order, for a quarter of its work."""
    readers = Counter(name for node in graph.node for name in node.input)
    for first, second in zip(graph.node, graph.node[1:], strict=False):
        is_pair = (first.op_type, second.op_type) == ("LeakyRelu", "MaxPool")
        if is_pair and second.input[0] == first.output[0] and readers[first.output[0]] == 1:
            activation, pool = onnx.NodeProto(), onnx.NodeProto()
            activation.CopyFrom(first)
            pool.CopyFrom(second)
            pool.input[0], pool.output[0] = first.input[0], first.output[0]
            activation.input[0], activation.output[0] = first.output[0], second.output[0]
            first.CopyFrom(pool)
            second.CopyFrom(activation)


def widen_stem(model: onnx.ModelProto, size: Size) -> None:
    """Let YOLOv3-tiny's first convolution give all four pixels of a pool in one wider step.

    With 3 channels in and 16 out, an integer kernel spends its time gathering pixels.
    """
    graph = model.graph
    found = [(node.op_type, attributes_of(node)) for node in graph.node[:2]]
    if found != STEM or size[0] % 2 or size[1] % 2:
        return
    convolution, pool = graph.node[:2]
    constants = {tensor.name: tensor for tensor in graph.initializer}
    if len(convolution.input) != 3 or pool.input[0] != convolution.output[0]:
        return
    kernel, bias = (numpy_helper.to_array(constants[name]) for name in convolution.input[1:])
    shifted = [
        np.pad(kernel, ((0, 0), (0, 0), (y, 1 - y), (x, 1 - x))) for y in (0, 1) for x in (0, 1)
    ]
    image, pooled = convolution.input[0], pool.output[0]
    del graph.node[1]
    with replacing(model, 0, "stem/") as builder:
        wide = builder.op("Conv", image, np.concatenate(shifted), np.tile(bias, 4), **WIDE_STEM)
        in_a_row = side_by_side(builder, wide, size[1] // 2, len(bias))
        builder.op("MaxPool", in_a_row, kernel_shape=[1, 4], strides=[1, 4], output=pooled)


def double_by_copying(model: onnx.ModelProto) -> None:
    """Double a map's size by copying whole pixels and rows, which Resize does a byte at a time."""
    shapes = shapes_in(model)
    for index, node in reversed(list(enumerate(model.graph.node))):
        if node.op_type != "Resize" or attributes_of(node) != NEAREST:
            continue
        image, output = node.input[0], node.output[0]
        _, channels, rows, columns = shapes[image]
        if shapes[output][2:] == [2 * rows, 2 * columns]:
            with replacing(model, index, f"double_{index}/") as builder:
                wide = channels_last(builder, builder.op("Concat", image, image, axis=1))
                tall = builder.op("Concat", wide, wide, axis=2)
                whole = builder.op("Reshape", tall, [1, 2 * rows, 2 * columns, channels])
                channels_first(builder, whole, output)


@contextmanager
def replacing(model: onnx.ModelProto, index: int, prefix: str) -> Iterator[GraphBuilder]:
    """The nodes that are built within take the place of the one at `index`."""
    builder, nodes = GraphBuilder(model, prefix), model.graph.node
    del nodes[index]
    count = len(nodes)
    yield builder
    nodes[-1].name = builder.fresh("result")
    builder.move_to(index, len(nodes) - count)


# The runtime keeps channels last for integers, so it drops these transposes again.
def channels_last(builder: GraphBuilder, tensor: str) -> str:
    return builder.op("Transpose", tensor, perm=[0, 2, 3, 1])


def channels_first(builder: GraphBuilder, tensor: str, output: str | None = None) -> str:
    return builder.op("Transpose", tensor, perm=[0, 3, 1, 2], output=output)


def side_by_side(
    builder: GraphBuilder, tensor: str, rows: int, channels: int, output: str | None = None
) -> str:
    """Turn each pixel's groups of `channels` into neighbours in its row."""
    in_a_row = builder.op("Reshape", channels_last(builder, tensor), [1, rows, -1, channels])
    return channels_first(builder, in_a_row, output)
