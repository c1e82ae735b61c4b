"""What is known of one bag once it has been read. Each frame is used, or counted."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from cpod_ros.boxes import Detections, Size
from cpod_ros.errors import RecordingError
from cpod_ros.offline.pairing.video_check import Looks
from cpod_ros.recordings.annotation import Annotation
from cpod_ros.text import printable


@dataclass(slots=True)
class RecordedFrame:
    """One message of the camera, or of a recorded detector."""

    stamp: int
    time: int  # of recording; finds its message again
    size: Size | None = None
    digest: str = ""  # of its image, if a model is to see it
    detections: Detections | None = None


@dataclass(slots=True)
class LabelledFrame(RecordedFrame):
    labels: Annotation = field(kw_only=True)
    appearance: tuple[float, ...] = ()
    is_silent: bool = False  # the recorded detector did not answer it, so it missed all in it


@dataclass(eq=False)
class Recording:
    path: Path
    image_topic: str | None
    detections_topic: str | None = None
    frames: list[LabelledFrame] = field(default_factory=list)  # the labelled ones, by stamp
    others: list[RecordedFrame] = field(default_factory=list)  # the unlabelled ones, by stamp
    damaged_others: list[str] = field(default_factory=list)  # what is wrong with further such
    runs_on: tuple[int, int] = (0, 0)  # nanoseconds that the bag has before and after its messages
    looks: Looks = field(default_factory=Looks)
    bad_frames: int = 0
    first_failure: str = ""
    left_out: Counter[str] = field(default_factory=Counter)  # sound frames, by what they are

    @property
    def name(self) -> str:
        return printable(self.path.resolve().name)

    @property
    def unlabelled(self) -> int:
        return len(self.others) + len(self.damaged_others)

    @property
    def silent_frames(self) -> int:
        return sum(frame.is_silent for frame in self.frames)

    @property
    def stamps(self) -> list[int]:
        return sorted(frame.stamp for frame in (*self.frames, *self.others))

    @property
    def answered_stamps(self) -> list[int]:
        """Of the frames that have a message of the camera or the recorded detector."""
        answered = (frame for frame in self.frames if not frame.is_silent)
        return sorted(frame.stamp for frame in (*answered, *self.others))

    def count_failure(self, cause: object) -> None:
        self.bad_frames += 1
        self.first_failure = self.first_failure or str(cause)

    def check_usable(self) -> None:
        if not self.frames:
            cause = self.first_failure or "none is left"
            raise RecordingError(f"{self.path}: has no usable labelled frame: {cause}")
