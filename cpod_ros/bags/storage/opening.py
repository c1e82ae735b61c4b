"""Open the files of a ROS 1 or ROS 2 bag, whole or damaged, and never write beside them."""

import logging
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from cpod_ros.bags.storage.base import END_OF_TIME, count_of
from cpod_ros.bags.storage.part import NothingWhole, Part
from cpod_ros.support.errors import CpodError, RecordingError
from cpod_ros.support.files import BAG_METADATA, MEGABYTE, bag_parts, natural_order, read_yaml

log = logging.getLogger(__name__)

MAX_METADATA_BYTES = 16 * MEGABYTE
PACKED = ".zstd"


@dataclass(frozen=True)
class Metadata:
    """What the recorder meant to write. It only shows what is missing: the files have the facts."""

    names: list[str]
    count: int


def open_parts(path: Path, stack: ExitStack) -> tuple[list[Part], int]:
    """The files that can be read, and how many more there should be."""
    if not path.exists():
        raise RecordingError(f"{path}: no such file or folder")
    if path.is_dir() or path.name == BAG_METADATA:
        return _open_folder(path if path.is_dir() else path.parent, stack)
    if not path.is_file():
        raise RecordingError(f"{path}: not a bag (a .bag, .db3 or .mcap file, or a folder)")
    return [_open_best([path], stack)], 0


def _open_folder(folder: Path, stack: ExitStack) -> tuple[list[Part], int]:
    metadata = _read_metadata(folder / BAG_METADATA)
    listed = metadata.names if metadata else []
    versions = defaultdict(list)
    for file in bag_parts(folder):
        versions[file.name.removesuffix(PACKED)].append(file)
    if not versions:
        raise RecordingError(f"{folder}: not a readable bag: it has no .db3 or .mcap file")
    names = [path.name for path in natural_order(map(Path, versions))]
    names = listed if sorted(listed) == sorted(names) else names
    parts, failures = {}, []
    for name in names:
        try:
            parts[name] = _open_best(versions[name], stack)
        except NothingWhole as error:
            failures.append(error)
    if failures and not any(map(count_of, parts.values())):
        raise failures[0]
    for failure in failures:
        log.warning("Left out %s", failure)
    lost = len({*listed, *names} - parts.keys())
    if metadata:
        _leave_out_copies(parts, listed)
    _report(folder, metadata, parts)
    return list(parts.values()), lost


def _open_best(versions: list[Path], stack: ExitStack) -> Part:
    """Packing or unpacking that was cut short leaves both x.db3 and x.db3.zstd."""
    parts, failures = [], []
    for file in versions:
        try:
            parts.append(Part(file, stack))
        except NothingWhole as error:
            failures.append(error)
        if parts and not parts[-1].damage:
            break
    if not parts:
        raise failures[0]
    best = max(parts, key=lambda part: (count_of(part), not part.damage))
    if best.damage:
        log.warning("%s", best.damage)
    return best


def _read_metadata(path: Path) -> Metadata | None:
    try:
        stated = read_yaml(path, MAX_METADATA_BYTES)["rosbag2_bagfile_information"]
        names = [Path(name).name.removesuffix(PACKED) for name in stated["relative_file_paths"]]
        return Metadata(names, int(stated["message_count"]))
    except (CpodError, OSError, KeyError, TypeError, ValueError):
        return None


def _leave_out_copies(parts: dict[str, Part], listed: list[str]) -> None:
    """An unlisted file may be a backup, or a conversion, of a listed one."""
    originals = [part for name, part in parts.items() if name in listed]
    for name, part in list(parts.items()):
        if name not in listed and any(
            count_of(part) == count_of(other) and _times(part) == _times(other)
            for other in originals
        ):
            log.warning("Left out %s: it is a copy of another file", parts.pop(name).path)


def _times(part: Part) -> list[int]:
    messages = part.messages([topic.name for topic in part.topics], 0, END_OF_TIME)
    return [time for _, time, _ in messages]


def _report(folder: Path, metadata: Metadata | None, parts: dict[str, Part]) -> None:
    count = sum(map(count_of, parts.values()))
    read = f"{folder}: read {count} whole messages from {len(parts)} files"
    if not metadata:
        log.warning("%s; it has no readable %s", read, BAG_METADATA)
        return
    missing = [name for name in metadata.names if name not in parts]
    unlisted = [name for name in parts if name not in metadata.names]
    if count < metadata.count or missing or unlisted:
        stated = f"{BAG_METADATA} lists {metadata.count} in {len(metadata.names)}"
        if not count:
            raise RecordingError(f"{read}, where {stated}")
        for title, names in (("missing", missing), ("not listed", unlisted)):
            stated += f"; {title}: {', '.join(names)}" if names else ""
        log.warning("%s, where %s", read, stated)
