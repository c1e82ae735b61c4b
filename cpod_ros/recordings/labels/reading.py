"""What every reader fills: frames, kept within a memory budget, and a ledger of all else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from cpod_ros.boxes import Size
from cpod_ros.errors import RecordingError
from cpod_ros.files import MEGABYTE
from cpod_ros.recordings.annotation import Annotation, Label
from cpod_ros.recordings.cdr import MAX_BOXES
from cpod_ros.recordings.labels.names import ROBOFLOW_SUFFIX, SUFFIXES, copies_error, key_of
from cpod_ros.recordings.ledger import Ledger

MAX_FRAME = 2_000_000
MAX_ENTRY = 16 * MEGABYTE  # of one image, task, track or object in a JSON or XML file
ENTRY_TOO_LARGE = f"an entry is larger than the limit of {MAX_ENTRY // MEGABYTE} MB"
MAX_MEMORY = 1536 * MEGABYTE
# Measured, and rounded up. A loose entry is one that is not yet part of a frame's arrays.
FRAME_BYTES, BOX_BYTES, LOOSE_BYTES, CHARACTER_BYTES = 1400, 130, 330, 4


@dataclass(frozen=True)
class LabelSet:
    """Frames by the key of their image's name, or, in a sequence, by number counted from 0.

    A table whose frame numbers could also be images' names has both.
    """

    path: Path
    named: dict[str, Annotation]
    numbered: dict[int, Annotation]
    first_number: int = 0  # what the format calls the first frame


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
        self.first_number = 0
        self.by_folder: dict[Path, Any] = {}  # what a format has found out about each
        self._memory = 0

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

    def hold(self, *texts: str) -> None:
        """Makes room for one loose entry with these texts."""
        self._spend(LOOSE_BYTES + CHARACTER_BYTES * sum(map(len, texts)))

    def finish(self) -> LabelSet:
        frames = self.named or self.numbered
        if not frames:
            causes = str(self.ledger)
            raise RecordingError(f"{self.path}: has no labels{causes and '; '}{causes}")
        if not any(len(frame.boxes) for frame in frames.values()):
            self.ledger.note("found no box, so all frames are empty", min(frames), len(frames))
        self.ledger.report()
        return LabelSet(self.path, self.named, self.numbered, self.first_number)

    def _annotation(self, name: str, labels: Sequence[Label], info: ImageInfo) -> Annotation:
        annotation = Annotation.of(labels, f"{self.path}, {name}")
        if "" in annotation.boxes.names:
            raise RecordingError(f"{self.path}, {name}: a box's class has an empty name")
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
                "of memory, which holds 2.5 million boxes or 1 million frames; split it"
            )
