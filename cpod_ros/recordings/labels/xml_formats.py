"""Pascal VOC (a file an image) and CVAT for images (one file)."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from cpod_ros.boxes import Size
from cpod_ros.classes import IGNORE
from cpod_ros.errors import RecordingError
from cpod_ros.recordings.annotation import Annotation, Label
from cpod_ros.recordings.labels.documents import read_xml


def read(path: Path) -> list[tuple[str, Annotation]]:
    root = read_xml(path)
    if root.tag == "annotation":
        return [_voc(root, path)]
    if root.tag != "annotations":
        raise RecordingError(f"{path}: neither Pascal VOC nor CVAT: it starts with <{root.tag}>")
    if root.find("track") is not None:
        raise RecordingError(f"{path}: holds CVAT tracks; export it as 'CVAT for images'")
    return [_cvat(image, path) for image in root.iter("image")]


def _voc(root: Element, path: Path) -> tuple[str, Annotation]:
    labels = []
    for entry in root.findall("object"):
        corners = (entry.findtext(f"bndbox/{key}") for key in ("xmin", "ymin", "xmax", "ymax"))
        name = (entry.findtext("name") or "").strip()
        if not name:
            raise RecordingError(f"{path}: an object has no name")
        is_difficult = (entry.findtext("difficult") or "").strip().lower() in ("1", "true")
        labels.append(Label(IGNORE if is_difficult else name, [_number(c, path) for c in corners]))
    size = _size(root.findtext("size/width"), root.findtext("size/height"), path)
    # Files get renamed in pairs; the name inside is the one left behind.
    return path.name, replace(Annotation.of(labels, str(path)), size=size)


def _cvat(image: Element, path: Path) -> tuple[str, Annotation]:
    name, labels = image.get("name", ""), []
    for box in image.findall("box"):
        if _number(box.get("rotation", "0"), path) or not box.get("label"):
            raise RecordingError(f"{path}, {name}: each box must be upright and have a label")
        corners = [_number(box.get(key), path) for key in ("xtl", "ytl", "xbr", "ybr")]
        labels.append(Label(box.get("label", ""), corners))
    size = _size(image.get("width"), image.get("height"), path)
    return name, replace(Annotation.of(labels, f"{path}, {name}"), size=size)


def _size(width: str | None, height: str | None, path: Path) -> Size | None:
    sides = _number(width or "0", path), _number(height or "0", path)
    return (int(sides[0]), int(sides[1])) if all(0 < side < 1e9 for side in sides) else None


def _number(text: str | None, path: Path) -> float:
    try:
        return float((text or "").replace(",", "."))
    except ValueError as error:
        raise RecordingError(f"{path}: expected a coordinate, found '{text or ''}'") from error
