from types import SimpleNamespace

import pytest

from cpod_ros.camera import OPTICAL_TO_BODY, Lens, Mount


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
