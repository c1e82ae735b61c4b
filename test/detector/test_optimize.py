import json

import numpy as np
import onnx
import pytest

from cpod_ros.demo.street import drive
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.optimize import rewrites
from cpod_ros.detector.providers import import_runtime


@pytest.mark.slow
def test_int8_has_a_new_fingerprint_and_its_frames_are_left_out(street, cpod):
    bags = [flag for bag in street.bags for flag in ("--bag", bag)]
    shown = cpod(
        "model",
        "optimize",
        street.model,
        "--precision",
        "int8",
        *bags,
        "--frames",
        10,
        "-o",
        "m8.onnx",
    )
    rows = {tuple(line.split()[:2]): line.split() for line in shown.out.splitlines()}
    assert float(rows["car", "after"][2]) > 0.85 * float(rows["car", "before"][2]) > 0
    refused = cpod(
        "evaluate", street.held_out, "--model", "m8.onnx", "--margins", street.margins, expect=2
    )
    assert "another model" in refused.err
    calibrated = cpod("calibrate", *street.bags, "--model", "m8.onnx")
    assert calibrated.err.count("left out 1 frames that quantized the model") == 10
    assert "110 frames" in calibrated.out


def test_dropping_a_class_keeps_the_others_boxes(street, cpod):
    cpod("model", "optimize", street.model, "--classes", "Car", "-o", "cars.onnx")
    image = next(drive(3, 1)).image
    before, after = (
        Detector(street.model).variant(classes=["car"])(image),
        Detector("cars.onnx")(image),
    )
    assert after.names == ("car",) and len(after)
    assert np.allclose(before.xyxy, after.xyxy, atol=1e-3)


def test_the_rewrites_for_int8_keep_yolov3_tinys_output(tiny):
    model, feed = (
        onnx.load(tiny),
        {"images": np.random.default_rng(0).random((1, 3, 352, 640), np.float32)},
    )
    rewrites.pool_before_activation(model.graph)
    rewrites.widen_stem(model, (640, 352))
    assert model.graph.node[0].name.startswith("stem/")
    before, after = (
        import_runtime().InferenceSession(m).run(None, feed)
        for m in (tiny, model.SerializeToString())
    )
    assert all(np.allclose(a, b, atol=1e-3) for a, b in zip(before, after, strict=True))


def test_bench_reports_every_stage(street, cpod, tmp_path):
    cpod(
        "bench",
        street.held_out,
        "--model",
        street.model,
        "--margins",
        street.margins,
        "--frames",
        3,
        "--json",
        "b.json",
    )
    figures = json.loads((tmp_path / "b.json").read_text())
    assert list(figures["stages"]) == [
        "decode",
        "letterbox",
        "network",
        "select",
        "margins",
        "serialize",
        "total",
    ]
    assert all(
        list(stage) == ["p50_ms", "p99_ms", "allocated_mb"] for stage in figures["stages"].values()
    )
    assert "provider" in cpod("bench", "--model", street.model, "--frames", 2).err
