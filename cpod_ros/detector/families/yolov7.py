"""YOLOv7, exported with --grid: YOLOv5's layout, without metadata."""

import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.detector.families import yolov5
from cpod_ros.detector.families.contract import Contract
from cpod_ros.detector.families.layout_clues import tables_of
from cpod_ros.detector.graph import shape_of

ONE_CLASS_COLUMNS = 6


def recognises(model: onnx.ModelProto) -> bool:
    return False  # nothing in the file says how frames are prepared


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    shapes = [shape_of(table) for table in tables_of(model)]
    if len(shapes) != 1 or shapes[0][2] == 0:
        raise ValueError(
            "its output is not one table [1, N, 5 + classes]; export it with --grid, "
            "and without --end2end, --include-nms, --dynamic and --dynamic-batch"
        )
    # YOLOv7 neither trains nor reads the class score of a network with one class.
    return yolov5.with_objectness(model, size, scores_classes=shapes[0][2] != ONE_CLASS_COLUMNS)
