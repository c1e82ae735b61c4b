"""What every reader fills: frames, kept within a memory budget, and a ledger of all else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from cpod_ros.core.boxes import Size
from cpod_ros.labels.annotation import Annotation, Label
from cpod_ros.labels.census import Census
from cpod_ros.labels.names import ROBOFLOW_SUFFIX, SUFFIXES, NameIndex, copies_error, key_of
from cpod_ros.messages.cdr import MAX_BOXES
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files import MEGABYTE
from cpod_ros.support.ledger import Ledger

MAX_FRAME = 2_000_000
MAX_ENTRY = 16 * MEGABYTE  # of one image, task, track or object in a JSON or XML file
ENTRY_TOO_LARGE = f"an entry is larger than the limit of {MAX_ENTRY // MEGABYTE} MB"
MAX_MEMORY = 2048 * MEGABYTE  # within the census's limit, only long texts reach it
# Measured, and rounded up. A loose entry is one that is not yet part of a frame's arrays.
FRAME_BYTES, BOX_BYTES, LOOSE_BYTES, CHARACTER_BYTES = 1400, 130, 330, 4


@dataclass(frozen=True)
class LabelledSpan:
    """Which frames of a video were labelled, counted from 0. Those without a box are empty."""

    frames: range
    deleted: frozenset[int] = frozenset()
    is_by_time: bool = False  # the tool counted steps of time, which need not be the video's frames

    def __contains__(self, number: int) -> bool:
        return number in self.frames and number not in self.deleted

    def check_length(self, length: int, labels: Path, video: Path) -> None:
        """A count by time is rounded, so it may be one off."""
        if self.is_by_time and abs(len(self.frames) - length) > 1:
            raise RecordingError(
                f"{labels}: counts {len(self.frames):,} frames, but {video} has {length:,}. Label "
                "Studio counts at the frameRate of its Video tag, 24 unless set, which must be "
                "the video's"
            )


@dataclass(frozen=True)
class LabelSet:
    """Frames by the key of their image's name, or, in a sequence, by number counted from 0.

    A table whose frame numbers could also be images' names has both.
    """

    path: Path
    named: dict[str, Annotation]
    numbered: dict[int, Annotation]
    first_number: int = 0  # what the format calls the first frame
    timeline: LabelledSpan | None = None  # if the file states one
    videos: dict[str, "LabelSet"] = field(default_factory=dict)  # by key, even if just this one

    def timeline_of(self, length: int = 0) -> LabelledSpan:
        """Where none is stated, all is labelled up to the last box, or for a known `length`."""
        return self.timeline or LabelledSpan(range(max(max(self.numbered, default=-1) + 1, length)))

    def of_video(self, name: str) -> "LabelSet | None":
        """The name may lack the prefix of an upload."""
        key = NameIndex(self.path, self.videos).match([name]).get(name)
        return self.videos[key] if key else None


@dataclass(frozen=True)
class ImageInfo:
    size: Size | None = None
    is_relative: bool = False
    attributes: dict[str, str] = field(default_factory=dict)


class Reading:
    def __init__(self, path: Path) -> None:
        self.path, self.ledger = path, Ledger(path)
        self.named: dict[str, Annotation] = {}
        self.numbered: dict[int, Annotation] = {}
        self.videos: dict[str, LabelSet] = {}
        self.first_number = 0
        self.by_folder: dict[Path, Any] = {}  # what a format has found out about each
        self._memory = self._frames = self._boxes = 0

    @property
    def is_empty(self) -> bool:
        return not (self.named or self.numbered or self.videos)

    def add(self, name: str, labels: Sequence[Label], info: ImageInfo | None = None) -> None:
        key = key_of(name)
        if key in self.named:
            if ROBOFLOW_SUFFIX.search(SUFFIXES.sub("", name.casefold())):
                raise copies_error(self.path, name, f"another {key}")
            raise RecordingError(f"{self.path}: labels two images by the name {key}")
        self.named[key] = self._annotation(name, labels, info or ImageInfo())

    def add_file(self, file: Path, labels: Iterable[Label], info: ImageInfo | None = None) -> None:
        """A file that has its image's name."""
        boxes = list(islice(labels, MAX_BOXES + 1))
        if len(boxes) > MAX_BOXES:
            raise RecordingError(f"{file}: has too many boxes; the limit is {MAX_BOXES:,}")
        self.add(file.name, boxes, info)

    def add_numbered(
        self, frame: int, labels: Sequence[Label], info: ImageInfo | None = None
    ) -> None:
        if not self.first_number <= frame <= MAX_FRAME:
            raise RecordingError(
                f"{self.path}: frame {frame} is outside {self.first_number} to {MAX_FRAME:,}"
            )
        annotation = self._annotation(f"frame {frame}", labels, info or ImageInfo())
        self.numbered[frame - self.first_number] = annotation

    def add_video(
        self, name: str, labels: dict[int, list[Label]], timeline: LabelledSpan, info: ImageInfo
    ) -> None:
        """`labels` are by frame, counted from 0."""
        if (key := key_of(name)) in self.videos:
            raise RecordingError(f"{self.path}: labels two videos by the name {key}")
        if not timeline.frames or timeline.frames.start < 0 or timeline.frames[-1] > MAX_FRAME:
            raise RecordingError(f"{self.path}, {name}: its frames are outside 0 to {MAX_FRAME:,}")
        labels.setdefault(timeline.frames[-1], [])
        numbered = {
            frame: self._annotation(f"frame {frame + self.first_number}", labels.pop(frame), info)
            for frame in sorted(labels.keys() - timeline.deleted)
        }
        self.videos[key] = LabelSet(self.path, {}, numbered, self.first_number, timeline)

    def hold(self, *texts: str) -> None:
        """Makes room for one loose entry with these texts."""
        self._spend(LOOSE_BYTES + CHARACTER_BYTES * sum(map(len, texts)))

    def finish(self) -> LabelSet:
        if self.videos and (self.named or self.numbered):
            raise RecordingError(f"{self.path}: labels both videos and images; export each apart")
        if self.is_empty:
            causes = str(self.ledger)
            raise RecordingError(f"{self.path}: has no labels{causes and '; '}{causes}")
        if not self._boxes:
            frames = self.named or self.numbered or self.videos
            self.ledger.note("found no box, so all frames are empty", min(frames), self._frames)
        self.ledger.report()
        if len(self.videos) == 1:
            return replace(next(iter(self.videos.values())), videos=self.videos)
        return LabelSet(self.path, self.named, self.numbered, self.first_number, None, self.videos)

    def _annotation(self, name: str, labels: Sequence[Label], info: ImageInfo) -> Annotation:
        annotation = Annotation.of(labels, f"{self.path}, {name}")
        if "" in annotation.boxes.names:
            raise RecordingError(f"{self.path}, {name}: a box's class has an empty name")
        self._frames, self._boxes = self._frames + 1, self._boxes + len(labels)
        Census(self._frames, self._boxes).check(self.path)
        characters = sum(map(len, (name, *annotation.boxes.names, *annotation.ids)))
        self._spend(FRAME_BYTES + BOX_BYTES * len(labels) + CHARACTER_BYTES * characters)
        for attribute in info.attributes.items():
            self.hold(*attribute)
        return replace(
            annotation, size=info.size, is_relative=info.is_relative, attributes=info.attributes
        )

    def _spend(self, memory: int) -> None:
        self._memory += memory
        if self._memory > MAX_MEMORY:
            raise RecordingError(
                f"{self.path}: its labels need more than the limit of {MAX_MEMORY // MEGABYTE} MB "
                "of memory; split it"
            )
