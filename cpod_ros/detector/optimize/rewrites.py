"""Rewrites of a graph that keep its result and suit integer kernels."""

from collections import Counter

import numpy as np
import onnx
from onnx import numpy_helper

from cpod_ros.boxes import Size
from cpod_ros.detector.graph import GraphBuilder, attributes_of, prune

STEM = [
    ("Conv", {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1], "strides": [1, 1]}),
    ("MaxPool", {"kernel_shape": [2, 2], "pads": [0, 0, 0, 0], "strides": [2, 2]}),
]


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
    image, pooled, builder = convolution.input[0], pool.output[0], GraphBuilder(model, "stem/")
    del graph.node[1]
    count = len(graph.node)
    wide = builder.op(
        "Conv", image, np.concatenate(shifted), np.tile(bias, 4),
        kernel_shape=[4, 4], strides=[2, 2], pads=[1] * 4,
    )  # fmt: skip
    # The runtime keeps channels last, so these three only rename axes.
    last = builder.op("Transpose", wide, perm=[0, 2, 3, 1])
    in_a_row = builder.op("Reshape", last, [1, size[1] // 2, 2 * size[0], len(bias)])
    planes = builder.op("Transpose", in_a_row, perm=[0, 3, 1, 2])
    builder.op("MaxPool", planes, kernel_shape=[1, 4], strides=[1, 4], output=pooled)
    graph.node[-1].name = "stem/pool"
    builder.move_to(0, len(graph.node) - count)
    prune(graph)
