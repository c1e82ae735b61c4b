import cv2
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from cpod_ros.core.picture import Picture
from cpod_ros.detector.detector import Detector, suppress
from cpod_ros.detector.letterbox import InputSpec, Letterbox
from cpod_ros.images.encodings import decode
from cpod_ros.images.media import compress
from cpod_ros.support.errors import FrameError
from support.crowded_street import drive

IMAGE = next(drive(3, 1)).image


@pytest.mark.parametrize("size", [(3775, 1571), (1280, 720), (1920, 1080), (333, 777), (101, 57)])
def test_boxes_map_back_to_within_half_a_pixel(size):
    y, x = np.indices(size[::-1]) + 0.5
    centre, radius = np.array(size) * [0.71, 0.33], min(size) / 14
    blob = 255 * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (2 * radius**2))
    picture = Picture.from_bgr(blob.round().astype(np.uint8)[..., None].repeat(3, 2))
    frame = Letterbox(InputSpec((640, 352), grey=0)).fill(picture)
    moments = cv2.moments(frame.pixels[..., 0])
    found = np.array([moments["m10"], moments["m01"]] * 2) / moments["m00"] + 0.5
    assert frame.placement.to_original(found)[:2] == pytest.approx(centre, abs=0.5)


def test_a_reduced_jpeg_decode_gives_the_pixels_of_the_raw_path():
    message, spec = compress(cv2.resize(IMAGE, (1920, 1080))), InputSpec((320, 192))
    reduced, whole = decode(message, spec.size), decode(message)
    assert (reduced.pixels.shape, reduced.size) == ((270, 480, 3), (1920, 1080))
    assert (
        cv2.absdiff(*(Letterbox(spec).fill(each).pixels for each in (reduced, whole))).mean() < 1.5
    )


def test_a_higher_threshold_and_fewer_classes_only_remove_boxes(street):
    detector = Detector(street.model, score_threshold=0.01)
    every, some = detector(IMAGE), detector.variant(score_threshold=0.3, classes=["Car"])(IMAGE)
    expected = every[(every.score > 0.3) & (np.array(every.classes) == "car")]
    assert 0 < len(some) < len(every)
    assert np.array_equal(some.xyxy, expected.xyxy)
    assert np.allclose(some.context, expected.context, atol=2e-3)


def test_suppression_is_within_a_class():
    xyxy, score = (
        np.array([[0.0, 0, 10, 10], [1, 0, 11, 10], [0, 0, 10, 10]]),
        np.array([0.6, 0.9, 0.7]),
    )
    assert suppress(xyxy, score, np.array([0, 0, 1]), 0.45).tolist() == [1, 2]


def test_a_network_that_returns_nan_fails_the_frame(street):
    model = onnx.load(street.model)
    bias = model.graph.initializer[-1]
    values = numpy_helper.to_array(bias).copy()
    values[-1] = np.nan
    bias.CopyFrom(numpy_helper.from_array(values, bias.name))
    onnx.save(model, "nan.onnx")
    with pytest.raises(FrameError, match="NaN"):
        Detector("nan.onnx")(IMAGE)
