"""These need tf2, which has no wheel: they run where ROS is installed."""

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection3DArray

from cpod_ros.images.media import as_raw
from cpod_ros.messages import cdr
from support.crowded_street import drive

tf2_ros = pytest.importorskip("tf2_ros")

IMAGE = as_raw(next(drive(100, 1)).image)
LENS = CameraInfo(width=640, height=360, k=np.array([520.0, 0, 320, 0, 520, 165, 0, 0, 1]))
MOUNT = {"height": 1.5, "x": 2.0, "y": 0.25, "roll": 1.0, "pitch": 3.0, "yaw": 10.0}


def transform(parent, child, at, quaternion, second=0):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp.sec = parent, second
    place, turn = message.transform.translation, message.transform.rotation
    (place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w) = at, quaternion
    return message


def body(second=0):
    turn = Rotation.from_euler("ZYX", [MOUNT[a] for a in ("yaw", "pitch", "roll")], degrees=True)
    at = [MOUNT[axis] for axis in ("x", "y", "height")]
    return transform("base_link", "camera_link", at, turn.as_quat().tolist(), second)


OPTICAL = transform("camera_link", "front_camera", [0.0] * 3, [-0.5, 0.5, -0.5, 0.5])


@pytest.fixture
def frame(peer, street):
    """Starts a node. The result sends a frame, and returns why it had no distances, or these."""

    def start(**parameters):
        files = {"model": street.model, "margins": street.margins}
        peer.start(**files, ground=True, deadline=0, frozen_frames=0, **parameters)
        safety, walls = peer.listen(), peer.listen("obstacles", Detection3DArray)
        states, camera = peer.states(), peer.publisher()
        peer.publisher("camera_info", CameraInfo).publish(LENS)

        def send(frame_id="front_camera"):
            peer.pause(0.5)
            del safety[:], walls[:]
            camera.publish(cdr.write_image(cdr.Header(10**9, frame_id), IMAGE))
            peer.wait(lambda: safety)
            peer.pause(0.3)
            if not walls:
                return states[-1].message
            return [
                (w.bbox.center.position.x, w.bbox.center.position.y) for w in walls[0].detections
            ]

        return send

    return start


def test_tf2_gives_the_distances_that_the_same_pose_as_parameters_gives(peer, frame):
    given = frame(timeout=60, **{f"camera_{name}": value for name, value in MOUNT.items()})()
    peer.namespace += "_tf"
    send = frame(timeout=60)
    assert "no transform" in send()
    tf2_ros.StaticTransformBroadcaster(peer.node).sendTransform([body(), OPTICAL])
    peer.pause(1)
    assert len(given) > 1 and np.allclose(send(), given)
    assert np.allclose(send("/front_camera"), given)
    assert "optical frame" in send("camera_link")
    assert "not above" in send("base_link")
    assert "no transform" in send("")


def test_a_moving_cameras_pose_expires_and_may_come_back_from_an_earlier_time(peer, frame):
    send = frame(timeout=3)
    tf2_ros.StaticTransformBroadcaster(peer.node).sendTransform(OPTICAL)
    joint = tf2_ros.TransformBroadcaster(peer.node)
    peer.wait(joint.pub_tf.get_subscription_count)
    peer.pause(0.5)
    for second in (100, 5):  # as when a bag loops
        joint.sendTransform(body(second))
        assert isinstance(send(), list)
        peer.pause(3)
        assert "no distances" in send()
