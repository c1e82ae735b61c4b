"""Short clips of a crowded simulated street, at a steady speed and with exact labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from cpod_ros.bags.writer import write_bag
from cpod_ros.core.boxes import Detections, Floats, Pixels
from cpod_ros.demo.constants import (
    CLASSES,
    FPS,
    MIN_LABEL_PX,
    MIN_VISIBLE_SHARE,
)
from cpod_ros.demo.painting import (
    FOCAL_PX,
    HEIGHT,
    WIDTH,
    Thing,
    backdrop,
    fill,
    ground,
    outline,
    paint_lane_markings,
    photograph,
    random_colour,
    random_grain,
    random_light,
)
from cpod_ros.demo.recording import FRAMES_PER_DRIVE, header_of, write_frame
from cpod_ros.labels.annotation import Annotation

NEAREST_M = 2.5


@dataclass(frozen=True)
class StreetFrame:
    image: Pixels
    xyxy: Floats
    classes: list[str]  # "ignore" for what is mostly hidden or tiny
    track_ids: list[str]
    light: str


def drive(seed: int, frames: int) -> Iterator[StreetFrame]:
    """One drive. Drives with different seeds are independent; a drive's frames are not."""
    rng = np.random.default_rng(seed)
    light, gain = random_light(rng)
    speed = rng.uniform(2, 8)
    things, empty_street, grain = _populate(rng), backdrop(rng), random_grain(rng)
    for index in range(frames):
        seconds, image = index / FPS, empty_street.copy()
        paint_lane_markings(image, speed * seconds)
        xyxy, classes, track_ids = _draw_things(image, things, seconds, speed)
        yield StreetFrame(photograph(image, gain, grain, rng), xyxy, classes, track_ids, light)


def _populate(rng: np.random.Generator) -> list[Thing]:
    colour = partial(random_colour, rng)
    things = []
    for lane, speed in ((-3.6, -4.0), (0.0, 8.0), (3.6, 0.0)):
        for z in np.arange(9, 55, 9.0):
            if rng.random() < 0.3:
                place = (lane + rng.normal(0, 0.3), z + rng.uniform(-2, 2))
                size = (rng.uniform(1.6, 2.1), rng.uniform(1.3, 2.0))
                things.append(Thing("car", *place, *size, 0, speed, colour(), colour(20, 90)))
    for _ in range(rng.integers(3, 8)):
        place = (rng.uniform(-8, 8), rng.uniform(7, 36))
        size = (rng.uniform(0.5, 0.8), rng.uniform(1.2, 1.95))
        things.append(Thing("person", *place, *size, rng.normal(), 0, colour(), colour(15, 130)))
    for kind in rng.choice(["tree", "sign", "bin"], 12):
        place = (rng.choice([-1, 1]) * rng.uniform(5.4, 8.5), rng.uniform(6, 60))
        size = {"tree": (2.6, 5.0), "sign": (0.7, 2.8), "bin": (0.7, 1.0)}[kind]
        things.append(Thing(str(kind), *place, *size, 0, 0, colour(), colour(30, 90)))
    return things


def _draw_things(
    image: Pixels, things: list[Thing], seconds: float, speed: float
) -> tuple[Floats, list[str], list[str]]:
    """Paint far to near, and label each person and car with its full extent in the image."""
    owner = np.zeros((HEIGHT, WIDTH), np.uint8)
    depths = [thing.z + (thing.speed_z - speed) * seconds for thing in things]
    painted = []
    for index in np.argsort(depths)[::-1].tolist():
        thing, z = things[index], depths[index]
        if z < NEAREST_M:
            continue
        x = thing.x + thing.speed_x * seconds
        layers = [(z, outline(thing, seconds))]
        if thing.kind == "car":  # slices behind the rear face show the car's flank
            flank = [(tuple(0.7 * c for c in shade), at) for shade, at in layers[0][1][:4]]
            layers = [(z + behind, flank) for behind in np.linspace(3.4, 0.2, 12)] + layers
        corners = []
        for depth, polygons in layers:
            scale = np.array([thing.width, -thing.height]) * FOCAL_PX / depth
            for colour, shape in polygons:
                corners.append(np.array(shape) * scale + ground(x, depth))
                fill(image, colour, corners[-1])
                fill(owner, (index + 1,), corners[-1], cv2.LINE_8)
        if thing.kind in CLASSES:
            points = np.concatenate(corners)
            box = np.concatenate([points.min(0), points.max(0)]).clip(0, [WIDTH, HEIGHT] * 2)
            if (box[2:] - box[:2]).min() > 3:
                painted.append((index, box, np.count_nonzero(owner == index + 1)))
    classes = []
    for index, box, whole in painted:
        visible = np.count_nonzero(owner == index + 1) > MIN_VISIBLE_SHARE * whole
        large = box[3] - box[1] >= MIN_LABEL_PX
        classes.append(things[index].kind if visible and large else "ignore")
    xyxy = np.array([box for _, box, _ in painted]).reshape(-1, 4)
    return xyxy, classes, [str(index) for index, _, _ in painted]


def record_drive(path: Path, seed: int, frames: int = FRAMES_PER_DRIVE) -> Path:
    """A clip of the crowded street, with ids in its labels."""
    with write_bag(path) as bag:
        for number, frame in enumerate(drive(seed, frames)):
            labels = Annotation(Detections.named(frame.xyxy, frame.classes), frame.track_ids)
            write_frame(bag, header_of(seed, number), frame.image, labels, frame.light)
    return path
