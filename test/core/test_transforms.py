import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from cpod_ros.core.camera import Mount
from cpod_ros.core.transforms import MOST_POSES, SECOND, History, Pose, Transforms
from cpod_ros.support.errors import FrameError
from support.room import pose, tf_message


def tree(*joints):
    transforms = Transforms()
    for joint in joints:
        transforms.add(tf_message(*joint), is_static=len(joint) == 3)
    return transforms


def test_a_way_goes_up_one_branch_and_down_another_whatever_the_slashes():
    head, camera, lidar = pose(1, 0, 1, yaw=30), pose(0.1, pitch=10), pose(z=2, roll=180)
    transforms = tree(
        ("/base", "head", head), ("head", "/camera", camera), ("base", "lidar", lidar)
    )
    expected = np.linalg.inv(head @ camera) @ lidar
    assert transforms.between("/camera", "lidar", 0) == pytest.approx(expected)
    transforms.add(tf_message("base", "lidar", np.eye(4)), is_static=True)
    assert transforms.between("camera", "lidar", 0) == pytest.approx(np.linalg.inv(head @ camera))


def test_a_moving_joint_is_interpolated_as_by_slerp_in_whatever_order_it_came():
    first, second = pose(yaw=170, pitch=20), pose(2, yaw=-160, roll=30)
    transforms = tree(("base", "head", second, SECOND), ("base", "head", first, SECOND // 2))
    found = transforms.between("base", "head", 6 * SECOND // 10)
    turns = Slerp([0, 1], Rotation.from_matrix([first[:3, :3], second[:3, :3]]))
    assert found[:3, :3] == pytest.approx(turns(0.2).as_matrix(), abs=1e-6)
    assert found[:3, 3] == pytest.approx([0.4, 0, 0])


@pytest.mark.parametrize(
    ("target", "seconds", "cause"),
    [
        ("lidar", 100, "no transform from 'head' to 'lidar'"),
        ("base", 101, "from 'head' to 'base' is stamped 1.00 s earlier: it is no longer sent"),
        ("base", 3, "97.00 s later: the clocks disagree"),
    ],
)
def test_an_unknown_pose_names_both_frames(target, seconds, cause):
    transforms = tree(("base", "head", pose(), 100 * SECOND))
    with pytest.raises(FrameError, match=cause):
        transforms.between(target, "head", seconds * SECOND)


def test_a_circle_of_frames_and_a_pose_that_is_none_do_no_harm():
    transforms = tree(("a", "b", pose(1)), ("b", "a", pose(-1)), ("a", "c", pose(np.nan)))
    assert transforms.between("a", "b", 0)[0, 3] == pytest.approx(1)
    with pytest.raises(FrameError, match="no transform"):
        transforms.between("a", "c", 0)


def test_a_history_is_bounded_and_starts_again_when_a_bag_loops():
    history, still = History(), Pose((0, 0, 0), (0, 0, 0, 1))
    for stamp in range(MOST_POSES + 100):
        history.add(100 * SECOND + stamp, still)
    with pytest.raises(FrameError):
        history.at(100 * SECOND + 99, 0, SECOND)
    history.add(SECOND, Pose((5, 0, 0), (0, 0, 0, 1)))
    assert history.at(SECOND, 0, 0)[0, 3] == 5


def test_odometry_moves_still_points_to_another_moment_unless_it_jumps():
    lidar, step = ("base", "lidar", pose(1)), SECOND // 10
    assert tree(lidar).across_time("base", step, "lidar", 0) is None
    turning = tree(lidar, ("odom", "base", pose(), 0), ("odom", "base", pose(0.5, yaw=90), step))
    moved = turning.across_time("base", step, "lidar", 0)
    assert moved @ [2, 0, 0, 1] == pytest.approx([0, -2.5, 0, 1])
    jumping = tree(lidar, ("odom", "base", pose(), 0), ("odom", "base", pose(50), step))
    with pytest.raises(FrameError, match="jumps"):
        jumping.across_time("base", step, "lidar", 0)


def test_a_mount_is_read_from_the_optical_frame_only():
    body = pose(1, 0.2, 1.5, 90, 10, 2)
    transforms = tree(("base", "body", body), ("body", "camera", pose(is_optical=True)))
    assert Mount.from_transforms(transforms, "base", "camera", 0) == Mount(1.5, 10, 2, 90, 1, 0.2)
    for frame, cause in (("body", "optical frame"), ("base", "not above")):
        with pytest.raises(FrameError, match=cause):
            Mount.from_transforms(transforms, "base", frame, 0)
