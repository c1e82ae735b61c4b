"""What is kept of a bag's poses and sweeps. The points themselves would not fit in memory."""

from dataclasses import dataclass

from cpod_ros.core.boxes import Floats
from cpod_ros.core.camera import Lens, Mount
from cpod_ros.core.positions import Source


@dataclass(frozen=True, slots=True)
class SweepPlace:
    topic: str
    time: int  # of recording; finds its message again
    to_camera: Floats
    gap_ms: float  # between its stamp and the frame's
    is_in_time: bool  # it is of the frame's moment, or odometry has moved it there


@dataclass(frozen=True, slots=True)
class FrameGeometry:
    mount: Mount
    ranges: SweepPlace | None = None  # that gave the labels their positions
    depth: SweepPlace | None = None  # that a node with live depth would have used


@dataclass(frozen=True)
class Survey:
    """One bag's camera, and where its labels' positions came from."""

    lens: Lens
    camera_frame: str
    ground_frame: str
    rectified: bool
    sources: tuple[Source, ...]
