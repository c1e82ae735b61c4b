"""From Python, the same results as from the commands."""

import json
from pathlib import Path

import numpy as np
import pytest

import cpod_ros
from cpod_ros import CpodError, Detector, Inputs, Margins, evaluate, replay
from cpod_ros.demo.street import drive
from cpod_ros.offline.replay.golden import read_golden
from cpod_ros.recordings.bags.writer import write_bag
from cpod_ros.recordings.cdr import Header
from cpod_ros.recordings.images.media import as_raw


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


def test_a_mistyped_kind_of_frames_is_not_taken_as_stills():
    with pytest.raises(CpodError, match="'vidoe' is none of auto, stills, video"):
        Inputs(frames="vidoe")
