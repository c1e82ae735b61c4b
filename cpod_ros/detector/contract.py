"""What a model family says about a network, and how its outputs become candidates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import onnx

from cpod_ros.boxes import Size
from cpod_ros.detector.graph import GraphBuilder
from cpod_ros.detector.letterbox import InputSpec

MAX_CANDIDATES = 1024


@dataclass(frozen=True)
class Candidates:
    """Tensors in the graph, each with `count` rows, in falling order of `ceiling`."""

    count: int
    xyxy: str  # in pixels of the network's input
    score: str
    class_id: str  # as a float
    ceiling: str  # no later row, nor any that was left out, scores above this
    everything: str  # the network's whole output, to be checked for NaN


@dataclass(frozen=True)
class Contract:
    input_name: str
    input: InputSpec
    class_count: int
    names: tuple[str, ...]  # empty if the file does not say
    decode: Callable[[GraphBuilder], Candidates]
    needs_nms: bool = True


class Family(Protocol):
    def recognises(self, model: onnx.ModelProto) -> bool:
        """True only if the file leaves no doubt."""

    def contract(self, model: onnx.ModelProto, size: Size | None) -> Contract:
        """Raises ValueError or KeyError if the network is not of this family."""


def top_rows(graph: GraphBuilder, key: str, rows: int) -> tuple[int, str]:
    """How many of the rows with the highest `key` (rows, 1) are kept, and their indices."""
    count = min(rows, MAX_CANDIDATES)
    outputs = [graph.fresh("top"), graph.fresh("rows")]
    graph.ops("TopK", outputs, graph.op("Reshape", key, [rows]), [count], axis=0)
    return count, outputs[1]


def best_class(graph: GraphBuilder, scores: str) -> tuple[str, str]:
    """Each row's highest value and its column."""
    column = graph.op("ArgMax", scores, axis=1)
    return graph.reduce_max(scores, 1), graph.op("Cast", column, to=onnx.TensorProto.FLOAT)


def corners(graph: GraphBuilder, centre: str, size: str) -> str:
    half = graph.op("Mul", size, 0.5)
    return graph.op("Concat", graph.op("Sub", centre, half), graph.op("Add", centre, half), axis=1)
