"""Which topics to read, and how their stamps are paired."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from cpod_ros.step.network_pixels import network_input
from cpod_ros.support.arguments import checked
from cpod_ros.support.errors import CpodError


@checked
@dataclass(frozen=True)
class Topics:
    """Which of a bag's topics to read.

    Args:
        image, truth: the camera's and the labels'; by default found by their type.
        detections: recorded boxes, which stand in for a model.
        stamp_tolerance_ms: how far a label's stamp may be off.
        dropped_frames: a labelled frame without recorded boxes was dropped, not missed.
        boxes_in: such as "640x640", if the recorded boxes are in their network's pixels.
        ranges: the lidar or depth camera that gives labels their positions, or "none".

    >>> topics = Topics(detections="/detections")
    """

    image: str | None = None
    truth: str | None = None
    detections: str | None = None
    stamp_tolerance_ms: Annotated[float, Field(ge=0)] = 0.0
    dropped_frames: bool = False
    boxes_in: str = ""
    ranges: str | None = None

    def __post_init__(self) -> None:
        if self.boxes_in:
            network_input(self.boxes_in)
        if self.boxes_in and not self.detections:
            raise CpodError("--boxes-in is about recorded boxes, so it needs --detections-topic")

    def check_source(self, model: object) -> None:
        if (model is None) == (self.detections is None):
            raise CpodError(
                "give either --model or --detections-topic (in Python, a Detector or "
                "Topics(detections=...))"
            )
