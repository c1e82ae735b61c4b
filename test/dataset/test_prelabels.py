"""Labels that are the detector's own boxes would make its errors look smaller than they are."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Margins
from support.simulated_bags import RECORDED, quantiles
from support.simulation import stills, write_evidence


@pytest.mark.parametrize("copies", [4, 46])
def test_they_are_left_out(cpod, copies):
    evidence, is_copy = stills(np.random.default_rng(0), 200), np.arange(200) < copies
    xyxy = np.where(is_copy[:, None], evidence.detections.xyxy, evidence.truths.xyxy)
    mixed = replace(evidence, truths=replace(evidence.truths, xyxy=xyxy))
    said = cpod("calibrate", write_evidence(Path("mixed"), mixed), *RECORDED).out
    assert f"Left out: {copies} labels that equal a model's boxes" in said
    drawn = write_evidence(Path("drawn"), evidence.subset(~is_copy))
    cpod("calibrate", drawn, *RECORDED, "-o", "drawn.yaml")
    assert quantiles() == quantiles("drawn.yaml")
    assert Margins.load("margins.yaml").contents.classes["car"].samples == 200 - copies
