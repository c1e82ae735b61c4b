"""`--labels`: find, for labels in a file, the frames in the bags that they belong to."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cpod_ros.bags.bag import Bag
from cpod_ros.bags.decoding import boxes_of, image_of
from cpod_ros.images.orientation import ORIENTATIONS
from cpod_ros.labels.annotation import IMAGE_NAME, ORIENTATION, Annotation
from cpod_ros.labels.any_format import read_labels
from cpod_ros.labels.names import NameIndex, copies_error, key_of, without_upload_prefixes
from cpod_ros.labels.reading import LabelSet
from cpod_ros.messages import message_types
from cpod_ros.messages.video import holds_a_frame
from cpod_ros.support.errors import FrameError, RecordingError
from cpod_ros.support.files import read_names
from cpod_ros.support.ledger import Ledger

MANIFEST, PRELABELS = "frames.list", "prelabels.json"
SAMPLE_NAME = re.compile(r"(.+)__(\d{1,20})(?!\d)")

MAX_NAME_BYTES = 230  # a file name has 255, and a sample adds its stamp and a suffix


def recording_name(path: Path) -> str:
    path = path.resolve()
    path = path.parent if path.name == "metadata.yaml" else path
    name = re.sub(r"[^\w-]+", "-", path.stem if path.is_file() else path.name).casefold()
    whole = name.encode()
    if len(whole) <= MAX_NAME_BYTES:
        return name
    digest = hashlib.sha256(whole).hexdigest()[:8]
    return f"{whole[: MAX_NAME_BYTES - 9].decode(errors='ignore')}-{digest}"


def sample_name(path: Path, stamp: int) -> str:
    return f"{recording_name(path)}__{stamp:019d}"


def check_distinct_names(bags: Sequence[Path]) -> None:
    for name, count in Counter(map(recording_name, bags)).items():
        if count > 1:
            raise RecordingError(f"{count} bags are named {name}, so labels cannot tell them apart")


class ExternalLabels:
    def __init__(self, path: Path, bags: Sequence[Path]) -> None:
        self.path = path
        self._labels = labels = read_labels(path)
        self._named, self._is_numbered = labels.named, bool(labels.numbered)
        around = [path, *path.resolve().parents[:3]]
        sample = next((folder for folder in around if (folder / MANIFEST).is_file()), None)
        self.prelabels: dict[str, Annotation] = {}
        if sample and (sample / PRELABELS).is_file():
            self.prelabels = read_labels(sample / PRELABELS).named
        if self._is_numbered and sample:
            self._number_by_manifest(sample / MANIFEST)
        if self._is_numbered and len(bags) > 1:
            self._is_numbered = False
            if not self._named and not labels.videos:
                raise RecordingError(
                    f"{path}: counts frames by number, so it needs one bag, or to lie in the "
                    f"folder of `cpod sample`, beside {MANIFEST}"
                )
        self._index = NameIndex(path, self._named)
        self._sampled = _by_recording(path, self._named, {recording_name(bag) for bag in bags})
        if self._sampled or labels.videos:
            check_distinct_names(bags)
        self.unused = set(self._named)
        self._used_by: dict[str, Path] = {}

    def for_bag(
        self, bag: Bag, topic: str, attributes: dict[int, dict[str, str]]
    ) -> dict[int, Annotation]:
        """Labels by header stamp: from a sample's names, imported files' names, or by number."""
        ledger = Ledger(self.path)
        labels = self._by_name(bag.path, attributes)
        if not labels and self._is_numbered:
            labels, self.unused = _by_number(self._labels, bag, topic, attributes, ledger), set()
        elif not self._named and (videos := self._labels.videos):
            if not (video := self._labels.of_video(recording_name(bag.path))):
                raise NoLabelsForBag(
                    f"{self.path}: labels no video with the name of {bag.path}, but such as "
                    f"{min(videos)}"
                )
            labels = _by_number(video, bag, topic, attributes, ledger)
        if not labels:
            raise NoLabelsForBag(
                f"{self.path}: labels no frame of {bag.path}; expected names like "
                f"{sample_name(bag.path, 0)}.jpg and found {next(iter(self._named), 'numbers')}"
            )
        ledger.report()
        return labels

    def _by_name(self, bag: Path, attributes: dict[int, dict[str, str]]) -> dict[int, Annotation]:
        images = {s: key_of(own[IMAGE_NAME]) for s, own in attributes.items() if IMAGE_NAME in own}
        matches = self._index.match(set(images.values()))
        keys = {stamp: matches[image] for stamp, image in images.items() if image in matches}
        for key, count in Counter(keys.values()).items():
            if count > 1:
                raise RecordingError(f"{bag}: has several images named {key}, or copies of it")
            if (other := self._used_by.setdefault(key, bag)) != bag:
                raise RecordingError(
                    f"{bag}: has an image named {key}, and so has {other}; {self.path} can only "
                    "label one of them"
                )
        labels = {s: _with_orientation(self._named[key], attributes[s]) for s, key in keys.items()}
        # A sample's images are the stored pixels, without an EXIF tag.
        sampled = self._sampled.get(recording_name(bag), {})
        self.unused -= {*keys.values(), *sampled.values()}
        return labels | {stamp: self._named[key] for stamp, key in sampled.items()}

    def _number_by_manifest(self, manifest: Path) -> None:
        names, timeline = read_names(manifest), self._labels.timeline_of()
        timeline.check_length(len(names), self.path, manifest)
        if timeline.frames[-1] >= len(names) + timeline.is_by_time:
            raise RecordingError(
                f"{self.path}: has more frames than the {len(names)} in {manifest}"
            )
        timeline, empty = self._labels.timeline_of(len(names)), Annotation.empty()
        self._named = {
            key_of(name): self._labels.numbered.get(number, empty)
            for number, name in enumerate(names)
            if number in timeline
        }
        self._is_numbered = False


class NoLabelsForBag(RecordingError):
    """No error while other bags have some: a small sample can miss a bag."""


def _by_number(
    labels: LabelSet, bag: Bag, topic: str, attributes: dict[int, dict[str, str]], ledger: Ledger
) -> dict[int, Annotation]:
    stamps, timeline, empty = _stamps(bag, topic), labels.timeline_of(), Annotation.empty()
    timeline.check_length(len(stamps), labels.path, bag.path)
    for number, frame in labels.numbered.items():
        if number >= len(stamps) or stamps[number] is None:
            place = f"frame {number + labels.first_number}"
            ledger.leave_out(f"labelled frames that {bag.path} lacks", place)
            ledger.leave_out("their boxes", place, len(frame.boxes))
    if timeline.frames[-1] >= len(stamps) + timeline.is_by_time:
        ledger.report()
        raise RecordingError(
            f"{labels.path}: is about {timeline.frames[-1] + 1} frames, but {bag.path} has "
            f"{len(stamps)} on {topic}. Any frame that is missing shifts the labels after it; if "
            "only the bag's end is, delete the labels of those frames"
        )
    return {
        stamp: _with_orientation(labels.numbered.get(number, empty), attributes.get(stamp, {}))
        for number, stamp in enumerate(stamps)
        if stamp is not None and number in timeline
    }


def _by_recording(path: Path, keys: Iterable[str], bags: set[str]) -> dict[str, dict[int, str]]:
    """The keys that are a sample's names, whatever a tool has put around them."""
    sampled: dict[str, dict[int, str]] = {}
    for key in keys:
        if found := SAMPLE_NAME.match(key):
            recording = next((n for n in without_upload_prefixes(found[1]) if n in bags), found[1])
            other = sampled.setdefault(recording, {}).setdefault(int(found[2]), key)
            if other != key and recording in bags:
                raise copies_error(path, other, key)
    return sampled


def _with_orientation(labels: Annotation, attributes: dict[str, str]) -> Annotation:
    for orientation in ORIENTATIONS:
        if attributes.get(ORIENTATION) == str(orientation):
            return replace(labels, orientation=orientation)
    return labels


def _stamps(bag: Bag, topic: str) -> list[int | None]:
    """In order. A message that cannot be read keeps its place, or later labels would shift."""
    places: list[tuple[int, bool]] = []
    is_boxes = bag.topics[topic].type not in message_types.CAMERAS
    for _, data in bag.read(topic):
        try:
            if is_boxes:
                places.append((boxes_of(bag, topic, data).header.stamp, False))
            elif holds_a_frame((message := image_of(bag, topic, data))[1]):
                places.append((message[0].stamp, False))
        except FrameError:
            places.append((places[-1][0] if places else -1, True))
    return [None if is_unreadable else stamp for stamp, is_unreadable in sorted(places)]
