import json
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detections, Margins, Topics, replay
from cpod_ros.core.boxes import contains
from cpod_ros.monitors.live_coverage import LiveCoverage
from support.confused_bags import confused_bag
from support.simulated_bags import RECORDED, simulated_bag
from support.simulation import LENS
from support.traffic import traffic, write_traffic

ANY = ("--match-classes", "any")
BOX = [[100, 100, 200, 200]]


def answers(bag):
    frames = replay(bag, None, Margins.load("margins.yaml"), Topics(detections="/detections"))
    return [frame.answer for frame in frames]


@pytest.mark.parametrize(
    "flags", [[], ["--score", "shaped"], ["--size-bands", 2], ["--level", "risk"]], ids=str
)
def test_a_rare_class_keeps_its_promise_under_another_name(cpod, flags):
    frames = 300 if "shaped" in flags else 600
    old, _ = confused_bag("old", frames, 0)
    said = cpod("calibrate", old, *RECORDED, "--classes", "car,truck", *ANY, *flags).out
    assert "whatever class the detector gave it" in said
    new, trucks = confused_bag("new", 500, 1, truck_as="boat")
    boxes = [answer.boxes for answer in answers(new)[::5]]
    assert {name for each in boxes for name in each.detections.classes} == {"boat"}
    held = contains(np.vstack([each.xyxy for each in boxes]), trucks).mean()
    cpod("evaluate", new, *RECORDED, "--margins", "margins.yaml", "--json", "e.json")
    truck = json.loads(Path("e.json").read_text())["classes"]["truck"]
    assert truck["recall"] > 0.95 and truck["objects_covered"] == pytest.approx(held)
    assert held > 0.82  # the cars' margins would hold about one truck in five


def test_the_distance_bound_holds_for_each_class(cpod):
    camera = ("--camera", LENS, "--camera-height", 1.5)
    cpod(
        "calibrate",
        confused_bag("old", 600, 0)[0],
        *RECORDED,
        "--classes",
        "car,truck",
        *ANY,
        *camera,
    )
    new, trucks = confused_bag("new", 500, 1)
    bounds = np.concatenate([answer.distances.distance for answer in answers(new)[::5]])
    assert np.mean(bounds <= 0.8 * 700 * 1.5 / (trucks[:, 3] - 100)) > 0.82


def test_a_track_goes_on_when_its_class_changes(cpod):
    rng = np.random.default_rng(0)
    bags = [write_traffic(Path(f"drive_{index}"), traffic(rng)) for index in range(10)]
    cpod("calibrate", *bags, *RECORDED[:2], *ANY, "--horizon-ms", 100)
    track = Margins.load("margins.yaml").tracker()
    seen = [track(t * 10**8, Detections.named(BOX, [n])) for t, n in enumerate(["car", "bus"], 1)]
    assert seen[1].motion.sightings.tolist() == [2]


def test_a_class_can_be_ignored_and_other_labels_are_not_scored(cpod):
    cpod("calibrate", confused_bag("old", 100, 0)[0], *RECORDED, *ANY, "--class-map", "kite=ignore")
    margins = Margins.load("margins.yaml")
    result = margins.apply(Detections.named(BOX * 2, ["kite", "7"]))
    assert result.rows.tolist() == [1]
    live = LiveCoverage(margins)
    live.score(result, Detections.named(BOX * 2, ["car", "bench"]))
    assert (live.labelled, live.matched) == (1, 1)


@pytest.mark.parametrize(("flags", "end"), [((), "position"), (ANY, "position, of each class")])
def test_too_few_labels_with_a_position_get_a_plain_error(cpod, flags, end):
    camera = ("--camera", LENS, "--camera-height", 1.5, "--ground-alpha", 0.001)
    said = cpod("calibrate", simulated_bag("flat"), *RECORDED, *flags, *camera, expect=2).err
    assert said.rstrip().endswith(f"that has a {end}")
