"""DETR, as transformers defines it: a softmax over the classes and "no object"."""

import numpy as np
import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.core.classes import COCO_BY_ID
from cpod_ros.detector.families.contract import (
    Candidates,
    Contract,
    best_class,
    by_score,
    corners,
    input_size,
    table_of,
)
from cpod_ros.detector.graph import GraphBuilder, inputs_of, outputs_of, shape_of
from cpod_ros.detector.letterbox import InputSpec

COCO_LOGITS = 92
COCO_SLOTS = tuple(COCO_BY_ID.get(index, f"unused {index}") for index in range(COCO_LOGITS - 1))
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def imagenet_input(size: Size) -> InputSpec:
    return InputSpec(size, fit="stretch", mean=IMAGENET_MEAN, deviation=IMAGENET_DEVIATION)


def recognises(model: onnx.ModelProto) -> bool:
    # Its sigmoid relatives use the same names, but none has 92 logits.
    outputs = outputs_of(model)
    return {"logits", "pred_boxes"} <= set(outputs) and shape_of(outputs["logits"])[2:] == [
        COCO_LOGITS
    ]


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    inputs, outputs = inputs_of(model), outputs_of(model)
    mask, boxes = inputs.pop("pixel_mask", None), outputs["pred_boxes"].name
    if any(node.op_type == "GridSample" for node in model.graph.node):
        raise ValueError(
            "it has deformable attention, as RT-DETR and RF-DETR do, whose scores are no softmax; "
            "use its authors' exporter"
        )
    (image,) = inputs.values()
    width, height = size = input_size(image, size)
    logits = shape_of(outputs["logits"])[2]

    def decode(graph: GraphBuilder) -> Candidates:
        chances = graph.op("Softmax", table_of(graph, "logits"), axis=1)
        pixels = graph.op("Mul", table_of(graph, boxes), np.array([width, height] * 2, float))
        xyxy = corners(graph, graph.slice(pixels, 1, 0, 2), graph.slice(pixels, 1, 2, 4))
        return by_score(graph, xyxy, *best_class(graph, graph.slice(chances, 1, 0, -1)), chances)

    constants = {}
    if mask:
        _, rows, columns = shape_of(mask)
        constants[mask.name] = np.ones((1, rows or height, columns or width))
    spec = imagenet_input(size)
    names = COCO_SLOTS if logits == COCO_LOGITS else ()
    return Contract(image.name, spec, decode, max(logits - 1, 0), names, False, constants)
