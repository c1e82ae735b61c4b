"""Paint things as the camera sees them, however near, and say exactly where each one is."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cpod_ros.core.boxes import Floats, Pixels
from cpod_ros.demo.constants import CLASSES
from cpod_ros.demo.painting import FOCAL_PX, HEIGHT, WIDTH, Colour, Thing, fill, ground, outline

CAR_LENGTH_M = 3.6
NEAREST_M, FURTHEST_M = 1.0, 70.0
NARROWEST_PX = 3
IMAGE_CORNERS = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], np.float32)


@dataclass(frozen=True)
class Seen:
    """A person or a car that is in the image."""

    id: str
    thing: Thing  # with z measured from the camera
    xyxy: Floats  # of its part inside the image, hidden or not
    visible_share: float  # of that part

    @property
    def nearest_depth_in_view(self) -> float:
        inner_edge = abs(self.thing.x) - self.thing.width / 2
        return max(self.thing.z, inner_edge * FOCAL_PX / (WIDTH / 2), NEAREST_M)


@dataclass(frozen=True)
class Painted:
    seen: list[Seen]
    things: list[Thing]  # all of them, from far to near
    owner: Pixels  # of each pixel: 0, or its thing's place among those, from 1


def paint_things(
    image: Pixels, things: dict[str, Thing], seconds: float, shift_px: float
) -> Painted:
    """Far to near. `shift_px` moves everything down, as a camera that pitches up does."""
    in_range = [item for item in things.items() if NEAREST_M < far_end(item[1]) < FURTHEST_M]
    owner, painted = np.zeros((HEIGHT, WIDTH), np.uint8), []
    in_range.sort(key=lambda item: -item[1].z)
    for number, (id_, thing) in enumerate(in_range, 1):
        faces = [(colour, at + np.array([0, shift_px])) for colour, at in _faces(thing, seconds)]
        for colour, corners in faces:
            fill(image, colour, corners)
            fill(owner, (number,), corners, cv2.LINE_8)
        if thing.kind in CLASSES and (box := _extent([at for _, at in faces])) is not None:
            painted.append((number, id_, box, _pixels_of(number, owner, box)))
    seen = [
        Seen(id_, things[id_], box, _pixels_of(number, owner, box) / max(whole, 1))
        for number, id_, box, whole in painted
    ]
    return Painted(seen, [thing for _, thing in in_range], owner)


def far_end(thing: Thing) -> float:
    return thing.z + CAR_LENGTH_M * (thing.kind == "car")


def _faces(thing: Thing, seconds: float) -> Iterator[tuple[Colour, Floats]]:
    """Convex polygons in pixels, in the order in which they are painted."""

    def project(shape: object, behind: float) -> Floats:
        depth = max(thing.z + behind, NEAREST_M)
        scale = np.array([thing.width, -thing.height]) * FOCAL_PX / depth
        return np.asarray(np.array(shape) * scale + ground(thing.x, depth))

    def solid(shape: object, start: float, end: float) -> Floats:
        both_ends = np.concatenate([project(shape, start), project(shape, end)])
        return np.asarray(cv2.convexHull(both_ends.astype(np.float32))[:, 0], float)

    near_face = outline(thing, seconds)
    if thing.kind == "car":
        for colour, wheel in near_face[:2]:
            yield colour, solid(wheel, CAR_LENGTH_M - 0.8, CAR_LENGTH_M - 0.2)
            yield colour, solid(wheel, 0, 0.6)
        for colour, body in near_face[2:4]:
            yield tuple(0.7 * channel for channel in colour), solid(body, 0, CAR_LENGTH_M)
        if abs(thing.x) > thing.width / 2:
            side = -np.sign(thing.x)
            window = [(0.46 * side, 0.64), (0.38 * side, 0.93)]
            yield thing.trim, solid(window, 0.4, CAR_LENGTH_M - 0.5)
    if thing.z >= NEAREST_M:
        yield from ((colour, project(shape, 0)) for colour, shape in near_face)


def _extent(faces: list[Floats]) -> Floats | None:
    """Of what lies inside the image; None if that is next to nothing."""
    cuts = (cv2.intersectConvexConvex(face.astype(np.float32), IMAGE_CORNERS) for face in faces)
    inside = [corners.reshape(-1, 2) for area, corners in cuts if area > 0]
    if not inside:
        return None
    points = np.concatenate(inside).clip(0, [WIDTH, HEIGHT])
    low, high = points.min(0), points.max(0)
    return np.concatenate([low, high]).astype(float) if min(high - low) > NARROWEST_PX else None


def _pixels_of(number: int, owner: Pixels, box: Floats) -> int:
    left, top, right, bottom = box.astype(int)
    return int(np.count_nonzero(owner[top : bottom + 1, left : right + 1] == number))
