"""YOLOv3 of the ONNX Model Zoo. Its own NMS is cut off: it hides the other candidates."""

import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.core.classes import COCO
from cpod_ros.detector.families.contract import (
    Candidates,
    Contract,
    best_class,
    by_score,
    input_size,
    table_of,
)
from cpod_ros.detector.graph import GraphBuilder, inputs_of, outputs_of, shape_of
from cpod_ros.detector.letterbox import InputSpec


def recognises(model: onnx.ModelProto) -> bool:
    return set(inputs_of(model)) == {"input_1", "image_shape"} and len(model.graph.output) == 3


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    image = inputs_of(model)["input_1"]
    width, height = size = input_size(
        image, size or (None if all(shape_of(image)[2:]) else (416, 416))
    )
    boxes, scores, _ = outputs_of(model)
    classes = shape_of(outputs_of(model)[scores])[1]

    def decode(graph: GraphBuilder) -> Candidates:
        by_class = table_of(graph, scores, transposed=True)
        xyxy = graph.op("Gather", table_of(graph, boxes), [1, 0, 3, 2], axis=1)
        return by_score(graph, xyxy, *best_class(graph, by_class), by_class)

    # Told that the image is as large as the input, it leaves boxes in input pixels.
    constants = {"image_shape": [[height, width]]}
    names = COCO if classes == len(COCO) else ()
    return Contract(
        image.name,
        InputSpec(size),
        decode,
        classes,
        names,
        constants=constants,
        score_output=scores,
    )
