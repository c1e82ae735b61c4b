"""KITTI's files beside its labels: lenses and mounts, the car's motion, and lidar sweeps."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from cpod_ros.bags.sensor_writer import BASE, Joint
from cpod_ros.core.boxes import Floats, Size
from cpod_ros.core.camera import Lens
from cpod_ros.core.transforms import matrix_of
from cpod_ros.support.errors import RecordingError, one_line
from cpod_ros.support.files import MEGABYTE, read_bytes, read_text

IMU, LIDAR = "imu_link", "velodyne"
IMU_HEIGHT_M = 0.93  # from the drawing of KITTI's car; its files do not say
EARTH_RADIUS_M = 6378137.0
MAX_TEXT_BYTES, MAX_SWEEP_BYTES = 64 * MEGABYTE, 256 * MEGABYTE
# The tracking set's name for each matrix, the object set's, and how many numbers it has.
MATRICES = (
    ("p2", "p2", 12),
    ("r_rect", "r0_rect", 9),
    ("tr_velo_cam", "tr_velo_to_cam", 12),
    ("tr_imu_velo", "tr_imu_to_velo", 12),
)
OXTS_COLUMNS, SPEEDS = 30, [8, 9, 10, 20, 21, 22]  # forward, left and up; then about those axes


@dataclass(frozen=True)
class Calibration:
    """Of camera 2, the left one with colour."""

    projection: Floats
    lidar_to_camera: Floats
    imu_to_lidar: Floats

    def lens(self, size: Size) -> Lens:
        (fx, _, cx, _), (_, fy, cy, _), _ = self.projection.tolist()
        return Lens(size=size, focal=(fx, fy), centre=(cx, cy))

    def joints(self, camera_frame: str) -> list[Joint]:
        return [
            (BASE, IMU, matrix_of(np.eye(3), [0, 0, IMU_HEIGHT_M])),
            (IMU, LIDAR, np.linalg.inv(self.imu_to_lidar).astype(float)),
            (LIDAR, camera_frame, np.linalg.inv(self.lidar_to_camera).astype(float)),
        ]


def read_calibration(path: Path) -> Calibration:
    rows = {cells[0].lower(): cells[1:] for cells in _rows(path)}
    found = []
    for name, other_name, count in MATRICES:
        cells = rows.get(name) or rows.get(other_name) or []
        if len(cells) != count:
            raise RecordingError(f"{path}: has no row {name.upper()} of {count} numbers")
        found.append(_numbers(cells, path).reshape(3, -1))
    projection, rectifying, *poses = found
    rotations = [rectifying, *(pose[:, :3] for pose in poses)]
    are_rotations = all(
        np.allclose(each @ each.T, np.eye(3), atol=0.01) and np.linalg.det(each) > 0
        for each in rotations
    )
    if not are_rotations or np.diag(projection).min() <= 0:
        raise RecordingError(f"{path}: its matrices are no lens and no rotations")
    # The projection holds camera 2's place beside camera 0.
    to_camera = matrix_of(rectifying, np.linalg.solve(np.triu(projection[:, :3]), projection[:, 3]))
    lidar, imu = (matrix_of(pose[:, :3], pose[:, 3]) for pose in poses)
    return Calibration(projection, to_camera @ lidar, imu)


def read_motion(path: Path) -> list[tuple[Floats, list[float]]]:
    """For each frame: the base's pose, with x east and y north of where it began; and its twist."""
    rows = _rows(path)
    rows = rows[next((n for n, cells in enumerate(rows) if re.match(r"-?\d", cells[0])), 0) :]
    if not rows or any(len(cells) != OXTS_COLUMNS for cells in rows):
        raise RecordingError(f"{path}: each row of an oxts file needs {OXTS_COLUMNS} numbers")
    table = _numbers(rows, path)
    if np.abs(table[:, 0]).max() >= 90:
        raise RecordingError(f"{path}: its first column is no latitude")
    latitude, longitude = np.radians(table[:, :2].T)
    scale = EARTH_RADIUS_M * np.cos(latitude[0])  # of Mercator's projection
    places = np.column_stack([scale * longitude, scale * np.arcsinh(np.tan(latitude)), table[:, 2]])
    places += np.array([0, 0, IMU_HEIGHT_M]) - places[0]
    down_to_base = matrix_of(np.eye(3), [0, 0, -IMU_HEIGHT_M])
    turns = Rotation.from_euler("xyz", table[:, 3:6]).as_matrix()
    return [
        (matrix_of(turn, place) @ down_to_base, twist)
        for turn, place, twist in zip(turns, places, table[:, SPEEDS].tolist(), strict=True)
    ]


def read_sweep(path: Path) -> NDArray[np.float32]:
    """Rows of x, y, z and reflectance: KITTI's own .bin, or an .npz with them as `points`."""
    data = read_bytes(path, MAX_SWEEP_BYTES)
    try:
        if path.suffix.lower() == ".bin":
            return np.frombuffer(data, "<f4").reshape(-1, 4)
        with np.load(io.BytesIO(data)) as packed:
            if packed.zip.getinfo("points.npy").file_size > MAX_SWEEP_BYTES:
                raise ValueError(f"it unpacks to over {MAX_SWEEP_BYTES // MEGABYTE} MB")
            return np.asarray(packed["points"][:, [0, 1, 2, 3]], np.float32)
    except Exception as error:  # a damaged archive can raise anything
        raise RecordingError(
            f"{path}: is no sweep of x, y, z and reflectance: {one_line(error)}"
        ) from error


def _rows(path: Path) -> list[list[str]]:
    lines = read_text(path, MAX_TEXT_BYTES).splitlines()
    return [cells for line in lines if (cells := re.findall(r"[^\s,;:\"]+", line))]


def _numbers(cells: object, path: Path) -> Floats:
    try:
        numbers = np.array(cells, float)
    except ValueError as error:
        raise RecordingError(f"{path}: {one_line(error)}") from error
    if not np.isfinite(numbers).all():
        raise RecordingError(f"{path}: has a value that is not a finite number")
    return numbers
