import math

import cv2
import numpy as np
import pytest

from cpod_ros.core.camera import Lens, Mount
from cpod_ros.ground.sight import visible_path
from cpod_ros.ground.view import View

PINHOLE = {"size": (1280, 720), "focal": (700, 700), "centre": (640, 360)}


def bounds(box, lens, mount, calibrated=math.nan, assumed=0.0):
    xyxy = np.array([box], float)
    return View(lens, mount, assumed, 100).bounds(xyxy, xyxy, calibrated)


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
    assert bounds([600, 300, 700, 725], lens, mount).distance[0] == pytest.approx(0.1)
    nearer = 1.4 / math.tan(math.atan(0.1) + math.radians(1))
    assert bounds(box, lens, mount, assumed=1).distance[0] == pytest.approx(nearer)
    assert bounds(box, lens, mount, calibrated=1, assumed=5).distance[0] == pytest.approx(nearer)


@pytest.mark.parametrize("roll", [0, 90, 180, -90])
def test_a_box_that_reaches_the_edge_where_the_ground_is_may_hide_anything(roll):
    lens, mount = Lens(**PINHOLE), Mount(1.0, roll=roll)

    def box_of_a_person(ahead):
        corners = [[ahead, side, up] for side in (-0.25, 0.25) for up in (-1.0, 0.2)]
        optical = np.linalg.solve(mount.levelled(np.eye(3)).T, np.transpose(corners)).T
        pixels = (optical[:, :2] / optical[:, 2:] * 700 + (640, 360)).clip(0, (1280, 720))
        return [*pixels.min(axis=0), *pixels.max(axis=0)]

    near, far = (bounds(box_of_a_person(ahead), lens, mount) for ahead in (0.8, 4))
    assert near.is_open[0] and near.distance[0] == pytest.approx(0.1)
    assert not far.is_open[0] and far.distance[0] == pytest.approx(4)


@pytest.mark.parametrize(
    ("mount", "path"),
    [
        (Mount(1.0), (1.94, 100)),
        (Mount(1.0, roll=180, x=2), (3.94, 102)),
        (Mount(1.0, pitch=45), (0.32, 3.12)),
        (
            Mount(1.0, yaw=45, y=-0.5),
            (2.25, 11.2),
        ),  # from the right, it sees the path cross its image
        (Mount(1.0, yaw=45, y=0.5), None),
        (Mount(1.0, pitch=-60), None),
    ],
)
def test_which_ground_ahead_a_camera_sees(mount, path):
    found = visible_path(Lens(**PINHOLE), mount, 100)
    assert found == (path and pytest.approx(path, rel=0.05))
