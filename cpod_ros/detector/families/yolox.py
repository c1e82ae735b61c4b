"""YOLOX, exported with or without --decode_in_inference."""

import numpy as np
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
    only_input,
    only_table,
)
from cpod_ros.detector.graph import GraphBuilder, shape_of
from cpod_ros.detector.letterbox import InputSpec

STRIDES = (8, 16, 32, 64)  # the last only in P6 models


def recognises(model: onnx.ModelProto) -> bool:
    return False  # YOLOv5's output has the same shape and another meaning


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    image, output = only_input(model), only_table(model)
    head = head_operations(model, output.name)
    check_head(head, "yolox")
    width, height = size = input_size(image, size)
    _, rows, columns = shape_of(output)
    levels = []
    for stride in STRIDES:
        y, x = np.indices((height // stride, width // stride)).reshape(2, -1)
        levels.append(np.column_stack([x, y, np.full(len(x), stride)]))
    grid = np.concatenate(levels if rows == sum(map(len, levels)) else levels[:-1]).astype(float)
    if rows not in (0, len(grid)) or columns < 6:
        raise ValueError(f"its output is {shape_of(output)}, not [1, {len(grid)}, 5 + classes]")
    is_decoded = "Exp" in (head or {node.op_type for node in model.graph.node})
    if "Sub" in head and not is_decoded:
        raise ValueError("its head makes boxes from distances to a cell, which YOLOX's does not")

    def decode(graph: GraphBuilder) -> Candidates:
        table = table_of(graph, output.name)
        centre, extent = graph.slice(table, 1, 0, 2), graph.slice(table, 1, 2, 4)
        if not is_decoded:
            centre = graph.op("Mul", graph.op("Add", centre, grid[:, :2]), grid[:, 2:])
            extent = graph.op("Mul", graph.op("Exp", extent), grid[:, 2:])
        best, class_id = best_class(graph, graph.slice(table, 1, 5, columns))
        score = graph.op("Mul", graph.slice(table, 1, 4, 5), best)
        return by_score(graph, corners(graph, centre, extent), score, class_id, table)

    spec = InputSpec(size, fit="corner", grey=114, rgb=False, divisor=1)
    return Contract(image.name, spec, decode, columns - 5, score_output=output.name)
