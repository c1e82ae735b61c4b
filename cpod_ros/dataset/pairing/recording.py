"""What is known of one bag once it has been read. Each frame is used, or counted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cpod_ros.core.appearance import Appearance
from cpod_ros.core.boxes import Detections, Size
from cpod_ros.dataset.pairing.geometry import FrameGeometry, Survey
from cpod_ros.dataset.pairing.video_check import Footage
from cpod_ros.images.compression import Compression
from cpod_ros.images.encodings import digest_of, size_of
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.video import Arrival
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.text import printable


@dataclass(frozen=True, slots=True)
class RecordedFrame:
    """One message of the camera, or of a recorded detector."""

    stamp: int
    time: int  # of recording; finds its message again
    size: Size | None = None
    digest: str = ""  # of its image, if a model is to see it
    detections: Detections | None = None
    compression: Compression | None = None

    @classmethod
    def of(cls, arrival: Arrival[int]) -> "RecordedFrame":
        header, image = arrival.read()
        size = size_of(image)
        compression = Compression.of(image, size)
        return cls(header.stamp, arrival.time, size, digest_of(image), compression=compression)

    def labelled(self, labels: Annotation, bag: Path, is_silent: bool) -> "LabelledFrame":
        labels = labels.in_pixels(self.size, f"{bag}, frame at {self.stamp}")
        known = self.stamp, self.time, self.size, self.digest, self.detections, self.compression
        return LabelledFrame(*known, labels=labels, is_silent=is_silent)


@dataclass(frozen=True, slots=True)
class LabelledFrame(RecordedFrame):
    labels: Annotation = field(kw_only=True)
    appearance: Appearance | None = None
    is_silent: bool = False  # the recorded detector did not answer it, so it missed all in it
    geometry: FrameGeometry | None = None  # where distances are wanted, and the pose is known
    unplaced: Sequence[str] = ()  # of each label: why a sensor or the ground gave it no position


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    image_topic: str | None
    detections_topic: str | None
    frames: Sequence[LabelledFrame]  # the labelled ones, by stamp
    others: Sequence[RecordedFrame]  # the unlabelled ones, by stamp
    failures: Sequence[str]  # what is wrong with each bad frame that may have had labels
    damaged_others: Sequence[str]  # and with each that had none
    left_out: Counter[str]  # sound frames, by what they are
    runs_on: tuple[int, int]  # nanoseconds that the bag has before and after its messages
    footage: Footage
    survey: Survey | None = None  # where distances are wanted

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

    def keeping(self, frames: Sequence[LabelledFrame], the_rest_are: str) -> "Recording":
        gone = Counter({the_rest_are: len(self.frames) - len(frames)})
        return replace(self, frames=frames, left_out=self.left_out + gone)

    def failing(self, frames: Sequence[LabelledFrame], causes: Iterable[str]) -> "Recording":
        """With only these frames, and a cause for each of the rest."""
        return replace(self, frames=frames, failures=[*self.failures, *causes])

    def why_unusable(self) -> RecordingError | None:
        if self.frames:
            return None
        cause = next(iter(self.failures), "none is left")
        return RecordingError(f"{self.path}: has no usable labelled frame: {cause}")


@dataclass(frozen=True)
class Place:
    """Where a bag lies in its drive."""

    drive: Path  # the drive's first bag
    shift: int = 0  # to add to its stamps, for clips that were each imported to the same start


def describe(recordings: Sequence[Recording]) -> str:
    first, *more = recordings
    return f"{first.path} and {len(more)} more" if more else str(first.path)
