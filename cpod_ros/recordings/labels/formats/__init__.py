"""Label formats. A new one is a file here that describes itself, and a line in FORMATS."""

from pkgutil import resolve_name

from cpod_ros.recordings.labels.formats.base import Format

# Of those that could read a file, the first gets it.
FORMATS: list[Format] = [
    resolve_name(f"{__name__}.{place}")
    for place in (
        "coco:FORMAT",
        "label_studio:FORMAT",
        "bdd100k:FORMAT",
        "voc:FORMAT",
        "cvat:FORMAT",
        "kitti:OBJECTS",
        "yolo:FORMAT",
        "kitti:TRACKS",
        "mot:FORMAT",
        "named_columns:FORMAT",
    )
]
