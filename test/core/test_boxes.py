import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpod_ros.conformal import cover
from cpod_ros.conformal.cover import GrowingBoxes, GrowthPath, first_cover
from cpod_ros.core import boxes as geometry
from cpod_ros.core.boxes import grow, iou, match, near_pairs, residuals, union_contains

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


def crowd(rng, count):
    """Of many sizes, on whole pixels so that some tie or only touch, and as dense at any count."""
    corner = rng.integers(0, 25 * int(count**0.5), (count, 2))
    sizes = rng.integers(0, 30, (count, 2)) * rng.choice([1, 8], (count, 1), p=[0.99, 0.01])
    return np.hstack([corner, corner + sizes]).astype(float)


def growing(rng, xyxy, frame):
    shift, scale = rng.normal(size=xyxy.shape), rng.uniform(0.5, 2, xyxy.shape)
    return GrowingBoxes(xyxy, shift, scale, rng.random(len(xyxy)), frame)


PATH = GrowthPath(np.linspace(-3, 40, 100), np.linspace(0.9, 0.2, 100))


@pytest.mark.parametrize("seed", range(5))
def test_a_crowd_gets_the_same_matches_and_cover_as_by_trying_all_pairs(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    truth, key = crowd(rng, 400), rng.integers(2, size=400)
    truth[:20] = truth[20:40]
    found = truth + rng.integers(-2, 3, truth.shape)
    boxes = growing(rng, found.copy(), key)
    found[-3:] = [[np.nan] * 4, [-1e30] * 4, [-1e9, -1e9, 1e9, 1e9]]

    def results():
        matches = match(found, boxes.score.round(1), key, truth, key, 0.1)
        return matches.tolist(), first_cover(truth, key, boxes, PATH).tolist()

    monkeypatch.setattr(geometry, "PAIRS_PER_CHUNK", 300)
    assert geometry.is_crowded(key, key)
    by_grid = results()
    monkeypatch.setattr(geometry, "PAIRS_PER_BOX", 1000)
    assert by_grid == results() and len(set(by_grid[1])) > 20


def test_ten_times_the_crowd_takes_about_ten_times_the_pairs(monkeypatch):
    def pairs_tried(count):
        rng, key, tried = np.random.default_rng(0), np.zeros(count, np.int64), []
        truth, found = crowd(rng, count), crowd(rng, count)

        def counted(boxes, targets):
            tried.append(len(boxes))
            return residuals(boxes, targets)

        monkeypatch.setattr(cover, "residuals", counted)
        first_cover(truth, key, growing(rng, found, key), PATH)
        return np.array([sum(len(r) for r, _ in near_pairs(found, key, truth, key)), sum(tried)])

    assert (pairs_tried(3000) < 15 * pairs_tried(300)).all()
