"""guard_node: obstacles and promises in; a stop signal and a speed limit out.

It is a process of its own, so that it outlives the detector. It is no certified safety function.
"""

import time
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Bool, Float64, Header
from vision_msgs.msg import Detection3DArray

from cpod_ros.errors import CpodError, one_line
from cpod_ros.ground.braking import Corridor
from cpod_ros.ground.guard import Decision, Rule, Watch, decide
from cpod_ros.ground.walls import Walls
from cpod_ros.monitors.promise_state import ERROR, OK, WARN
from cpod_ros.recordings.cdr import NANOSECONDS
from cpod_ros.ros.outputs.base import messages_of
from cpod_ros.ros.parameters import Parameters
from cpod_ros.ros.run import spin
from cpod_ros.ros.settings import GuardSettings
from cpod_ros.ros.transport.publishers import status_message
from cpod_ros.text import printable

LEAST_LIMIT = 1e-3  # m/s; to Nav2 a limit of 0 means no limit
LOG_PAUSE_S, LINGER_S = 2.0, 0.5


class GuardNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("guard_node", **options)
        declared = Parameters(self)
        declared.declare(GuardSettings)
        s = self._settings = declared.read(GuardSettings)
        about = "For each camera, what comes before /obstacles and /promise."
        sources = declared.declare_one(
            "sources", ["safety_node"], ParameterDescriptor(description=about)
        )
        if not sources or not all(sources):
            raise CpodError("parameter sources: name at least one, such as [/safety_node]")
        if s.trusted_range <= s.standoff:
            raise CpodError("parameter trusted_range: must exceed standoff, or nothing would move")
        refusal = SetParametersResult(successful=False, reason="restart the guard to change it")
        self.add_on_set_parameters_callback(lambda _: refusal)

        corridor = Corridor(s.corridor_width, s.bumper_x, s.trusted_range)
        speeds = s.approach_speed, s.crawl_speed
        rule = Rule(
            corridor, s.braking, s.reaction, s.standoff, *speeds, s.timeout, s.require_horizon
        )
        self._watches = [self._watch(source.rstrip("/"), rule) for source in sources]
        self._nav2 = messages_of("nav2_msgs")
        kinds = {
            "stop": Bool,
            "max_speed": Float64,
            "clearance": Float64,
            "status": DiagnosticStatus,
        }
        kinds["brake"] = TwistStamped if s.stamped_twist else Twist
        kinds |= {"speed_limit": self._nav2.SpeedLimit} if self._nav2 else {}
        self._out = {
            topic: self.create_publisher(kind, f"~/{topic}", 1) for topic, kind in kinds.items()
        }
        # On a steady clock, so that a paused simulation still gets its stop.
        self.create_timer(1 / s.rate, self._decide, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _watch(self, source: str, rule: Rule) -> Watch:
        watch = Watch(source, rule)
        try:
            # Not latched: the last promise of a dead node must not count.
            self.create_subscription(
                DiagnosticStatus, f"{source}/promise", partial(self._on_promise, watch), 10
            )
            self.create_subscription(
                Detection3DArray, f"{source}/obstacles", partial(self._on_obstacles, watch), 1
            )
        except Exception as error:  # rclpy's errors for a bad name share no base class
            raise CpodError(f"parameter sources: '{source}': {one_line(error)}") from error
        return watch

    def _on_promise(self, watch: Watch, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        watch.on_promise(time.monotonic(), printable(status.message), values)

    def _on_obstacles(self, watch: Watch, message: Detection3DArray) -> None:
        frame_id, wanted = message.header.frame_id, self._settings.ground_frame
        if frame_id != wanted:
            watch.refuse_walls(f"its obstacles are in '{printable(frame_id)}', not in '{wanted}'")
            return
        stamp = message.header.stamp
        watch.on_walls(time.monotonic(), stamp.sec * NANOSECONDS + stamp.nanosec, walls_of(message))

    def _decide(self) -> None:
        now, steady = self.get_clock().now(), time.monotonic()
        decision = decide(self._watches, steady, now.nanoseconds)
        self.publish(decision)
        if decision.cause:
            self.get_logger().warning(decision.cause, throttle_duration_sec=LOG_PAUSE_S)

    def say_stop_before_ending(self) -> None:
        """Lingers, since DDS drops a publisher's unread messages once that has gone."""
        self.publish(Decision(0.0, 0.0, "the guard is ending"))
        time.sleep(LINGER_S)

    def publish(self, decision: Decision) -> None:
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._settings.ground_frame)
        self._out["stop"].publish(Bool(data=not decision.speed))
        if not decision.speed:  # a lock alone only withholds commands, and a base keeps its last
            self._out["brake"].publish(
                TwistStamped(header=header) if self._settings.stamped_twist else Twist()
            )
        self._out["max_speed"].publish(Float64(data=decision.speed))
        self._out["clearance"].publish(Float64(data=decision.clearance))
        if self._nav2:
            limit = max(decision.speed, LEAST_LIMIT)
            self._out["speed_limit"].publish(
                self._nav2.SpeedLimit(header=header, speed_limit=limit)
            )
        level = ERROR if not decision.speed else WARN if decision.cause else OK
        self._out["status"].publish(
            status_message(self.get_fully_qualified_name(), level, decision.cause, {})
        )


def walls_of(obstacles: Detection3DArray) -> Walls:
    rows = []
    for each in obstacles.detections:
        centre, turn, size = each.bbox.center.position, each.bbox.center.orientation, each.bbox.size
        rows.append((centre.x, centre.y, 2 * np.arctan2(turn.z, turn.w), size.x, size.y))
    is_open = [any(r.pose.covariance[0] for r in each.results) for each in obstacles.detections]
    table = np.reshape(rows, (-1, 5))
    yaw, thickness, width = table[:, 2:].T
    return Walls.from_boxes(table[:, :2], yaw, thickness, width, np.array(is_open, bool))


def main() -> None:
    spin(GuardNode, end=GuardNode.say_stop_before_ending)


if __name__ == "__main__":
    main()
