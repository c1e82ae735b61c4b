"""Safety boxes on the ground: as 3D boxes, and as points for a costmap or collision monitor."""

from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from vision_msgs.msg import Detection3DArray

from cpod_ros.ground.walls import Walls
from cpod_ros.recordings.cdr import Header
from cpod_ros.ros.outputs.base import Output
from cpod_ros.ros.transport.publishers import header_message
from cpod_ros.step import Answer
from cpod_ros.step.obstacles import obstacles_message

POINT_HEIGHT_M, POINT_SPACING_M, MIN_POINTS, MAX_POINTS = 0.3, 0.05, 8, 400
FIELDS = [
    PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
    for index, name in enumerate("xyz")
]


class Obstacles(Output):
    def advertise(self) -> None:
        if self.settings.ground:
            self._walls = self.publishers.add(Detection3DArray, "obstacles")
            self._cloud = self.publishers.add(PointCloud2, "obstacle_points")

    def on_answer(self, answer: Answer) -> None:
        if answer.walls:
            header = Header(answer.header.stamp, self.settings.ground_frame)
            self._walls.publish(obstacles_message(header, answer))
            self._cloud.publish(_cloud(header_message(header), answer.walls))


def _cloud(header: Any, walls: Walls) -> PointCloud2:
    counts = (walls.widths / POINT_SPACING_M + 2).clip(MIN_POINTS, MAX_POINTS).astype(int)
    along = (
        np.linspace(ends[0], ends[1], count) for ends, count in zip(walls.ends, counts, strict=True)
    )
    xy = np.concatenate([np.empty((0, 2)), *along])
    points = np.column_stack([xy, np.full(len(xy), POINT_HEIGHT_M)]).astype("<f4")
    cloud = PointCloud2(header=header, height=1, width=len(points), fields=FIELDS, is_dense=True)
    cloud.point_step, cloud.row_step = 12, points.nbytes
    cloud.data.frombytes(points.tobytes())
    return cloud
