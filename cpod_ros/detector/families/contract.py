"""What a model family says about a network, and how its outputs become candidates."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.detector.graph import GraphBuilder, shape_of
from cpod_ros.detector.letterbox import InputSpec

MAX_CANDIDATES = 1024


@dataclass(frozen=True)
class Candidates:
    """Tensors in the graph."""

    count: int
    # x1, y1, x2, y2 in the network's input pixels, score, class, and a ceiling: no later row,
    # nor any that was left out, scores above it.
    rows: str
    everything: str  # all of the network's scores, to be checked for NaN


@dataclass(frozen=True)
class Contract:
    input_name: str
    input: InputSpec
    decode: Callable[[GraphBuilder], Candidates]
    class_count: int  # 0 if the file does not show it
    names: tuple[str, ...] = ()  # empty if neither the file nor the family says
    needs_nms: bool = True
    constants: dict[str, Any] = field(default_factory=dict)  # for the other inputs
    names_advice: str = ""  # ends the error about a wrong number of names
    score_output: str = ""  # the output that holds the scores, unless they are logits there


class Family(Protocol):
    def recognises(self, model: onnx.ModelProto) -> bool:
        """True only if the file leaves no doubt."""

    def contract(self, model: onnx.ModelProto, size: Size | None) -> Contract:
        """Raises ValueError or KeyError if the network is not of this family."""


def input_size(image: onnx.ValueInfoProto, given: Size | None) -> Size:
    shape = shape_of(image)
    if len(shape) != 4 or shape[0] > 1 or shape[1] not in (0, 3):
        raise ValueError(f"its input has the shape {shape}, not [1, 3, height, width]")
    height, width = shape[2:]
    if width and height and given not in (None, (width, height)):
        raise ValueError(f"its input size is fixed at {width}x{height}")
    if width and height:
        return width, height
    if given is None:
        raise ValueError("its input size is not fixed; give --size, such as 640x352")
    return given


def table_of(graph: GraphBuilder, tensor: str, transposed: bool = False) -> str:
    """An output of the shape [1, rows, columns], or its transpose, as float rows."""
    single = graph.op("Gather", graph.op("Cast", tensor, to=onnx.TensorProto.FLOAT), 0)
    return graph.op("Transpose", single) if transposed else single


def top_rows(graph: GraphBuilder, key: str, count: int | str) -> str:
    """The indices of the rows with the highest key, highest first. `count` may be a tensor."""
    outputs = [graph.fresh("top"), graph.fresh("rows")]
    wanted = count if isinstance(count, str) else [count]
    return graph.ops("TopK", outputs, graph.op("Reshape", key, [-1]), wanted, axis=0)[1]


def best_class(graph: GraphBuilder, scores: str) -> tuple[str, str]:
    """Each row's highest value and its column."""
    column = graph.op("ArgMax", scores, axis=1)
    return graph.reduce_max(scores, 1), graph.op("Cast", column, to=onnx.TensorProto.FLOAT)


def corners(graph: GraphBuilder, centre: str, size: str) -> str:
    half = graph.op("Mul", size, 0.5)
    return graph.op("Concat", graph.op("Sub", centre, half), graph.op("Add", centre, half), axis=1)


def by_score(
    graph: GraphBuilder, xyxy: str, score: str, class_id: str, everything: str
) -> Candidates:
    """For any number of rows: empty ones fill up what a small network lacks."""
    rows = graph.op("Concat", xyxy, score, class_id, score, axis=1)
    padded = graph.op("Concat", rows, np.zeros((MAX_CANDIDATES, 7)), axis=0)
    kept = top_rows(graph, graph.slice(padded, 1, 4, 5), MAX_CANDIDATES)
    return Candidates(MAX_CANDIDATES, graph.op("Gather", padded, kept), everything)
