"""Where a robot's frames are at each moment, from its tf and odometry messages. It needs no ROS."""

import math
import threading
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from cpod_ros.core.boxes import Floats
from cpod_ros.support.errors import FrameError

SECOND = 10**9
HISTORY_NS = 10 * SECOND
MOST_POSES, MOST_FRAMES = 4000, 2000  # of one joint; of the tree
LOOPED_NS = SECOND  # a pose that is older than the newest by this much starts a new run
HOLD_S = 0.5
# A pose that is held has stopped moving, which odometry must not seem to do.
ODOMETRY_HOLD_NS, ODOMETRY_GAP_NS = 10**7, SECOND // 2
FASTEST_M_S = 100.0  # beyond it, odometry has jumped


class NoTransform(FrameError):
    """Two frames are not connected."""


@dataclass(frozen=True)
class Pose:
    position: tuple[float, ...]
    quaternion: tuple[float, ...]  # x, y, z, w

    @classmethod
    def of(cls, place: Any, turn: Any) -> "Pose | None":
        """None for one that is no pose, which tf2 ignores too."""
        position, quaternion = (place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w)
        is_sound = math.isfinite(sum(position)) and abs(math.hypot(*quaternion) - 1) < 0.05
        return cls(position, quaternion) if is_sound else None

    @cached_property
    def matrix(self) -> Floats:
        *axis, w = self.quaternion
        sine = math.hypot(*axis)
        turn = np.array(axis) * (2 * math.atan2(sine, w) / sine if sine else 0.0)
        return matrix_of(cv2.Rodrigues(turn)[0], self.position)


def matrix_of(rotation: Any, translation: Any) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, translation
    return matrix


class History:
    """The latest poses of one frame that moves."""

    def __init__(self) -> None:
        self._stamps: list[int] = []
        self._poses: list[Pose] = []

    def add(self, stamp: int, pose: Pose) -> None:
        stamps, poses = self._stamps, self._poses
        if stamps and stamp < stamps[-1] - LOOPED_NS:
            del stamps[:], poses[:]
        place = bisect_left(stamps, stamp)
        stamps.insert(place, stamp)
        poses.insert(place, pose)
        old = max(bisect_left(stamps, stamps[-1] - HISTORY_NS), len(stamps) - MOST_POSES)
        del stamps[:old], poses[:old]

    def at(self, stamp: int, hold_ns: float, longest_gap_ns: float) -> Floats:
        """Between two poses that are near enough together; or else the nearest, for `hold_ns`."""
        stamps, after = self._stamps, bisect_left(self._stamps, stamp)
        if 0 < after < len(stamps) and (gap := stamps[after] - stamps[after - 1]) <= longest_gap_ns:
            first, second = (pose.matrix for pose in self._poses[after - 1 : after + 1])
            return _between(first, second, (stamp - stamps[after - 1]) / gap)
        around = range(max(after - 1, 0), min(after + 1, len(stamps)))
        nearest = min(around, key=lambda each: abs(stamps[each] - stamp))
        if abs(apart := stamps[nearest] - stamp) > hold_ns:
            when = "later: the clocks disagree"
            if abs(apart) < HOLD_S * SECOND:
                when = "away, and none nearer"
            elif apart < 0:
                when = "earlier: it is no longer sent, or the clocks disagree"
            raise FrameError(f"is stamped {abs(apart) / SECOND:,.2f} s {when}")
        return self._poses[nearest].matrix


def _between(first: Floats, second: Floats, share: float) -> Floats:
    """As tf2 does: along a line, and about one axis."""
    turn = cv2.Rodrigues(first[:3, :3].T @ second[:3, :3])[0]
    rotation = first[:3, :3] @ cv2.Rodrigues(share * turn)[0]
    return matrix_of(rotation, first[:3, 3] + share * (second[:3, 3] - first[:3, 3]))


def frame_name(frame_id: str) -> str:
    return frame_id.lstrip("/")


def _stamp_of(header: Any) -> int:
    return int(header.stamp.sec * SECOND + header.stamp.nanosec)


