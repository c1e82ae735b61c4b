"""Safety boxes on the ground: as 3D boxes, and as points for a costmap or collision monitor."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import PointCloud2, PointField
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from cpod_ros.boxes import Floats, Size
from cpod_ros.camera import Lens, Mount
from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.errors import CpodError, FrameError
from cpod_ros.ground.bound import bound
from cpod_ros.recordings.cdr import Header
from cpod_ros.ros.outputs.publishers import Outputs, header_message
from cpod_ros.ros.settings import StreamSettings

WALL_THICKNESS_M, WALL_HEIGHT_M = 0.1, 2.0
POINT_HEIGHT_M, POINT_SPACING_M, MIN_POINTS, MAX_POINTS = 0.3, 0.05, 8, 400
MAX_BEARING = math.radians(85)
FIELDS = [
    PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
    for index, name in enumerate("xyz")
]


class View(NamedTuple):
    lens: Lens
    mount: Mount
    tolerances: list[float]  # for each class, in degrees; NaN where it is assumed


class Obstacles:
    """Each object becomes a wall, square to the camera's heading, that it cannot be in front of."""

    def __init__(self, node: Node, settings: StreamSettings) -> None:
        self._settings = settings
        self._tf: Any = None
        if not settings.camera_height:
            try:
                import tf2_ros
            except ImportError as error:
                raise CpodError(
                    "ground needs camera_height, since tf2_ros is not installed"
                ) from error
            self._tf = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._tf, node)
        self.promise = "none: no frame yet"

    def advertise(self, outputs: Outputs) -> None:
        self._boxes = outputs.add(Detection3DArray, "obstacles")
        self._cloud = outputs.add(PointCloud2, "obstacle_points")

    def view(self, header: Header, margins: Margins, info: Any, size: Size | None) -> View:
        """Raises without the camera's geometry. Publish nothing then: no points mean no danger."""
        try:
            lens, mount = self._lens(info, margins, size), self._mount(header.frame_id)
        except FrameError as error:
            self.promise = f"none: {error}"
            raise
        return View(lens, mount, self._tolerances(margins, lens, mount))

    def publish(
        self, header: Header, result: SafetyBoxes, ids: Sequence[str], margins: Margins, view: View
    ) -> None:
        found, settings, (lens, mount, tolerances) = result.detections, self._settings, view
        calibrated = np.array(tolerances)[margins.groups_of(found)]
        bounds = bound(
            found.xyxy, result.xyxy, lens, mount, calibrated, settings.pitch_tolerance,
            settings.max_range,
        )  # fmt: skip
        sideways = bounds.distance[:, None] * np.tan(
            bounds.bearings.clip(-MAX_BEARING, MAX_BEARING)
        )
        stamped = header_message(header, settings.ground_frame)
        self._cloud.publish(_cloud(stamped, bounds.distance, sideways, mount))
        boxes = Detection3DArray(header=stamped)
        for row, name in enumerate(found.classes):
            box = _wall(bounds.distance[row], sideways[row], mount)
            box.header, box.id = stamped, ids[row]
            hypothesis = box.results[0].hypothesis
            hypothesis.class_id, hypothesis.score = name, float(found.score[row])
            boxes.detections.append(box)
        self._boxes.publish(boxes)

    def close(self) -> None:
        if self._tf:
            self._listener.unregister()

    def _tolerances(self, margins: Margins, lens: Lens, mount: Mount) -> list[float]:
        """Also words the promise that follows from them."""
        model = margins.contents.ground
        calibrated = model.tolerance_deg if model and model.fits(lens, mount) else {}
        parts = [model.promise] if model and calibrated else []
        if model and not calibrated:
            parts.append("The calibrated tolerance is for another lens or pose.")
        if assumed := [name for name in margins.classes if name not in calibrated]:
            parts.append(
                f"For {', '.join(assumed)} the distance rests on your assumption that slope and "
                f"pitch stay within {self._settings.pitch_tolerance:g} degrees."
            )
        self.promise = " ".join(parts)
        return [calibrated.get(name, math.nan) for name in margins.classes]

    def _lens(self, info: Any, margins: Margins, size: Size | None) -> Lens:
        """From camera_info; where there is none or it is not calibrated, from the margins file."""
        model = margins.contents.ground
        if info is not None and (any(info.k) or not model):
            try:
                lens, source = Lens.from_camera_info(info, self._settings.rectified), "camera_info"
            except ValidationError as error:
                raise FrameError(f"camera_info: {error.errors()[0]['msg']}") from error
        elif model:
            lens, source = model.lens, "the margins' lens"
        else:
            raise FrameError("no camera_info yet, and the margins hold no lens")
        if size and size != lens.size:
            raise FrameError(f"{source} is for {lens.size}, but the image is {size}")
        return lens

    def _mount(self, frame_id: str) -> Mount:
        s = self._settings
        if not self._tf:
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


def _on_ground(ahead: Any, left: Any, mount: Mount) -> tuple[Any, Any]:
    cos, sin = math.cos(math.radians(mount.yaw)), math.sin(math.radians(mount.yaw))
    return mount.x + ahead * cos - left * sin, mount.y + ahead * sin + left * cos


def _wall(distance: float, sideways: Floats, mount: Mount) -> Detection3D:
    right, left = sideways.tolist()
    box = Detection3D(results=[ObjectHypothesisWithPose()])
    centre, size, nearest = box.bbox.center, box.bbox.size, box.results[0].pose.pose.position
    ahead, half_yaw = float(distance), math.radians(mount.yaw) / 2
    centre.position.x, centre.position.y = _on_ground(
        ahead + WALL_THICKNESS_M / 2, (right + left) / 2, mount
    )
    centre.position.z = WALL_HEIGHT_M / 2
    centre.orientation.z, centre.orientation.w = math.sin(half_yaw), math.cos(half_yaw)
    size.x, size.y, size.z = WALL_THICKNESS_M, left - right, WALL_HEIGHT_M
    nearest.x, nearest.y = _on_ground(ahead, min(max(0.0, right), left), mount)
    return box


def _cloud(header: Any, distance: Floats, sideways: Floats, mount: Mount) -> PointCloud2:
    counts = (
        (np.ptp(sideways, axis=1) / POINT_SPACING_M + 2).clip(MIN_POINTS, MAX_POINTS).astype(int)
    )
    left = np.concatenate(
        [[], *(np.linspace(e[0], e[1], n) for e, n in zip(sideways, counts, strict=True))]
    )
    x, y = _on_ground(np.repeat(distance, counts), left, mount)
    points = np.column_stack([x, y, np.full(len(x), POINT_HEIGHT_M)]).astype("<f4")
    cloud = PointCloud2(header=header, height=1, width=len(points), fields=FIELDS, is_dense=True)
    cloud.point_step, cloud.row_step = 12, points.nbytes
    cloud.data.frombytes(points.tobytes())
    return cloud
