"""A seeded, simulated street seen from a moving car, with exact labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cpod_ros.boxes import Floats, Pixels

WIDTH, HEIGHT = 640, 360
FPS = 10
CLASSES = ("person", "car")
FOCAL_PX, CAMERA_HEIGHT_M, HORIZON_PX = 520.0, 1.5, 165.0
LIGHTS = {"day": (1.0, 1.0, 1.0), "dusk": (0.55, 0.62, 0.8), "night": (0.42, 0.34, 0.3)}
MIN_VISIBLE_SHARE = 0.4
MIN_LABEL_PX = 14
NEAREST_M = 2.5
SUBPIXEL_BITS = 4

Colour = tuple[float, ...]
Polygon = tuple[Colour, Sequence[tuple[float, float]]]


@dataclass(frozen=True)
class StreetFrame:
    image: Pixels
    xyxy: Floats
    classes: list[str]  # "ignore" for what is mostly hidden or tiny
    track_ids: list[str]
    light: str


@dataclass(frozen=True)
class Thing:
    kind: str
    x: float
    z: float
    width: float
    height: float
    speed_x: float
    speed_z: float
    colour: Colour
    trim: Colour


def drive(seed: int, frames: int) -> Iterator[StreetFrame]:
    """One drive. Drives with different seeds are independent; a drive's frames are not."""
    rng = np.random.default_rng(seed)
    light = str(rng.choice(list(LIGHTS), p=[0.5, 0.25, 0.25]))
    gain = (*(np.array(LIGHTS[light]) * rng.uniform(0.8, 1.15)), 0)
    speed = rng.uniform(2, 8)
    things = _populate(rng)
    backdrop = _backdrop(rng)
    grain = rng.normal(0, rng.uniform(1, 6), (HEIGHT + 16, WIDTH, 1)).astype(np.int16).repeat(3, 2)
    for index in range(frames):
        seconds = index / FPS
        image = backdrop.copy()
        for z in np.arange(3, 70, 6.0) - speed * seconds % 6 + 3:
            for x in (-1.8, 1.8):
                dash = [(x - 0.07, z), (x + 0.07, z), (x + 0.07, z + 2.5), (x - 0.07, z + 2.5)]
                _fill(image, (215, 215, 215), np.array([_ground(*corner) for corner in dash]))
        xyxy, classes, track_ids = _draw_things(image, things, seconds, speed)
        lit = cv2.multiply(cv2.GaussianBlur(image, (3, 3), 0.7), gain)  # type: ignore[call-overload]
        row = rng.integers(16)
        noisy = cv2.add(lit, grain[row : row + HEIGHT], dtype=cv2.CV_8U)
        yield StreetFrame(np.asarray(noisy, np.uint8), xyxy, classes, track_ids, light)


def _populate(rng: np.random.Generator) -> list[Thing]:
    def colour(low: int = 20, high: int = 235) -> Colour:
        return tuple(0.6 * rng.uniform(low, high, 3) + 0.4 * rng.uniform(low, high))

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


def _backdrop(rng: np.random.Generator) -> Pixels:
    sky = np.linspace(rng.uniform((190, 140, 90), (250, 200, 170)), (250, 240, 235), HEIGHT)
    image = np.ascontiguousarray(sky.astype(np.uint8)[:, None].repeat(WIDTH, 1))
    horizon, left = int(HORIZON_PX), 0
    while left < WIDTH:
        right = left + int(rng.integers(30, 90))
        top = horizon - int(rng.uniform(0.15, 0.55) * (abs(left - WIDTH / 2) + 70))
        wall = rng.uniform(90, 190) + rng.uniform(-25, 25, 3)
        image[max(top, 0) : horizon, left:right] = wall
        for y in range(max(top, 0) + 6, horizon - 10, 16):
            for x in range(left + 5, right - 9, 14):
                image[y : y + 8, x : x + 6] = wall * rng.uniform(0.4, 0.8)
        left = right
    image[horizon:] = rng.uniform(115, 165) + rng.uniform(-10, 10, 3)
    road = [_ground(-5.3, 3), _ground(-5.3, 900), _ground(5.3, 900), _ground(5.3, 3)]
    _fill(image, (rng.uniform(60, 105),) * 3, np.array(road))
    return image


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
        layers = [(z, _outline(thing, seconds))]
        if thing.kind == "car":  # slices behind the rear face show the car's flank
            flank = [(tuple(0.7 * c for c in shade), at) for shade, at in layers[0][1][:4]]
            layers = [(z + behind, flank) for behind in np.linspace(3.4, 0.2, 12)] + layers
        corners = []
        for depth, polygons in layers:
            scale = np.array([thing.width, -thing.height]) * FOCAL_PX / depth
            for colour, outline in polygons:
                corners.append(np.array(outline) * scale + _ground(x, depth))
                _fill(image, colour, corners[-1])
                _fill(owner, (index + 1,), corners[-1], cv2.LINE_8)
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


