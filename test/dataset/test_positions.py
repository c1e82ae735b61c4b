import shutil
import sqlite3
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Camera, Margins, Mount
from cpod_ros.bags.sensor_writer import write_transforms
from cpod_ros.bags.writer import write_bag
from cpod_ros.dataset.positions.from_points import BEHIND, TOO_FEW
from cpod_ros.dataset.positions.surveyor import NO_SWEEP
from cpod_ros.support.errors import RecordingError
from support.room import CAMERA_HEIGHT, Room, pose
from support.studies import positions

RECORDED = ["--detections-topic", "/detections", "--score", "multiplicative", "--no-drift"]
located = partial(positions.located, detections="/detections")


def ratios(room, camera=None, topic=None):
    (recording,) = located([room.write()], camera, topic)
    found = [frame.labels.positions.depth for frame in recording.frames]
    return np.array(found) / [room.truth(frame) for frame in range(room.frames)], recording


def sql(bag, statement):
    with sqlite3.connect(next(Path(bag).glob("*.db3"))) as database:
        database.execute(statement)
    database.close()


def on(topic):
    return f"topic_id = (SELECT id FROM topics WHERE name = '{topic}')"


@pytest.mark.parametrize("sensor", ["cloud", "scan", "depth", "aligned"])
@pytest.mark.parametrize("mount", [{}, {"pitch": 12}, {"roll": 180}, {"roll": 90}])
def test_each_sensor_gives_each_label_its_nearest_point_and_its_sides(sensor, mount):
    room = Room(0, sensor, **mount)
    ratio, recording = ratios(room)
    assert (ratio > 0.95).all() and (ratio <= 1).all()
    x, _, _, half = recording.frames[0].labels.positions.table.T
    ends = np.column_stack([-x - half, -x + half])
    assert ends == pytest.approx(room.people[:, :, 1], abs=0.3 if "pitch" in mount else 0.15)
    assert recording.frames[0].geometry.mount.height == CAMERA_HEIGHT


def test_odometry_moves_a_sweep_and_without_it_the_promise_says_so():
    how = {"frames": 2, "speed": 8, "early_ms": 40}
    assert (ratios(Room(0, **how))[0] <= 1).all()
    ratio, recording = ratios(Room(0, has_odometry=False, **how))
    assert ratio.max() > 1.05 and "up to 40 ms from their frames" in str(
        recording.survey.sources[0]
    )


def test_a_moving_joint_gives_each_frame_its_own_pose():
    ratio, recording = ratios(Room(0, nodding=3))
    assert [frame.geometry.mount.pitch for frame in recording.frames] == [0, 3, 6, 9]
    assert (ratio > 0.95).all() and (ratio <= 1).all()


@pytest.mark.parametrize("sensor", ["cloud", "scan", "depth"])
def test_someone_who_gives_no_echo_has_no_position_and_never_that_of_the_wall(sensor):
    ratio, recording = ratios(Room(0, sensor, dark=(0,)))
    assert (ratio[:, 0] == 0).all() and (ratio[:, 1:] > 0.95).all()
    assert {frame.unplaced[0] for frame in recording.frames} <= {TOO_FEW, BEHIND}


def test_a_wall_close_behind_legs_that_a_scan_misses_is_not_their_position():
    room = Room(0, "scan", speed=0)
    room.people[2, :, 0] = 10.2, 10.5
    seen = room.boxes(0)
    room.people[2, 0, 2], room.boxes = 0.5, lambda _: seen
    ratio, recording = ratios(room)
    assert (ratio[:, 2] == 0).all() and recording.frames[0].unplaced[2] == BEHIND


def test_someone_half_behind_another_gets_their_own_position():
    room = Room(0, "depth", speed=0)
    room.people[2, :, 1] = room.people[0, 0, 1] * room.truth(0)[2] / room.truth(0)[0] + [-0.5, 0]
    assert 0.85 < ratios(room)[0][0, 2] <= 1


@pytest.mark.parametrize("sensor", ["cloud", "scan", "depth"])
def test_people_behind_trolleys_have_positions_and_are_no_sign_of_a_wrong_mount(sensor):
    rooms = [Room(seed, sensor, hidden_m=0.7) for seed in range(6)]
    for room, recording in zip(rooms, located([room.write() for room in rooms]), strict=True):
        assert 0.85 < recording.frames[0].labels.positions.depth[1] / room.truth(0)[1] <= 1


def test_the_ground_is_base_footprint_where_there_is_one():
    room = Room(0, None)
    with write_bag(Path("first")) as bag:
        joints = [
            ("base_link", "camera", room.camera(0)),
            ("base_footprint", "base_link", pose(z=0.25)),
        ]
        write_transforms(bag, room.header(0).stamp, joints, is_static=True)
    shutil.copy(
        "first/first.db3", Room(0, None, has_tf=False, has_odometry=False).write("bag") / "a.db3"
    )
    assert located(["bag"])[0].frames[0].geometry.mount.height == CAMERA_HEIGHT + 0.25


