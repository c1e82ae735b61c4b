"""A calibrated camera above flat ground: from pixels to directions."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from pydantic import model_validator

from cpod_ros.arguments import checked
from cpod_ros.boxes import Floats, Size
from cpod_ros.record import Record

# ROS's optical frame (right, down, forward) in a body frame (forward, left, up).
OPTICAL_TO_BODY = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
POINTS_PER_SIDE = 9
_STEPS = np.tile(np.linspace(0, 1, POINTS_PER_SIDE), 2)
_ENDS = np.repeat([0.0, 1.0], POINTS_PER_SIDE)
# Points around a unit box: distortion and roll can put an extreme anywhere along a side.
OUTLINE = np.concatenate([np.column_stack([_STEPS, _ENDS]), np.column_stack([_ENDS, _STEPS])])
COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8,), "equidistant": (4,)}


def image_size_of(info: Any) -> Size | None:
    """Of sensor_msgs/CameraInfo, whose own size is the sensor's, before region and binning."""
    width, height = info.roi.width or info.width, info.roi.height or info.height
    size = width // (info.binning_x or 1), height // (info.binning_y or 1)
    return size if all(size) else None


@checked
class Lens(Record):
    size: Size
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion_model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> "Lens":
        if min(*self.size, *self.focal) <= 0:
            raise ValueError("the camera is not calibrated: its size or focal length is zero")
        if self.distortion and len(self.distortion) not in COEFFICIENTS.get(
            self.distortion_model, ()
        ):
            raise ValueError(
                f"{len(self.distortion)} terms of '{self.distortion_model}' are not supported"
            )
        return self

    @classmethod
    def from_camera_info(cls, info: Any, rectified: bool = False) -> "Lens":
        """Of sensor_msgs/CameraInfo. A rectified image has the geometry of P, not of K and D."""
        k, p, d = (getattr(info, n if hasattr(info, n) else n.upper()) for n in "kpd")
        matrix = np.reshape(p, (3, 4)) if rectified else np.reshape(k, (3, 3))
        is_distorted = not rectified and (np.any(d) or info.distortion_model == "equidistant")
        bins = info.binning_x or 1, info.binning_y or 1
        return cls(
            size=image_size_of(info) or (0, 0),
            focal=(matrix[0, 0] / bins[0], matrix[1, 1] / bins[1]),
            centre=(
                (matrix[0, 2] - info.roi.x_offset) / bins[0],
                (matrix[1, 2] - info.roi.y_offset) / bins[1],
            ),
            distortion_model=info.distortion_model if is_distorted else "plumb_bob",
            distortion=tuple(d) if is_distorted else (),
        )

    def rays(self, pixels: Floats) -> Floats:
        """Directions in the optical frame, for pixels of any leading shape."""
        plane = (pixels - self.centre) / self.focal
        if self.distortion and plane.size:
            points, terms, unit = plane.reshape(-1, 1, 2), np.array(self.distortion), np.eye(3)
            if self.distortion_model == "equidistant":
                # Past 90 degrees from the axis a fisheye has no point on the image plane.
                straight = cv2.fisheye.undistortPoints(points, unit, terms)
                lost = np.abs(straight).max(axis=-1, keepdims=True) >= 1e6
                straight = np.where(lost, points * 1e3, straight)
            else:
                until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-8)
                straight = cv2.undistortPointsIter(points, unit, terms, unit, unit, until)
            plane = np.reshape(straight, plane.shape)
        return np.concatenate([plane, np.ones_like(plane[..., :1])], axis=-1)


@dataclass(frozen=True)
class Mount:
    """The camera in a frame on the ground, in metres and degrees. Positive pitch looks down."""

    height: float
    pitch: float = 0.0
    roll: float = 0.0
    yaw: float = 0.0
    x: float = 0.0
    y: float = 0.0

    @classmethod
    def from_transform(cls, translation: Any, quaternion: Any) -> "Mount":
        """Of the pose of the camera's optical frame: x, y, z, and x, y, z, w."""
        from scipy.spatial.transform import Rotation

        body = Rotation.from_quat(quaternion).as_matrix() @ OPTICAL_TO_BODY.T
        yaw, pitch, roll = Rotation.from_matrix(body).as_euler("ZYX", degrees=True).tolist()
        return cls(translation[2], pitch, roll, yaw, translation[0], translation[1])

    def levelled(self, optical: Floats) -> Floats:
        """From the optical frame to level axes: along the camera's heading, left, and up."""
        pitch, roll = np.radians([self.pitch, self.roll])
        turns = [cv2.Rodrigues(np.array(axis))[0] for axis in ([0, pitch, 0], [roll, 0, 0])]
        return np.asarray(optical @ (turns[0] @ turns[1] @ OPTICAL_TO_BODY).T)


def outline_rays(xyxy: Floats, lens: Lens, mount: Mount) -> Floats:
    """Ahead, left and up; for each of them a row a box, and a column a point on its outline."""
    seen = xyxy.clip(0, np.tile(lens.size, 2))  # a distortion model is valid only in the image
    pixels = seen[:, None, :2] + OUTLINE * (seen[:, None, 2:] - seen[:, None, :2])
    return np.moveaxis(mount.levelled(lens.rays(pixels)), -1, 0)


def outline_angles(xyxy: Floats, lens: Lens, mount: Mount) -> tuple[Floats, Floats]:
    """Each box's steepest angle below the horizon, and its bearings, right then left.

    A box that reaches the bottom of the image may hide anything nearer: it looks straight down.
    """
    ahead, left, up = outline_rays(xyxy, lens, mount)
    steepest, bearing = np.arctan2(-up, np.maximum(ahead, 0)).max(axis=1), np.arctan2(left, ahead)
    steepest[xyxy[:, 3] >= lens.size[1] - 1] = np.pi / 2
    return steepest, np.column_stack([bearing.min(axis=1), bearing.max(axis=1)])
