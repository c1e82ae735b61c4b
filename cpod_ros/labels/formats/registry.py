"""Label formats. A new one is a file here that describes itself, and a line in FORMATS."""

from cpod_ros.labels.formats import (
    bdd100k,
    coco,
    cvat,
    kitti,
    label_studio,
    mot,
    named_columns,
    voc,
    yolo,
)
from cpod_ros.labels.formats.base import Format

# Of those that could read a file, the first gets it.
FORMATS: list[Format] = [
    coco.FORMAT,
    label_studio.FORMAT,
    bdd100k.FORMAT,
    voc.FORMAT,
    cvat.FORMAT,
    kitti.OBJECTS,
    yolo.FORMAT,
    kitti.TRACKS,
    mot.FORMAT,
    named_columns.FORMAT,
]
