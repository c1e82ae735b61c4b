"""A few frames with their sensor's points, on which a wrong mount is seen at once."""

import cv2
import numpy as np

from cpod_ros.core.boxes import Pixels, heights
from cpod_ros.dataset.dataset import Dataset
from cpod_ros.dataset.revisiting import points_of
from cpod_ros.evaluation.report.crops import Crop, as_crop, picture_of
from cpod_ros.ranging.points import Points
from cpod_ros.step import drawing

FRAMES, WIDTH_PX = 4, 900
FEW_POINTS = 2500  # are drawn larger
NAMED_LABELS = 5  # the tallest get their distance; more would overlap


def sweep_pictures(data: Dataset) -> list[Crop]:
    """Of each quarter of the frames, the one with the most labels."""
    geometries = enumerate(frame.geometry for frame in data.frames)
    places = {n: place for n, each in geometries if each and (place := each.ranges or each.depth)}
    labels = np.bincount(data.evidence.truth_frame, minlength=len(data.frames))
    parts = np.array_split(np.array(list(places), np.int64), FRAMES)
    chosen = [int(part[labels[part].argmax()]) for part in parts if len(part)]
    return [
        as_crop(data, frame, _drawn(data, frame, points), places[frame].topic)
        for frame, points in points_of(data, {frame: places[frame] for frame in chosen})
    ]


def _drawn(data: Dataset, frame: int, points: Points) -> Pixels:
    scale = WIDTH_PX / points.lens.size[0]
    size = WIDTH_PX, round(points.lens.size[1] * scale)
    image = np.asarray(cv2.resize(picture_of(data, frame), size), np.uint8)
    # By rank, so that the colours tell things apart indoors and on a road alike.
    nearness = 1 - points.ahead.argsort().argsort() / max(len(points.ahead), 1)
    palette = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_TURBO)[:, 0]
    colours = palette[(20 + 235 * nearness).astype(int)].tolist()
    pixels = (points.pixels() * scale).clip(-10, 10_000).astype(int).tolist()
    radius = 3 if len(pixels) < FEW_POINTS else 2 if len(pixels) < 4 * FEW_POINTS else 1
    for row in np.argsort(nearness).tolist():
        cv2.circle(image, pixels[row], radius, colours[row], cv2.FILLED)
    evidence, rows = data.evidence, data.evidence.truth_frame == frame
    assert evidence.positions
    boxes = evidence.truths.xyxy[rows] * scale
    drawing.draw_boxes(image, boxes, drawing.TRUTH)
    depths = evidence.positions.depth[rows]
    for row in np.argsort(-heights(boxes))[:NAMED_LABELS].tolist():
        box, depth = boxes[row].astype(int).tolist(), depths[row]
        text, corner = f"{depth:.1f} m" if depth > 0 else "none", (box[0], max(box[1] - 4, 12))
        for colour, thickness in ((drawing.CALM, 3), (drawing.TRUTH, 1)):
            cv2.putText(image, text, corner, drawing.FONT, 0.42, colour, thickness, cv2.LINE_AA)
    return image
