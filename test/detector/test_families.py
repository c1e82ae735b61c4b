"""Graphs with each family's inputs and outputs, that see one car at a known place."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from cpod_ros.detector.detector import Detector
from cpod_ros.detector.families.registry import FAMILIES
from cpod_ros.detector.graph import GraphBuilder, empty_model, float_tensor, set_metadata
from cpod_ros.detector.model import open_model
from cpod_ros.support.errors import ModelError

BLUE = np.full((200, 400, 3), (255, 0, 0), np.uint8)
CAR = [100, 50, 200, 150]
CENTRED = np.array([16, 24, 32, 40.0])  # that car in a 64x64 letterbox
STRETCHED = np.array([16, 16, 32, 48.0])
CELLS = 64 + 16 + 4  # of that input, at strides 8, 16 and 32
NAMES = "{0: 'person', 1: 'bicycle', 2: 'car'}"
PROTOTYPES = np.zeros((1, 4, 16, 16))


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
    return export("images", {"output0": output}, author="Ultralytics", names=NAMES), {}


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


def ultralytics_with_more(task, after_nms=False):
    """Values that follow the classes are larger than any score."""
    extras = np.full({"detect": 0, "segment": 4, "pose": 6}[task], 5.0)
    if after_nms:
        table = [[[*CENTRED, 0.9, 2, *extras]]]
    else:
        table = np.zeros((1, 7 + len(extras), CELLS))
        table[0, :, 0] = [24, 32, 16, 16, 0, 0, 0.9, *extras]
    outputs = {"output0": table} | ({} if task == "pose" else {"output1": PROTOTYPES})
    about = {"task": task, "kpt_shape": "[2, 3]", "end2end": str(after_nms), "names": NAMES}
    return export("images", outputs, author="Ultralytics", **about), {}


def anchored(*scores):
    table = np.zeros((1, 3 * CELLS, 4 + len(scores)))
    table[0, :2] = [[24, 32, 16, 16, *scores], [24, 33, 16, 16, 0.8, *scores[1:]]]
    return table


def yolov5(masks=False):
    outputs = {"output0": anchored(0.96, 0, 0, 0.9375, *[5] * 4 * masks)}
    outputs |= {"output1": PROTOTYPES} if masks else {}
    return export("images", outputs, stride="32", names=NAMES), {}


def yolov7():
    outputs = {"output": anchored(1, *one_hot(80, 2)), "raw": np.zeros((1, 3, 8, 8, 85))}
    return export("images", outputs), {"format": "yolov7"}


def yolov7_of_one_class():
    return export("images", {"output": anchored(0.9, 0.5)}), {"format": "yolov7", "names": ["car"]}


def rf_detr(classes=91, found=(3,)):
    logits = np.full((1, 5, classes), -9.0)
    logits[0, 2, list(found)] = np.log(9)
    boxes = np.full((1, 5, 4), 0.1)
    boxes[0, 2] = [0.375, 0.5, 0.25, 0.5]
    return export("input", {"dets": boxes, "labels": logits}), {}


def rf_detr_with_a_dynamic_batch():
    model = onnx.load(rf_detr()[0])
    dets, labels = (output.type.tensor_type.shape.dim for output in model.graph.output)
    for index, axis in enumerate([*dets, *labels[:2]]):
        axis.dim_param = f"axis_{index}"
    onnx.save(model, "m.onnx")
    return "m.onnx", {}


@pytest.mark.parametrize(
    "make",
    [
        ultralytics,
        partial(ultralytics, True),
        *(partial(ultralytics_with_more, task) for task in ("detect", "segment", "pose")),
        partial(ultralytics_with_more, "segment", after_nms=True),
        model_zoo,
        yolov5,
        partial(yolov5, masks=True),
        yolov7,
        yolov7_of_one_class,
        yolox,
        rt_detr,
        rf_detr,
        rf_detr_with_a_dynamic_batch,
        detr,
    ],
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


def with_head(operations, shape, **metadata):
    """A convolution and these nodes. Only to be opened: the shape is just declared."""
    model = empty_model("test")
    graph = GraphBuilder(model, "")
    model.graph.input.append(float_tensor("images", [1, 3, 64, 64]))
    tensor = graph.op("Conv", graph.op("Pow", "images", 2.0), np.ones((1, 3, 1, 1)))
    for operation in operations.split():
        tensor = graph.op(operation, tensor)
    model.graph.output.append(float_tensor(tensor, shape))
    set_metadata(model, **metadata)
    onnx.save(model, "m.onnx")


def formats_that_open(classes):
    opened = []
    for format in (None, *FAMILIES):
        with suppress(ModelError):
            open_model(Path("m.onnx"), format, names=list("abc")[:classes])
            opened.append(format)
    return opened


@pytest.mark.parametrize(
    ("operations", "shape", "classes", "formats"),
    [
        ("Sigmoid Mul Pow", [1, 3 * CELLS, 8], 3, ["yolov5", "yolov7"]),
        ("Sigmoid Mul", [1, 3 * CELLS, 8], 3, ["yolov5", "yolov7"]),
        ("Sigmoid Mul Pow", [1, CELLS, 8], 3, ["yolov5", "yolov7"]),  # one anchor: YOLOX's shape
        ("Sigmoid Mul Pow", [1, 3 * CELLS, 6], 1, ["yolov5", "yolov7"]),  # the shape after NMS
        ("Sigmoid Mul Pow", [1, "n", 8], 3, ["yolov5", "yolov7"]),
        ("Sigmoid", [1, 3 * CELLS, 8], 3, []),  # cut off before the anchors
        ("Sigmoid", [1, CELLS, 8], 3, ["yolox"]),
        ("Sigmoid", [1, CELLS, 6], 1, ["yolox"]),
        ("Sigmoid Exp Mul", [1, CELLS, 8], 3, ["yolox"]),
        ("Sigmoid Sub Mul", [1, CELLS, 8], 3, []),  # distances to the cell, and objectness
        ("Sigmoid Sub Mul", [1, 7, CELLS], 3, ["ultralytics"]),
        ("Sigmoid Sub Mul TopK", [1, CELLS, 6], 1, ["ultralytics"]),
    ],
)
def test_a_format_that_the_graph_contradicts_is_refused(operations, shape, classes, formats):
    with_head(operations, shape)
    assert formats_that_open(classes) == formats


@pytest.mark.parametrize(
    ("operations", "shape", "formats"),
    [
        ("Sigmoid Mul Pow", [1, 3 * CELLS, 8], [None, "yolov5"]),
        ("Sigmoid Mul Pow", ["b", "n", "c"], [None, "yolov5"]),
        ("Sigmoid", [1, CELLS, 8], ["yolox"]),
        ("Sigmoid Sub Mul", [1, 7, CELLS], ["ultralytics"]),
        ("Sigmoid Sub Mul", ["b", "c", "n"], ["ultralytics"]),
    ],
)
def test_yolov5s_metadata_alone_does_not_make_a_yolov5(operations, shape, formats):
    with_head(operations, shape, stride="32", names=NAMES)
    assert formats_that_open(3) == formats


@pytest.mark.parametrize(
    ("shapes", "format", "message"),
    [
        ({"output": (1, 3, 8, 8, 85), "b": (1, 3, 4, 4, 85)}, "yolov7", "with --grid"),
        ({"output": (100, 7)}, "yolov7", "without --end2end"),
        ({"output0": (1, 84, 84), "aux": (1, 84, 84)}, "ultralytics", "not one table"),
        ({"dets": (1, 100, 5), "labels": (1, 100)}, None, "give --format"),
        ({"dets": (1, 100, 5), "labels": (1, 100)}, "rf-detr", "lacks the outputs"),
        ({"dets": (1, 9, 4), "labels": (1, 9, 2), "keypoints": (1, 9, 3)}, None, "keypoints"),
    ],
)
def test_other_export_forms_are_refused_with_the_cause(shapes, format, message):
    path = export("images", {name: np.zeros(shape) for name, shape in shapes.items()})
    with pytest.raises(ModelError, match=message):
        Detector(path, format=format)


def test_rotated_boxes_are_refused():
    path = export("images", {"output0": np.zeros((1, 8, CELLS))}, author="Ultralytics", task="obb")
    with pytest.raises(ModelError, match="its task is obb"):
        Detector(path)


def test_rf_detr_wants_a_name_for_each_output_and_may_give_a_box_two_classes():
    path, _ = rf_detr(classes=3, found=(0, 1))
    with pytest.raises(ModelError, match=r"3 classes and 2 names; .* 'background'"):
        Detector(path, names=["car", "truck"])
    found = Detector(path, names=["car", "truck", "background"])(BLUE)
    assert sorted(found.classes) == ["car", "truck"]
    assert found.xyxy == pytest.approx(np.array([CAR, CAR]), abs=1e-3)


def test_a_sigmoid_relative_of_detr_is_not_read_as_detr():
    model = onnx.load(detr()[0])
    GraphBuilder(model, "attention/").op("GridSample", "pixel_values", "pixel_values")
    onnx.save(model, "m.onnx")
    with pytest.raises(ModelError, match="deformable attention"):
        Detector("m.onnx", format="detr", size=(64, 64))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("best.pt", b"PK\3\4", "a PyTorch checkpoint, not ONNX. Export it"),
        ("renamed.onnx", b"PK\3\4" + bytes(26) + b"best/data.pkl", "a PyTorch checkpoint"),
        ("renamed.onnx", b'\2\0\0\0\0\0\0\0{"', "optimum-cli export onnx"),
        ("yolov4.weights", bytes(20), "cpod model convert"),
        ("m.onnx", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("m.onnx", b"", "damaged, or not an ONNX file. Export it"),
    ],
)
def test_a_file_that_is_not_onnx_is_named_with_the_way_to_export_it(cpod, name, data, message):
    Path(name).write_bytes(data)
    said = cpod("model", "info", name, expect=2).err
    assert name in said and message in said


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
