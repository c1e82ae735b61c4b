"""`--labels`: find, for labels in a file, the frames in the bags that they belong to."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cpod_ros.errors import FrameError, RecordingError
from cpod_ros.files import read_names
from cpod_ros.recordings import types
from cpod_ros.recordings.annotation import IMAGE_NAME, Annotation
from cpod_ros.recordings.bag import Bag
from cpod_ros.recordings.labels import key_of, read_labels

MANIFEST, PRELABELS = "frames.list", "prelabels.json"
SAMPLE_NAME = re.compile(r"(.+)__(\d{1,20})(?!\d)")


def recording_name(path: Path) -> str:
    path = path.resolve()
    path = path.parent if path.name == "metadata.yaml" else path
    return re.sub(r"[^\w-]+", "-", path.stem if path.is_file() else path.name).casefold()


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
        around = [path, *path.resolve().parents[:3]]
        sample = next((folder for folder in around if (folder / MANIFEST).is_file()), None)
        self.prelabels: dict[str, Annotation] = {}
        if sample and (sample / PRELABELS).is_file():
            self.prelabels = read_labels(sample / PRELABELS).named
        if self._numbered and sample:
            self._number_by_manifest(sample / MANIFEST)
        if self._numbered and len(bags) > 1:
            raise RecordingError(
                f"{path}: counts frames by number, so it needs one bag, or to lie in the "
                f"folder of `cpod sample`, beside {MANIFEST}"
            )
        self._sampled: dict[str, dict[int, str]] = {}
        for key in self._named:
            if found := SAMPLE_NAME.match(key):
                self._sampled.setdefault(found[1], {})[int(found[2])] = key
        if self._sampled:
            check_distinct_names(bags)
        self.unused = set(self._named)

    def for_bag(
        self, bag: Bag, topic: str, attributes: dict[int, dict[str, str]]
    ) -> dict[int, Annotation]:
        """Labels by header stamp: from a sample's names, imported files' names, or by number."""
        if self._numbered:
            stamps = sorted(_stamps(bag, topic))[: max(self._numbered) + 1]
            return {s: self._numbered.get(n, Annotation.empty()) for n, s in enumerate(stamps)}
        keys = {stamp: key_of(values.get(IMAGE_NAME, "")) for stamp, values in attributes.items()}
        keys |= self._sampled.get(recording_name(bag.path), {})
        self.unused -= set(keys.values())
        labels = {stamp: self._named[key] for stamp, key in keys.items() if key in self._named}
        if not labels:
            raise NoLabelsForBag(
                f"{self.path}: labels no frame of {bag.path}; expected names like "
                f"{sample_name(bag.path, 0)}.jpg and found {next(iter(self._named))}"
            )
        return labels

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


def _stamps(bag: Bag, topic: str) -> list[int]:
    stamps = []
    for _, _, data in bag.messages([topic]):
        with suppress(FrameError):
            is_boxes = bag.topics[topic].type == types.BOXES
            header = bag.boxes(topic, data).header if is_boxes else bag.image(topic, data)[0]
            stamps.append(header.stamp)
    return stamps
