"""RF-DETR, as its package exports it: a box and a logit of each class for each query."""

import numpy as np
import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.detector.families.contract import (
    Candidates,
    Contract,
    by_score,
    corners,
    input_size,
    table_of,
    top_rows,
)
from cpod_ros.detector.families.detr import COCO_SLOTS, imagenet_input
from cpod_ros.detector.families.layout_clues import only_input
from cpod_ros.detector.graph import GraphBuilder, outputs_of, shape_of

# Its releases differ in where the unused output lies, so one name too few is not made up for.
NAMES_ADVICE = "with a name for each output, such as 'background' for the last if it is unused"


def recognises(model: onnx.ModelProto) -> bool:
    # MMDeploy has the same names, for boxes with a score and a class number each.
    shapes = {name: shape_of(output) for name, output in outputs_of(model).items()}
    return shapes.get("dets", [])[2:] in ([4], [0]) and len(shapes.get("labels", [])) == 3


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    if not recognises(model):
        raise ValueError("it lacks the outputs dets [1, N, 4] and labels [1, N, classes]")
    if "keypoints" in outputs_of(model):
        raise ValueError("it finds keypoints, which change its scores; export a detection model")
    image = only_input(model)
    width, height = size = input_size(image, size)
    _, queries, classes = shape_of(outputs_of(model)["labels"])
    if not classes:
        raise ValueError("its output labels does not show the number of classes")

    def decode(graph: GraphBuilder) -> Candidates:
        # The best pairs of a query and a class, so one box may stand for two classes.
        table = table_of(graph, "labels")
        logits = graph.op("Reshape", table, [-1, 1])
        pairs = top_rows(graph, logits, queries or graph.slice(graph.op("Shape", table), 0, 0, 1))
        query = graph.op("Div", pairs, classes)
        column = graph.op("Sub", pairs, graph.op("Mul", query, classes))
        class_id = graph.op("Cast", graph.op("Reshape", column, [-1, 1]), to=onnx.TensorProto.FLOAT)
        shares = graph.op("Gather", table_of(graph, "dets"), query)
        pixels = graph.op("Mul", shares, np.array([width, height] * 2, float))
        xyxy = corners(graph, graph.slice(pixels, 1, 0, 2), graph.slice(pixels, 1, 2, 4))
        score = graph.op("Sigmoid", graph.op("Gather", logits, pairs))
        return by_score(graph, xyxy, score, class_id, logits)

    names = COCO_SLOTS if classes == len(COCO_SLOTS) else ()
    spec = imagenet_input(size)
    return Contract(
        image.name, spec, decode, classes, names, needs_nms=False, names_advice=NAMES_ADVICE
    )
