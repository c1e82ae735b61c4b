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
    """How to read the bags.

    Args:
        topics: which to read.
        labels: a file or folder, if they are not in the bags.
        class_map: renames or joins classes, as {"van": "car"}.
        frames: your word that they are independent "stills", "video", or separate "drives".
        skip_bad: leave out a bad bag, and record that.
        cache, jobs, scheduler: keep detections; detect in local workers, or on a Dask cluster.
        drift: calibrate the drift monitor, for which the model sees every frame.
        teacher, teacher_frames: a model whose boxes stand in for labels, and in how many frames.

    >>> inputs = Inputs(class_map={"van": "car"}, jobs=2)
    """

    topics: Topics = field(default_factory=Topics)
    labels: Path | str | None = None
    class_map: dict[str, str] = field(default_factory=dict)
    frames: FrameKind = "auto"
    skip_bad: bool = False
    cache: bool = True
    jobs: Annotated[int, Field(ge=1)] = 1
    scheduler: str | None = None
    drift: bool = True
    teacher: Detector | None = None
    teacher_frames: Annotated[int, Field(ge=1)] = 1000

    def __post_init__(self) -> None:
        renamed = {canonical(old): canonical(new) for old, new in self.class_map.items()}
        object.__setattr__(self, "class_map", renamed)
        if self.teacher and (self.labels or self.topics.truth):
            raise CpodError("--teacher makes the labels, so it takes no --labels or --truth-topic")

    def detecting(self, detector: Detector) -> Detecting:
        return Detecting(detector, self.cache, self.jobs, self.scheduler)
