"""Darknet networks as `cpod model convert` writes them: raw heads, with anchors in the metadata."""

import json
from dataclasses import dataclass

import numpy as np
import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.detector.families.contract import (
    MAX_CANDIDATES,
    Candidates,
    Contract,
    best_class,
    corners,
    input_size,
    top_rows,
)
from cpod_ros.detector.graph import GraphBuilder, attributes_of, metadata, shape_of
from cpod_ros.detector.letterbox import InputSpec

MAX_LOG_SIZE = 10.0  # keeps exp finite


@dataclass(frozen=True)
class Head:
    """A [yolo] section of the cfg."""

    anchors: list[list[float]]
    scale_x_y: float = 1.0  # how many cells wide the range of a centre is
    new_coords: bool = False  # a side is (2 sigmoid)² times the anchor's, not exp times


def recognises(model: onnx.ModelProto) -> bool:
    return metadata(model).get("format") == "darknet"


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    about = metadata(model)
    names = tuple(json.loads(about["names"]))
    if "heads" in about:
        heads = [Head(**head) for head in json.loads(about["heads"])]
    else:
        heads = [Head(anchors) for anchors in json.loads(about["anchors"])]
    anchors = [np.array(head.anchors, float) for head in heads]
    scales = np.array([head.scale_x_y for head in heads], float)
    (new_coords,) = {head.new_coords for head in heads}
    (image,) = model.graph.input
    width, height = input_size(image, size)
    outputs = [(output.name, shape_of(output)) for output in model.graph.output]
    columns = 5 + len(names)

    def decode(graph: GraphBuilder) -> Candidates:
        tables, priors = [], []
        for (name, (_, _, rows, cells)), sizes, scale in zip(outputs, anchors, scales, strict=True):
            if channels_last := _before_transpose(model, name):
                tables.append(graph.op("Reshape", channels_last, [-1, columns]))
                y, x, anchor = np.indices((rows, cells, len(sizes))).reshape(3, -1)
            else:
                by_anchor = graph.op("Reshape", name, [len(sizes), columns, rows * cells])
                by_cell = graph.op("Transpose", by_anchor, perm=[0, 2, 1])
                tables.append(graph.op("Reshape", by_cell, [-1, columns]))
                anchor, y, x = np.indices((len(sizes), rows, cells)).reshape(3, -1)
            stride = np.tile([width / cells, height / rows], (len(x), 1))
            # centre = (cell + scale * sigmoid - (scale - 1) / 2) * stride, with scale moved out
            origin = (np.column_stack([x, y]) - (scale - 1) / 2) / scale
            priors.append(np.column_stack([origin, stride * scale, sizes[anchor]]))
        table, prior_table = graph.op("Concat", *tables, axis=0), np.concatenate(priors)
        # Selecting on the raw objectness leaves sigmoids and exponentials to the few rows kept.
        count = min(len(prior_table), MAX_CANDIDATES)
        kept = top_rows(graph, graph.slice(table, 1, 4, 5), count)
        raw, prior = graph.op("Gather", table, kept), graph.op("Gather", prior_table, kept)
        cell, stride_px, anchor_px = (graph.slice(prior, 1, i, i + 2) for i in (0, 2, 4))
        within = graph.op("Sigmoid", graph.slice(raw, 1, 0, 2))
        centre = graph.op("Mul", graph.op("Add", cell, within), stride_px)
        growth = _growth(graph, graph.slice(raw, 1, 2, 4), new_coords)
        box = corners(graph, centre, graph.op("Mul", growth, anchor_px))
        objectness = graph.op("Sigmoid", graph.slice(raw, 1, 4, 5))
        logit, class_id = best_class(graph, graph.slice(raw, 1, 5, columns))
        score = graph.op("Mul", objectness, graph.op("Sigmoid", logit))
        return Candidates(
            count, graph.op("Concat", box, score, class_id, objectness, axis=1), table
        )

    spec = InputSpec((width, height), "stretch" if about.get("fit") == "stretch" else "centre")
    return Contract(image.name, spec, decode, len(names), names)


def _before_transpose(model: onnx.ModelProto, head: str) -> str | None:
    """An int8 network makes its heads with the channels last, which is a table already."""
    made_by = {node.output[0]: node for node in model.graph.node}
    node = made_by.get(made_by[head].input[0]) if made_by[head].op_type == "Identity" else None
    if node and node.op_type == "Transpose" and attributes_of(node) == {"perm": [0, 3, 1, 2]}:
        return str(node.input[0])
    return None


def _growth(graph: GraphBuilder, logits: str, new_coords: bool) -> str:
    """A box's sides as multiples of its anchor's."""
    if not new_coords:
        return graph.op("Exp", graph.op("Clip", logits, "", MAX_LOG_SIZE))
    root = graph.op("Mul", graph.op("Sigmoid", logits), 2.0)
    return graph.op("Mul", root, root)
