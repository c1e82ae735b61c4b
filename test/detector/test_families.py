"""Graphs with each family's inputs and outputs, that see one car at a known place."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from cpod_ros.detector.detector import Detector
from cpod_ros.detector.graph import GraphBuilder, empty_model, float_tensor, set_metadata
from cpod_ros.errors import ModelError

BLUE = np.full((200, 400, 3), (255, 0, 0), np.uint8)
CAR = [100, 50, 200, 150]
CENTRED = np.array([16, 24, 32, 40.0])  # that car in a 64x64 letterbox
STRETCHED = np.array([16, 16, 32, 48.0])


def export(image, outputs, others=(), shape=(1, 3, 64, 64), **metadata):
    """Each output is a constant."""
    model = empty_model("test")
    graph = GraphBuilder(model, "")
    model.graph.input.extend([float_tensor(image, list(shape)), *others])
    nothing = graph.op("Mul", graph.op("ReduceMean", image, keepdims=0), 0.0)
    for name, value in outputs.items():
        graph.op("Add", np.array(value, float), nothing, output=name)
        model.graph.output.append(float_tensor(name, list(np.shape(value))))
    set_metadata(model, **metadata)
    onnx.save(model, "m.onnx")
    return "m.onnx"


def one_hot(count, index, value=0.9):
    return np.eye(count)[index] * value


def ultralytics(after_nms=False):
    dense = np.zeros((1, 7, 20))
    dense[0, :, :2] = np.array([[24, 32, 16, 16, 0, 0, 0.9], [24, 33, 16, 16, 0, 0, 0.8]]).T
    output = [[[*CENTRED, 0.9, 2]] + [[0] * 6] * 299] if after_nms else dense
    names = "{0: 'person', 1: 'bicycle', 2: 'car'}"
    return export("images", {"output0": output}, author="Ultralytics", names=names), {}


def model_zoo():
    outputs = {"b": [[CENTRED[[1, 0, 3, 2]]]], "s": one_hot(80, 2)[None, :, None], "i": [[0, 2, 0]]}
    return export("input_1", outputs, [float_tensor("image_shape", [1, 2])]), {}


def yolox():
    output = np.zeros((1, 64 + 16 + 4, 85))
    output[0, 64 + 5] = [0.5, 0, 0, 0, 1, *one_hot(80, 2)]  # stride 16, cell (1, 1)
    return export("images", {"output": output}), {"format": "YOLOX"}


def rt_detr():
    sizes = helper.make_tensor_value_info("orig_target_sizes", onnx.TensorProto.INT64, [1, 2])
    return export(
        "images", {"labels": [[2]], "boxes": [[STRETCHED]], "scores": [[0.9]]}, [sizes]
    ), {}


def detr():
    logits = np.log(one_hot(92, 3) + one_hot(92, 91, 0.1) + 1e-12)
    outputs = {"logits": [[logits]], "pred_boxes": [[[0.375, 0.5, 0.25, 0.5]]]}
    return export("pixel_values", outputs, shape=("n", 3, "h", "w")), {"size": (64, 64)}


@pytest.mark.parametrize(
    "make", [ultralytics, lambda: ultralytics(True), model_zoo, yolox, rt_detr, detr]
)
def test_each_family_gives_the_box_in_original_pixels(make):
    path, hints = make()
    found = Detector(path, **hints)(BLUE)
    assert found.classes == ["car"]
    assert found.xyxy[0] == pytest.approx(CAR, abs=1e-3)
    assert found.score[0] == pytest.approx(0.9)


def test_what_the_file_does_not_show_is_asked_for(cpod):
    assert "give --format" in cpod("model", "info", yolox()[0], expect=2).err
    assert "corner on grey 114, BGR / 1" in cpod("model", "info", "m.onnx", "--format", "yolox").out
    assert "give --size" in cpod("model", "info", detr()[0], expect=2).err
    with pytest.raises(ModelError, match="is a detr model, not yolox"):
        Detector("m.onnx", format="yolox")
    with pytest.raises(ModelError, match="has 3 classes and 2 names"):
        Detector(ultralytics()[0], names=["a", "b"])


def test_weights_in_a_file_beside_the_model_are_in_the_fingerprint(street):
    digests = []
    for change in (0, 1e-3):
        model = onnx.load(street.model)
        first = model.graph.initializer[0]
        first.CopyFrom(
            numpy_helper.from_array(numpy_helper.to_array(first) + np.float32(change), first.name)
        )
        onnx.save(model, f"{change}.onnx", save_as_external_data=True, location=f"{change}.data")
        digests.append(Detector(f"{change}.onnx").fingerprint.model_sha256)
    assert digests[0] != digests[1]
