"""Which image a label belongs to, although labelling tools rename files."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from cpod_ros.images.encodings import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from cpod_ros.support.errors import RecordingError

_IMAGE_TYPES = "|".join(suffix[1:] for suffix in IMAGE_SUFFIXES)
_VIDEO_TYPES = "|".join(suffix[1:] for suffix in VIDEO_SUFFIXES)
SUFFIXES = re.compile(rf"(?<=.)(\.({_IMAGE_TYPES}|{_VIDEO_TYPES}|txt|xml)){{1,3}}$")
# Roboflow makes NAME_jpg.rf.HASH of NAME.jpg, and does so again at each further export.
ROBOFLOW_SUFFIX = re.compile(rf"(_({_IMAGE_TYPES})){{0,3}}[.-]rf[.-][0-9a-z]+(?=$|_)")
# Label Studio adds one on upload, and another when it exports images.
UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}(-|__)")
_COPY = r"(aug(mented)?[_-]?\d{0,3}|[hv]?flip(ped)?|mirrored|rot(ated?)?_?(90|180|270)|copy)"
COPY_MARK = re.compile(rf"^{_COPY}[_-]|[ _-]{{1,3}}{_COPY}$")


def key_of(name: str) -> str:
    """An image's name without folder, suffix, letter case or Roboflow's hash."""
    name = unicodedata.normalize("NFC", name).strip().casefold()
    return ROBOFLOW_SUFFIX.sub("", SUFFIXES.sub("", name.replace("\\", "/").rpartition("/")[2]))


def without_upload_prefixes(key: str) -> list[str]:
    """What the name may have been. BDD100K's names and dates only look as if they had a prefix."""
    names = [key]
    while len(names) < 3 and (prefix := UPLOAD_PREFIX.match(names[-1])):
        names.append(names[-1][prefix.end() :])
    return names


def side_file(folder: Path, name: str) -> Path | None:
    """Such as classes.txt, which Windows also finds as Classes.txt or classes.TXT."""
    stem, dot, suffix = name.rpartition(".")
    spellings = (name, name.capitalize(), stem + dot + suffix.upper(), name.upper())
    return next((folder / each for each in spellings if (folder / each).is_file()), None)


def copies_error(path: Path, first: str, second: str) -> RecordingError:
    return RecordingError(
        f"{path}: {first} and {second} look like copies of one frame, and only the original "
        "is a fair sample; export without augmentation, or rename them if they are different frames"
    )


def refuse_marked_copies(path: Path, keys: Iterable[str]) -> None:
    """Such as frame and frame_aug1."""
    originals: dict[str, str] = {}
    for key in keys:
        if (other := originals.setdefault(COPY_MARK.sub("", key), key)) != key:
            raise copies_error(path, other, key)


class NameIndex:
    """The keys of a label file. A name as it stands always wins over a renamed one."""

    def __init__(self, path: Path, keys: Collection[str]) -> None:
        self._path, self._keys = path, keys
        self._by_original: dict[str, list[str]] = defaultdict(list)
        for key in keys:
            for name in without_upload_prefixes(key):
                self._by_original[_plain(name)].append(key)

    def match(self, images: Collection[str]) -> dict[str, str]:
        """For the key of each image that has labels, the key of its labels."""
        exact = {image: image for image in images if image in self._keys}
        renamed = {}
        for image in (image for image in images if image not in exact):
            free = [key for key in self._candidates(image) if key not in exact]
            if len(free) > 1:
                raise copies_error(self._path, free[0], free[1])
            if free:
                renamed[image] = free[0]
        return exact | renamed

    def _candidates(self, image: str) -> list[str]:
        """A prefix comes off one side only: 20240101-cam is not 20240102-cam."""
        return self._by_original.get(_plain(image)) or [
            key
            for name in map(_plain, without_upload_prefixes(image)[1:])
            for key in self._by_original.get(name, ())
            if _plain(key) == name
        ]


def _plain(name: str) -> str:
    """Uploads replace spaces and punctuation."""
    return re.sub(r"[\W_]+", "-", name).strip("-")
