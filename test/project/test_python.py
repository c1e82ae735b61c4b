"""From Python, the same results as from the commands."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import cpod_ros
from cpod_ros import (
    Camera,
    CpodError,
    Detections,
    Detector,
    ImportOptions,
    Inputs,
    Lens,
    Margins,
    Mount,
    Options,
    RecordedFingerprint,
    Topics,
    calibrate,
    evaluate,
    replay,
    sample,
)
from cpod_ros.bags.writer import write_bag
from cpod_ros.images.media import as_raw
from cpod_ros.messages.cdr import Header
from cpod_ros.workflows.replay.golden import read_golden
from support.crowded_street import drive
from support.simulated_bags import simulated_bag


@pytest.fixture(scope="module")
def loaded(street):
    return Detector(street.model, score_threshold=0.25), Margins.load(street.margins)


def test_every_export_exists():
    assert all(getattr(cpod_ros, name).__name__ == name for name in cpod_ros.__all__)


def test_the_typed_figures_are_the_commands_json(street, loaded, cpod):
    flags = "--model", street.model, "--margins", street.margins, "--class-map", "Person=car"
    cpod("evaluate", street.held_out, *flags, "--json", "command.json")
    evaluation = evaluate([str(street.held_out)], *loaded, Inputs(class_map={"Person": "Car"}))
    written = json.loads(Path("command.json").read_text())
    assert evaluation.summary == written and written["classes"]["person"]["truths"] == 0
    assert evaluation.figures.classes["car"].recall == written["classes"]["car"]["recall"]


def test_replayed_answers_are_the_commands_boxes(street, loaded, cpod):
    flags = "--model", street.model, "--margins", street.margins
    cpod("replay", street.held_out, *flags, "-o", "golden")
    for frame, message in zip(
        replay(street.held_out, *loaded), read_golden(Path("golden")), strict=True
    ):
        assert frame.state.applies and frame.answer.header == message.header
        assert np.allclose(frame.answer.boxes.xyxy, message.boxes.xyxy)


def test_a_replay_says_when_the_node_would_withdraw_the_promise(loaded):
    street = next(drive(100, 1)).image
    images = [street, np.zeros_like(street), street[:100], street]
    with write_bag(Path("faults")) as bag:
        for number, image in enumerate(images, 1):
            bag.image(Header(number * 10**8, "camera"), as_raw(image))
    frames = list(replay("faults", *loaded))
    causes = [[r.cause for r in frame.state.reasons if r.cause != "drift"] for frame in frames]
    assert causes == [[], ["blinded"], ["refused"], []]
    assert frames[2].answer is None and "640x100" in frames[2].failure


def test_one_bag_or_class_needs_no_list_and_the_margins_decide_the_threshold(street, loaded):
    stricter = Detector(street.model, score_threshold=0.9, nms_iou=0.2)
    assert (
        evaluate(str(street.held_out), stricter, loaded[1]).figures
        == evaluate([street.held_out], *loaded).figures
    )
    assert calibrate(iter(street.bags), loaded[0], "Car").classes == ("car",)
    assert ImportOptions(labels="a.csv", detections=["b.txt"]).detections == [Path("b.txt")]


def test_recorded_boxes_are_evaluated_as_they_were_calibrated():
    inputs = Inputs(Topics(detections="/detections"), frames="stills")
    mine, other = (RecordedFingerprint(name=name, score_threshold=0.5) for name in ("a", "b"))
    margins = calibrate(simulated_bag("old"), mine, inputs=inputs)
    evaluation = evaluate(simulated_bag("new", seed=1), mine, margins, inputs)
    assert evaluation.verdict("Car").startswith("car: ")
    for cause, mistake in {
        "name a, not b": lambda: evaluate("new", other, margins, inputs),
        "the classes are car": lambda: evaluation.verdict("bus"),
        "fail_under": lambda: evaluation.failures(float("nan")),
        r"evaluate\(inputs\)": lambda: evaluate("new", None, margins, inputs.topics),
        r"replay\(margins\)": lambda: replay("new", None, "margins.yaml"),
    }.items():
        with pytest.raises(CpodError, match=cause):
            mistake()


@pytest.mark.parametrize(
    ("place", "mistake"),
    [
        ("Camera(mount)", lambda: Camera(Mount(-1.65))),
        ("Camera(mount)", lambda: Camera(Mount(float("nan")))),
        ("Camera(mount)", lambda: Camera(Mount(1.65, pitch=120))),
        ("Camera(alpha)", lambda: Camera(Mount(1.65), alpha=10)),
        ("Lens()", lambda: Lens(size=(0, 0), focal=(1, 1), centre=(0, 0))),
        ("Inputs(frames)", lambda: Inputs(frames="vidoe")),
        ("Inputs(topics)", lambda: Inputs("/detections")),
        ("Topics(stamp_tolerance_ms)", lambda: Topics(stamp_tolerance_ms=-5)),
        ("Options(size_bands)", lambda: Options(size_bands="60,120")),
        ("ImportOptions(rate)", lambda: ImportOptions(rate=-5)),
        ("Detector(names)", lambda: Detector("m.onnx", names="names.txt")),
        (
            "RecordedFingerprint(score_threshold)",
            lambda: RecordedFingerprint(name="x", score_threshold=50),
        ),
        ("calibrate(detector)", lambda: calibrate("bag", "m.onnx")),
        ("sample(count)", lambda: sample("bag", "folder", 0)),
        ("each box needs", lambda: Detections.named([[0, 0, 9, 9]], ["car", "car"])),
    ],
)
def test_a_bad_argument_is_named(place, mistake):
    with pytest.raises(CpodError, match=re.escape(place)):
        mistake()
