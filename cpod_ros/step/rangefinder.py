"""What is known of the camera at each frame, and so what a distance bound can promise."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cpod_ros.conformal.safety_boxes import SafetyBoxes
from cpod_ros.core.boxes import Detections, Size, grow, side_lengths
from cpod_ros.core.camera import Lens, Mount, why_not_its_lens
from cpod_ros.ground.bound import GroundBounds, bound, by_ranges
from cpod_ros.ground.sight import sees_ground, visible_path
from cpod_ros.guard.source_status import PATH_KEY
from cpod_ros.margins.margins import Margins
from cpod_ros.promises.distance.allowances import GroundModel
from cpod_ros.promises.distance.cues import cues_of
from cpod_ros.support.errors import BadArgument, FrameError

ASSUMED_DEG, MAX_RANGE_M = 2.0, 100.0  # the nodes' defaults
UNCALIBRATED_MARGIN = 0.2  # of a box's width and height; about what a weak detector's cars need


@dataclass(frozen=True)
class View:
    """The camera as it was for one frame."""

    lens: Lens
    mount: Mount
    margins: Margins
    model: GroundModel | None  # the margins' own
    assumed_deg: float = 0.0  # for a class that the model lacks
    max_range: float = math.inf

    def bounds(self, boxes: SafetyBoxes) -> GroundBounds:
        found, camera, names = boxes.detections, (self.lens, self.mount), self.margins.classes
        group, angles = (
            self.margins.groups_of(found),
            self.model.tolerance_deg if self.model else {},
        )
        tolerance = np.array([angles.get(name, math.nan) for name in names])[group]
        bounds = bound(found.xyxy, boxes.xyxy, *camera, tolerance, self.assumed_deg, self.max_range)
        for name, ranges in self.model.ranges.items() if self.model else ():
            if (rows := group == names.index(name)).any():
                cues = cues_of(found[rows], *camera, ranges.typical_height, ranges.sliver_share)
                better = by_ranges(cues, ranges, bounds[rows], self.max_range)
                bounds.distance[rows], bounds.ends[rows] = better.distance, better.ends
        return bounds

    def bounds_without_margins(self, found: Detections) -> GroundBounds:
        """From the ground alone, and with no promise."""
        grown = grow(found.xyxy, UNCALIBRATED_MARGIN * side_lengths(found.xyxy))
        camera, no_tolerance = (self.lens, self.mount), np.full(len(found), math.nan)
        return bound(found.xyxy, grown, *camera, no_tolerance, self.assumed_deg, self.max_range)


@dataclass
class Rangefinder:
    mount_of: Callable[[str], Mount]  # by the header's frame_id; may raise FrameError
    rectified: bool = False
    assumed_deg: float = ASSUMED_DEG
    max_range: float = MAX_RANGE_M
    promise: str = "none: no frame yet"  # for the latest frame
    mount: Mount | None = None  # likewise
    path: tuple[float, float] | None = None  # and the ground ahead that it shows

    def view(self, frame_id: str, size: Size | None, info: Any, margins: Margins) -> View:
        """Raises without the camera's geometry. Publish nothing then: no points mean no danger."""
        try:
            lens, mount = self._lens(info, margins, size), self.mount_of(frame_id)
            if (model := margins.contents.ground) and (differs := model.difference(lens, mount)):
                raise FrameError(differs)
            if not sees_ground(lens, mount, self.max_range):
                raise FrameError("the image shows no ground; check the camera's pitch")
        except FrameError as error:
            self.promise = f"none: {error}"
            raise
        self.mount, self.path = mount, visible_path(lens, mount, self.max_range)
        self.promise = self._promise_of(margins)
        return View(lens, mount, margins, model, self.assumed_deg, self.max_range)

    @property
    def values(self) -> dict[str, str]:
        """As `~/promise` gives them to programs."""
        values = {"distance_promise": self.promise}
        if mount := self.mount:
            values |= {"camera_y": f"{mount.y:.3f}", "camera_yaw": f"{mount.yaw:.1f}"}
            values[PATH_KEY] = "{:.2f},{:.2f}".format(*self.path) if self.path else "none"
        return values

    def _promise_of(self, margins: Margins) -> str:
        model = margins.contents.ground
        calibrated, parts = (model.tolerance_deg, [model.promise]) if model else ({}, [])
        if assumed := [name for name in margins.classes if name not in calibrated]:
            parts.append(
                f"For {', '.join(assumed)} the distance rests on your assumption that slope and "
                f"pitch stay within {self.assumed_deg:g} degrees."
            )
        return " ".join(parts)

    def _lens(self, info: Any, margins: Margins, size: Size | None) -> Lens:
        """From camera_info; where there is none or it is not calibrated, from the margins file."""
        model = margins.contents.ground
        if info is not None and (any(info.k) or not model):
            try:
                lens, source = Lens.from_camera_info(info, self.rectified), "camera_info"
            except BadArgument as error:
                raise FrameError(f"camera_info: {error.cause}") from error
            # A lens that calibration was given is the user's word, as for a cropped image.
            if not model and (cause := why_not_its_lens(info)):
                raise FrameError(f"camera_info: {cause}")
        elif model:
            lens, source = model.lens, "the margins' lens"
        else:
            raise FrameError("no camera_info yet, and the margins hold no lens")
        if size and size != lens.size:
            raise FrameError(f"{source} is for {lens.size}, but the image is {size}")
        return lens