def _outline(thing: Thing, seconds: float) -> list[Polygon]:
    """Convex parts in units of the thing's width and height, from the middle of its base."""
    main, trim, dark = thing.colour, thing.trim, (25.0, 25.0, 25.0)
    if thing.kind == "car":
        lamp = (220.0, 245.0, 250.0) if thing.speed_z < 0 else (30.0, 30.0, 220.0)
        return [
            (dark, _rectangle(-0.47, 0, -0.3, 0.2)),
            (dark, _rectangle(0.3, 0, 0.47, 0.2)),
            (main, _rectangle(-0.5, 0.14, 0.5, 0.6)),
            (main, [(-0.47, 0.6), (-0.36, 1), (0.36, 1), (0.47, 0.6)]),
            (trim, [(-0.39, 0.64), (-0.32, 0.93), (0.32, 0.93), (0.39, 0.64)]),
            (lamp, _rectangle(-0.47, 0.42, -0.28, 0.52)),
            (lamp, _rectangle(0.28, 0.42, 0.47, 0.52)),
            ((225.0, 225.0, 225.0), _rectangle(-0.12, 0.25, 0.12, 0.33)),
        ]
    if thing.kind == "person":
        stride = 0.28 + 0.2 * np.sin(6 * seconds * thing.speed_x + thing.z)
        parts: list[Polygon] = []
        for side in (-1, 1):
            leg = [(0, 0.5), (0.25, 0.5), (stride + 0.08, 0), (stride - 0.1, 0)]
            arm = [(0.2, 0.82), (0.34, 0.8), (0.72 - stride / 2, 0.47), (0.6 - stride / 2, 0.45)]
            parts += [(trim, [(side * x, y) for x, y in leg])]
            parts += [(main, [(side * x, y) for x, y in arm])]
        skin = tuple(c * (0.5 + trim[0] / 250) for c in (150, 180, 225))
        return [
            *parts,
            (main, _rectangle(-0.27, 0.47, 0.27, 0.84)),
            (skin, _disc(0.92, 0.17, 0.08)),
        ]
    if thing.kind == "bin":
        return [(main, _rectangle(-0.45, 0, 0.45, 0.9)), (trim, _rectangle(-0.5, 0.9, 0.5, 1))]
    leaves = (main[0] * 0.3, 70 + main[1] * 0.4, main[2] * 0.35)
    top = (leaves, _disc(0.7, 0.5, 0.3)) if thing.kind == "tree" else (main, _disc(0.88, 0.5, 0.12))
    return [(trim, _rectangle(-0.06, 0, 0.06, 0.8)), top]


def _rectangle(x1: float, y1: float, x2: float, y2: float) -> list[tuple[float, float]]:
    return [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]


def _disc(y: float, radius_x: float, radius_y: float) -> list[tuple[float, float]]:
    angles = np.arange(12) * np.pi / 6
    return list(zip(radius_x * np.cos(angles), y + radius_y * np.sin(angles), strict=True))


def _ground(x: float, z: float) -> tuple[float, float]:
    return WIDTH / 2 + FOCAL_PX * x / z, HORIZON_PX + FOCAL_PX * CAMERA_HEIGHT_M / z


def _fill(image: Pixels, colour: Colour, corners: Floats, line: int = cv2.LINE_AA) -> None:
    # OpenCV puts a pixel's centre at whole coordinates; boxes put its corner there.
    fixed_point = np.round((corners - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.fillConvexPoly(image, fixed_point, colour, line, SUBPIXEL_BITS)
