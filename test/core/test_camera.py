from types import SimpleNamespace

import pytest

from cpod_ros.core.camera import Lens, why_not_its_lens
from cpod_ros.support.errors import CpodError


def test_binning_and_a_region_change_the_lens_as_they_change_the_image():
    region = SimpleNamespace(x_offset=100, y_offset=40, width=800, height=600)
    k = [700, 0, 640, 0, 700, 360, 0, 0, 1]
    info = SimpleNamespace(
        width=1280, height=720, binning_x=2, binning_y=0, roi=region, k=k, p=[], d=[],
        distortion_model="",
    )  # fmt: skip
    lens = Lens.from_camera_info(info)
    assert (lens.size, lens.focal, lens.centre) == ((400, 600), (350, 700), (270, 320))


def camera_info(k=(554, 320, 240), d=(), model="plumb_bob"):
    return SimpleNamespace(
        width=640, height=480, binning_x=0, binning_y=0, d=d, p=[], distortion_model=model,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
        k=[k[0], 0, k[1], 0, k[0], k[2], 0, 0, 1],
    )  # fmt: skip


@pytest.mark.parametrize(
    ("as_sent", "clean"),
    [
        (((-0.1, 0.03, 0, 0, 0.01, 0, 0, 0), "plumb_bob"), ((-0.1, 0.03, 0, 0, 0.01), "plumb_bob")),
        (((-0.1, 0.03), "radtan"), ((-0.1, 0.03, 0, 0, 0), "plumb_bob")),
        (((0.1,) * 8 + (0,) * 6, "rational_polynomial"), ((0.1,) * 8, "rational_polynomial")),
        (((0.1,) * 8, "plumb_bob"), ((0.1,) * 8, "rational_polynomial")),
        (((0.02, 0, 0, 0, 0), "Fisheye"), ((0.02, 0, 0, 0), "equidistant")),
        (((0,) * 5, ""), ((), "plumb_bob")),
    ],
)
def test_distortion_is_read_as_drivers_send_it(as_sent, clean):
    lens = Lens.from_camera_info(camera_info(d=as_sent[0], model=as_sent[1]))
    assert (lens.distortion, lens.distortion_model) == clean


def test_an_unknown_distortion_is_refused():
    with pytest.raises(CpodError, match="'omni' are not supported"):
        Lens.from_camera_info(camera_info(d=(0.3,), model="omni"))


@pytest.mark.parametrize(
    ("k", "fits"),
    [
        ((554, 330, 228), True),
        ((554, 320, 120), True),  # the sky is cut off
        ((3324, 1920, 1440), False),
        ((692, 400, 300), False),
        ((277, 160, 120), False),
        ((554, 424, 240), False),
        ((0.87, 320, 240), False),
    ],
)
def test_a_k_of_another_resolution_is_noticed(k, fits):
    assert (not why_not_its_lens(camera_info(k))) == fits
