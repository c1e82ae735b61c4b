"""Networks as ONNX Runtime's own quantizer leaves them."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

from cpod_ros import Detector
from cpod_ros.detector.graph import GraphBuilder, empty_model, float_tensor, set_metadata
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.support.errors import ModelError

SIDE, CELLS = 64, 64
FORMATS = [quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator]


def yolo(bias=0.0, is_split_again=False):
    """Boxes of up to 640 pixels and sigmoid scores, joined in one table."""
    model, rng = empty_model("test"), np.random.default_rng(0)
    graph = GraphBuilder(model, "")
    model.graph.input.append(float_tensor("images", [1, 3, SIDE, SIDE]))

    def head(kernel, offset):
        planes = graph.op("Conv", "images", kernel, np.full(len(kernel), offset), strides=[8, 8])
        return graph.op("Reshape", planes, [1, -1, CELLS])

    boxes = graph.op("Mul", head(rng.random((4, 3, 8, 8)) / 50, 0.0), 640.0)
    scores = graph.op("Sigmoid", head(rng.normal(0, 0.2, (2, 3, 8, 8)), bias))
    table = graph.op("Concat", boxes, scores, axis=1)
    if is_split_again:  # as by an NMS in the graph
        parts = graph.slice(table, 1, 0, 4), graph.slice(table, 1, 4, 6)
        table = graph.op("Concat", *parts, axis=1, output="joined again")
    graph.op("Identity", table, output="output0")
    model.graph.output.append(float_tensor("output0", [1, 6, CELLS]))
    set_metadata(model, author="Ultralytics", names="{0: 'person', 1: 'car'}")
    return model


def quantized(model, format, **options):
    frames = iter([{"images": np.random.default_rng(1).random((1, 3, SIDE, SIDE), np.float32)}])

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(frames, None)

    onnx.save(model, "plain.onnx")
    quantization.quantize_static("plain.onnx", "int8.onnx", Reader(), format, **options)
    return Path("int8.onnx")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("is_split_again", [False, True])
def test_scores_that_share_a_step_with_the_boxes_are_refused(cpod, format, is_split_again):
    model = quantized(yolo(0.0, is_split_again), format, nodes_to_exclude=["joined again"])
    with pytest.raises(ModelError, match=r"int8\.onnx: .* steps of .* every score becomes 0"):
        Detector(model)
    assert "without its head" in cpod("model", "info", model, expect=2).err


@pytest.mark.parametrize("format", FORMATS)
def test_scores_with_a_step_of_their_own_are_kept_unless_none_can_be_high(format):
    kinds = {"op_types_to_quantize": ["Conv", "Reshape", "Sigmoid"]}
    detector = Detector(quantized(yolo(), format, **kinds))
    assert detector.infer(Letterbox(detector.input))[:, 4].max() > 0.1
    with pytest.raises(ModelError, match="showed no object"):
        Detector(quantized(yolo(bias=-12.0), format, **kinds))
