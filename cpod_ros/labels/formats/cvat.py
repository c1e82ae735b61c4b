"""CVAT's own XML: for images, or for video, where each object is a track."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from cpod_ros.labels.annotation import Label
from cpod_ros.labels.census import Census, census_of_frames, count_values
from cpod_ros.labels.formats.base import FileFormat
from cpod_ros.labels.parsing import shapes
from cpod_ros.labels.parsing.masks import around_counts
from cpod_ros.labels.parsing.values import as_id, is_set, track_of
from cpod_ros.labels.parsing.xml_file import image_size, number, read_elements
from cpod_ros.labels.reading import MAX_FRAME, ImageInfo, LabelledSpan, Reading
from cpod_ros.labels.tracks import Keyframe, Track, labels_by_frame
from cpod_ros.support.errors import RecordingError

CUBOID_CORNERS = [f"{corner}{face}" for face in "12" for corner in ("tl", "tr", "bl", "br")]
NO_AREA = "shapes with no area, such as points, skeletons and tags"
SHAPES = [b"<box", b"<poly", b"<ellipse", b"<mask", b"<cuboid"]
FRAME_OF_SHAPE = re.compile(rb" frame=[\"'](\d+)")


@dataclass(frozen=True)
class Meta:
    """What <meta> says, as text: an export for images needs none of it."""

    tasks: int = 0
    video: str = ""
    start: str = ""
    stop: str = ""
    length: str = ""  # how many frames were labelled
    step: str = ""
    width: str = ""
    height: str = ""

    @classmethod
    def of(cls, meta: Element) -> "Meta":
        tags = ["source", "start_frame", "stop_frame", "size", "frame_filter"]
        tags += ["original_size/width", "original_size/height"]
        texts = (meta.findtext(f".//{tag}", "").strip() for tag in tags)
        return cls(len(meta.findall(".//task")), *texts)

    def frames(self, last_shown: int, path: Path) -> range:
        """Their numbers are the video's own, whatever the start and the step."""
        start, stop, length, step = (
            int(number(text or "0", path))
            for text in (self.start, self.stop, self.length, self.step.rpartition("=")[2])
        )
        step = max(step, 1)
        last = max(start + (length - 1) * step if length else stop, last_shown)
        if not 0 <= start <= last <= MAX_FRAME:
            raise RecordingError(f"{path}: its frames are outside 0 to {MAX_FRAME:,}")
        return range(start, last + 1, step)


def census(path: Path) -> Census:
    found = census_of_frames(path, b"<image", SHAPES)
    if found.frames or not found.objects:
        return found
    by_frame = count_values(path, FRAME_OF_SHAPE)
    return Census(len(by_frame), found.objects, max(by_frame.values(), default=0))


def read(path: Path, reading: Reading) -> bool:
    entries = read_elements(path)
    if next(entries).tag != "annotations":
        return False
    census(path).check(path)
    meta, tracks, has_every_frame = Meta(), [], False
    for entry in entries:
        if entry.tag == "image":
            _add_image(entry, path, reading)
        elif entry.tag == "track":
            tracks.append(_track(entry, path, reading))
            has_every_frame = has_every_frame or _has_interpolated_shapes(entry, path)
        elif entry.tag == "meta":
            meta = Meta.of(entry)
        elif entry.tag != "version":
            reading.ledger.leave_out("entries that are no image or track", f"<{entry.tag}>")
    if any(track.keyframes for track in tracks):
        _add_video(tracks, has_every_frame, meta, path, reading)
    return True


def _add_image(image: Element, path: Path, reading: Reading) -> None:
    name = image.get("name", "")
    place = f"{path}, {name}"
    objects: dict[tuple[object, str], list[shapes.Box]] = defaultdict(list)
    ids: dict[tuple[object, str], str] = {}
    for index, shape in enumerate(image):
        if box := _box(shape, place):
            # The parts of an object that something cuts in two are grouped.
            group = as_id(shape.get("group_id")) if shape.tag in ("polygon", "mask") else ""
            key = index if group in ("", "0") else group, _class_of(shape, place)
            objects[key].append(box)
            attributes = {each.get("name", ""): each.text for each in shape}
            ids[key] = ids.get(key) or track_of(shape.attrib, attributes)
        else:
            reading.ledger.leave_out(NO_AREA, f"<{shape.tag}> on {name}")
    labels = [
        Label(key[1], parts[0] if len(parts) == 1 else shapes.around_boxes(parts), ids[key])
        for key, parts in objects.items()
    ]
    reading.add(name, labels, ImageInfo(image_size(image.get("width"), image.get("height"), place)))


def _track(track: Element, path: Path, reading: Reading) -> Track:
    place, keyframes = f"{path}, track {track.get('id')}", list[Keyframe]()
    for shape in track:
        if is_set(shape.get("outside"), f"{place}: outside"):  # marks where the object has left
            box = keyframes[-1].box if keyframes else None
            with suppress(RecordingError):  # its shape only says which way the object went
                box = _box(shape, place) or box
            if box:
                keyframes.append(Keyframe(int(number(shape.get("frame"), place)), box, False))
        elif keyframe := _keyframe(shape, place):
            keyframes.append(keyframe)
        else:
            reading.ledger.leave_out(NO_AREA, f"<{shape.tag}> in track {track.get('id')}")
    name, track_id = _class_of(track, place), as_id(track.get("id"))
    reading.hold(name, track_id)
    return Track.of(name, track_id, keyframes, place)


def _keyframe(shape: Element, place: str) -> Keyframe | None:
    """A box keeps its rotation apart, as that is interpolated by itself."""
    degrees = number(shape.attrib.pop("rotation", "") or "0", place) if shape.tag == "box" else 0
    box = _box(shape, place)
    return Keyframe(int(number(shape.get("frame"), place)), box, degrees=degrees) if box else None


def _has_interpolated_shapes(track: Element, path: Path) -> bool:
    return not all(is_set(shape.get("keyframe", "1"), f"{path}: keyframe") for shape in track)


def _add_video(
    tracks: list[Track], has_every_frame: bool, meta: Meta, path: Path, reading: Reading
) -> None:
    if meta.tasks > 1:
        raise RecordingError(f"{path}: has the tracks of {meta.tasks} tasks; export each by itself")
    drawn = {each.frame for track in tracks for each in track.keyframes if each.is_shown}
    frames = meta.frames(max(drawn, default=0), path)
    if strays := [frame for frame in drawn if frame not in frames]:
        raise RecordingError(
            f"{path}: has a shape in frame {min(strays)}, but its task starts at frame "
            f"{frames.start} and has a step of {frames.step}; export it as 'CVAT for images'"
        )
    tracks = [
        _ended(track) if has_every_frame or not _skips_frames(track, frames.step) else track
        for track in tracks
    ]
    labels = labels_by_frame(tracks, frames, path)
    # CVAT's own export fills in every frame, but for those that were deleted from the task.
    deleted = frozenset(labels.keys() - drawn if has_every_frame else ())
    info = ImageInfo(image_size(meta.width, meta.height, path))
    reading.add_video(meta.video or path.name, labels, LabelledSpan(frames, deleted), info)


def _skips_frames(track: Track, step: int) -> bool:
    return any(a.is_shown and b.frame - a.frame > step for a, b in pairwise(track.keyframes))


def _ended(track: Track) -> Track:
    """A track that has a shape for each of its frames ends with the last."""
    last = [each._replace(goes_on=False) for each in track.keyframes[-1:]]
    return replace(track, keyframes=[*track.keyframes[:-1], *last])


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


FORMAT = FileFormat("CVAT", ".xml", read, per_image=True, census=census)
