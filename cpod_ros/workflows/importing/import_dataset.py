"""`cpod import`: a data set, a video or a folder of images becomes a bag."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from cpod_ros.bags.bag import DETECTIONS_TOPIC
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.core.boxes import Detections, Size
from cpod_ros.core.classes import canonical
from cpod_ros.images import media
from cpod_ros.images.orientation import UPRIGHT
from cpod_ros.labels.annotation import (
    IMAGE_NAME,
    ORIENTATION,
    PHOTOS,
    SEQUENCE,
    SOURCE_KIND,
    Annotation,
)
from cpod_ros.labels.any_format import read_labels
from cpod_ros.labels.detections import read_detections
from cpod_ros.labels.folders import label_files
from cpod_ros.labels.names import NameIndex, key_of
from cpod_ros.labels.reading import LabelSet
from cpod_ros.messages.cdr import NANOSECONDS, BoxMessage, Header
from cpod_ros.support.arguments import checked
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files.protection import protect_inputs
from cpod_ros.support.ledger import Ledger
from cpod_ros.support.progress import progress
from cpod_ros.workflows.importing.frames import Pictures, named_frames, numbered_frames
from cpod_ros.workflows.importing.kitti_sensors import KittiSensors
from cpod_ros.workflows.importing.layout import layout_of

DEFAULT_RATE = 10.0
FRAME_ID = "camera"


@checked
@dataclass(frozen=True)
class ImportOptions:
    """What `import_dataset` cannot find by itself.

    Args:
        labels, images: where they are, if not in the source.
        detections, detection_class: files of a detector's boxes, and a class if they name none.
        with_images, image_size: without images, their width and height.
        raw: write Image, not CompressedImage.
        rate: frames a second; by default the source's, else 10.

    >>> options = ImportOptions(with_images=False, image_size=(1242, 375))
    """

    labels: Path | None = None
    detections: Sequence[Path] = ()
    detection_class: str | None = None
    images: Path | None = None
    with_images: bool = True
    raw: bool = False
    rate: Annotated[float, Field(ge=0.001, le=10_000)] | None = None
    image_size: Size | None = None


@checked
def import_dataset(
    source: Path | str, output: Path | str, options: ImportOptions | None = None
) -> Counter[str]:
    """Write the data set, video or folder of images at `source` as the bag `output`.

    Returns how many frames, images and boxes of each class were written; warns of the rest.

    >>> counts = import_dataset("to_label/images", "a_new_bag", ImportOptions(rate=5.0))
    """
    source, output, options = Path(source), Path(output), options or ImportOptions()
    protect_inputs(
        output, source, *filter(None, (options.labels, options.images)), *options.detections
    )
    layout, ledger = layout_of(source), Ledger(source)
    place_of_pictures = (options.images or layout.pictures) if options.with_images else None
    label_path = options.labels or layout.labels
    labels = read_labels(label_path) if label_path else None
    pictures = Pictures.find(place_of_pictures, options.raw, ledger)
    if labels:
        labels = _by_name_or_number(_of_this_video(labels, pictures), pictures, options)
    elif source.is_dir():
        for file in label_files(source, Ledger(source)):
            if file.resolve() not in map(Path.resolve, options.detections):
                ledger.leave_out("files that may hold labels (see --labels)", file.name)
    detections = [_read_detections(path, labels, options) for path in options.detections]
    recorded_rate = media.video_rate(pictures.video) if pictures.video else None
    period = NANOSECONDS / (options.rate or layout.rate or recorded_rate or DEFAULT_RATE)
    numbered = (*detections, labels.numbered if labels else {})
    length = max(layout.length, *(max(frames, default=-1) + 1 for frames in numbered))
    if labels and labels.named:
        frames = named_frames(pictures, labels, ledger)
    else:
        frames = numbered_frames(pictures, labels, length, ledger)

    counts, size = Counter[str](), options.image_size or layout.size
    sensors = KittiSensors(label_path, ledger) if label_path else None
    with write_bag(output) as bag:
        for number, frame in enumerate(progress(frames, "Importing", length or None)):
            header = Header(FIRST_STAMP + round(number * period), FRAME_ID)
            counts["frames"] += 1
            shot, annotation = frame.shot, frame.labels
            attributes = dict(annotation.attributes) if annotation else {}
            if not number:
                attributes[SOURCE_KIND] = SEQUENCE if pictures.video or length else PHOTOS
            if shot:
                bag.image(header, shot.image)
                attributes[IMAGE_NAME] = shot.name
                counts["images"] += 1
                if frame.orientation != UPRIGHT:
                    attributes[ORIENTATION] = str(frame.orientation)
                    ledger.note("photos that stay as stored, though EXIF turns them", shot.name)
            elif size and not number and not (sensors and sensors.has_lens):
                bag.resolution(header, size)
            if sensors:
                name, own_size = (shot.name, shot.size) if shot else ("", size or pictures.size)
                counts += sensors.write(bag, header, number, name, own_size)
            if labels and annotation:
                place = f"{labels.path}, {shot.name if shot else number}"
                annotation = replace(annotation, orientation=frame.orientation)
                bag.labels(header, annotation.in_pixels(shot.size if shot else size, place))
                counts.update(
                    ["labelled frames", *(f"{c} labels" for c in annotation.boxes.classes)]
                )
            if detections:
                boxes = _joined([found[number].boxes for found in detections if number in found])
                bag.boxes(DETECTIONS_TOPIC, BoxMessage(header, boxes, [""] * len(boxes)))
                counts["detections"] += len(boxes)
            bag.attributes(header, attributes)
        if not counts["frames"]:
            raise RecordingError(f"{source}: has no images, video or labels")
    if sensors:
        sensors.finish()
    ledger.report()
    return counts


def _of_this_video(labels: LabelSet, pictures: Pictures) -> LabelSet:
    if len(labels.videos) < 2:
        return labels
    if own := pictures.path and labels.of_video(key_of(pictures.path.name)):
        return own
    raise RecordingError(
        f"{labels.path}: labels {len(labels.videos)} videos, such as {min(labels.videos)}; import "
        "one of those, by its name"
    )


def _by_name_or_number(labels: LabelSet, pictures: Pictures, options: ImportOptions) -> LabelSet:
    """Labels that can be read either way go by name if any image has such a name."""
    if not labels.named or not labels.numbered:
        return labels
    if not options.detections and NameIndex(labels.path, labels.named).match(set(pictures.keys)):
        return replace(labels, numbered={})
    return replace(labels, named={})


def _read_detections(
    path: Path, labels: LabelSet | None, options: ImportOptions
) -> dict[int, Annotation]:
    if labels and labels.named:
        raise RecordingError(f"{path}: --detections needs frames by number, as in MOT and KITTI")
    first = labels.first_number if labels else 1
    known = (
        {name for frame in labels.numbered.values() for name in frame.boxes.names}
        if labels
        else set()
    )
    return read_detections(path, partial(_class_of, path, first, known, options), first)


def _class_of(path: Path, first: int, known: set[str], options: ImportOptions) -> str:
    """For rows that name no class. KITTI's are kept in a folder a class; MOT's are persons."""
    folder = canonical(path.absolute().parent.name)
    if options.detection_class or folder in known | {"car", "person", "cyclist"}:
        return options.detection_class or folder
    if first == 1:
        return "person"
    raise RecordingError(f"{path}: its rows name no class; give --detection-class")


def _joined(parts: list[Detections]) -> Detections:
    xyxy = np.concatenate([np.empty((0, 4)), *(part.xyxy for part in parts)])
    score = np.concatenate([np.empty(0), *(part.score for part in parts)])
    return Detections.named(xyxy, [name for part in parts for name in part.classes], score)
