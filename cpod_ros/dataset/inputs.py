"""How the user wants bags to be read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from cpod_ros.core.classes import canonical
from cpod_ros.dataset.detecting.detecting import Detecting
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.detector.detector import Detector
from cpod_ros.support.arguments import checked
from cpod_ros.support.errors import CpodError

FrameKind = Literal["auto", "stills", "video", "drives"]


@checked
@dataclass(frozen=True)
class Inputs:
    """How to read the bags. The flags of `calibrate` and `evaluate`, by the same names."""

    topics: Topics = field(default_factory=Topics)
    labels: Path | str | None = None
    class_map: dict[str, str] = field(default_factory=dict)
    frames: FrameKind = "auto"
    skip_bad: bool = False
    cache: bool = True
    jobs: Annotated[int, Field(ge=1)] = 1
    scheduler: str | None = None
    drift: bool = True  # calibrate the drift monitor, for which the model sees every frame
    teacher: Detector | None = None  # its boxes above its score threshold stand in for labels
    teacher_frames: Annotated[int, Field(ge=1)] = 1000

    def __post_init__(self) -> None:
        renamed = {canonical(old): canonical(new) for old, new in self.class_map.items()}
        object.__setattr__(self, "class_map", renamed)
        if self.teacher and (self.labels or self.topics.truth):
            raise CpodError("--teacher makes the labels, so it takes no --labels or --truth-topic")

    def detecting(self, detector: Detector) -> Detecting:
        return Detecting(detector, self.cache, self.jobs, self.scheduler)
