"""What a margins file holds for the distance bound."""

from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from pydantic import Field, model_validator

from cpod_ros.core.camera import OUTLINE, Lens, Mount
from cpod_ros.core.positions import Source
from cpod_ros.ground.sizes import ClassSize
from cpod_ros.support.record import Record

CutOff = Literal["side", "top or bottom", "corner"]  # where the image cuts a box off
CUT_OFFS: tuple[CutOff, ...] = get_args(CutOff)
# Within these a camera counts as the calibration's. Each frame's own geometry is used either way.
SAME_HEIGHT_M, SAME_ANGLE_DEG, SAME_RAY_DEG = 0.02, 0.5, 0.5
MEASURED_EDGES_M = [5.0, 10.0, 20.0]


class Allowance(Record):
    """What turns the estimates for one group of boxes into bounds."""

    share: float = Field(gt=0)  # of the estimated depth
    inward_m: float | None  # to take off the estimated clearance to the side, if that was labelled
    by_a_weaker_unit: bool = False  # than the promise names, which makes it approximate
    lacks_confidence: bool = False  # the promise has one, but these labels were too few for it


class Ranges(Record):
    """One class's allowances. Each is calibrated, and promised, by itself."""

    typical_height: float = Field(gt=0)
    size: ClassSize | None = None  # as the labels' positions showed it
    sliver_share: float = Field(1.0, gt=0)  # of the estimated clearance of a narrow box at the side
    edges: list[float]  # metres of estimated depth between the bands
    bands: list[Allowance | None]  # None where the labels were too few
    cut_off: dict[CutOff, Allowance]

    @model_validator(mode="after")
    def _check_bands(self) -> "Ranges":
        if len(self.bands) != len(self.edges) + 1:
            raise ValueError("each range band needs one allowance")
        return self

    @property
    def bounds_the_side(self) -> bool:
        return all(own.inward_m is not None for own in allowances_of(self) if own)


class DepthShares(Record):
    """One class's allowances for frames with a depth image. None where the labels were too few."""

    measured: list[Allowance | None]  # by the measured distance, between MEASURED_EDGES_M
    holes: list[Allowance | None]  # of boxes without a reading, in the groups of `Ranges`


class LiveDepth(Record):
    latest_ms: float  # the most by which a depth image's stamp may be off
    needs_odometry: bool  # to move one that is not of the frame's moment
    classes: dict[str, DepthShares]


class GroundModel(Record):
    promise: str
    alpha: float
    confidence: float | None = None
    lens: Lens
    height: float
    pitch: float
    roll: float
    tolerance_deg: dict[str, float]  # by class: added to the detected box's angle
    ranges: dict[str, Ranges] = Field(default_factory=dict)  # by class; these go before the angle
    swing: tuple[float, float, float] = (0.0, 0.0, 0.0)  # of height, pitch and roll, to each side
    ground_frame: str = ""  # if the pose came from tf
    rectified: bool = False
    positions_from: list[Source] = Field(default_factory=list)
    live_depth: LiveDepth | None = None

    @model_validator(mode="after")
    def _check_depth(self) -> "GroundModel":
        for name, own in self.live_depth.classes.items() if self.live_depth else ():
            groups = len(allowances_of(self.ranges[name])) if name in self.ranges else 0
            if (len(own.measured), len(own.holes)) != (len(MEASURED_EDGES_M) + 1, groups):
                raise ValueError("live depth needs one allowance for each band and group")
        return self

    @property
    def mount(self) -> Mount:
        return Mount(self.height, self.pitch, self.roll)

    def difference(self, lens: Lens, mount: Mount) -> str:
        """How this camera differs from the one that the bound was calibrated for, or nothing."""
        if lens.size != self.lens.size or _widest_angle_between(lens, self.lens) > SAME_RAY_DEG:
            return "the lens is not the calibration's (compare camera_info, and `rectified`)"
        if abs(mount.height - self.height) > SAME_HEIGHT_M + self.swing[0]:
            now, then = mount.height, self.height
            above = f" above {self.ground_frame} (see ground_frame)" if self.ground_frame else ""
            return f"the camera's height is {now:.2f} m, not the calibration's {then:g}{above}"
        for name, now, then, swing in (
            ("pitch", mount.pitch, self.pitch, self.swing[1]),
            ("roll", mount.roll, self.roll, self.swing[2]),
        ):
            if abs((now - then + 180) % 360 - 180) > SAME_ANGLE_DEG + swing:
                return f"the camera's {name} is {now:.1f}°, not the calibration's {then:g}"
        return ""


@lru_cache(maxsize=64)
def _widest_angle_between(lens: Lens, other: Lens) -> float:
    """In degrees, of the rays that the two give one pixel. The corners are poorly calibrated."""
    rays = [each.rays((0.1 + 0.8 * OUTLINE) * each.size) for each in (lens, other)]
    first, second = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in rays)
    return float(np.degrees(np.linalg.norm(first - second, axis=1).max()))


def allowances_of(ranges: Ranges) -> list[Allowance | None]:
    """Each range band's, then each cut-off kind's."""
    return [*ranges.bands, *(ranges.cut_off.get(where) for where in CUT_OFFS)]
