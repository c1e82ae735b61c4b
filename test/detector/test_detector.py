import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from cpod_ros.demo.street import drive
from cpod_ros.detector.detector import Detector, suppress
from cpod_ros.detector.graph import GraphBuilder, empty_model, float_tensor
from cpod_ros.detector.letterbox import InputSpec, Letterbox
from cpod_ros.detector.providers import Runtime, import_runtime, nvidia_providers
from cpod_ros.detector.winograd import with_winograd
from cpod_ros.errors import FrameError, ModelError
from cpod_ros.picture import Picture
from cpod_ros.recordings.images import decode
from cpod_ros.recordings.images.media import compress
from cpod_ros.ros.tools.availability import child_environment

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


@pytest.mark.parametrize("height", [3, 8, 11])
def test_winograd_keeps_the_result(height):
    rng, model = np.random.default_rng(0), empty_model("test")
    graph = GraphBuilder(model, "")
    wide = graph.op("Conv", "x", rng.normal(size=(8, 384, 3, 3)), rng.normal(size=8), pads=[1] * 4)
    graph.op("Relu", wide, output="y")
    model.graph.input.append(float_tensor("x", [1, 384, height, 5]))
    model.graph.output.append(float_tensor("y", [1, 8, height, 5]))
    plain, feed = model.SerializeToString(), {"x": rng.random((1, 384, height, 5), np.float32)}
    assert with_winograd(plain) != plain
    before, after = (
        import_runtime().InferenceSession(g).run(None, feed)[0]
        for g in (plain, with_winograd(plain))
    )
    assert np.allclose(before, after, atol=1e-3)


@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_a_gpu_that_was_asked_for_is_never_the_cpu(street, provider):
    try:
        assert Detector(street.model, provider=provider).provider == provider
    except ModelError as error:
        assert f"provider {provider}" in str(error)


def test_precision_reaches_the_provider_and_its_engine_cache(street):
    (_, fp16), (_, cuda) = nvidia_providers(
        "tensorrt", Runtime(device_id=1, precision="fp16"), "ab", "1"
    )
    (_, fp32), (_, strict) = nvidia_providers("tensorrt", Runtime(), "ab", "1")
    assert (fp16["trt_fp16_enable"], fp16["device_id"], cuda["device_id"]) == ("True", "1", "1")
    assert (fp32["trt_fp16_enable"], strict["use_tf32"]) == ("False", "0")
    assert fp16["trt_engine_cache_path"] != fp32["trt_engine_cache_path"]
    with pytest.raises(ModelError, match="fp16 needs provider tensorrt"):
        Detector(street.model, provider="cpu", precision="fp16")


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.01), ("fp16", 3)])
def test_the_device_path_on_webgpu_gives_the_cpus_boxes(street, cpod, precision, tolerance):
    drivers = list(Path(sys.prefix).glob("vulkan/share/vulkan/icd.d/lvp*.json"))
    if not drivers or not find_spec("onnxruntime_ep_webgpu"):
        pytest.skip("needs onnxruntime-ep-webgpu and software Vulkan, as .ci/run installs them")
    cpod(
        "model",
        "optimize",
        street.model,
        "--precision",
        precision,
        "--classes",
        "person,car",
        "-o",
        "m.onnx",
    )
    cpod(
        "replay",
        street.held_out,
        "--model",
        "m.onnx",
        "--margins",
        street.margins,
        "-o",
        "x",
        expect=2 * (precision == "fp16"),
    )
    cpod("calibrate", *street.bags, "--model", "m.onnx", "--score", "additive", "-o", "m.yaml")
    same = ["replay", street.held_out, "--model", "m.onnx", "--margins", "m.yaml"]
    cpod(*same, "--provider", "cpu", "-o", "golden")
    software = {"VK_ICD_FILENAMES": str(drivers[0]), "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}
    command = [
        sys.executable,
        "-m",
        "cpod_ros.cli.main",
        *same,
        "--provider",
        "webgpu",
        "--expect",
        "golden",
        "--tolerance",
        tolerance,
    ]
    done = subprocess.run(
        list(map(str, command)), env=child_environment() | software, capture_output=True, text=True
    )
    assert "on provider webgpu" in done.stderr
    assert "0 of 8 frames differ" in done.stdout, done.stdout + done.stderr


def test_telemetry_is_off():
    import_runtime()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
