"""Pascal VOC: an XML file an image. A difficult object is an ignore region."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

from cpod_ros.core.classes import IGNORE
from cpod_ros.labels.annotation import Label
from cpod_ros.labels.census import Census, count_words
from cpod_ros.labels.formats.base import FileFormat
from cpod_ros.labels.parsing import shapes
from cpod_ros.labels.parsing.values import is_set, track_of
from cpod_ros.labels.parsing.xml_file import image_size, number, read_elements
from cpod_ros.labels.reading import ImageInfo, Reading
from cpod_ros.support.errors import RecordingError


def census(path: Path) -> Census:
    objects = count_words(path, [b"<object>"])
    return Census(0, objects, objects)


def read(path: Path, reading: Reading) -> bool:
    entries = read_elements(path)
    if next(entries).tag != "annotation":
        return False
    census(path).check(path)
    labels, size = [], None
    for entry in entries:
        if entry.tag == "size":
            size = image_size(entry.findtext("width"), entry.findtext("height"), path)
        for found in entry.iter("object"):
            reading.ledger.leave_out("parts of objects", path.name, len(found.findall("part")))
            if _is_set(found, "deleted", path):
                reading.ledger.leave_out("objects marked as deleted", path.name)
            elif box := _box(found, path):
                labels.append(Label(_class_of(found, path), box, _track(found)))
                reading.hold(labels[-1].name)
            else:
                reading.ledger.leave_out("objects with no box or polygon", path.name)
    # Files get renamed in pairs; the name inside is the one left behind.
    reading.add(path.name, labels, ImageInfo(size))
    return True


def _is_set(entry: Element, flag: str, path: Path) -> bool:
    return is_set(entry.findtext(flag), f"{path}: {flag}")


def _attributes(entry: Element) -> dict[str, str | None]:
    """CVAT's."""
    return {
        each.findtext("name", "").strip().lower(): each.findtext("value")
        for each in entry.iterfind("attributes/attribute")
    }


def _track(entry: Element) -> str:
    return track_of({child.tag: child.text for child in entry}, _attributes(entry))


def _class_of(entry: Element, path: Path) -> str:
    if not (name := (entry.findtext("name") or "").strip()):
        raise RecordingError(f"{path}: an object has no name")
    return IGNORE if _is_set(entry, "difficult", path) else name


def _box(entry: Element, path: Path) -> shapes.Box | None:
    def numbers(shape: str, *keys: str) -> list[float]:
        return [number(entry.findtext(f"{shape}/{key}"), path) for key in keys]

    if entry.find("robndbox/cx") is not None:  # roLabelImg's, with its angle in radians
        x, y, width, height, angle = numbers("robndbox", "cx", "cy", "w", "h", "angle")
        return shapes.around_rotated(shapes.centred(x, y, width, height), math.degrees(angle))
    if entry.find("bndbox/xmin") is not None:
        x1, y1, x2, y2 = numbers("bndbox", "xmin", "ymin", "xmax", "ymax")
        return shapes.around_rotated((x1, y1, x2, y2), _degrees(entry, path))
    # Corners are <x1>, <x_left_top> or <pt><x>, as the tool pleases.
    outlines = [child for child in entry if child.tag in ("polygon", "robndbox", "bndbox")]
    values = [value for outline in outlines for value in outline.iter()]
    xs, ys = ([number(v.text, path) for v in values if v.tag.startswith(axis)] for axis in "xy")
    if outlines and (len(xs) < 2 or len(xs) != len(ys)):
        raise RecordingError(f"{path}: a <{outlines[0].tag}> lacks some of its corners")
    return shapes.around(xs, ys) if outlines else None


def _degrees(entry: Element, path: Path) -> float:
    """CVAT keeps a box's rotation among its attributes. Other tools' angles have no known unit."""
    for tag in ("angle", "rotation", "bndbox/angle", "bndbox/rotation"):
        if number(entry.findtext(tag) or "0", path):
            raise RecordingError(f"{path}: a box is rotated in an unknown way; export it upright")
    return number(_attributes(entry).get("rotation") or "0", path)


FORMAT = FileFormat("Pascal VOC", ".xml", read, per_image=True, census=census)
