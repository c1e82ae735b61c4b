"""A bound on the units' mean loss that profits when they vary little (Waudby-Smith and Ramdas).

Bet on each unit that its loss is below α. Were the true mean α or more, no bet would gain on
average, so wealth would grow 1/δ-fold with probability δ at most. The stake is fixed in advance,
which makes wealth independent of the units' order, and never lower for a wider margin.
"""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from cpod_ros.core.boxes import Floats


def shows_mean_below(losses: Floats, alpha: Fraction, delta: Fraction) -> bool:
    """With confidence 1 − δ, for independent losses between 0 and 1."""
    gains = _stake(len(losses), alpha, delta) * (float(alpha) - losses)
    return bool(gains.min() > -1 and np.log1p(gains).sum() >= -math.log(delta))


def largest_even_loss(units: int, alpha: Fraction, delta: Fraction) -> float:
    """The loss that each unit may have, if they are all alike. Uneven ones may have less."""
    return float(alpha) - math.expm1(-math.log(delta) / units) / _stake(units, alpha, delta)


@lru_cache(maxsize=256)
def _stake(units: int, alpha: Fraction, delta: Fraction) -> float:
    """The best one for losses of only 0 or 1, where it gives Hoeffding's bound.

    Any other losses with the same mean win more.
    """
    from scipy.special import rel_entr

    low, high, risk = 0.0, float(alpha), float(alpha)
    for _ in range(40):
        mean = (low + high) / 2
        growth = units * (rel_entr(mean, risk) + rel_entr(1 - mean, 1 - risk))
        low, high = (mean, high) if growth >= -math.log(delta) else (low, mean)
    return (risk - low) / (risk * (1 - risk))
