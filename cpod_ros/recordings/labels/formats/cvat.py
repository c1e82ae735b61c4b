"""CVAT's own XML: for images, or for video, where each object is a track."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

from cpod_ros.errors import RecordingError
from cpod_ros.recordings.annotation import Label
from cpod_ros.recordings.labels.formats.base import FileFormat
from cpod_ros.recordings.labels.parsing import shapes
from cpod_ros.recordings.labels.parsing.masks import around_counts
from cpod_ros.recordings.labels.parsing.xml_file import image_size, number, read_elements
from cpod_ros.recordings.labels.reading import ImageInfo, Reading

CUBOID_CORNERS = [f"{corner}{face}" for face in "12" for corner in ("tl", "tr", "bl", "br")]
NO_AREA = "shapes with no area, such as points, skeletons and tags"


@dataclass(frozen=True)
class Video:
    """What <meta> says, as text: an export for images needs none of it."""

    is_whole: bool = True
    length: str | None = None
    width: str | None = None
    height: str | None = None

    @classmethod
    def of(cls, meta: Element) -> "Video":
        start, step = (meta.findtext(f".//{tag}", "") for tag in ("start_frame", "frame_filter"))
        is_whole = start.strip() in ("", "0") and step.strip() in ("", "step=1")
        return cls(
            is_whole and len(meta.findall(".//task")) <= 1,
            meta.findtext("*/size"),
            meta.findtext(".//original_size/width"),
            meta.findtext(".//original_size/height"),
        )


def read(path: Path, reading: Reading) -> bool:
    entries = read_elements(path)
    if next(entries).tag != "annotations":
        return False
    video = Video()
    tracked: dict[int, list[Label]] = defaultdict(list)
    for entry in entries:
        if entry.tag == "image":
            _add_image(entry, path, reading)
        elif entry.tag == "track":
            for frame, label in _track(entry, path, reading):
                if frame not in tracked:
                    reading.hold()
                tracked[frame].append(label)
                reading.hold(label.name, label.id)
        elif entry.tag == "meta":
            video = Video.of(entry)
        elif entry.tag != "version":
            reading.ledger.leave_out("entries that are no image or track", f"<{entry.tag}>")
    if tracked:
        _add_video(tracked, video, path, reading)
    return True


def _add_image(image: Element, path: Path, reading: Reading) -> None:
    name = image.get("name", "")
    place = f"{path}, {name}"
    objects: dict[tuple[object, str], list[shapes.Box]] = defaultdict(list)
    for index, shape in enumerate(image):
        if box := _box(shape, place):
            # The parts of an object that something cuts in two are grouped.
            group = shape.get("group_id", "0") if shape.tag in ("polygon", "mask") else "0"
            objects[index if group == "0" else group, _class_of(shape, place)].append(box)
        else:
            reading.ledger.leave_out(NO_AREA, f"<{shape.tag}> on {name}")
    labels = [
        Label(kind, parts[0] if len(parts) == 1 else shapes.around_boxes(parts))
        for (_, kind), parts in objects.items()
    ]
    reading.add(name, labels, ImageInfo(image_size(image.get("width"), image.get("height"), place)))


def _track(track: Element, path: Path, reading: Reading) -> Iterator[tuple[int, Label]]:
    place = f"{path}, track {track.get('id')}"
    for shape in track:
        if shape.get("outside") == "1":  # marks where the object has left
            continue
        if box := _box(shape, place):
            frame = int(number(shape.get("frame"), place))
            yield frame, Label(_class_of(track, place), box, track.get("id", ""))
        else:
            reading.ledger.leave_out(NO_AREA, f"<{shape.tag}> in track {track.get('id')}")


def _add_video(tracked: dict[int, list[Label]], video: Video, path: Path, reading: Reading) -> None:
    if not video.is_whole or reading.named or reading.numbered:
        raise RecordingError(
            f"{path}: its tracks are not of one whole video; export it as 'CVAT for images'"
        )
    info = ImageInfo(image_size(video.width, video.height, path))
    if length := int(number(video.length or "0", path)):
        tracked.setdefault(length - 1, [])
    for frame in sorted(tracked):
        reading.add_numbered(frame, tracked.pop(frame), info)


def _class_of(element: Element, place: str) -> str:
    if not (name := element.get("label")):
        raise RecordingError(f"{place}: a {element.tag} has no label")
    return name


def _box(shape: Element, place: str) -> shapes.Box | None:
    def numbers(keys: Iterable[str]) -> list[float]:
        return [number(shape.get(key), place) for key in keys]

    degrees = number(shape.get("rotation") or "0", place)
    if shape.tag == "box":
        x1, y1, x2, y2 = numbers(("xtl", "ytl", "xbr", "ybr"))
        return shapes.around_rotated((x1, y1, x2, y2), degrees)
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = numbers(("cx", "cy", "rx", "ry"))
        return shapes.around_ellipse(x, y, radius_x, radius_y, degrees)
    if shape.tag not in ("polygon", "polyline", "cuboid", "mask"):
        return None
    if degrees:
        raise RecordingError(f"{place}: a {shape.tag} is rotated in an unknown way")
    if shape.tag == "cuboid":
        return shapes.around(*(numbers(axis + key for key in CUBOID_CORNERS) for axis in "xy"))
    if shape.tag == "mask":
        return _around_mask(shape, place)
    points = [point.split(",") for point in shape.get("points", "").strip("; ").split(";")]
    if any(len(point) != 2 for point in points):
        raise RecordingError(f"{place}: a {shape.tag}'s points are not written as x,y;x,y")
    return shapes.around_points([(number(x, place), number(y, place)) for x, y in points])


def _around_mask(mask: Element, place: str) -> shapes.Box | None:
    left, top, width, height = (
        int(number(mask.get(key), place)) for key in ("left", "top", "width", "height")
    )
    counts = [int(count) for count in re.findall(r"\d{1,12}", mask.get("rle", ""))]
    if width <= 0 or sum(counts) != width * height or sum(counts) > 2**40:
        return left, top, left + width, top + height  # CVAT crops a mask to its object anyway
    box = around_counts(counts, width)
    return box and (left + box[0], top + box[1], left + box[2], top + box[3])


FORMAT = FileFormat("CVAT", ".xml", read, per_image=True)
