import json
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest

from cpod_ros.core.boxes import iou
from cpod_ros.core.picture import Picture
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.graph import prune
from cpod_ros.detector.model import open_model
from cpod_ros.detector.optimize import cheaper, rewrites
from cpod_ros.detector.optimize.pairs import convolve_in_pairs
from cpod_ros.detector.providers import import_runtime
from cpod_ros.step.step import Step
from support.crowded_street import drive, record_drive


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
    rewrites.double_by_copying(model)
    convolve_in_pairs(model)
    prune(model.graph)
    made = {node.name.split("/")[0].split("_")[0] for node in model.graph.node}
    assert made >= {"stem", "double", "pairs"} and "Resize" not in made
    before, after = (
        import_runtime().InferenceSession(m).run(None, feed)
        for m in (tiny, model.SerializeToString())
    )
    assert all(np.allclose(a, b, atol=1e-3) for a, b in zip(before, after, strict=True))


def quantized(model, images, path):
    pictures = [("", Picture.from_bgr(image)) for image in images]
    Path(path).write_bytes(cheaper.as_int8(open_model(model), pictures).SerializeToString())
    return Detector(path, score_threshold=0.3)


def test_yolov3_tiny_in_int8_finds_the_same_objects(tiny, shared, monkeypatch):
    photos = [cv2.imread(str(path)) for path in sorted((shared / "data" / "photos").glob("*.jpg"))]
    fast, plain = quantized(tiny, photos, "int8.onnx"), Detector(tiny, score_threshold=0.6)
    kinds = [node.op_type for node in onnx.load("int8.onnx").graph.node]
    assert kinds.count("MatMulIntegerToFloat") == 2 and "Pad" in kinds and "Conv" not in kinds
    monkeypatch.setattr(cheaper, "stem_in_blocks", lambda *_: None)
    without_blocks = quantized(tiny, photos, "other.onnx")
    assert sum(len(plain(photo)) for photo in photos) >= 3
    for photo in photos:
        assert np.array_equal(fast(photo).xyxy, without_blocks(photo).xyxy)
        assert all(iou(box, fast(photo).xyxy).max() > 0.8 for box in plain(photo).xyxy)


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


def test_bench_times_the_step_with_its_tracker(street, cpod, monkeypatch):
    drive = record_drive(Path("drive"), 0, 40)
    flags = "--model", street.model, "--score", "multiplicative", "--score-threshold", 0.25
    cpod("calibrate", drive, *flags, "--horizon-ms", 200, "--rate-hz", 10, "--alpha", 0.4)
    answers, step = [], Step.__call__

    def watched(*arguments):
        answers.append(step(*arguments))
        return answers[-1]

    monkeypatch.setattr(Step, "__call__", watched)
    cpod("bench", drive, *flags[:2], "--margins", "margins.yaml", "--frames", 6)
    assert len(answers) >= 6 and answers[5].boxes.detections.motion.sightings.max() > 1
