import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from drift import Streets, false_alarms_an_hour, peak

from cpod_ros.camera import OPTICAL_TO_BODY, Lens, Mount
from cpod_ros.ground.bound import bound
from cpod_ros.monitors.drift import DriftMonitor

PINHOLE = {"size": (1280, 720), "focal": (700, 700), "centre": (640, 360)}


def test_ten_clean_hours_give_a_false_alarm_in_about_one_new_hour_of_ten():
    assert 0.03 < false_alarms_an_hour(drives=30, minutes=20, calibrations=60, hours=8) <= 0.11


def test_the_simulations_peak_is_the_monitors():
    rng = np.random.default_rng(0)
    model, rows = Streets().monitor(rng, 10, 100), Streets().drive(rng, 100).features
    monitor = DriftMonitor(model)
    highest = max(monitor.update(row) or monitor.statistic for row in rows)
    assert model.slow_window and highest == pytest.approx(peak(model, rows))


def test_a_shift_raises_an_alarm_that_clears_and_a_small_one_shows_when_it_lasts():
    model = Streets().monitor(np.random.default_rng(0), 60, 600)
    monitor = DriftMonitor(model)
    assert not model.only_advises and "10% of new hours" in model.statement
    small = -1.1 * model.level * model.slow_deviation[3]
    for shift, frames, alarm in [
        (0, 45, ""), (-7, 45, "brightness is lower"), (0, 45, ""),
        (small, 100, ""), (small, 250, "brightness is lower"),
    ]:  # fmt: skip
        for _ in range(frames):
            monitor.update(model.mean + np.array([0, np.nan, np.nan, shift, 0, 0]))
        assert monitor.alarm == alarm


@pytest.mark.parametrize(
    ("drives", "hours", "more"), [(1, 0.1, "8.9"), (3, 0.5, "7.5"), (10, 0.05, "8.5"), (2, 5, "7")]
)
def test_with_too_little_driving_it_only_advises_and_says_how_much_more(drives, hours, more):
    model = Streets().monitor(np.random.default_rng(0), drives, hours * 3600, rate=2)
    assert model.only_advises and f"needs {more} more hours" in model.statement
    assert "%" not in model.statement


def bounds(box, lens, mount, calibrated=math.nan, assumed=0.0):
    xyxy = np.array([box], float)
    return bound(xyxy, xyxy, lens, mount, np.array([calibrated]), assumed, 100)


@pytest.mark.parametrize(
    ("model", "terms"),
    [
        ("plumb_bob", ()),
        ("plumb_bob", (-0.25, 0.06, 0.001, 0, 0)),
        ("equidistant", (0.02, 0, 0, 0)),
    ],
)
@pytest.mark.parametrize("mount", [Mount(1.5), Mount(2.0, pitch=12, roll=3)])
def test_a_point_on_the_ground_is_found_again(model, terms, mount):
    lens = Lens(**PINHOLE, distortion_model=model, distortion=terms)
    optical = np.linalg.solve(mount.levelled(np.eye(3)).T, [9.0, 4.0, -mount.height])
    matrix, project = np.array([[700.0, 0, 640], [0, 700, 360], [0, 0, 1]]), cv2.projectPoints
    project = cv2.fisheye.projectPoints if model == "equidistant" else project
    pixel = project(
        optical.reshape(1, 1, 3), np.zeros(3), np.zeros(3), matrix, np.array(terms or [0.0] * 4)
    )[0]
    found = bounds(np.tile(pixel.ravel(), 2), lens, mount)
    assert found.distance[0] == pytest.approx(9, abs=0.01)
    assert found.bearings[0] == pytest.approx(math.atan2(4, 9), abs=1e-3)


def test_horizon_border_and_tolerances():
    lens, mount, box = Lens(**PINHOLE), Mount(1.4), [600, 300, 700, 430]
    assert bounds(box, lens, mount).distance[0] == pytest.approx(14)
    assert bounds([600, 200, 700, 350], lens, mount).distance[0] == pytest.approx(100)
    assert bounds([600, 300, 700, 725], lens, mount).distance[0] == pytest.approx(0)
    nearer = 1.4 / math.tan(math.atan(0.1) + math.radians(1))
    assert bounds(box, lens, mount, assumed=1).distance[0] == pytest.approx(nearer)
    assert bounds(box, lens, mount, calibrated=1, assumed=5).distance[0] == pytest.approx(nearer)


def test_a_mount_is_read_from_a_transform():
    from scipy.spatial.transform import Rotation

    turned = Rotation.from_euler("ZYX", [90, 10, 2], degrees=True) * Rotation.from_matrix(
        OPTICAL_TO_BODY
    )
    mount = Mount.from_transform((1, 0.2, 1.5), turned.as_quat())
    assert list(vars(mount).values()) == pytest.approx([1.5, 10, 2, 90, 1, 0.2])


def test_binning_and_a_region_change_the_lens_as_they_change_the_image():
    region = SimpleNamespace(x_offset=100, y_offset=40, width=800, height=600)
    k = [700, 0, 640, 0, 700, 360, 0, 0, 1]
    info = SimpleNamespace(
        width=1280, height=720, binning_x=2, binning_y=0, roi=region, k=k, p=[], d=[],
        distortion_model="",
    )  # fmt: skip
    lens = Lens.from_camera_info(info)
    assert (lens.size, lens.focal, lens.centre) == ((400, 600), (350, 700), (270, 320))
