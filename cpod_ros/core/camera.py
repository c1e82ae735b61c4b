"""A calibrated camera above flat ground: from pixels to directions."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field, model_validator

from cpod_ros.core.boxes import OUTWARD, Bools, Floats, Size
from cpod_ros.core.transforms import Transforms
from cpod_ros.support.arguments import checked
from cpod_ros.support.errors import BadArgument, FrameError
from cpod_ros.support.record import Record

# ROS's optical frame (right, down, forward) in a body frame (forward, left, up).
OPTICAL_TO_BODY = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
POINTS_PER_SIDE = 9
_STEPS = np.tile(np.linspace(0, 1, POINTS_PER_SIDE), 2)
_ENDS = np.repeat([0.0, 1.0], POINTS_PER_SIDE)
# Points around a unit box: distortion can put an extreme anywhere along a side.
OUTLINE = np.concatenate([np.column_stack([_STEPS, _ENDS]), np.column_stack([_ENDS, _STEPS])])
CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8,), "equidistant": (4,)}
MODEL_NAMES = {"fisheye": "equidistant", "kannala_brandt": "equidistant", "radtan": "plumb_bob"}
# How far a principal point may lie from the image's middle, in shares of it: sideways, and both
# ways at once. Cutting off the sky or the bonnet moves it only up or down.
OFF_CENTRE, OFF_CENTRE_BOTH_WAYS = 0.15, 0.08
BORDER = 0.02  # of the image: a box that ends this near its border may be cut off
LOWEST_M = 0.01
MOST_UPWARD_DEG = 45  # a body frame, taken for the optical one, looks straight up
ASSUMED_DEG = 2.0  # of slope and pitch, where only the ground gives a distance
LOWER_EDGE = 0.35  # an edge of the image hides the ground if it faces down by this much


def image_size_of(info: Any) -> Size | None:
    """Of sensor_msgs/CameraInfo, whose own size is the sensor's, before region and binning."""
    width, height = info.roi.width or info.width, info.roi.height or info.height
    size = width // (info.binning_x or 1), height // (info.binning_y or 1)
    return size if all(size) else None


def _distortion(name: str, given: Any) -> tuple[str, tuple[float, ...]]:
    """Drivers pad the terms with zeros, leave zeros out, and have other names for the models."""
    model = name.strip().lower()
    model, terms = MODEL_NAMES.get(model, model), tuple(np.trim_zeros(np.array(given, float), "b"))
    if not terms and model != "equidistant":
        return "plumb_bob", ()
    if model == "plumb_bob" and len(terms) > max(COEFFICIENTS[model]):
        model = "rational_polynomial"  # its first five terms are the same
    return model, terms + (0.0,) * (max(COEFFICIENTS.get(model, (0,))) - len(terms))


def why_not_its_lens(info: Any) -> str:
    """A CameraInfo may have its image's size, and the K of another resolution."""
    k = info.k if hasattr(info, "k") else info.K
    across, down = k[2] / info.width - 0.5, k[5] / info.height - 0.5
    is_scaled = across * down > 0 and min(abs(across), abs(down)) > OFF_CENTRE_BOTH_WAYS
    if is_scaled or abs(across) > OFF_CENTRE or abs(down) >= 0.5:
        return (
            f"its principal point, ({k[2]:.0f}, {k[5]:.0f}), is far from the middle of its "
            f"{info.width}x{info.height} image, so K is for another resolution"
        )
    if min(k[0], k[4]) < 0.05 * info.width:
        return f"its focal length, {k[0]:g}, is not in pixels"
    return ""