def test_3d_labels_win_and_flat_ground_is_never_too_far():
    assert ratios(Room(0, in_3d=True, pitch=12), topic="/points")[0] == pytest.approx(1)
    for room, topic in ((Room(0, None), None), (Room(0), "None")):
        ratio, recording = ratios(room, topic=topic)
        assert (ratio < 0.95).all() and (ratio > 0.65).all()
        assert "flat within 2°" in str(recording.survey.sources[0])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"stated_frame": "lidar"}, "no transform from 'lidar' to 'camera'"),
        ({"has_tf": False}, "no transform from 'camera' to 'base_link'.*--camera-height"),
        (
            {"sensor": "depth", "clock_s": 7},
            "clocks of /depth/image and of the camera disagree.* 7",
        ),
        ({"sensor": "aligned", "unit": 0.0002}, "[45].*times as far.*another unit"),
        ({"sensor": "aligned", "unit": 0.01}, "0.1.*times as far.*another unit"),
        ({"sensor": "aligned", "unit": 0.0008}, "put the floor 0.20 m under the ground"),
        ({"stated_yaw": 4}, "transform or its clock looks wrong.*° right"),
        ({"sensor": "scan", "stated_yaw": -8}, "looks wrong|another mount"),
        ({"sensor": "scan", "stated_yaw": 180}, "looks wrong|another mount"),
    ],
)
def test_a_fault_is_refused_with_its_cause(fault, cause):
    with pytest.raises(RecordingError, match=f"room_00.*{cause}"):
        located([Room(seed, **fault).write() for seed in range(3)])


def test_a_damaged_or_missing_sweep_costs_only_its_frame():
    room = Room(0, frames=6)
    bag, stamps = room.write(), [room.header(frame).stamp for frame in range(6)]
    sql(bag, f"DELETE FROM messages WHERE {on('/points')} AND timestamp >= {stamps[4]}")
    first = f"{on('/points')} AND timestamp = {stamps[0]}"
    sql(bag, f"UPDATE messages SET data = substr(data, 1, 99) WHERE {first}")
    causes = [frame.unplaced[0] for frame in located([bag])[0].frames]
    assert causes == [NO_SWEEP, "", "", "", "", NO_SWEEP]


def test_a_split_recording_has_the_transforms_of_its_first_part():
    first, second = Room(0).write("first"), Room(0, start=4, has_tf=False).write("second")
    assert all(f.labels.positions.depth.all() for f in located([first, second])[1].frames)
    shutil.copy(second / "second.db3", first / "first_1.db3")
    (first / "first.db3").rename(first / "first_0.db3")
    (recording,) = located([first / "first_1.db3"])
    assert all(frame.labels.positions.depth.all() for frame in recording.frames)


def test_aligned_depth_and_a_given_height_need_no_tf():
    room = Room(0, "aligned", has_tf=False, has_odometry=False)
    assert (ratios(room, Camera(Mount(CAMERA_HEIGHT)))[0] > 0.95).all()


@pytest.mark.slow
def test_sweeps_are_not_kept():
    peaks = []
    for frames in (40, 160):
        bag = Room(0, frames=frames, speed=0.1).write(f"bag_{frames}")
        tracemalloc.start()
        located([bag])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.1 * 120 * 360 * 16 * 16


@pytest.mark.slow
def test_calibrate_finds_the_sensor_counts_labels_without_points_and_draws_them(cpod):
    bags = [Room(seed, "scan", dark=(0,) * (seed == 3)).write() for seed in range(30)]
    said = cpod("calibrate", *bags, *RECORDED, "--distances").out
    assert (
        "Left out: 4 positions of labels" in said
        and "It rests on positions from the scans on /scan" in said
    )
    model = Margins.load("margins.yaml").contents.ground
    assert (model.height, model.ground_frame) == (CAMERA_HEIGHT, "base_link")
    assert 1.55 <= model.ranges["person"].size.height <= 1.9
    new = [Room(seed, "scan").write() for seed in range(100, 103)]
    cpod("evaluate", *new, *RECORDED[:2], "--margins", "margins.yaml", "--report", "r.html")
    assert Path("r.html").read_text().count("and the points of /scan") == 4


def test_inspect_says_what_each_topic_is_good_for(cpod):
    said = cpod("inspect", Room(0, "depth").write(), Room(1, stated_frame="lidar").write()).out
    for use in (
        "the camera's pose: 0.80 m above base_link",
        "positions for labels, and live depth: 80x60",
        "odometry, which moves sweeps",
        "points; but no transform from 'lidar' to 'camera'",
    ):
        assert use in said


@pytest.mark.slow
def test_kittis_sweeps_give_the_positions_of_its_hidden_3d_labels(shared, tmp_path):
    found = positions.figures(*positions.ratios(positions.kitti_bags(shared / "data", tmp_path)))
    assert found["objects"] == 199 and found["of_those_close"] >= 0.95
    assert found["too_far"] <= 0.02 * 199 and found["occluded_median"] > 0.85
