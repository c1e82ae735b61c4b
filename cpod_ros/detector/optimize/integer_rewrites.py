"""Rewrites of a Darknet network once it is quantized."""

from collections.abc import Collection

import numpy as np
import onnx
from onnx import helper, numpy_helper

from cpod_ros.core.boxes import Size
from cpod_ros.detector.graph import attributes_of
from cpod_ros.detector.optimize.rewrites import WIDE_STEM, channels_first, channels_last, replacing

POINTWISE = {"kernel_shape": [1, 1], "pads": [0, 0, 0, 0], "strides": [1, 1]}
MAX_WEIGHT = 63  # seven bits, as in the other layers
EXTENSIONS = "com.microsoft"  # ONNX Runtime's own operators


def stem_in_blocks(model: onnx.ModelProto, size: Size) -> None:
    """Give the wide stem 2x2 pixels as twelve channels: the fast kernel needs them in fours."""
    nodes, constants = model.graph.node, {t.name: t for t in model.graph.initializer}
    index, node = next(each for each in enumerate(nodes) if each[1].op_type != "QuantizeLinear")
    if node.op_type != "QLinearConv" or attributes_of(node) != WIDE_STEM:
        return
    (image, scale, zero, weights, *rest), output = node.input, node.output[0]
    kernel, rows = numpy_helper.to_array(constants[weights]), size[1] // 2 + 1
    # From filter, colour, y, x to filter, (x in the block, colour, y in the block), y, x.
    in_blocks = kernel.reshape(-1, 3, 2, 2, 2, 2).transpose(0, 5, 1, 3, 2, 4).reshape(-1, 12, 2, 2)
    with replacing(model, index, "blocks/") as builder:
        padded = builder.op("Pad", channels_last(builder, image), [0, 1, 1, 0] * 2, zero)
        # Two rows, byte by byte in turn: the one interleaving that the runtime vectorizes.
        woven = builder.op(
            "Transpose", builder.op("Reshape", padded, [rows, 2, -1]), perm=[0, 2, 1]
        )
        blocks = channels_first(builder, builder.op("Reshape", woven, [1, rows, -1, 12]))
        builder.op("QLinearConv", blocks, scale, zero, in_blocks, *rest, output=output)


def integer_heads(model: onnx.ModelProto, names: Collection[str]) -> None:
    """Let the 1x1 convolutions of these names multiply in integers, yet give unrounded sums."""
    nodes, constants = model.graph.node, {t.name: t for t in model.graph.initializer}
    dequantized = {n.output[0]: list(n.input) for n in nodes if n.op_type == "DequantizeLinear"}
    for index, node in reversed(list(enumerate(nodes))):
        is_head = node.name in names and node.op_type == "Conv" and node.input[0] in dequantized
        if not is_head or attributes_of(node) != POINTWISE:
            continue
        (image, scale, zero), output = dequantized[node.input[0]], node.output[0]
        kernel, bias = (numpy_helper.to_array(constants[name]) for name in node.input[1:])
        matrix = kernel[:, :, 0, 0].T
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / MAX_WEIGHT
        with replacing(model, index, f"head_{index}/") as builder:
            sums = builder.op(
                "MatMulIntegerToFloat", channels_last(builder, image),
                np.rint(matrix / steps).astype(np.int8), scale, steps, zero, "", bias,
                domain=EXTENSIONS,
            )  # fmt: skip
            channels_first(builder, sums, output)
    if all(entry.domain != EXTENSIONS for entry in model.opset_import):
        model.opset_import.append(helper.make_opsetid(EXTENSIONS, 1))
