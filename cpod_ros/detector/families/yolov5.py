"""YOLOv5: a row for each anchor of each cell, with centre, size, objectness and class scores."""

from itertools import combinations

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
    cell_count,
    check_head,
    head_operations,
    mask_count,
    only_input,
    only_table,
    stated_names,
)
from cpod_ros.detector.graph import GraphBuilder, metadata, shape_of
from cpod_ros.detector.letterbox import InputSpec

STRIDES = (4, 8, 16, 32, 64, 128)  # a network has two or more neighbours of these


def recognises(model: onnx.ModelProto) -> bool:
    # Forks write the same two entries for other layouts, so the table must fit the names too.
    about = metadata(model)
    if not {"stride", "names"} <= about.keys() or about.get("author") == "Ultralytics":
        return False
    try:
        output, names = only_table(model), stated_names(model)
        height, width = shape_of(only_input(model))[2:]
        _check_layout(model, output, (width, height))
    except (ValueError, LookupError, TypeError, SyntaxError, RecursionError):
        return False
    return shape_of(output)[2] in (0, 5 + len(names) + mask_count(model))


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    return with_objectness(model, size, scores_classes=True)


def with_objectness(model: onnx.ModelProto, size: Size | None, scores_classes: bool) -> Contract:
    """Without `scores_classes`, a box's score is its objectness alone."""
    image, output = only_input(model), only_table(model)
    size, names = input_size(image, size), stated_names(model)
    _check_layout(model, output, size)
    columns = shape_of(output)[2]
    classes = columns - 5 - mask_count(model) if columns else len(names)
    if classes < 1:
        raise ValueError(f"its output {shape_of(output)} shows no classes")

    def decode(graph: GraphBuilder) -> Candidates:
        table = table_of(graph, output.name)
        xyxy = corners(graph, graph.slice(table, 1, 0, 2), graph.slice(table, 1, 2, 4))
        objectness = graph.slice(table, 1, 4, 5)
        best, class_id = best_class(graph, graph.slice(table, 1, 5, 5 + classes))
        score = graph.op("Mul", objectness, best) if scores_classes else objectness
        return by_score(graph, xyxy, score, class_id, table)

    spec = InputSpec(size, grey=114)
    return Contract(image.name, spec, decode, classes, names, score_output=output.name)


def _check_layout(model: onnx.ModelProto, output: onnx.ValueInfoProto, size: Size) -> None:
    _, rows, columns = shape_of(output)
    head = head_operations(model, output.name)
    check_head(head, "yolov5")
    if head and "Mul" not in head:
        raise ValueError("its head does not turn its outputs into pixels")
    if "Pow" not in head and not (0 < columns < rows and _has_anchors(rows, size)):
        raise ValueError(f"its output is {shape_of(output)}, not [1, anchors x cells, 5 + classes]")


def _has_anchors(rows: int, size: Size) -> bool:
    """Whether there are several rows a cell. YOLOX's table has the same columns, and one."""
    spans = (STRIDES[first : last + 1] for first, last in combinations(range(len(STRIDES)), 2))
    counts = {cell_count(size, strides) for strides in spans} - {0}
    return rows not in counts and any(rows % count == 0 for count in counts)
