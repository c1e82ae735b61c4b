"""The topics that the guard reads."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from vision_msgs.msg import Detection3DArray

from cpod_ros.ground.walls import Walls
from cpod_ros.guard.braking import Corridor
from cpod_ros.guard.senders import Senders
from cpod_ros.guard.source import SourceHistory
from cpod_ros.guard.source_status import SENDER_KEY, SourceStatus
from cpod_ros.messages.cdr import NANOSECONDS
from cpod_ros.ros.transport.receiver import Letter, Mailbox
from cpod_ros.support.errors import CpodError, one_line
from cpod_ros.support.text import printable


class StatusTopic(Mailbox):
    """Not latched: the last status of a dead node must not count."""

    def __init__(self, node: Node, topic: str) -> None:
        super().__init__(node, DiagnosticStatus, topic)
        self._senders = Senders()

    def take(self) -> list[Letter]:
        letters = super().take()
        for letter in letters:
            name = _values_of(letter.message).get(SENDER_KEY, "")
            self._senders.hear(letter.arrival, name, letter.number)
        return letters

    def is_shared(self, now: float) -> bool:
        return self._senders.are_several(now, self.count_publishers())


class SourceTopics:
    """One camera's promise and obstacles."""

    def __init__(self, node: Node, name: str, corridor: Corridor, ground_frame: str) -> None:
        self.name, self._ground_frame = name, ground_frame
        self.history = SourceHistory(name, corridor)
        try:
            self._promise = StatusTopic(node, f"{name}/promise")
            self._obstacles = Mailbox(node, Detection3DArray, f"{name}/obstacles")
        except Exception as error:  # rclpy's errors for a bad name share no base class
            raise CpodError(f"parameter sources: '{name}': {one_line(error)}") from error

    def catch_up(self) -> None:
        """In the order of sending. Walls are taken first, so no earlier status is left behind."""
        obstacles, statuses = self._obstacles.take(), self._promise.take()
        for letter in sorted([*statuses, *obstacles], key=lambda each: each.sent):
            if isinstance(letter.message, DiagnosticStatus):
                self._on_status(letter.arrival, letter.message)
            else:
                self._on_obstacles(letter.arrival, letter.message)

    def shared_topic(self, now: float) -> str:
        """The one that has several publishers, if any has."""
        if self._promise.is_shared(now):
            return self._promise.topic
        # A dead node leaves a publisher on both topics.
        if self._obstacles.count_publishers() > max(self._promise.count_publishers(), 1):
            return self._obstacles.topic
        return ""

    def _on_status(self, arrival: float, status: DiagnosticStatus) -> None:
        level, text = status.level[0], printable(status.message)
        self.history.on_status(arrival, SourceStatus.read(level, text, _values_of(status)))

    def _on_obstacles(self, arrival: float, obstacles: Detection3DArray) -> None:
        frame, stamp = obstacles.header.frame_id, obstacles.header.stamp
        if frame != self._ground_frame:
            cause = f"its obstacles are in '{printable(frame)}', not in '{self._ground_frame}'"
            self.history.refuse_walls(cause)
            return
        self.history.on_walls(arrival, stamp.sec * NANOSECONDS + stamp.nanosec, walls_of(obstacles))


def _values_of(status: DiagnosticStatus) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}


def walls_of(obstacles: Detection3DArray) -> Walls:
    rows = []
    for each in obstacles.detections:
        centre, turn, size = each.bbox.center.position, each.bbox.center.orientation, each.bbox.size
        rows.append((centre.x, centre.y, 2 * np.arctan2(turn.z, turn.w), size.x, size.y))
    is_open = [any(r.pose.covariance[0] for r in each.results) for each in obstacles.detections]
    table = np.reshape(rows, (-1, 5))
    yaw, thickness, width = table[:, 2:].T
    return Walls.from_boxes(table[:, :2], yaw, thickness, width, np.array(is_open, bool))