class Transforms:
    """It takes messages of rclpy and of bags alike, from any thread."""

    def __init__(self, hold_s: float = HOLD_S) -> None:
        """A moving joint's pose counts for `hold_s` before and after its stamp."""
        self._hold_ns, self._lock = hold_s * SECOND, threading.RLock()
        self._joints: dict[str, tuple[str, Pose | History]] = {}  # by child: its parent, and pose
        self._odometry: tuple[str, History] | None = None  # the frame that it follows
        self._fixed: dict[tuple[str, str], Floats] = {}  # answers that hold at any stamp

    @property
    def frames(self) -> set[str]:
        with self._lock:
            return {*self._joints, *(parent for parent, _ in self._joints.values())}

    def add(self, message: Any, is_static: bool) -> None:
        """A tf2_msgs/TFMessage."""
        with self._lock:
            for each in message.transforms:
                parent, child = frame_name(each.header.frame_id), frame_name(each.child_frame_id)
                pose = Pose.of(each.transform.translation, each.transform.rotation)
                has_room = child in self._joints or len(self._joints) < MOST_FRAMES
                if not (pose and parent and child and has_room) or parent == child:
                    continue
                if is_static:
                    self._joints[child], self._fixed = (parent, pose), {}
                    continue
                known_parent, history = self._joints.get(child, ("", None))
                if known_parent != parent or not isinstance(history, History):
                    self._joints[child], self._fixed = (parent, history := History()), {}
                history.add(_stamp_of(each.header), pose)

    def add_odometry(self, message: Any) -> None:
        """A nav_msgs/Odometry."""
        base = frame_name(message.child_frame_id) or "base_link"
        if pose := Pose.of(message.pose.pose.position, message.pose.pose.orientation):
            with self._lock:
                if not self._odometry or self._odometry[0] != base:
                    self._odometry = base, History()
                self._odometry[1].add(_stamp_of(message.header), pose)

    def between(self, target: str, source: str, stamp: int) -> Floats:
        """The matrix that takes points from `source` to `target`."""
        target, source = frame_name(target), frame_name(source)
        with self._lock:
            if (known := self._fixed.get((target, source))) is not None:
                return known
            ways = [self._way_up(source), self._way_up(target)]
            if not (shared := [frame for frame in ways[0] if frame in ways[1]]):
                raise NoTransform(f"no transform from '{source}' to '{target}'")
            up, down = (way[: way.index(shared[0])] for way in ways)
            matrix = np.asarray(np.linalg.solve(self._along(down, stamp), self._along(up, stamp)))
            if up + down and all(isinstance(self._joints[child][1], Pose) for child in up + down):
                self._fixed[target, source] = matrix
        return matrix

    def across_time(self, target: str, stamp: int, source: str, earlier: int) -> Floats | None:
        """From `source` at another moment, for points that stand still. None without odometry.

        That is the odometry's messages, or else tf's own frame `odom`.
        """
        with self._lock:
            carriers = [self._odometry] if self._odometry else []
            carriers += [
                (child, history)
                for child, (parent, history) in self._joints.items()
                if parent.endswith("odom") and isinstance(history, History)
            ]
            failure = None
            for base, history in carriers:
                try:
                    to_target = self.between(target, base, stamp)
                    from_source = self.between(base, source, earlier)
                    return to_target @ _motion(base, history, stamp, earlier) @ from_source
                except NoTransform:
                    continue
                except FrameError as error:
                    failure = error
        if failure:
            raise failure
        return None

    def _way_up(self, frame: str) -> list[str]:
        way = [frame]
        while (joint := self._joints.get(way[-1])) and joint[0] not in way:
            way.append(joint[0])
        return way

    def _along(self, children: list[str], stamp: int) -> Floats:
        matrix = np.eye(4)
        for child in children:
            parent, pose = self._joints[child]
            if isinstance(pose, Pose):
                matrix = pose.matrix @ matrix
                continue
            try:
                matrix = pose.at(stamp, self._hold_ns, 2 * self._hold_ns) @ matrix
            except FrameError as error:
                raise FrameError(f"the transform from '{child}' to '{parent}' {error}") from error
        return matrix


def _motion(base: str, history: History, stamp: int, earlier: int) -> Floats:
    try:
        now, then = (history.at(s, ODOMETRY_HOLD_NS, ODOMETRY_GAP_NS) for s in (stamp, earlier))
    except FrameError as error:
        raise FrameError(f"the odometry of '{base}' {error}") from error
    motion = np.asarray(np.linalg.solve(now, then))
    if np.linalg.norm(motion[:3, 3]) > FASTEST_M_S * abs(stamp - earlier) / SECOND:
        raise FrameError(f"the odometry of '{base}' jumps")
    return motion
