"""Safety boxes on the ground: as 3D boxes, and as points for a costmap or collision monitor."""

import math
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from cpod_ros.boxes import Floats
from cpod_ros.camera import Mount
from cpod_ros.ros.outputs.base import Output
from cpod_ros.ros.transport.publishers import header_message
from cpod_ros.step import Answer

WALL_THICKNESS_M, WALL_HEIGHT_M = 0.1, 2.0
POINT_HEIGHT_M, POINT_SPACING_M, MIN_POINTS, MAX_POINTS = 0.3, 0.05, 8, 400
MAX_BEARING = math.radians(85)
FIELDS = [
    PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
    for index, name in enumerate("xyz")
]


class Obstacles(Output):
    """Each object becomes a wall, square to the camera's heading, that it cannot be in front of."""

    def advertise(self) -> None:
        if self.settings.ground:
            self._walls = self.publishers.add(Detection3DArray, "obstacles")
            self._cloud = self.publishers.add(PointCloud2, "obstacle_points")

    def on_answer(self, answer: Answer) -> None:
        if answer.view is None or answer.distances is None:
            return
        found, mount = answer.boxes.detections, answer.view.mount
        distance = answer.distances.distance
        bearings = answer.distances.bearings.clip(-MAX_BEARING, MAX_BEARING)
        sideways = distance[:, None] * np.tan(bearings)
        header = header_message(answer.header, self.settings.ground_frame)
        self._cloud.publish(_cloud(header, distance, sideways, mount))
        walls = Detection3DArray(header=header)
        for row, name in enumerate(found.classes):
            wall = _wall(distance[row], sideways[row], mount)
            wall.header, wall.id = header, answer.ids[row]
            hypothesis = wall.results[0].hypothesis
            hypothesis.class_id, hypothesis.score = name, float(found.score[row])
            walls.detections.append(wall)
        self._walls.publish(walls)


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
