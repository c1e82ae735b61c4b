from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from cpod_ros import Inputs, Margins, Topics, evaluate
from cpod_ros.support.errors import CpodError
from support.simulated_bags import RECORDED
from support.simulation import stills, write_evidence


@pytest.fixture(scope="module")
def case(cpod, tmp_path_factory):
    """A detector that finds half of the cars, and keeps its promise."""
    folder, rng = tmp_path_factory.mktemp("gate"), np.random.default_rng(0)
    old = write_evidence(folder / "old", stills(rng, 600, missed=0.5))
    new = write_evidence(folder / "new", stills(rng, 600, missed=0.5, spread=0.016))
    cpod("calibrate", old, *RECORDED, "--score", "multiplicative", "-o", folder / "m.yaml")
    return old, new, folder / "m.yaml"


@pytest.fixture(scope="module")
def evaluation(case):
    inputs = Inputs(Topics(detections="/detections"), frames="stills")
    return evaluate(case[1], None, Margins.load(case[2]), inputs)


@pytest.mark.parametrize(
    ("text", "is_met"),
    [
        ("recall>=0.4", True),
        (" Car : Recall ≥ 60 % ", False),
        ("car.recall > 0,4", True),
        ("classes.car.recall<.4", False),
        ("added area <= 5", True),
        ("promised.interval.0>0.8", True),
        ("promised.evidence==supported", True),
        ("by_height.80 to 160px.recall>0.3", True),
        ("bad_frames==0", True),
        ("exact!=true", False),
        ("distance.held>=0", False),  # what was not measured is never met
        ("coverage_by_size.7>=0", False),
    ],
)
def test_any_figure_can_be_required_as_people_type_it(evaluation, text, is_met):
    (check,) = evaluation.requiring(text).checks
    assert (not check.failures) == is_met


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("recall", "in quotes"),
        ("0.3<recall<0.9", "a figure, a sign and a limit"),
        ("recal>=0.8", "did you mean recall"),
        ("recall>=80", "write 80% or 0.8"),
        ("recall>=nan", "not a number"),
        ("truths>=1,000", "two ways"),
        ("promised>=0.8", "add one of .measure"),
        ("promised.evidence==fine", "one of: contradicted"),
        ("bus:recall>=0.8", "the classes are car"),
    ],
)
def test_a_mistake_is_named(evaluation, text, cause):
    with pytest.raises(CpodError, match=cause):
        _ = evaluation.requiring(text).checks


def test_the_answer_is_yes_only_once_misses_are_limited(evaluation):
    assert evaluation.answer.word == "Only if you accept what it misses"
    assert evaluation.requiring("added_area<5").answer.word != "Yes"
    assert evaluation.requiring("recall>=0.4").answer.word == "Yes"
    assert evaluation.requiring("recall>=0.8").answer.word == "No"


def test_the_answer_is_not_yes_while_the_interval_reaches_under_the_promise(case):
    few = write_evidence(Path("few"), stills(np.random.default_rng(1), 60, spread=0.016))
    inputs = Inputs(Topics(detections="/detections"), frames="stills")
    evaluation = evaluate(few, None, Margins.load(case[2]), inputs).requiring("recall>=0.4")
    assert evaluation.passes and evaluation.answer.word == "Only if you accept the doubt"


def test_the_gate_exits_1_and_writes_junit(case, cpod):
    old, new, margins = case
    command = [*RECORDED, "--margins", margins, "--junit", "j.xml", "--require", "recall>=0.4"]
    cpod("evaluate", new, *command)
    said = cpod("evaluate", new, *command, "--require", "recall>=0.8", expect=1).out
    suite = ElementTree.parse("j.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert f"FAILED: car:recall>=0.8: {suite[1][0].get('message')}" in said
    assert "FAILED: held out" in cpod("evaluate", old, *command, expect=1).out
    Path("j.xml").unlink()
    cpod("evaluate", new, *command, "--require", "recal>=0.8", expect=2)
    assert not Path("j.xml").exists()
