"""Where the camera is: as the parameters say, or else as tf2 does."""

import time
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from cpod_ros.core.camera import Mount
from cpod_ros.ros.settings import StreamSettings
from cpod_ros.support.errors import CpodError, FrameError

# A camera's body frame, taken for its optical one, looks straight up and would find nothing near.
MOST_UPWARD_DEG = 45


class Pose:
    def __init__(self, node: Node, settings: StreamSettings) -> None:
        self._settings, self._listener = settings, None
        self._stamp, self._first_seen = 0, 0.0  # of the latest transform; on the steady clock
        if not settings.camera_height:
            try:
                import tf2_ros
            except ImportError as error:
                raise CpodError(
                    "ground needs camera_height, since tf2_ros is not installed"
                ) from error
            self._tf, self._tf_error = tf2_ros.Buffer(), tf2_ros.TransformException
            self._listener = tf2_ros.TransformListener(self._tf, node)

    def mount(self, frame_id: str) -> Mount:
        s = self._settings
        if not self._listener:
            return Mount(
                s.camera_height, s.camera_pitch, s.camera_roll, s.camera_yaw, s.camera_x, s.camera_y
            )
        pose = self._latest(frame_id)
        at, turn = pose.translation, pose.rotation
        if at.z <= 0:
            raise FrameError(f"'{frame_id}' is not above {s.ground_frame}")
        mount = Mount.from_transform((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))
        if mount.pitch < -MOST_UPWARD_DEG:
            raise FrameError(f"'{frame_id}' looks at the sky; is it the camera's optical frame?")
        return mount

    def _latest(self, frame_id: str) -> Any:
        ground = self._settings.ground_frame
        try:  # tf2 drops a leading slash from what it hears, but refuses one in a question
            found = self._tf.lookup_transform(ground.lstrip("/"), frame_id.lstrip("/"), Time())
        except self._tf_error as error:
            raise FrameError(f"no transform from '{frame_id}' to {ground}") from error
        # tf2 keeps a moving joint's last pose for ever. A fixed one has stamp 0.
        stamp, now = Time.from_msg(found.header.stamp).nanoseconds, time.monotonic()
        if stamp != self._stamp:
            self._stamp, self._first_seen = stamp, now
        elif stamp and now - self._first_seen > self._settings.timeout:
            self._tf.clear()  # of moving joints, so that earlier stamps count again, as in a loop
            raise FrameError(f"the transform from '{frame_id}' to {ground} is no longer sent")
        return found.transform

    def close(self) -> None:
        if self._listener:
            self._listener.unregister()
