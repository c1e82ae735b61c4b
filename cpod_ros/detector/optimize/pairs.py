"""Save a third of the multiplications of the costliest 3x3 convolutions, in integers.

Winograd's F(2, 3), along the rows: two neighbouring outputs come from four products in place
of six. Its sums only add and subtract, so unlike the larger forms it fits into eight bits.
"""

import math
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from cpod_ros.detector.graph import GraphBuilder
from cpod_ros.detector.optimize.rewrites import replacing, side_by_side
from cpod_ros.detector.winograd import is_plain_3x3, shapes_in

MIN_CHANNELS = 256  # below this the sums cost what the products save
MAX_LAYERS = 4  # each rounds more often than a plain one
# For each product: which of four neighbouring inputs it sums, and which of the kernel's columns.
INPUT = np.array([[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]], np.float32)
KERNEL = np.array([[2, 0, 0], [1, 1, 1], [1, -1, 1], [0, 0, 2]], np.float32) / 2


def convolve_in_pairs(model: onnx.ModelProto) -> None:
    constants, shapes = {t.name: t for t in model.graph.initializer}, shapes_in(model)
    work = {}
    for index, node in enumerate(model.graph.node):
        if is_plain_3x3(node, constants, MIN_CHANNELS):
            shape = shapes.get(node.output[0], [0])
            if all(shape) and shape[3] % 2 == 0:
                work[index] = math.prod(shape) * constants[node.input[1]].dims[1]
    for index in sorted(sorted(work, key=work.__getitem__)[-MAX_LAYERS:], reverse=True):
        node = model.graph.node[index]
        image, output = node.input[0], node.output[0]
        kernel, bias = (numpy_helper.to_array(constants[name]) for name in node.input[1:])
        with replacing(model, index, f"pairs_{index}/") as builder:
            both = _both_outputs(builder, image, kernel, bias)
            side_by_side(builder, both, shapes[output][2], len(bias), output)


def _both_outputs(graph: GraphBuilder, image: str, kernel: Any, bias: Any) -> str:
    filters, channels = kernel.shape[:2]
    products = []
    for point, (inputs, columns) in enumerate(zip(INPUT, KERNEL, strict=True)):
        summed = graph.op(
            "Conv", image, np.tile(inputs, (channels, 1, 1, 1)),
            group=channels, strides=[1, 2], pads=[0, 1, 0, 1],
        )  # fmt: skip
        # The second product enters both outputs once, so it carries the bias.
        weights = (kernel @ columns)[..., None]
        products.append(graph.op("Conv", summed, weights, bias * (point == 1), pads=[1, 0, 1, 0]))
    first, second, third, fourth = products
    left = graph.op("Add", graph.op("Add", first, third), second)
    # There is no subtraction of quantized tensors.
    minus = np.full((filters, 1, 1, 1), -1.0)
    negated = graph.op("Conv", graph.op("Add", third, fourth), minus, group=filters)
    return graph.op("Concat", left, graph.op("Add", second, negated), axis=1)