@checked
class Lens(Record):
    """Its `size`, `focal` lengths and `centre` in pixels, and its distortion as in CameraInfo.

    >>> lens = Lens(size=(1242, 375), focal=(721.5, 721.5), centre=(609.6, 172.9))
    """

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
        model, terms = ("plumb_bob", ()) if rectified else _distortion(info.distortion_model, d)
        bins = info.binning_x or 1, info.binning_y or 1
        return cls(
            size=image_size_of(info) or (0, 0),
            focal=(matrix[0, 0] / bins[0], matrix[1, 1] / bins[1]),
            centre=(
                (matrix[0, 2] - info.roi.x_offset) / bins[0],
                (matrix[1, 2] - info.roi.y_offset) / bins[1],
            ),
            distortion_model=model,
            distortion=terms,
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

    def outline(self, xyxy: Floats) -> Floats:
        """For each box, the rays through points around its part of the image."""
        seen = xyxy.clip(0, self.size * 2)  # a distortion model is valid only in the image
        around = OUTLINE if self.distortion else CORNERS  # straight sides have no extreme between
        return self.rays(seen[:, None, :2] + around * (seen[:, None, 2:] - seen[:, None, :2]))

    def pixels(self, rays: Floats) -> Floats:
        """The reverse of `rays`, for rows of directions."""
        plane = rays[:, :2] / rays[:, 2:]
        if self.distortion and len(rays):
            project = cv2.fisheye if self.distortion_model == "equidistant" else cv2
            how = np.zeros(3), np.zeros(3), np.eye(3), np.array(self.distortion)
            plane = project.projectPoints(rays[:, None], *how)[0][:, 0]
        return np.asarray(plane * self.focal + self.centre)


@dataclass(frozen=True)
class Mount:
    """The camera in a frame on the ground: `height`, `x` and `y` in metres, angles in degrees.

    >>> mount = Mount(1.65, pitch=2.0)  # positive looks down
    """

    height: float
    pitch: float = 0.0
    roll: float = 0.0
    yaw: float = 0.0
    x: float = 0.0
    y: float = 0.0

    @classmethod
    def from_transforms(
        cls, transforms: Transforms, ground: str, camera: str, stamp: int
    ) -> "Mount":
        """Of the optical frame `camera` in the frame `ground`. Raises FrameError."""
        pose = transforms.between(ground, camera, stamp)
        body, (x, y, height) = pose[:3, :3] @ OPTICAL_TO_BODY.T, pose[:3, 3].tolist()
        radians = (
            -math.asin(min(max(body[2, 0], -1), 1)),
            math.atan2(body[2, 1], body[2, 2]),
            math.atan2(body[1, 0], body[0, 0]),
        )
        # Rounded, so that a camera that stands still has one mount.
        pitch, roll, yaw = (round(math.degrees(angle), 2) + 0.0 for angle in radians)
        if height < LOWEST_M:
            raise FrameError(f"'{camera}' is not above '{ground}', which must lie on the ground")
        if pitch < -MOST_UPWARD_DEG:
            raise FrameError(f"'{camera}' looks at the sky; is it the camera's optical frame?")
        return cls(round(height, 3), pitch, roll, yaw, round(x, 3), round(y, 3))

    @property
    def lies_on_its_side(self) -> bool:
        return 45 < abs(self.roll) % 180 < 135

    def levelled(self, optical: Floats) -> Floats:
        """From the optical frame to level axes: along the camera's heading, left, and up."""
        return np.asarray(optical @ _levelling(self.pitch, self.roll))


@lru_cache(maxsize=64)
def _levelling(pitch_deg: float, roll_deg: float) -> Floats:
    pitch, roll = np.radians([pitch_deg, roll_deg])
    turns = [cv2.Rodrigues(np.array(axis))[0] for axis in ([0, pitch, 0], [roll, 0, 0])]
    return np.asarray((turns[0] @ turns[1] @ OPTICAL_TO_BODY).T)


def usual_ground_frame(transforms: Transforms) -> str:
    """Where a robot has both, base_link is off the ground."""
    return "base_footprint" if "base_footprint" in transforms.frames else "base_link"


def reaches_lower_edge(xyxy: Floats, lens: Lens, mount: Mount, within: Any) -> Bools:
    """Whether each box ends `within` so many pixels of an edge that the ground goes on behind.

    That is the bottom one, unless the camera is rolled.
    """
    roll = np.radians(mount.roll)
    faces_down = np.array([np.sin(roll), np.cos(roll)] * 2) * OUTWARD > LOWER_EDGE
    room = (np.array([0, 0, *lens.size]) - xyxy) * OUTWARD
    return np.asarray(((room <= within) & faces_down).any(axis=1))


def outline_rays(xyxy: Floats, lens: Lens, mount: Mount) -> Floats:
    """Ahead, left and up; for each of them a row a box, and a column a point on its outline."""
    return mount.levelled(lens.outline(xyxy)).transpose(2, 0, 1)


def outline_angles(xyxy: Floats, lens: Lens, mount: Mount) -> tuple[Floats, Floats]:
    """Each box's steepest angle below the horizon, and its bearings, right then left.

    A box that reaches the image's lower edge may hide anything nearer: it looks straight down.
    """
    ahead, left, up = outline_rays(xyxy, lens, mount)
    steepest, bearing = np.arctan2(-up, np.maximum(ahead, 0)).max(axis=1), np.arctan2(left, ahead)
    steepest[reaches_lower_edge(xyxy, lens, mount, 1)] = np.pi / 2
    return steepest, np.column_stack([bearing.min(axis=1), bearing.max(axis=1)])


@checked
@dataclass(frozen=True)
class Camera:
    """The camera for which to calibrate a distance bound.

    Args:
        mount, lens: its pose and its lens; by default the bags' tf and CameraInfo give them.
        rectified: the images are undistorted.
        alpha: the risk that an object is nearer; by default the margins' own.
        ground_frame: the frame of tf that lies on the ground; base_footprint, or else base_link.
        pitch_tolerance: degrees of slope and pitch, for bags whose positions come from flat ground.

    >>> camera = Camera(alpha=0.05)
    """

    mount: Mount | None = None
    lens: Lens | None = None
    rectified: bool = False
    alpha: Annotated[float, Field(gt=0, lt=1)] | None = None
    ground_frame: str = ""
    pitch_tolerance: Annotated[float, Field(ge=0, le=45)] = ASSUMED_DEG

    def __post_init__(self) -> None:
        if not (mount := self.mount):
            return
        if not (
            LOWEST_M <= mount.height <= 1000 and abs(mount.pitch) <= 89 and abs(mount.roll) <= 180
        ):
            limits = "a height of 0.01 to 1000 m, a pitch within 89° and a roll within 180°"
            raise BadArgument("Camera(mount)", f"it needs {limits}")


def ends_below_view(xyxy: Floats, lens: Lens, mount: Mount) -> Bools:
    """Such a box stops growing as its object comes nearer."""
    return reaches_lower_edge(xyxy, lens, mount, BORDER * np.array(lens.size * 2))
