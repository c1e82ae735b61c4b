"""A small builder for ONNX graphs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 17
IR_VERSION = 8  # fixed, so that a conversion has the same bytes under every onnx release


class GraphBuilder:
    """Appends nodes to a graph. Arrays among a node's inputs become constants."""

    def __init__(self, model: onnx.ModelProto, prefix: str) -> None:
        self.graph = model.graph
        self.opset = opset_of(model)
        self._prefix = prefix
        self._count = 0

    def op(self, kind: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        return self.ops(kind, [output or self.fresh(kind)], *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: list[str], *inputs: Any, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.graph.node.append(helper.make_node(kind, names, outputs, outputs[0], **attributes))
        return outputs

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = self.fresh("constant")
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def slice(self, tensor: str, axis: int, start: int, end: int) -> str:
        return self.op("Slice", tensor, [start], [end], [axis])

    def reduce_max(self, tensor: str, axis: int) -> str:
        if self.opset >= 18:
            return self.op("ReduceMax", tensor, [axis])
        return self.op("ReduceMax", tensor, axes=[axis])

    def move_to(self, index: int, count: int) -> None:
        """Move the last `count` nodes: a graph lists each node after its inputs."""
        for _ in range(count):
            self.graph.node.insert(index, self.graph.node.pop())

    def fresh(self, kind: str) -> str:
        self._count += 1
        return f"{self._prefix}{kind}_{self._count}"


def empty_model(name: str) -> onnx.ModelProto:
    return helper.make_model(
        helper.make_graph([], name, [], []),
        producer_name="cpod_ros",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )


def float_tensor(name: str, shape: list[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def shape_of(tensor: onnx.ValueInfoProto) -> list[int]:
    """The declared shape, with 0 for a dynamic axis."""
    return [max(axis.dim_value, 0) for axis in tensor.type.tensor_type.shape.dim]


def metadata(model: onnx.ModelProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in model.metadata_props}


def set_metadata(model: onnx.ModelProto, **entries: str) -> None:
    helper.set_model_props(model, metadata(model) | entries)


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}


def opset_of(model: onnx.ModelProto) -> int:
    return next((o.version for o in model.opset_import if o.domain in ("", "ai.onnx")), 0)


def inputs_of(model: onnx.ModelProto) -> dict[str, onnx.ValueInfoProto]:
    constants = {tensor.name for tensor in model.graph.initializer}
    return {tensor.name: tensor for tensor in model.graph.input if tensor.name not in constants}


def outputs_of(model: onnx.ModelProto) -> dict[str, onnx.ValueInfoProto]:
    return {tensor.name: tensor for tensor in model.graph.output}


def prune(graph: onnx.GraphProto) -> None:
    """Remove the nodes and constants that no output needs."""
    needed = {tensor.name for tensor in graph.output}
    for index in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[index].output):
            del graph.node[index]
        else:
            needed.update(reads_of(graph.node[index]))
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]


def reads_of(node: onnx.NodeProto) -> Iterator[str]:
    yield from filter(None, node.input)
    for attribute in node.attribute:  # the body of a loop or branch sees the outer graph
        for inner in attribute.g.node:
            yield from reads_of(inner)
        yield from (tensor.name for tensor in attribute.g.output)
