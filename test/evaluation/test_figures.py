import hashlib
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cpod_ros.support.files import sha256_of
from support.confused_bags import confused_bag
from support.simulated_bags import RECORDED
from support.simulation import LENS, ground_points


def evaluated(cpod, *arguments):
    said = cpod("evaluate", *arguments, "--margins", "margins.yaml", "--json", "e.json").out
    return json.loads(Path("e.json").read_text()), said


def test_a_truck_that_is_called_a_car_is_a_confusion_though_only_cars_have_margins(cpod):
    cpod("calibrate", confused_bag("old", 100, 0)[0], *RECORDED, "--classes", "car")
    summary, _ = evaluated(cpod, confused_bag("new", 100, 1)[0], *RECORDED)
    assert summary["confusions"] == [
        {"labelled": "truck", "detected_as": "car", "count": 20, "share": 1.0}
    ]
    assert not evaluated(cpod, confused_bag("b", 100, 1, "boat")[0], *RECORDED)[0]["confusions"]


def test_results_by_range_count_missed_objects_too(cpod):
    camera = ("--camera", LENS, "--camera-height", 1.5)
    cpod(
        "calibrate",
        confused_bag("old", 200, 0, "truck")[0],
        *RECORDED,
        *camera,
        "--classes",
        "truck",
    )
    new, trucks = confused_bag("new", 200, 1)
    truck = evaluated(cpod, new, *RECORDED)[0]["classes"]["truck"]
    near = int(np.sum(0.8 * ground_points(trucks).depth < 5))
    assert truck["by_range"]["0 to 5 m"] == {
        "truths": near, "recall": 0, "coverage": None, "objects_covered": 0,
    }  # fmt: skip
    assert sum(band["truths"] for band in truck["by_height"].values()) == 40
    assert truck["recall_interval"] == pytest.approx([0, 0.088], abs=0.001)


def test_checksums_are_those_of_the_files(street, cpod):
    Path("margins.yaml").write_bytes(street.margins.read_bytes().replace(b"\n", b"\r\n"))
    summary, _ = evaluated(cpod, street.held_out, "--model", street.model)
    found = {each["of"]: each["sha256"] for each in summary["checksums"]}
    files = {"model": street.model, "margins": Path("margins.yaml")}
    for kind, path in (files | {"bag": next(street.held_out.glob("*.db3"))}).items():
        assert found[kind] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert set(found) == {"model", "margins", "bag", "labels"}


def test_a_folders_checksum_is_what_the_manuals_command_gives():
    for name in ("b.txt", "a b/c.txt", "a.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(name)
    command = "find . -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum"
    assert subprocess.check_output(command, shell=True, text=True).split()[0] == sha256_of(Path())


def test_real_labels_show_how_far_a_teacher_is_off(street, teacher, cpod):
    cpod("calibrate", *street.bags, "--model", street.model, "--teacher", teacher)
    real, said = evaluated(cpod, street.held_out, "--model", street.model)
    assert (real["labels"], real["calibration_labels"]) == ("given", "model-labelled")
    assert f"Of the real labels it is {real['classes']['car']['promised']['value']:.1%}" in said
    taught, said = evaluated(cpod, street.held_out, "--model", street.model, "--teacher", teacher)
    assert taught["labels"] == "model-labelled" and "These figures are model-labelled" in said
