"""Record what a release writes and offers, for test_release.py to hold later ones to it.

Run on the release's own checkout: RELEASE=<commit> pytest test/release/record.py
All data are simulated.
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from ros.conftest import peer  # noqa: F401

from cpod_ros import Detections, Detector, Margins
from support.crowded_street import drive, record_drive
from support.release_interface import commands, node_interface, shown_in
from support.released_answers import answers_to
from support.simulation import LENS, simulate, stills, write_evidence
from support.traffic import traffic, write_traffic

RECORDED = ("--detections-topic", "/detections", "--detector-name", "simulated")
FROM_BOXES = {
    "box": ["--score", "adaptive", "--alpha", "0.1,0.2"],
    "box_bands": ["--score", "multiplicative", "--size-bands", "120px", "--confidence", 0.9],
    "box_two_sided": ["--score", "additive", "--combine", "bonferroni", "--two-sided"],
    "box_distance": ["--score", "multiplicative", "--camera-height", 1.5, "--camera", LENS],
    "coordinate": ["--level", "coordinate"],
    "image": ["--level", "image", "--beta", 0.25, "--alpha", 0.2],
    "risk": ["--level", "risk", "--alpha", "0.2,0.3"],
}
FROM_DRIVES = {
    "horizon": ["--horizon-ms", 200, "--score", "adaptive"],
    "memory": ["--memory-ms", 200, "--score", "multiplicative"],
    "shaped": ["--score", "shaped"],
    "encounter": ["--level", "encounter"],
}


@pytest.fixture(scope="module")
def folder():
    folder = Path(__file__).parent / os.environ["RELEASE"]
    folder.mkdir()
    return folder


def write_json(path, data):
    path.write_text(json.dumps(data, indent=1) + "\n")


def boxes_at_each_alpha(path, detections):
    margins = Margins.load(path)
    boxes = {}
    for rule in next(iter(margins.contents.classes.values())).rules:
        result = Margins.load(path, rule.alpha).apply(detections)
        inner = None if result.inner is None else result.inner.tolist()
        boxes[rule.alpha] = {"rows": result.rows.tolist(), "xyxy": result.xyxy.tolist()}
        boxes[rule.alpha]["inner"] = inner
    return boxes


def test_record_margins_and_their_boxes(folder, cpod, street):
    rng = np.random.default_rng(0)
    evidence = stills(rng, 150, per_frame=2, missed=0.01, faint=True)
    bag = write_evidence(Path("stills"), evidence, in_3d=True)
    for name, flags in FROM_BOXES.items():
        flags = [*flags, "--frames", "stills", "--score-threshold", 0.05]
        cpod("calibrate", bag, *RECORDED, *flags, "-o", folder / f"{name}.yaml")
    drives = [
        write_evidence(Path(f"drive_{number}"), simulate(rng, [0] * 5, 2)) for number in range(20)
    ]
    cpod("calibrate", *drives, *RECORDED, "--frames", "video", "-o", folder / "recordings.yaml")

    found = stills(rng, 6, faint=True).detections
    probe = {"xyxy": found.xyxy.tolist(), "classes": [*found.classes[1:], "bus"]}
    probe["score"] = found.score.tolist()
    boxes = {p.name: boxes_at_each_alpha(p, Detections.named(**probe)) for p in folder.glob("*")}

    flags = ["--model", street.model, "--score", "adaptive", "--score-threshold", 0.25]
    cpod("calibrate", *street.bags, *flags, "-o", folder / "street.yaml")
    seen = Detector(street.model, score_threshold=0.25)(next(drive(100, 1)).image)
    boxes["street.yaml"] = boxes_at_each_alpha(folder / "street.yaml", seen)
    (folder / "boxes.json").write_text(json.dumps({"probe": probe, "boxes": boxes}) + "\n")

    shutil.move(write_evidence(Path("bag"), stills(rng, 4, per_frame=2)), folder)
    margins = ("--margins", shutil.copy(folder / "box_two_sided.yaml", "margins.yaml"))
    cpod("replay", folder / "bag", *RECORDED[:2], *margins, "-o", folder / "replayed")


def test_record_margins_and_their_answers_to_a_drive(folder, cpod, street, teacher):
    rng = np.random.default_rng(1)
    drives = [write_traffic(Path(f"drive_{number}"), traffic(rng)) for number in range(40)]
    for name, flags in FROM_DRIVES.items():
        cpod("calibrate", *drives, *RECORDED, *flags, "-o", folder / f"{name}.yaml")
    in_3d = write_evidence(Path("in_3d"), stills(rng, 200), in_3d=True)
    flags = [*FROM_BOXES["box_distance"], "--frames", "stills"]
    cpod("calibrate", in_3d, *RECORDED, *flags, "-o", folder / "ranges.yaml")
    bag = shutil.move(write_traffic(Path("drive"), traffic(rng)), folder)
    answers = {path.name: answers_to(bag, path) for path in sorted(folder.glob("*.yaml"))}

    flags = ["--model", street.model, "--teacher", teacher, "--score-threshold", 0.25]
    cpod("calibrate", *street.bags, *flags, "-o", folder / "teacher.yaml")
    filmed = record_drive(Path("filmed"), 100, 2)
    answers["teacher.yaml"] = answers_to(filmed, folder / "teacher.yaml", street.model)
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")

    held_out = [write_traffic(Path(f"held_{number}"), traffic(rng)) for number in range(6)]
    margins = ("--margins", shutil.copy(folder / "horizon.yaml", "margins.yaml"))
    cpod("evaluate", *held_out, *RECORDED[:2], *margins, "--json", "evaluation.json")
    write_json(folder / "evaluation.json", json.loads(Path("evaluation.json").read_text()))


def test_record_the_manual(folder, root):
    pages = {name: (root / "docs" / name).read_text() for name in ("python.md", "evaluation.md")}
    write_json(folder / "manual.json", shown_in(pages))


def test_record_the_interface(folder, street, peer):  # noqa: F811
    margins = folder / "street.yaml"
    interface = {
        "commands": commands(),
        "safety_node": node_interface(peer, "safety_node", model=street.model, margins=margins),
        "margin_node": node_interface(
            peer, "margin_node", detector="simulated", margins=folder / "box.yaml"
        ),
    }
    write_json(folder / "interface.json", interface)
