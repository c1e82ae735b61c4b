"""Ultralytics YOLO exports (YOLOv3u and later), with or without NMS in the graph."""

import ast

import onnx

from cpod_ros.boxes import Size
from cpod_ros.detector.families.contract import (
    Candidates,
    Contract,
    best_class,
    by_score,
    corners,
    input_size,
    table_of,
)
from cpod_ros.detector.graph import GraphBuilder, inputs_of, metadata, outputs_of, shape_of
from cpod_ros.detector.letterbox import InputSpec

AFTER_NMS_COLUMNS = 6


def recognises(model: onnx.ModelProto) -> bool:
    return metadata(model).get("author") == "Ultralytics"


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    about = metadata(model)
    if about.get("task", "detect") != "detect":
        raise ValueError(f"its task is {about['task']}, not detect")
    if "rtdetr" in (about.get("description", "") + about.get("head", "")).lower().replace("-", ""):
        raise ValueError("Ultralytics' RT-DETR has another contract; use the authors' exporter")
    (image,), (output,) = inputs_of(model).values(), outputs_of(model).values()
    listed = ast.literal_eval(about.get("names", "{}"))
    names = tuple(str(listed[index]) for index in range(len(listed)))
    _, rows, columns = shape_of(output)
    is_selected = (
        columns == AFTER_NMS_COLUMNS
        or about.get("end2end") == "True"
        or "'nms': True" in about.get("args", "")
    )
    if not is_selected and (0 < columns < rows or (names and rows not in (0, 4 + len(names)))):
        raise ValueError(f"its output is {shape_of(output)}, not [1, 4 + classes, N] or [1, N, 6]")

    def decode(graph: GraphBuilder) -> Candidates:
        table = table_of(graph, output.name, transposed=not is_selected)
        if is_selected:
            xyxy, score, class_id = (
                graph.slice(table, 1, *span) for span in ((0, 4), (4, 5), (5, 6))
            )
            return by_score(graph, xyxy, score, class_id, table)
        xyxy = corners(graph, graph.slice(table, 1, 0, 2), graph.slice(table, 1, 2, 4))
        return by_score(graph, xyxy, *best_class(graph, graph.slice(table, 1, 4, 2**31 - 1)), table)

    classes = len(names) or (0 if is_selected else max(rows - 4, 0))
    spec = InputSpec(input_size(image, size), grey=114)
    return Contract(image.name, spec, decode, classes, names, needs_nms=not is_selected)
