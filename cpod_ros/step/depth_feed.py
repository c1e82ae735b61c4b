"""The latest depth images of a camera, and the one that serves a frame."""

import math
from collections import deque
from typing import Any

from cpod_ros.core.boxes import Detections, heights
from cpod_ros.core.transforms import Transforms
from cpod_ros.ground.view import View
from cpod_ros.images.encodings import CompressedImage, RawImage
from cpod_ros.messages.cdr import Header
from cpod_ros.promises.distance.allowances import LiveDepth
from cpod_ros.ranging.points import Points, to_camera
from cpod_ros.ranging.sweeps import DepthLenses, Sweep, depth_sweep
from cpod_ros.support.errors import FrameError

SAME_SCENE = 0.05  # by which the boxes' heights may jitter
KEPT_IMAGES = 20  # a slow detector answers a frame long after its depth image came


class DepthFeed:
    """Images are decoded as they come, on the caller's thread, so that no frame waits for that."""

    def __init__(self, transforms: Transforms, is_expected: bool = True) -> None:
        """It is also expected once an image has come."""
        self._transforms, self.is_expected = transforms, is_expected
        self.info: Any = None  # the sensor_msgs/CameraInfo beside the depth topic
        self._sweeps: deque[tuple[Header, Sweep]] = deque(maxlen=KEPT_IMAGES)
        self._camera: tuple[View, str, bool] | None = None
        self._too_early: tuple[Header, RawImage | CompressedImage] | None = None
        self._last = b"", 0.0  # the latest image's depths, and the boxes' heights when they came
        self.failure = "no depth image has come"

    def take(self, header: Header, image: RawImage | CompressedImage) -> None:
        self.is_expected = True
        if not self._camera:  # whose lens an aligned image shares
            self._too_early = header, image
            return
        view, camera_frame, rectified = self._camera
        try:
            lenses = DepthLenses(self.info, view.lens, camera_frame, rectified)
            self._sweeps.append((header, depth_sweep(header, image, lenses)))
            self.failure = ""
        except FrameError as error:
            self.failure = f"a depth image cannot be used: {error}"

    def points(
        self, frame: Header, found: Detections, view: View, rectified: bool, calibrated: LiveDepth
    ) -> Points:
        """Raises unless there is an image as good as those of the calibration."""
        self._camera = view, frame.frame_id, rectified
        if early := self._too_early:
            self._too_early = None
            self.take(*early)
        sweeps = self._sweeps.copy()  # another thread adds to them
        nearest = min(sweeps, key=lambda each: abs(each[0].stamp - frame.stamp), default=None)
        if not nearest or abs(nearest[0].stamp - frame.stamp) > calibrated.latest_ms * 1e6:
            late = f"no depth image is stamped within {calibrated.latest_ms:g} ms of the frame"
            raise FrameError(self.failure or late)
        header, sweep = nearest
        self._check_alive(sweep, found)
        matrix, is_in_time = to_camera(self._transforms, frame, header)
        if calibrated.needs_odometry and not is_in_time:
            raise FrameError("there is no odometry to move the depth image to the frame's moment")
        points = Points.of(sweep, matrix, view.lens, view.mount)
        if points.sunken_m > 0:
            raise FrameError("the depth image puts the floor under the ground, so it reads too far")
        return points

    def _check_alive(self, sweep: Sweep, found: Detections) -> None:
        """A driver that hangs may go on sending its last image, with new stamps."""
        content, tall = sweep.xyz[2].tobytes(), float(heights(found.xyxy).sum())
        if content != self._last[0]:
            self._last = content, tall
        elif not math.isclose(tall, self._last[1], rel_tol=SAME_SCENE):
            raise FrameError("the depth image stays the same while the camera's boxes change")
