"""What is known of the camera at each frame, and so what a distance bound can promise."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cpod_ros.boxes import Size
from cpod_ros.camera import Lens, Mount
from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.errors import BadArgument, FrameError
from cpod_ros.ground.bound import GroundBounds, bound

ASSUMED_DEG, MAX_RANGE_M = 2.0, 100.0  # the nodes' defaults


@dataclass(frozen=True)
class View:
    """The camera as it was for one frame."""

    lens: Lens
    mount: Mount
    margins: Margins
    calibrated_deg: list[float]  # for each class of the margins; NaN where `assumed_deg` has to do
    assumed_deg: float
    max_range: float

    def bounds(self, boxes: SafetyBoxes) -> GroundBounds:
        found = boxes.detections
        calibrated = np.array(self.calibrated_deg)[self.margins.groups_of(found)]
        tolerances = calibrated, self.assumed_deg
        return bound(found.xyxy, boxes.xyxy, self.lens, self.mount, *tolerances, self.max_range)


@dataclass
class Rangefinder:
    mount_of: Callable[[str], Mount]  # by the header's frame_id; may raise FrameError
    rectified: bool = False
    assumed_deg: float = ASSUMED_DEG
    max_range: float = MAX_RANGE_M
    promise: str = "none: no frame yet"  # for the latest frame

    def view(self, frame_id: str, size: Size | None, info: Any, margins: Margins) -> View:
        """Raises without the camera's geometry. Publish nothing then: no points mean no danger."""
        try:
            lens, mount = self._lens(info, margins, size), self.mount_of(frame_id)
        except FrameError as error:
            self.promise = f"none: {error}"
            raise
        tolerances = self._tolerances(margins, lens, mount)
        return View(lens, mount, margins, tolerances, self.assumed_deg, self.max_range)

    def _tolerances(self, margins: Margins, lens: Lens, mount: Mount) -> list[float]:
        """Also words the promise that follows from them."""
        model = margins.contents.ground
        calibrated = model.tolerance_deg if model and model.fits(lens, mount) else {}
        parts = [model.promise] if model and calibrated else []
        if model and not calibrated:
            parts.append("The calibrated tolerance is for another lens or pose.")
        if assumed := [name for name in margins.classes if name not in calibrated]:
            parts.append(
                f"For {', '.join(assumed)} the distance rests on your assumption that slope and "
                f"pitch stay within {self.assumed_deg:g} degrees."
            )
        self.promise = " ".join(parts)
        return [calibrated.get(name, math.nan) for name in margins.classes]

    def _lens(self, info: Any, margins: Margins, size: Size | None) -> Lens:
        """From camera_info; where there is none or it is not calibrated, from the margins file."""
        model = margins.contents.ground
        if info is not None and (any(info.k) or not model):
            try:
                lens, source = Lens.from_camera_info(info, self.rectified), "camera_info"
            except BadArgument as error:
                raise FrameError(f"camera_info: {error.cause}") from error
        elif model:
            lens, source = model.lens, "the margins' lens"
        else:
            raise FrameError("no camera_info yet, and the margins hold no lens")
        if size and size != lens.size:
            raise FrameError(f"{source} is for {lens.size}, but the image is {size}")
        return lens
