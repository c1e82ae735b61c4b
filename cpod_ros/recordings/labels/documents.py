"""Which format a JSON or XML file is in."""

from collections.abc import Callable
from pathlib import Path

from cpod_ros.recordings.labels.formats import bdd100k, coco, cvat, label_studio, voc
from cpod_ros.recordings.labels.parsing.json_file import TOP, folded, read_sections
from cpod_ros.recordings.labels.parsing.xml_file import read_elements
from cpod_ros.recordings.labels.reading import Reading


def json_reader(path: Path) -> Callable[[Path, Reading], None] | None:
    for section, entries in read_sections(path):
        first = next(entries, None)
        keys = folded(first).keys() if isinstance(first, dict) else set[str]()
        if section in ("images", "annotations"):
            return coco.read
        if section == TOP and "data" in keys:
            return label_studio.read
        if section in (TOP, "frames") and keys & {"name", "objects"}:
            return bdd100k.read
        if section in ("labels", "objects") and (first is None or "category" in keys):
            return bdd100k.read
    return None


def read_xml(path: Path, reading: Reading) -> bool:
    """Whether it is in a format of labels."""
    elements = read_elements(path)
    reader = {"annotation": voc.read, "annotations": cvat.read}.get(next(elements).tag)
    if reader:
        reader(elements, path, reading)
    return reader is not None
