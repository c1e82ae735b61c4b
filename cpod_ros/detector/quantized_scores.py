"""Refuse an int8 network whose rounding loses its scores. It would only ever see a clear road.

Quantizers give each tensor one step. In a tensor that also holds pixels, that step is so large
that every score becomes 0.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import numpy_helper

from cpod_ros.detector.graph import outputs_of, reads_of

MAX_STEP, MIN_CEILING = 0.25, 0.5
ROUNDING = {"QuantizeLinear", "DequantizeLinear"}
# These hand on values of their first input: all of them, or some.
KEEP_ALL = {"Identity", "Cast", "Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Pad"}
KEEP_ALL |= ROUNDING
KEEP_SOME = {"Slice", "Split", "Gather", "GatherElements", "GatherND"}
JOIN = {"Concat", "QLinearConcat"}
CURE = (
    "quantize it without its head, the nodes after the last convolutions, as "
    "`cpod model optimize --precision int8` does"
)


class Grid(NamedTuple):
    step: float
    ceiling: float

    @property
    def fault(self) -> str:
        if self.step > MAX_STEP:
            lost = "every score" if self.step >= 2 else f"every score under {self.step / 2:.2g}"
            return (
                f"its scores are quantized in steps of {self.step:.3g}, as happens when they share "
                f"a tensor with the boxes, so {lost} becomes 0"
            )
        if self.ceiling < MIN_CEILING:
            return (
                f"its scores are quantized to at most {self.ceiling:.2g}, as happens when the "
                "frames that quantized it showed no object"
            )
        return ""


def why_scores_are_lost(model: onnx.ModelProto, score_output: str) -> str:
    """Empty if they are not. `score_output` holds them as they are, if any output does."""
    if not any(node.op_type in ROUNDING for node in model.graph.node):
        return ""
    graph = _Graph(model.graph)
    faults = [graph.fault(graph.before(score_output))]
    # Other sigmoids, such as a keypoint's, may be lost without harm.
    by_sigmoid = [graph.fault(graph.after(name)) for name in graph.last_sigmoids()]
    faults += by_sigmoid if all(by_sigmoid) else []
    output = outputs_of(model).get(score_output)
    if output and output.type.tensor_type.elem_type in (
        onnx.TensorProto.UINT8,
        onnx.TensorProto.INT8,
    ):
        faults.append("its scores come out as quantized integers")
    return next((f"{fault}; {CURE}" for fault in faults if fault), "")


class _Graph:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self._maker = {name: node for node in graph.node for name in node.output}
        self._readers = defaultdict(list)
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        for node in graph.node:
            for name in node.input:
                self._readers[name].append(node)
            if node.op_type == "Constant" and node.attribute and node.attribute[0].name == "value":
                self._constants[node.output[0]] = node.attribute[0].t

    def before(self, tensor: str) -> Iterator[onnx.NodeProto]:
        """The nodes that all of a tensor's values have passed."""
        seen = set()
        while (node := self._maker.get(tensor)) and node.op_type in KEEP_ALL | KEEP_SOME:
            if tensor in seen or not node.input:  # a damaged graph
                return
            seen.add(tensor)
            yield node
            tensor = node.input[0]

    def after(self, tensor: str) -> Iterator[onnx.NodeProto]:
        """The nodes that a tensor's values reach. Once joined to others, a part may lack them."""
        pending, seen = [(tensor, False)], set()
        while pending:
            name, is_joined = pending.pop()
            for node in self._readers[name] if name not in seen else ():
                kinds = KEEP_ALL if is_joined else KEEP_ALL | KEEP_SOME
                if node.op_type in JOIN or (node.op_type in kinds and node.input[0] == name):
                    yield node
                    pending += [(each, is_joined or node.op_type in JOIN) for each in node.output]
            seen.add(name)

    def last_sigmoids(self) -> list[str]:
        """The results of those after the last convolutions."""
        needed, found = {output.name for output in self._graph.output}, list[str]()
        for node in reversed(self._graph.node):
            if "Conv" not in node.op_type and not needed.isdisjoint(node.output):
                needed.update(reads_of(node))
                found += node.output if "Sigmoid" in node.op_type else []
        return found

    def fault(self, nodes: Iterator[onnx.NodeProto]) -> str:
        grids = (self._grid(node) for node in nodes if node.op_type in ROUNDING)
        return next((grid.fault for grid in grids if grid and grid.fault), "")

    def _grid(self, node: onnx.NodeProto) -> Grid | None:
        """With a step for each channel, the kindest. None if the file does not fix it."""
        given = [name for name in node.input[1:] if name]
        if not given or not all(name in self._constants for name in given):
            return None
        step, *zero = (self._array(name) for name in given)
        has_limit = zero and zero[0].dtype.kind in "iu"
        levels = np.iinfo(zero[0].dtype).max - float(zero[0].min()) if has_limit else np.inf
        return Grid(float(step.min()), float(step.max()) * levels)

    def _array(self, name: str) -> Any:
        return numpy_helper.to_array(self._constants[name])
