from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from cpod_ros import Detector, Lens, Margins, replay
from cpod_ros.promises.distance.promise import DistancePromise
from cpod_ros.step.drawing import SAFETY
from support.crowded_street import record_drive


def test_replay_against_a_golden_bag(street, cpod):
    chosen = ["--model", street.model, "--margins", street.margins]
    cpod("replay", street.held_out, *chosen, "-o", "golden", "--video", "v.mp4")
    assert cv2.VideoCapture("v.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 8
    assert (
        "0 of 8 frames differ"
        in cpod("replay", street.held_out, *chosen, "--expect", "golden", "--tolerance", 0).out
    )
    other = cpod(
        "replay",
        street.held_out,
        *chosen,
        "--alpha",
        0.3,
        "--expect",
        "golden",
        "--junit",
        "j.xml",
        expect=1,
    )
    assert "px from car (" in other.out
    assert len(ElementTree.parse("j.xml").findall("testcase/failure")) == 8
    shorter = record_drive(Path("shorter"), 100, 6)
    assert (
        cpod("replay", shorter, *chosen, "--expect", "golden", expect=1).out.count("has no result")
        == 2
    )


@pytest.mark.slow
def test_with_a_distance_bound_the_video_shows_the_walls_from_above(street, cpod):
    lens = Lens(size=(640, 360), focal=(520, 520), centre=(320, 165))
    ground = DistancePromise(
        promise="",
        alpha=0.1,
        lens=lens,
        height=1.5,
        pitch=0,
        roll=0,
        tolerance_deg={"car": 0, "person": 0},
    )
    margins = Margins(Margins.load(street.margins).contents.model_copy(update={"ground": ground}))
    margins.save("m.yaml")
    cpod(
        "replay",
        street.held_out,
        "--model",
        street.model,
        "--margins",
        "m.yaml",
        "--video",
        "v.mp4",
    )
    above = cv2.VideoCapture("v.mp4").read()[1][:, 640:]
    walls = next(replay(street.held_out, Detector(street.model), margins)).answer.walls
    ahead, left = min(walls.ends.mean(axis=1).tolist()) * np.array(0.94 * 360 / 40)
    assert above[round(0.96 * 360 - ahead), round(90 - left)] == pytest.approx(SAFETY, abs=70)
