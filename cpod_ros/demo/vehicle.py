"""The simulated vehicle: its camera, its size and its brakes."""

from dataclasses import dataclass

import numpy as np

from cpod_ros.core.camera import Lens, Mount
from cpod_ros.demo.constants import FPS
from cpod_ros.demo.painting import CAMERA_HEIGHT_M, FOCAL_PX, HEIGHT, HORIZON_PX, WIDTH
from cpod_ros.guard.braking import Corridor
from cpod_ros.guard.rule import SpeedRule

LENS = Lens(size=(WIDTH, HEIGHT), focal=(FOCAL_PX, FOCAL_PX), centre=(WIDTH / 2, HORIZON_PX))
MOUNT = Mount(CAMERA_HEIGHT_M)
PERIOD_S = 1 / FPS
# A decision is made one frame after its image was taken, and acts for one more.
LATENCY_S = PERIOD_S
ACCELERATION = 1.5  # m/s²
# The camera sees the ground from 4 m on, so the vehicle must stop with that much before it.
RULE = SpeedRule(
    Corridor(width=2.0, bumper_x=2.0, length=12.0),
    top_speed=8.0,
    braking=3.0,
    reaction=PERIOD_S,
    standoff=2.5,
    approach_speed=0.0,
    crawl_speed=0.3,
    timeout=5.0,
)
PARAMETERS = f"""\
# The simulated vehicle, for safety_node and guard_node.
safety_node:
  ros__parameters:
    ground: true  # turn safety boxes into distances
    camera_height: {MOUNT.height}  # m
    # For the simulation only. Its clock waits for each frame, however busy the machine is.
    use_sim_time: true
    timeout: {RULE.timeout}
    deadline: {RULE.timeout}
guard_node:
  ros__parameters:
    top_speed: {RULE.top_speed}  # m/s
    corridor_width: {RULE.corridor.width}  # m
    bumper_x: {RULE.corridor.bumper_x}  # m ahead of the camera
    trusted_range: {RULE.corridor.length}  # m from the bumper within which the detector is reliable
    standoff: {RULE.standoff}  # m to keep between bumper and obstacle
    braking: {RULE.braking}  # m/s²
    reaction: {RULE.reaction}  # s
    # For the simulation only.
    use_sim_time: true
    timeout: {RULE.timeout}
    rate: 100.0
"""


@dataclass
class Vehicle:
    """Goes straight ahead at its cruising speed, or at the limit if that is lower."""

    cruise: float
    speed: float
    travelled: float = 0.0

    def go_on(self, limit: float) -> None:
        """For the time of one frame."""
        wanted = min(limit, self.cruise) - self.speed
        change = float(np.clip(wanted, -RULE.braking * PERIOD_S, ACCELERATION * PERIOD_S))
        self.travelled += (self.speed + change / 2) * PERIOD_S
        self.speed += change
