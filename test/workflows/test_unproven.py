"""Margins that rest on too little give boxes, but never say that their promise applies."""

import json
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detector, Margins, calibrate, replay
from support.simulated_bags import RECORDED, simulated_bag
from support.studies.over_time import DETECTOR, INPUTS
from support.traffic import traffic, write_traffic

RELEASED = Path(__file__).parents[1] / "release" / "749d344"


def drives(count):
    rng = np.random.default_rng(0)
    return [write_traffic(Path(f"drive_{number}"), traffic(rng, 40)) for number in range(count)]


@pytest.mark.parametrize(("count", "reasons"), [(1, "unproven"), (2, "unproven"), (3, "")])
def test_video_needs_three_drives(count, reasons):
    bags = drives(count)
    margins = calibrate(bags, DETECTOR, inputs=INPUTS)
    frames = list(replay(bags[0], None, margins, INPUTS.topics))
    assert {frame.state.values["reasons"] for frame in frames} == {reasons}
    assert frames[0].state.level == len(frames[0].state.reasons)
    assert sum(len(frame.answer.boxes) for frame in frames) > 40


def test_one_bag_of_stills_is_enough(cpod):
    assert "UNPROVEN" not in cpod("calibrate", simulated_bag("b"), *RECORDED).out


def test_a_teachers_margins_are_unproven_even_if_an_earlier_release_made_them(street):
    margins = Margins.load(RELEASED / "teacher.yaml")
    frame = next(replay(street.held_out, Detector(street.model), margins))
    assert "unproven: the labels are a teacher's; calibrate on real ones" in str(frame.state)


def test_each_command_says_it_once_with_what_would_lift_it(cpod):
    (bag,), chosen = drives(1), ["--margins", "margins.yaml"]
    outputs = [
        cpod("calibrate", bag, *RECORDED[:2]),
        cpod("audit", bag, *RECORDED[:2], *chosen, "-n", 0, expect=1),
        cpod("replay", bag, *RECORDED[:2], *chosen, "-o", "out"),
        cpod("doctor", *chosen, expect=1),
    ]
    for said in outputs:
        assert (said.out + said.err).count("calibrate on at least 3 separate ones") == 1
    found = json.loads(Path("audit/audit.json").read_text())
    assert found["unproven"] and not found["clean"] and not found["bags"][0]["periods"]
