"""YOLOv3 as `cpod model convert` writes it: raw heads, with anchors in the metadata."""

import json

import numpy as np
import onnx

from cpod_ros.boxes import Size
from cpod_ros.detector.families.contract import (
    MAX_CANDIDATES,
    Candidates,
    Contract,
    best_class,
    corners,
    input_size,
    top_rows,
)
from cpod_ros.detector.graph import GraphBuilder, metadata, shape_of
from cpod_ros.detector.letterbox import InputSpec

MAX_LOG_SIZE = 10.0  # keeps exp finite


def recognises(model: onnx.ModelProto) -> bool:
    return metadata(model).get("format") == "darknet"


def contract(model: onnx.ModelProto, size: Size | None) -> Contract:
    names = tuple(json.loads(metadata(model)["names"]))
    anchors = [np.array(head, float) for head in json.loads(metadata(model)["anchors"])]
    (image,) = model.graph.input
    width, height = input_size(image, size)
    heads = [(output.name, shape_of(output)) for output in model.graph.output]
    columns = 5 + len(names)

    def decode(graph: GraphBuilder) -> Candidates:
        tables, priors = [], []
        for (name, (_, _, rows, cells)), sizes in zip(heads, anchors, strict=True):
            by_anchor = graph.op("Reshape", name, [len(sizes), columns, rows * cells])
            by_cell = graph.op("Transpose", by_anchor, perm=[0, 2, 1])
            tables.append(graph.op("Reshape", by_cell, [-1, columns]))
            anchor, y, x = np.indices((len(sizes), rows, cells)).reshape(3, -1)
            stride = np.tile([width / cells, height / rows], (len(x), 1))
            priors.append(np.column_stack([x, y, stride, sizes[anchor]]))
        table, prior_table = graph.op("Concat", *tables, axis=0), np.concatenate(priors)
        # Selecting on the raw objectness leaves sigmoids and exponentials to the few rows kept.
        count = min(len(prior_table), MAX_CANDIDATES)
        kept = top_rows(graph, graph.slice(table, 1, 4, 5), count)
        raw, prior = graph.op("Gather", table, kept), graph.op("Gather", prior_table, kept)
        cell, stride_px, anchor_px = (graph.slice(prior, 1, i, i + 2) for i in (0, 2, 4))
        within = graph.op("Sigmoid", graph.slice(raw, 1, 0, 2))
        centre = graph.op("Mul", graph.op("Add", cell, within), stride_px)
        log_size = graph.op("Clip", graph.slice(raw, 1, 2, 4), "", MAX_LOG_SIZE)
        box = corners(graph, centre, graph.op("Mul", graph.op("Exp", log_size), anchor_px))
        objectness = graph.op("Sigmoid", graph.slice(raw, 1, 4, 5))
        logit, class_id = best_class(graph, graph.slice(raw, 1, 5, columns))
        score = graph.op("Mul", objectness, graph.op("Sigmoid", logit))
        return Candidates(
            count, graph.op("Concat", box, score, class_id, objectness, axis=1), table
        )

    return Contract(image.name, InputSpec((width, height)), decode, len(names), names)
