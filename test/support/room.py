"""A small robot drives towards people in a room, with a camera and one range sensor."""

import struct
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.spatial.transform import Rotation

from cpod_ros import Detections, Lens
from cpod_ros.bags import sensor_writer as sensors
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.core.boxes import side_lengths
from cpod_ros.core.camera import OPTICAL_TO_BODY
from cpod_ros.core.positions import Positions
from cpod_ros.core.transforms import matrix_of
from cpod_ros.images.encodings import RawImage
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages import cdr, message_types
from cpod_ros.messages.cdr import BoxMessage, Header

LENS = Lens(size=(640, 480), focal=(400, 400), centre=(320, 240))
DEPTH_LENS = Lens(size=(80, 60), focal=(45, 45), centre=(40, 30))
CAMERA_HEIGHT, WALL_X, PERIOD_NS = 0.8, 11.0, 10**8
TOPICS = {"cloud": "/points", "scan": "/scan", "depth": "/depth/image", "aligned": "/depth/image"}


def pose(x=0.0, y=0.0, z=0.0, yaw=0.0, pitch=0.0, roll=0.0, is_optical=False):
    turn = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_matrix()
    return matrix_of(turn @ OPTICAL_TO_BODY if is_optical else turn, [x, y, z])


def tf_message(parent, child, matrix, stamp=0):
    """With the fields of a TFMessage."""
    place = SimpleNamespace(**dict(zip("xyz", matrix[:3, 3], strict=True)))
    quaternion = Rotation.from_matrix(matrix[:3, :3]).as_quat()
    turn = SimpleNamespace(**dict(zip("xyzw", quaternion, strict=True)))
    time = SimpleNamespace(sec=stamp // 10**9, nanosec=stamp % 10**9)
    return SimpleNamespace(
        transforms=[
            SimpleNamespace(
                header=SimpleNamespace(frame_id=parent, stamp=time),
                child_frame_id=child,
                transform=SimpleNamespace(translation=place, rotation=turn),
            )
        ]
    )


def packed_rvl(values):
    """One pixel at a time, as the format's description goes."""
    numbers, previous, flat = [], 0, values.ravel().tolist()
    while flat:
        zeros = next((n for n, value in enumerate(flat) if value), len(flat))
        readings = next((n for n, value in enumerate(flat[zeros:]) if not value), len(flat) - zeros)
        numbers += [zeros, readings]
        for value in flat[zeros : zeros + readings]:
            step, previous = value - previous, value
            numbers.append(2 * step if step >= 0 else -2 * step - 1)
        flat = flat[zeros + readings :]
    digits = ""
    for number in numbers:
        octal = f"{number:o}"[::-1]
        digits += "".join(f"{int(each) + 8:x}" for each in octal[:-1]) + octal[-1]
    words = [int(digits[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(digits), 8)]
    return struct.pack(f"<{2 + len(words)}I", *values.shape[::-1], *words)


@dataclass
class Room:
    seed: int
    sensor: str | None = "cloud"
    frames: int = 4
    speed: float = 1.0
    pitch: float = 0.0
    roll: float = 0.0
    nodding: float = 0.0  # degrees a frame; the camera's joint is then on /tf
    early_ms: float = 0.0  # of each sweep
    in_3d: bool = False
    has_odometry: bool = True
    has_tf: bool = True
    # What is wrong with the recording:
    stated_yaw: float = 0.0
    stated_frame: str = "sensor"
    clock_s: float = 0.0
    unit: float = 0.001
    dark: tuple = ()  # who gives no echo
    hidden_m: float = 0.0  # of the second one's legs, behind a trolley
    start: int = 0
    people: np.ndarray = field(init=False)  # each one's lowest and highest corner

    def __post_init__(self):
        rng = self.rng = np.random.default_rng(self.seed)
        x, y = (
            rng.uniform([3.2, 4.2, 6], [4, 6, 9]),
            np.array([1.2, -1.6, 0]) + rng.normal(0, 0.05, 3),
        )
        half, height = rng.uniform(0.2, 0.28, 3), rng.uniform(1.55, 1.9, 3)
        self.people = np.array([[x, y - half, 0 * x], [x + 0.3, y + half, height]]).transpose(
            2, 0, 1
        )

    def camera(self, frame):
        pitch = self.pitch + self.nodding * frame
        return pose(z=CAMERA_HEIGHT, pitch=pitch, roll=self.roll, is_optical=True)

    def mount(self, yaw=0.0):
        if self.sensor == "aligned":
            return self.camera(0)
        height = 0.3 if self.sensor == "scan" else 1.1
        return pose(-0.2, 0.1, height, yaw, is_optical=self.sensor == "depth")

    def travelled(self, frame):
        return self.speed * frame * PERIOD_NS / 1e9

    def truth(self, frame):
        """Each one's distance ahead of the camera."""
        return self.people[:, 0, 0] - self.travelled(frame)

    def header(self, frame, frame_id="camera"):
        return Header(FIRST_STAMP + self.seed * 3600 * 10**9 + frame * PERIOD_NS, frame_id)

    def optical(self, frame, points):
        matrix = np.linalg.inv(pose(self.travelled(frame)) @ self.camera(frame))
        return points @ matrix[:3, :3].T + matrix[:3, 3]

    def boxes(self, frame):
        shown = self.people.copy()
        shown[1, 0, 2] = self.hidden_m
        corners = self.optical(frame, np.array([list(product(*each.T)) for each in shown]))
        pixels = corners[..., :2] / corners[..., 2:] * LENS.focal + LENS.centre
        return np.hstack([pixels.min(axis=1), pixels.max(axis=1)]).clip(0, LENS.size * 2)

    def cast(self, frame, rays):
        """How many times its own length each ray of the sensor goes; infinite without an echo."""
        moved = pose(self.travelled(frame - self.early_ms * 1e6 / PERIOD_NS)) @ self.mount()
        origin, rays = moved[:3, 3], rays @ moved[:3, :3].T + 1e-9
        to_wall, to_floor = (WALL_X - origin[0]) / rays[:, 0], -origin[2] / rays[:, 2]
        reach = np.min([np.where(each > 0, each, np.inf) for each in (to_wall, to_floor)], axis=0)
        trolley = self.people[1] + [[-0.4, -0.1, 0], [-0.4, 0.1, 0]]
        trolley[1, 2] = self.hidden_m
        for number, corners in enumerate([*self.people, *[trolley] * bool(self.hidden_m)]):
            crossings = (corners[:, None] - origin) / rays
            enters, leaves = crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)
            is_hit = (enters > 0) & (enters < np.minimum(leaves, reach))
            reach[is_hit] = np.inf if number in self.dark else enters[is_hit]
        return np.where(reach < 30, reach, np.inf)

    def depth_image(self, frame):
        size = DEPTH_LENS.size
        lens = DEPTH_LENS.model_copy(update={"focal": (50, 50)} if self.sensor == "aligned" else {})
        pixels = np.stack(np.meshgrid(*map(np.arange, size)), axis=-1).reshape(-1, 2)
        depth = np.nan_to_num(self.cast(frame, lens.rays(pixels)) / self.unit, posinf=0)
        return RawImage(
            *size, "16UC1", False, 2 * size[0], depth.clip(0, 65535).astype("<u2").tobytes()
        )

    def detected(self, frame):
        boxes = self.boxes(frame)
        return Detections.named(
            boxes + self.rng.normal(0, 0.015, boxes.shape) * side_lengths(boxes), ["person"] * 3
        )

    def write(self, path=None):
        path = Path(path or f"room_{self.seed:02d}")
        with write_bag(path) as bag:
            first = self.header(self.start)
            bag.lens(first, LENS)
            if self.sensor == "depth":
                bag.lens(Header(first.stamp, self.stated_frame), DEPTH_LENS, "/depth/camera_info")
            if self.has_tf:
                joints = [("base_link", "sensor", self.mount(self.stated_yaw))]
                joints += [("base_link", "camera", self.camera(0))] * (not self.nodding)
                sensors.write_transforms(bag, first.stamp, joints, is_static=True)
            for frame in range(self.start, self.start + self.frames):
                self._write_frame(bag, frame)
        return path

    def _write_frame(self, bag, frame):
        header, people = self.header(frame), self.people
        feet = np.column_stack([people[:, 0, 0], people[:, :, 1].mean(axis=1), np.zeros(3)])
        table = np.column_stack([self.optical(frame, feet), np.ptp(people[:, :, 1], axis=1) / 2])
        labels = Detections.named(self.boxes(frame), ["person"] * 3)
        bag.labels(header, Annotation(labels, ["a", "b", "c"], Positions(table * self.in_3d)))
        bag.boxes("/detections", BoxMessage(header, self.detected(frame), [""] * 3))
        if self.nodding:
            joint = "base_link", "camera", self.camera(frame)
            sensors.write_transforms(bag, header.stamp, [joint], is_static=False)
        for part in (-0.5, 0) if self.has_odometry else ():
            place, stamp = pose(self.travelled(frame + part)), header.stamp + int(part * PERIOD_NS)
            sensors.write_odometry(bag, stamp, place, [self.speed, 0, 0, 0, 0, 0])
        if self.sensor:
            self._write_sweep(bag, frame)

    def _write_sweep(self, bag, frame):
        time = self.header(frame).stamp - round(self.early_ms * 1e6)
        name = "camera" if self.sensor == "aligned" else self.stated_frame
        header, topic = Header(time + round(self.clock_s * 1e9), name), TOPICS[self.sensor]
        angles = np.radians(np.arange(-180, 180, 1.0))
        if self.sensor == "scan":
            rays = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
            sensors.write_scan(bag, topic, header, angles, self.cast(frame, rays), 25.0)
        elif self.sensor == "cloud":
            around, up = np.meshgrid(angles, np.tan(np.radians(np.arange(-15, 16, 2))))
            rays = np.column_stack([np.cos(around).ravel(), np.sin(around).ravel(), up.ravel()])
            reach = self.cast(frame, rays)[:, None]
            points = np.where(np.isfinite(reach), reach, np.nan) * rays
            sensors.write_cloud(bag, topic, header, np.column_stack([points, reach * 1e-9]))
        else:
            image = cdr.write_image(header, self.depth_image(frame))
            bag.write(topic, message_types.IMAGE, time, image)
