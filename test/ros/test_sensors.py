"""tf, odometry and depth images, live."""

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray

from cpod_ros import Camera, Options, calibrate, replay
from cpod_ros.bags.bag import open_bag
from cpod_ros.ros.tools.player import Player, PlayOptions
from support.room import Room
from support.studies.over_time import DETECTOR, INPUTS

KINDS = {
    "/tf_static": TFMessage,
    "/tf": TFMessage,
    "/odom": Odometry,
    "/depth/camera_info": CameraInfo,
    "/depth/image": Image,
}


@pytest.fixture
def play(peer, tmp_path):
    """Starts a node. For each frame of a bag: its walls' distances or None, and its status."""

    def play(margins, bag, topics, dropped=lambda topic, frame: False):
        margins.save(tmp_path / "m.yaml")
        remap = ["depth:=/depth/image", "odom:=/odom"] if "/odom" in topics else []
        peer.start(
            "margin_node", remap, margins=tmp_path / "m.yaml", detector=DETECTOR.name, ground=True,
            deadline=0, timeout=60,
        )  # fmt: skip
        walls, states = peer.listen("obstacles", Detection3DArray), peer.states()
        boxes, detections = peer.listen(), peer.publisher("detections", Detection2DArray)
        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        publishers = {t: peer.node.create_publisher(KINDS[t], t, latched) for t in topics}
        peer.wait(lambda: all(each.get_subscription_count() for each in publishers.values()))
        peer.pause(0.5)
        results = []
        with open_bag(bag) as opened:
            for frame, (time, data) in enumerate(list(opened.read("/detections"))):
                for topic, _, each in opened.messages(topics, time - 10**8 + 1, time + 1):
                    if not dropped(topic, frame):
                        publishers[topic].publish(deserialize_message(each, KINDS[topic]))
                peer.pause(0.5)
                del walls[:], boxes[:]
                detections.publish(bytes(data))
                peer.wait(lambda: boxes)
                status = peer.diagnostics()
                if not status["level"]:
                    peer.wait(lambda: walls)
                found = (
                    [w.results[0].pose.pose.position.x for w in walls[0].detections]
                    if walls
                    else None
                )
                results.append((found, status))
        assert states
        return results

    return play


def calibrated(**how):
    bags = [Room(seed, **how).write() for seed in range(20)]
    return calibrate(bags, DETECTOR, (), Options(score="multiplicative"), INPUTS, camera=Camera())


def replayed(bag, margins):
    return [frame.answer.distances.distance for frame in replay(bag, None, margins, INPUTS.topics)]


def test_play_in_lock_step_waits_for_no_answer_to_a_depth_image(peer, tmp_path):
    calibrated(sensor="aligned").save(tmp_path / "m.yaml")
    remap = ["depth:=/depth/image", "detections:=/detections"]
    peer.start(
        "margin_node", remap, margins=tmp_path / "m.yaml", detector=DETECTOR.name, ground=True
    )
    boxes, options = peer.listen(), PlayOptions(lock_step=f"{peer.name}/safety_boxes")
    peer.wait(lambda: peer.node.count_subscribers("/depth/image"))
    player = Player(peer.node, peer.executor, options)
    player.play([Room(100, "aligned").write()])
    assert (player.frames, player.unanswered, len(boxes)) == (4, 0, 4)


def test_tf_gives_each_frame_its_pose_as_in_replay_and_without_it_there_are_no_walls(play):
    margins, bag = calibrated(sensor=None, nodding=2), Room(100, None, 3, nodding=2).write()
    (none, status), *rest = play(margins, bag, ["/tf"], lambda _, frame: frame == 0)
    assert none is None and "no transform from 'camera' to 'base_link'" in status["message"]
    assert np.allclose([walls for walls, _ in rest], replayed(bag, margins)[1:])


def test_depth_is_moved_by_odometry_as_in_replay_and_when_it_dies_the_camera_goes_on(play):
    how = {"sensor": "depth", "early_ms": 40, "speed": 3}
    margins, room = calibrated(**how), Room(100, frames=3, **how)
    topics = [topic for topic in KINDS if topic != "/tf"]
    *live, (walls, status) = play(
        margins, room.write(), topics, lambda topic, frame: "image" in topic and frame == 2
    )
    assert np.allclose([each for each, _ in live], replayed("room_100", margins)[:2])
    assert {each["depth"] for _, each in live} == {"used"}
    assert status["level"] == 0 and "no depth image is stamped within 50 ms" in status["depth"]
    assert np.allclose(walls, replayed(Room(100, None, 3, speed=3).write(), margins)[2])
