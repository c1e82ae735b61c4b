from pathlib import Path

import numpy as np
import pytest

from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import deserialize
from cpod_ros.bags.sensors import first_info, fixed_transforms
from cpod_ros.ranging.sweeps import cloud_sweep

CALIB = """\
P2: 700 0 600 42 0 700 180 0 0 0 1 0
R_rect 1 0 0 0 1 0 0 0 1
Tr_velo_cam 0 -1 0 0 0 0 -1 -0.08 1 0 0 -0.27
Tr_imu_velo 1 0 0 -0.81 0 1 0 0.32 0 0 1 -0.8
"""
LABEL = "0 Car 0 0 0 500 150 700 250 1.5 1.6 4 0 1.65 12 0"
POINTS = np.array([[10, 0, 0, 0.5], [5, 1, -1, 0.1]], "<f4")
IMPORT = ["import", "label_02/0003.txt", "--image-size", "1200x360", "-o", "bag"]


def oxts_row(latitude):
    return " ".join(map(str, [latitude, 8.4, 110, 0, 0, np.pi / 2, 0, 0, 11.1, *[0] * 21]))


@pytest.fixture
def drive():
    files = {
        "label_02/0003.txt": f"0 {LABEL}\n1 {LABEL}\n".encode(),
        "calib/0003.txt": CALIB.encode(),
        "oxts/0003.txt": f"{oxts_row(49)}\n{oxts_row(49.00001)}\n".encode(),
        "velodyne/0003/000001.bin": POINTS.tobytes(),
    }
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True)
        Path(name).write_bytes(content)


@pytest.mark.parametrize(
    "calib",
    [CALIB, "calib_time: 09-Jan\n\n" + CALIB.upper().replace(" ", ",").replace("\n", "\r\n")],
)
def test_calib_oxts_and_sweeps_become_a_lens_tf_odometry_and_clouds(cpod, drive, calib):
    Path("calib/0003.txt").write_text(calib)
    assert "2 poses" in cpod(*IMPORT).out
    with open_bag(Path("bag")) as bag:
        info, transforms = first_info(bag, "/camera/camera_info"), fixed_transforms(bag)
        (_, moved), (cloud,) = (
            [deserialize(bag, topic, data) for _, data in bag.read(topic)]
            for topic in ("/odom", "/velodyne_points")
        )
    assert (info.width, info.k[0], info.k[5]) == (1200, 700, 180)
    assert transforms.between("base_link", "camera", 0)[2, 3] == pytest.approx(1.65)
    to_camera = transforms.between("camera", cloud.header.frame_id, 0)
    assert to_camera @ [10, 0, 0, 1] == pytest.approx([0.06, -0.08, 9.73, 1])
    assert np.array_equal(cloud_sweep(cloud).xyz.T, POINTS[:, :3])
    assert cloud.header.stamp == moved.header.stamp and moved.twist.twist.linear.x == 11.1
    assert moved.pose.pose.position.y == pytest.approx(1.113, abs=0.001)
    assert "durability: 1" in Path("bag/metadata.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("calib/0003.txt", CALIB.replace("R_rect", "R"), "no row R_RECT"),
        ("calib/0003.txt", CALIB.replace("0 -1 0 0", "0 -9 0 0"), "no rotations"),
        ("calib/0003.txt", CALIB.replace("700", "nan"), "finite"),
        ("oxts/0003.txt", "49 8.4", "30 numbers"),
        ("velodyne/0003/000001.bin", "cut off", "no sweep"),
    ],
)
def test_a_damaged_file_is_named_and_no_bag_is_left(cpod, drive, name, content, cause):
    Path(name).write_text(content)
    said = cpod(*IMPORT, expect=2).err
    assert name in said and cause in said and not Path("bag").exists()
