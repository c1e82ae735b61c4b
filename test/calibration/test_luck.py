"""The range that `calibrate` gives for the true coverage of its very margins."""

import numpy as np
import pytest
from scipy.stats import beta, norm

from support.simulation import BIAS, calibrated, simulate, stills

SPREAD = 0.02


def true_coverage(margins):
    """Known exactly: each side's error is normal, in shares of the box."""
    return norm.cdf(margins.rules["car"].quantiles[0], BIAS, SPREAD).prod()


def of_stills(seed, count):
    evidence = stills(np.random.default_rng(seed), count)
    return calibrated(evidence, score="multiplicative", confidence=None)


def test_for_independent_samples_it_is_the_beta_law_of_the_quantiles_rank():
    law = beta(900, 100)  # the 900th of 999
    assert of_stills(0, 999).rules["car"].luck == pytest.approx(law.ppf([0.05, 0.95]), abs=0.001)


def test_it_holds_the_true_coverage_in_nine_calibrations_of_ten():
    made = [of_stills(seed, 99) for seed in range(120)]
    low, high = np.transpose([each.rules["car"].luck for each in made])
    truth = np.array([true_coverage(each) for each in made])
    assert 0.82 < np.mean((low <= truth) & (truth <= high)) < 0.98


def test_drives_that_differ_count_for_less_than_their_frames_and_one_drive_gives_no_range():
    def luck(drives):
        rng = np.random.default_rng(0)
        recording = np.repeat(np.arange(drives), 1000 // drives)
        spread = rng.choice([0.01, 0.03], drives)[recording]
        evidence = simulate(rng, recording, spread=spread, is_video=True)
        return calibrated(evidence, score="multiplicative").rules["car"].luck

    assert np.ptp(luck(20)) > 2 * np.ptp(of_stills(0, 1000).rules["car"].luck)
    assert luck(1) is None
