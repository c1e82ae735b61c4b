"""RT-DETR, as its authors export it."""

import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.detector.families.contract import Candidates, Contract, by_score, input_size, table_of
from cpod_ros.detector.graph import GraphBuilder, inputs_of, outputs_of
from cpod_ros.detector.letterbox import InputSpec


def recognises(model: onnx.ModelProto) -> bool:
    has_inputs = set(inputs_of(model)) == {"images", "orig_target_sizes"}
    return has_inputs and set(outputs_of(model)) == {"labels", "boxes", "scores"}


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    if not recognises(model):
        raise ValueError(
            "it lacks the input orig_target_sizes, or the outputs labels, boxes, scores"
        )
    size = input_size(inputs_of(model)["images"], size)

    def decode(graph: GraphBuilder) -> Candidates:
        score, class_id = (
            graph.op("Reshape", table_of(graph, n), [-1, 1]) for n in ("scores", "labels")
        )
        return by_score(graph, table_of(graph, "boxes"), score, class_id, score)

    spec, constants = InputSpec(size, fit="stretch"), {"orig_target_sizes": [size]}
    return Contract(
        "images", spec, decode, 0, needs_nms=False, constants=constants, score_output="scores"
    )
