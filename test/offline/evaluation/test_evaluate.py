import json
from pathlib import Path

import cv2
import pytest
from simulated_bags import RECORDED, simulated_bag

from cpod_ros.recordings.annotation import Annotation
from cpod_ros.recordings.bags.reader import open_bag
from cpod_ros.recordings.bags.writer import write_bag
from cpod_ros.recordings.cdr import Header
from cpod_ros.recordings.images import CompressedImage


def test_bad_and_unlabelled_frames_are_counted_and_not_taken_as_empty(street, cpod):
    with write_bag(Path("b")) as bag, open_bag(street.held_out) as source:
        for topic, time, data in source.messages(source.topics):
            bag.write(topic, source.topics[topic].type, time, data)
        for stamp in (5, 6):
            bag.image(Header(stamp, "camera"), CompressedImage("jpeg", b"noise"))
        bag.labels(Header(5, "camera"), Annotation.empty())
    chosen = ["b", "--model", street.model, "--margins", street.margins]
    assert "skipped 1 bad frames" in cpod("evaluate", *chosen, "--json", "e.json").err
    summary = json.loads(Path("e.json").read_text())
    assert [summary[key] for key in ("frames", "unlabelled_frames", "bad_frames")] == [8, 1, 1]
    assert "skipped 2 bad frames" in cpod("replay", *chosen, "-o", "out").err


def test_the_verdict_and_the_gate(cpod):
    cpod("calibrate", simulated_bag("calibration", 300), *RECORDED)
    gate = [*RECORDED, "--margins", "margins.yaml", "--fail-under", 0.85]
    assert "car: supported" in cpod("evaluate", simulated_bag("alike", 300, 1), *gate).out
    assert (
        "car: contradicted"
        in cpod("evaluate", simulated_bag("harder", 300, 2, 0.04), *gate, expect=1).out
    )
    assert (
        "300 of the 300 frames were also used for calibration"
        in cpod("evaluate", "calibration", *gate, expect=1).err
    )
    assert cv2.imread("miscoverage.png").std() > 0


@pytest.mark.parametrize(
    "flags",
    [
        ["--level", "image"],
        ["--level", "risk", "--loss", "pixels"],
        ["--level", "coordinate"],
        ["--two-sided", "--size-bands", 2],
    ],
)
def test_every_level_runs_through_evaluate_and_replay(street, cpod, flags):
    cpod(
        "calibrate",
        *street.bags,
        "--model",
        street.model,
        "--alpha",
        0.4,
        "--score-threshold",
        0.1,
        "--min-height",
        30,
        *flags,
    )
    chosen = [street.held_out, "--model", street.model, "--margins", "margins.yaml"]
    cpod("evaluate", *chosen, "--json", "e.json", "--report", "r.html")
    assert 0 < json.loads(Path("e.json").read_text())["classes"]["car"]["promised"]["value"] <= 1
    cpod("replay", *chosen, "-o", "out")
    with open_bag(Path("out")) as bag:
        assert bag.topics["/safety_node/safety_boxes"].count == 8
        assert ("/safety_node/inner_boxes" in bag.topics) == ("--two-sided" in flags)
