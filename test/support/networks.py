"""Variants of a network that a GPU provider cannot simply take whole."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from cpod_ros.detector.graph import GraphBuilder, empty_model, float_tensor, set_metadata


def with_detour(source, path, detour):
    """The converted Darknet network, whose head goes through `detour(graph, tensor)`."""
    model = onnx.load(source)
    last, graph = model.graph.node.pop(), GraphBuilder(model, "detour/")
    graph.op("Identity", detour(graph, last.input[0]), output=last.output[0])
    onnx.save(model, path)
    return path


def in_opset(source, path, opset):
    onnx.save(onnx.version_converter.convert_version(onnx.load(source), opset), path)
    return path


def cpu_only(graph, tensor):
    """No GPU provider has a kernel for Det. This one is 1, so the boxes stay the same."""
    zero = graph.op("Mul", graph.op("ReduceMean", tensor, keepdims=0), 0.0)
    return graph.op("Mul", tensor, graph.op("Det", graph.op("Add", zero, np.eye(2))))


def loop(graph, tensor):
    """A loop that changes nothing, as the Model Zoo's networks have loops."""
    value = helper.make_tensor_value_info
    body = helper.make_graph(
        [helper.make_node("Identity", ["go"], ["on"]), helper.make_node("Abs", ["a"], ["b"])],
        "body",
        [
            value("i", TensorProto.INT64, []),
            value("go", TensorProto.BOOL, []),
            float_tensor("a", []),
        ],
        [value("on", TensorProto.BOOL, []), float_tensor("b", [])],
    )
    return graph.op("Mul", tensor, graph.op("Loop", 1, True, 1.0, body=body))


def ultralytics_with_nms(path):
    """Like an export with nms=True: a convolution, suppression, and padding to 300 rows."""
    model = empty_model("test")
    graph = GraphBuilder(model, "")
    model.graph.input.append(float_tensor("images", [1, 3, "height", "width"]))
    kernel = np.random.default_rng(0).random((6, 3, 8, 8))
    planes = graph.op("Reshape", graph.op("Conv", "images", kernel, strides=[8, 8]), [1, 6, -1])
    rows = graph.op("Transpose", planes, perm=[0, 2, 1])
    boxes, scores = graph.slice(rows, 2, 0, 4), graph.slice(planes, 1, 4, 5)
    kept = graph.op("NonMaxSuppression", boxes, scores, [300], [0.5], [0.25])
    chosen = graph.op("Gather", rows, graph.op("Gather", kept, 2, axis=1), axis=1)
    padded = graph.op("Concat", chosen, np.zeros((1, 300, 6)), axis=1)
    graph.op("Slice", padded, [0], [300], [1], output="output0")
    model.graph.output.append(float_tensor("output0", [1, 300, 6]))
    set_metadata(model, author="Ultralytics", names="{0: 'person'}")
    onnx.save(model, path)
    return path
