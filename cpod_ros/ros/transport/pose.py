"""Where the camera is: as the parameters say, or else as tf2 does."""

from rclpy.node import Node
from rclpy.time import Time

from cpod_ros.camera import Mount
from cpod_ros.errors import CpodError, FrameError
from cpod_ros.ros.settings import StreamSettings


class Pose:
    def __init__(self, node: Node, settings: StreamSettings) -> None:
        self._settings, self._listener = settings, None
        if not settings.camera_height:
            try:
                import tf2_ros
            except ImportError as error:
                raise CpodError(
                    "ground needs camera_height, since tf2_ros is not installed"
                ) from error
            self._tf = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._tf, node)

    def mount(self, frame_id: str) -> Mount:
        s = self._settings
        if not self._listener:
            return Mount(
                s.camera_height, s.camera_pitch, s.camera_roll, s.camera_yaw, s.camera_x, s.camera_y
            )
        if not frame_id or not self._tf.can_transform(s.ground_frame, frame_id, Time()):
            raise FrameError(f"no transform from '{frame_id}' to {s.ground_frame}")
        pose = self._tf.lookup_transform(s.ground_frame, frame_id, Time()).transform
        at, turn = pose.translation, pose.rotation
        if at.z <= 0:
            raise FrameError(f"'{frame_id}' is not above {s.ground_frame}")
        return Mount.from_transform((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))

    def close(self) -> None:
        if self._listener:
            self._listener.unregister()
