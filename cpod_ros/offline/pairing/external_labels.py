"""`--labels`: find, for labels in a file, the frames in the bags that they belong to."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cpod_ros.errors import FrameError, RecordingError
from cpod_ros.files import read_names
from cpod_ros.recordings import message_types
from cpod_ros.recordings.annotation import IMAGE_NAME, ORIENTATION, Annotation
from cpod_ros.recordings.bags.reader import Bag
from cpod_ros.recordings.images.orientation import ORIENTATIONS
from cpod_ros.recordings.images.video import holds_a_frame
from cpod_ros.recordings.labels import key_of, read_labels
from cpod_ros.recordings.labels.names import NameIndex, copies_error, without_upload_prefixes
from cpod_ros.recordings.ledger import Ledger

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
        labels = read_labels(path)
        self._named, self._numbered = labels.named, labels.numbered
        self._first_number = labels.first_number
        around = [path, *path.resolve().parents[:3]]
        sample = next((folder for folder in around if (folder / MANIFEST).is_file()), None)
        self.prelabels: dict[str, Annotation] = {}
        if sample and (sample / PRELABELS).is_file():
            self.prelabels = read_labels(sample / PRELABELS).named
        if self._numbered and sample:
            self._number_by_manifest(sample / MANIFEST)
        if self._numbered and len(bags) > 1:
            self._numbered = {}
            if not self._named:
                raise RecordingError(
                    f"{path}: counts frames by number, so it needs one bag, or to lie in the "
                    f"folder of `cpod sample`, beside {MANIFEST}"
                )
        self._index = NameIndex(path, self._named)
        self._sampled = _by_recording(path, self._named, {recording_name(bag) for bag in bags})
        if self._sampled:
            check_distinct_names(bags)
        self.unused = set(self._named)
        self._used_by: dict[str, Path] = {}

    def for_bag(
        self, bag: Bag, topic: str, attributes: dict[int, dict[str, str]]
    ) -> dict[int, Annotation]:
        """Labels by header stamp: from a sample's names, imported files' names, or by number."""
        ledger = Ledger(self.path)
        labels = self._by_name(bag.path, attributes, ledger)
        if not labels and self._numbered:
            labels, self.unused = self._by_number(bag, topic, attributes, ledger), set()
        if not labels:
            raise NoLabelsForBag(
                f"{self.path}: labels no frame of {bag.path}; expected names like "
                f"{sample_name(bag.path, 0)}.jpg and found {next(iter(self._named), 'numbers')}"
            )
        ledger.report()
        return labels

    def _by_name(
        self, bag: Path, attributes: dict[int, dict[str, str]], ledger: Ledger
    ) -> dict[int, Annotation]:
        images = {s: key_of(own[IMAGE_NAME]) for s, own in attributes.items() if IMAGE_NAME in own}
        matches = self._index.match(set(images.values()))
        keys = {stamp: matches[image] for stamp, image in images.items() if image in matches}
        for key, count in Counter(keys.values()).items():
            if count > 1:
                raise RecordingError(f"{bag}: has several images named {key}, or copies of it")
            if self._used_by.setdefault(key, bag) != bag:
                ledger.note("labels that fit an image in each of several bags", f"{key} in {bag}")
        labels = {s: _with_orientation(self._named[key], attributes[s]) for s, key in keys.items()}
        # A sample's images are the stored pixels, without an EXIF tag.
        sampled = self._sampled.get(recording_name(bag), {})
        self.unused -= {*keys.values(), *sampled.values()}
        return labels | {stamp: self._named[key] for stamp, key in sampled.items()}

    def _by_number(
        self, bag: Bag, topic: str, attributes: dict[int, dict[str, str]], ledger: Ledger
    ) -> dict[int, Annotation]:
        stamps = _stamps(bag, topic)[: max(self._numbered) + 1]
        for number, frame in self._numbered.items():
            if number >= len(stamps) or stamps[number] is None:
                place = f"frame {number + self._first_number}"
                ledger.leave_out(f"labelled frames that {bag.path} lacks", place)
                ledger.leave_out("their boxes", place, len(frame.boxes))
        empty = Annotation.empty()
        return {
            stamp: _with_orientation(self._numbered.get(number, empty), attributes.get(stamp, {}))
            for number, stamp in enumerate(stamps)
            if stamp is not None
        }

    def _number_by_manifest(self, manifest: Path) -> None:
        names = read_names(manifest)
        if max(self._numbered) >= len(names):
            raise RecordingError(
                f"{self.path}: has more frames than the {len(names)} in {manifest}"
            )
        self._named = {
            key_of(name): self._numbered.get(number, Annotation.empty())
            for number, name in enumerate(names)
        }
        self._numbered = {}


class NoLabelsForBag(RecordingError):
    """No error while other bags have some: a small sample can miss a bag."""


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
                places.append((bag.boxes(topic, data).header.stamp, False))
            elif holds_a_frame((message := bag.image(topic, data))[1]):
                places.append((message[0].stamp, False))
        except FrameError:
            places.append((places[-1][0] if places else -1, True))
    return [None if is_unreadable else stamp for stamp, is_unreadable in sorted(places)]
