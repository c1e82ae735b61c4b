"""What a YOLO file shows of its layout. Several layouts share a shape, so the graph is read too."""

import ast

import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.detector.graph import inputs_of, metadata, outputs_of, reads_of, shape_of

# An operation after the last convolutions that only one layout has, and the --format for it.
MARKS = {
    "Pow": ("sizes its boxes by anchors", "yolov5 or yolov7"),
    "Exp": ("sizes its boxes by an exponential", "yolox"),
    "TopK": ("picks the best boxes itself", "ultralytics"),
    "NonMaxSuppression": ("picks the best boxes itself", "ultralytics"),
}


def only_input(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    inputs = inputs_of(model)
    if len(inputs) != 1:
        raise ValueError(f"it has the inputs {list(inputs)}, not one image")
    return next(iter(inputs.values()))


def tables_of(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """The outputs with three axes. Raw heads and mask prototypes have more."""
    return [output for output in model.graph.output if len(shape_of(output)) == 3]


def only_table(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    tables = tables_of(model)
    if len(tables) != 1:
        shapes = {name: shape_of(output) for name, output in outputs_of(model).items()}
        raise ValueError(f"its outputs are {shapes}, not one table of boxes")
    return tables[0]


def mask_count(model: onnx.ModelProto) -> int:
    """How many mask weights follow the classes in a segmenting network's table."""
    prototypes = outputs_of(model).get("output1")
    shape = shape_of(prototypes) if prototypes else []
    return shape[1] if len(shape) == 4 else 0


def stated_names(model: onnx.ModelProto) -> tuple[str, ...]:
    """The class names that Ultralytics' exporters write as a Python dict or list."""
    listed = ast.literal_eval(metadata(model).get("names", "{}"))
    return tuple(str(listed[index]) for index in range(len(listed)))


def cell_count(size: Size, strides: tuple[int, ...]) -> int:
    return sum((size[0] // stride) * (size[1] // stride) for stride in strides)


def head_operations(model: onnx.ModelProto, output: str) -> set[str]:
    """The kinds of node from the last convolutions to `output`; none if no such head is found."""
    images, needed, kinds = inputs_of(model), {output}, set()
    for node in reversed(model.graph.node):
        is_edge = "Conv" in node.op_type or node.op_type == "Shape"
        if not is_edge and not needed.isdisjoint(node.output):
            kinds.add(node.op_type)
            needed.update(reads_of(node))
    return kinds if needed.isdisjoint(images) else set()


def check_head(operations: set[str], format: str) -> None:
    """Refuse a head that bears another layout's mark."""
    for operation, (does, owner) in MARKS.items():
        if operation in operations and format not in owner.split():
            raise ValueError(f"its head {does}, as with --format {owner}")
