"""What a margins file holds for the distance bound."""

import numpy as np

from cpod_ros.camera import Lens, Mount
from cpod_ros.record import Record

SAME_HEIGHT_M, SAME_ANGLE_DEG, SAME_PIXELS = 0.02, 0.1, 1.0


class GroundModel(Record):
    promise: str
    alpha: float
    lens: Lens
    height: float
    pitch: float
    roll: float
    tolerance_deg: dict[str, float]  # by class: added to the detected box's angle

    @property
    def mount(self) -> Mount:
        return Mount(self.height, self.pitch, self.roll)

    def fits(self, lens: Lens, mount: Mount) -> bool:
        """Whether this is the camera that the tolerance was calibrated for."""
        ours, theirs = (
            np.array([*each.size, *each.focal, *each.centre]) for each in (self.lens, lens)
        )
        return (
            bool(np.abs(ours - theirs).max() <= SAME_PIXELS)
            and np.round(self.lens.distortion, 3).tolist() == np.round(lens.distortion, 3).tolist()
            and abs(mount.height - self.height) <= SAME_HEIGHT_M
            and max(abs(mount.pitch - self.pitch), abs(mount.roll - self.roll)) <= SAME_ANGLE_DEG
        )
