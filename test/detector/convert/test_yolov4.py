"""Small cfgs with what YOLOv4 and YOLOv7 add to YOLOv3."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from cpod_ros.core.picture import Picture
from cpod_ros.detector.convert import darknet
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.graph import metadata
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.support.errors import ModelError
from support.seeded_weights import write_seeded_weights

IMAGE = np.random.default_rng(0).integers(0, 256, (90, 200, 3), np.uint8)
SIZE = (96, 64)


def cfg_text(activation="leaky", groups=1, scales=(1, 1), new_coords=(0, 0), letter_box=0):
    def convolution(stride):
        return f"[convolutional] batch_normalize=1 filters=8 size=3 stride={stride} pad=1 "

    def head(index):
        last = "logistic" if new_coords[index] else "linear"
        return (
            f"[convolutional] filters=14 size=1 stride=1 pad=1 activation={last} "
            f"[yolo] mask={2 * index},{2 * index + 1} anchors=9,14,20,11,30,41,52,33 num=4 "
            f"classes=2 scale_x_y={scales[index]} new_coords={new_coords[index]} thresh=0"
        )

    text = f"""
        [net] width={SIZE[0]} height={SIZE[1]} channels=3 letter_box={letter_box}
        {convolution(8)} activation={activation}
        [route] layers=-1 groups={groups} group_id={groups - 1}
        {convolution(1)} activation={activation}
        [shortcut] from=-3 activation=linear
        {head(0)}
        [route] layers=-3
        {convolution(2)} activation={activation}
        [maxpool] size=3 stride=1 [route] layers=-2 [maxpool] size=5 stride=1
        [route] layers=-1,-3,-4
        {head(1)}
    """
    return "\n".join(text.split())


def converted(**options):
    cfg = Path("m.cfg")
    cfg.write_text(cfg_text(**options))
    model = darknet.convert(cfg, write_seeded_weights(cfg, Path("m.weights")), ["person", "car"])
    Path("m.onnx").write_bytes(model.SerializeToString())
    return model


NEWER = [
    {"groups": 2},
    {"scales": (1.2, 1.05)},
    {"activation": "mish"},
    {"activation": "swish"},
    {"new_coords": (1, 1), "scales": (2, 2)},
]


@pytest.mark.parametrize("options", NEWER, ids=str)
def test_every_box_agrees_with_opencvs_darknet_reader(options):
    converted(**options)
    detector, theirs = Detector("m.onnx"), cv2.dnn.readNetFromDarknet("m.cfg", "m.weights")
    theirs.setInput(cv2.dnn.blobFromImage(IMAGE, 1 / 255, SIZE, swapRB=True))
    rows = np.vstack(theirs.forward(theirs.getUnconnectedOutLayersNames()))
    centre, half = rows[:, :2] * (200, 90), rows[:, 2:4] * (200, 90) / 2
    expected = np.hstack([centre - half, centre + half])

    frame = Letterbox(detector.input).fill(Picture.from_bgr(IMAGE))
    ours = detector.infer(frame)
    distances = np.abs(frame.placement.to_original(ours[:, :4])[:, None] - expected).max(axis=2)
    assert len(ours) == len(rows) and distances.min(axis=1).max() < 0.05
    assert ours[:, 4] == pytest.approx(rows[distances.argmin(axis=1), 5:].max(axis=1), rel=1e-3)


@pytest.mark.parametrize("options", NEWER, ids=str)
def test_a_newer_network_lacks_the_key_that_a_reader_of_only_yolov3_needs(options):
    assert "anchors" not in metadata(converted(**options))


@pytest.mark.parametrize(
    ("options", "fit"),
    [({}, "centre"), ({"groups": 2}, "stretch"), ({"groups": 2, "letter_box": 1}, "centre")],
)
def test_frames_are_fitted_as_by_the_darknet_that_the_cfg_is_for(options, fit):
    converted(**options)
    assert Detector("m.onnx").input.fit == fit


def test_classes_can_be_dropped_from_heads_with_new_coords(cpod):
    converted(new_coords=(1, 1), scales=(2, 2))
    cpod("model", "optimize", "m.onnx", "--classes", "car", "-o", "cars.onnx")
    both, cars = Detector("m.onnx"), Detector("cars.onnx")
    frame = Letterbox(both.input).fill(Picture.from_bgr(IMAGE))
    assert cars.names == ("car",) and cars.input == both.input
    assert cars.infer(frame)[:20, :4] == pytest.approx(both.infer(frame)[:20, :4], abs=1e-3)


def test_heads_that_differ_in_new_coords_are_refused():
    with pytest.raises(ModelError, match="new_coords must be the same"):
        converted(new_coords=(0, 1))
