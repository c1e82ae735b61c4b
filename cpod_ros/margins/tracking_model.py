"""What a margins file holds of the tracker, if it has a horizon or a memory."""

import math

from pydantic import Field

from cpod_ros.support.record import Record


class TrackingModel(Record):
    version: int  # of the tracker's code
    score_threshold: float  # fainter boxes are not followed
    rate_hz: float | None = Field(gt=0)  # to which the bags' frames were thinned
    gap_ms: tuple[float, float]  # the least and the most between frames that the promise holds for

    def holds_after(self, gap_ms: float) -> bool:
        return self.gap_ms[0] <= gap_ms <= self.gap_ms[1]

    def why_not_after(self, gap_ms: float) -> str:
        if math.isinf(gap_ms):
            return "no speeds are known in a first frame"
        low, high = self.gap_ms
        return (
            f"frames are {'nearer together' if gap_ms < low else 'further apart'} than the "
            f"{low:.0f} to {high:.0f} ms of calibration (see --rate-hz)"
        )
