import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpod_ros.conformal.quantiles import (
    RankedScores,
    conformal_rank,
    exact,
    units_needed,
)


def test_the_rank_is_exact_where_floats_are_not():
    assert math.ceil(10 * (1 - 0.7)) == 4
    assert conformal_rank(9, exact(0.7)) == 3


@pytest.mark.parametrize(("n", "rank"), [(100, 96), (1000, 916), (90_000, 81_149)])
def test_ranks_with_confidence(n, rank):
    assert conformal_rank(n, exact(0.1), exact(0.05)) == rank


@pytest.mark.parametrize(
    ("alpha", "delta", "needed"), [(0.1, None, 9), (0.025, None, 39), (0.1, 0.05, 29)]
)
def test_the_samples_needed_are_just_enough(alpha, delta, needed):
    risks = exact(alpha), delta and exact(delta)
    assert units_needed(*risks) == needed
    assert conformal_rank(needed - 1, *risks) > needed - 1
    assert conformal_rank(needed, *risks) == needed


@given(st.lists(st.integers(1, 7), min_size=1, max_size=25), st.integers(1, 19), st.integers(0, 99))
def test_the_unit_quantile_is_the_formula_in_rationals(sizes, twentieths, seed):
    unit, alpha = np.repeat(np.arange(len(sizes)), sizes), Fraction(twentieths, 20)
    scores = np.random.default_rng(seed).integers(30, size=len(unit)).astype(float)

    def keeps(q):
        return sum(Fraction(1, sizes[k]) for k in unit[scores > q]) + 1 <= alpha * (len(sizes) + 1)

    assert RankedScores.of(scores, unit).quantile(alpha) == min(
        filter(keeps, scores), default=math.inf
    )
