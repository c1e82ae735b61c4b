import json
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest

from cpod_ros import Detections
from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.writer import write_bag
from cpod_ros.core.boxes import OUTWARD, contains
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.cdr import BoxMessage, Header
from cpod_ros.workflows.replay.golden import read_golden
from support.simulated_bags import RECORDED, simulated_bag
from support.simulation import stills, write_evidence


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
    assert "car: SUPPORTED" in cpod("evaluate", simulated_bag("alike", 300, 1), *gate).out
    assert (
        "car: CONTRADICTED"
        in cpod("evaluate", simulated_bag("harder", 300, 2, 0.04), *gate, expect=1).out
    )
    # A gate on something else does not pass a promise that is broken.
    on_recall = [*gate[:-2], "--require", "recall>=0.5"]
    assert "FAILED: the promise" in cpod("evaluate", "harder", *on_recall, expect=1).out
    assert (
        "300 of the 300 frames were also used for calibration"
        in cpod("evaluate", "calibration", *gate, expect=1).err
    )
    assert not list(Path().glob("*.png"))
    cpod("evaluate", "harder", *gate[:-2], "--plot", "miscoverage.png")
    assert cv2.imread("miscoverage.png").std() > 0


def recounted(level, frames):
    """The promised measure, from each frame's labelled and replayed boxes, none of which meet."""
    if level == "image":
        return np.mean([contains(safety, truth).all() for truth, safety in frames])
    if level == "risk":
        return np.mean([contains(safety, truth).mean() for truth, safety in frames])
    sides = [(safety - truth) * OUTWARD >= 0 for truth, safety in frames]
    if level == "coordinate":
        return np.mean([held.mean(axis=0) for held in sides], axis=0).min()
    return np.mean([held.all(axis=1).mean() for held in sides])


@pytest.mark.parametrize("level", ["box", "coordinate", "image", "risk"])
def test_the_measure_of_each_level_is_what_a_count_of_the_replayed_boxes_gives(cpod, level):
    options = "--level", level, "--alpha", 0.3, "--score", "multiplicative"
    cpod("calibrate", simulated_bag("old", 300), *RECORDED, *options)
    new = stills(np.random.default_rng(1), 200, per_frame=2)
    chosen = [write_evidence(Path("new"), new), "--margins", "margins.yaml"]
    cpod("evaluate", *chosen, *RECORDED, "--json", "e.json", "--report", "r.html")
    cpod("replay", *chosen, *RECORDED[:2], "-o", "out")
    frames = [
        (new.truths.xyxy[new.truth_frame == index], message.boxes.xyxy)
        for index, message in enumerate(read_golden(Path("out")))
    ]
    measured = json.loads(Path("e.json").read_text())["classes"]["car"]["promised"]["value"]
    assert measured == pytest.approx(recounted(level, frames)) and 0.7 < measured < 0.85


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        ["--level", "image"],
        ["--level", "risk", "--loss", "pixels"],
        ["--level", "coordinate"],
        ["--two-sided", "--size-bands", 2],
    ],
)
def test_with_a_model_evaluate_and_replay_see_the_same_boxes(street, cpod, flags):
    model, easy = ["--model", street.model], ["--alpha", 0.4, "--score-threshold", 0.1]
    cpod("calibrate", *street.bags, *model, *easy, "--min-height", 30, *flags)
    chosen = [street.held_out, *model, "--margins", "margins.yaml"]
    cpod("evaluate", *chosen, "--json", "e.json", "--report", "r.html")
    cpod("replay", *chosen, "-o", "out")
    replayed = Counter(name for each in read_golden(Path("out")) for name in each.boxes.classes)
    classes = json.loads(Path("e.json").read_text())["classes"]
    assert replayed == {name: own["detections"] for name, own in classes.items()}
    with open_bag(Path("out")) as bag:
        assert ("/safety_node/inner_boxes" in bag.topics) == ("--two-sided" in flags)


def test_without_an_output_it_writes_nothing_and_says_nothing_of_one(street, cpod):
    said = cpod("evaluate", street.held_out, "--model", street.model, "--margins", street.margins)
    assert "Wrote" not in said.out and not list(Path().iterdir())


def test_labels_without_an_area_are_no_labels(root, cpod):
    flat, header = Detections.named([[50, 50, 50, 90]], ["car"]), Header(10**9, "camera")
    with write_bag(Path("flat")) as bag:
        bag.labels(header, Annotation(flat, [""]))
        bag.boxes(
            "/detections", BoxMessage(header, Detections.named([[50, 50, 90, 90]], ["car"]), [""])
        )
    flags = [
        "--detections-topic",
        "/detections",
        "--margins",
        root / "test/release/8fe0d3f/box.yaml",
    ]
    assert "flat: has no labels of car" in cpod("evaluate", "flat", *flags, expect=2).err
