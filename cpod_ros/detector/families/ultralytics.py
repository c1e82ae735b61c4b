"""Ultralytics YOLO exports (YOLOv3u and later), with or without NMS in the graph.

Of a network that also finds masks or keypoints, the boxes are used.
"""

import ast
import math

import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.detector.families.contract import (
    Candidates,
    Contract,
    best_class,
    by_score,
    corners,
    input_size,
    table_of,
)
from cpod_ros.detector.families.layout_clues import (
    check_head,
    head_operations,
    mask_count,
    only_input,
    only_table,
    stated_names,
)
from cpod_ros.detector.graph import GraphBuilder, metadata, outputs_of, shape_of
from cpod_ros.detector.letterbox import InputSpec

AFTER_NMS_COLUMNS = 6
TASKS = ("detect", "segment", "pose")  # those with upright boxes


def recognises(model: onnx.ModelProto) -> bool:
    return metadata(model).get("author") == "Ultralytics"


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    about = metadata(model)
    task = about.get("task", "detect")
    if task not in TASKS:
        raise ValueError(f"its task is {task}, not one of {', '.join(TASKS)}")
    if "rtdetr" in (about.get("description", "") + about.get("head", "")).lower().replace("-", ""):
        raise ValueError("Ultralytics' RT-DETR has another contract; use the authors' exporter")
    # Forks also call their first output output0, and there it may be an auxiliary head.
    first = outputs_of(model).get("output0") if recognises(model) else None
    image, output, names = only_input(model), first or only_table(model), stated_names(model)
    _, rows, columns = shape_of(output)
    is_selected = (
        columns == AFTER_NMS_COLUMNS
        or about.get("end2end") == "True"
        or "'nms': True" in about.get("args", "")
    )
    if not recognises(model):
        head = head_operations(model, output.name)
        check_head(head, "ultralytics")
        if is_selected and head and head.isdisjoint({"TopK", "NonMaxSuppression"}):
            raise ValueError("its output has 6 columns, but its head does not pick the best boxes")
    extras = _extra_count(model, task)
    classes = len(names) or (0 if is_selected else max(rows - 4 - extras, 0))
    if not is_selected and (0 < columns < rows or (rows and rows != 4 + classes + extras)):
        raise ValueError(f"its output is {shape_of(output)}, not [1, 4 + classes, N] or [1, N, 6]")

    def decode(graph: GraphBuilder) -> Candidates:
        table = table_of(graph, output.name, transposed=not is_selected)
        if is_selected:
            xyxy, score, class_id = (
                graph.slice(table, 1, *span) for span in ((0, 4), (4, 5), (5, 6))
            )
            return by_score(graph, xyxy, score, class_id, table)
        xyxy = corners(graph, graph.slice(table, 1, 0, 2), graph.slice(table, 1, 2, 4))
        scores = graph.slice(table, 1, 4, -extras or 2**31 - 1)
        return by_score(graph, xyxy, *best_class(graph, scores), table)

    spec = InputSpec(input_size(image, size), grey=114)
    return Contract(
        image.name,
        spec,
        decode,
        classes,
        names,
        needs_nms=not is_selected,
        score_output=output.name,
    )


def _extra_count(model: onnx.ModelProto, task: str) -> int:
    """How many values of a box follow its class scores."""
    if task == "pose":
        return math.prod(map(int, ast.literal_eval(metadata(model)["kpt_shape"])))
    # A detecting network's further outputs may have the name and shape of mask prototypes.
    if metadata(model).get("task") == "detect":
        return 0
    if task == "segment" and not mask_count(model):
        raise ValueError("it lacks output1, the masks of a segmenting network")
    return mask_count(model)
