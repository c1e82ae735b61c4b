import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cpod_ros.boxes import grow, iou, match, residuals, union_contains

seeds = st.integers(0, 2**32 - 1)


def whole_boxes(rng, count, extent=12):
    corner = rng.integers(0, extent - 2, (count, 2))
    return np.hstack([corner, corner + rng.integers(1, 8, (count, 2))]).astype(float)


def test_a_residual_is_positive_where_the_truth_sticks_out():
    detected, truth = np.array([10.0, 10, 20, 20]), np.array([9.0, 12, 23, 16])
    assert residuals(detected, truth).tolist() == [1, -2, 3, -4]


def test_negative_margins_never_give_a_negative_size():
    assert grow(np.array([[0.0, 0, 10, 10]]), np.array([-8.0, 1, -6, 1])).tolist() == [
        [6, -1, 6, 11]
    ]


@given(seeds)
def test_union_containment_agrees_with_painting(seed):
    rng = np.random.default_rng(seed)
    boxes, targets = whole_boxes(rng, 12), whole_boxes(rng, 30)
    painted = np.zeros((20, 20), bool)
    for x1, y1, x2, y2 in boxes.astype(int):
        painted[y1:y2, x1:x2] = True
    expected = [painted[y1:y2, x1:x2].all() for x1, y1, x2, y2 in targets.astype(int)]
    assert union_contains(np.tile(boxes, (30, 1, 1)), targets).tolist() == expected


@given(seeds)
def test_matching_is_greedy_by_score_and_one_to_one(seed):
    rng = np.random.default_rng(seed)
    detected, truth = (whole_boxes(rng, 25, 5) + rng.random((25, 4)) / 9 for _ in range(2))
    score, key, truth_key = rng.random(25), rng.integers(2, size=25), rng.integers(2, size=25)
    expected = [-1] * 25
    for row in np.argsort(-score):
        fit = (
            iou(detected[row], truth) * (truth_key == key[row]) * ~np.isin(np.arange(25), expected)
        )
        expected[row] = int(fit.argmax()) if fit.max() >= 0.5 else -1
    assert match(detected, score, key, truth, truth_key, 0.5).tolist() == expected
