from types import SimpleNamespace

import numpy as np
import pytest

from cpod_ros import Lens, Mount
from cpod_ros.ranging.points import Points
from cpod_ros.ranging.sweeps import Sweep, cloud_sweep, scan_sweep
from cpod_ros.support.errors import FrameError

XYZ = np.random.default_rng(0).normal(0, 10, (3, 12)).astype(np.float32)


def cloud(code="<f4", offsets=(0, 4, 8), step=16, rows=1, padding=0, names="xyz", **changes):
    kind = np.dtype(
        {"names": [*names], "formats": [code] * 3, "offsets": offsets, "itemsize": step}
    )
    points = np.zeros(12, kind)
    for name, values in zip(names, XYZ, strict=True):
        points[name] = values
    data = b"".join(row.tobytes() + bytes(padding) for row in np.split(points, rows))
    fields = [
        SimpleNamespace(name=name, offset=offset, datatype=7 if "4" in code else 8)
        for name, offset in zip(names, offsets, strict=True)
    ]
    layout = {
        "height": rows,
        "width": 12 // rows,
        "point_step": step,
        "row_step": len(data) // rows,
    }
    whole = {"fields": fields[::-1], "data": data, "is_bigendian": code[0] == ">", **layout}
    return SimpleNamespace(**whole | changes)


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"step": 22},
        {"offsets": (17, 5, 9), "step": 26, "names": "XYZ"},
        {"code": ">f8", "offsets": (0, 8, 16), "step": 24},
        {"rows": 3, "padding": 6},
        {"row_step": 0},
    ],
)
def test_a_cloud_is_read_by_its_fields(layout):
    assert np.array_equal(cloud_sweep(cloud(**layout)).xyz, XYZ)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"names": "xyi"}, "no x, y and z"),
        ({"width": 13}, "too few"),
        ({"point_step": 10}, "beyond its point_step"),
        ({"width": 2**31}, "the limit"),
    ],
)
def test_a_damaged_cloud_names_its_cause(changes, cause):
    with pytest.raises(FrameError, match=cause):
        cloud_sweep(cloud(**changes))


def test_a_scan_keeps_only_real_echoes():
    ranges = [2, np.inf, np.nan, 0, 0.05, 10, 3]
    scan = SimpleNamespace(
        ranges=ranges,
        angle_min=0,
        angle_max=-np.pi / 2,
        angle_increment=-np.pi / 12,
        range_min=0.1,
        range_max=10,
    )
    assert np.allclose(scan_sweep(scan).xyz.T, [[2, 0, 0], [0, -3, 0]], atol=1e-6)
    scan.ranges = ranges[:3]
    with pytest.raises(FrameError, match="too few for its angles"):
        scan_sweep(scan)


@pytest.mark.parametrize("roll", [0, 90, 180])
@pytest.mark.parametrize(
    "bent",
    [
        {},
        {"distortion": (-0.3, 0.1, 0, 0)},
        {"distortion": (0.05,) * 4, "distortion_model": "equidistant"},
    ],
)
def test_points_behind_the_camera_go_and_the_rest_come_back_to_their_pixels(roll, bent):
    lens = Lens(size=(640, 480), focal=(400, 400), centre=(320, 240), **bent)
    pixels = np.array([[100.0, 90], [500, 400]])
    rays = lens.rays(pixels)
    sweep = Sweep(np.concatenate([rays * 3, -rays]).T.astype(np.float32))
    points = Points.of(sweep, np.eye(4), lens, Mount(10, roll=roll))
    assert points.pixels() == pytest.approx(pixels, abs=0.01) and points.ahead == pytest.approx(3)
