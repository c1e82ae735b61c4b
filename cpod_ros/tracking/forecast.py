"""How far each side of a box may travel, and how unsure that is.

No promise rests on these constants: calibration measures whatever error they leave. They only make
boxes tight, and were chosen on the cars of KITTI's even-numbered drives, at 100 and 200 ms.
"""

import numpy as np

from cpod_ros.core.boxes import OUTWARD, Floats, Ints, side_lengths

# Doubt is in units of the score's own scale. By sightings: one, two, and more.
DOUBT_A_SECOND = np.array([20.0, 5.0, 0.5])
SIDEWAYS_AND_UPRIGHT = np.array([1.0, 0.5, 1.0, 0.5])
# For each box length that a side travels, and that the last forecasts were off by.
DOUBT_OUTWARD, DOUBT_INWARD, DOUBT_A_SECOND_OF_SURPRISE = 4.0, 0.5, 100.0


def forecast(
    xyxy: Floats, speed: Floats, surprise: Floats, sightings: Ints, unseen: Floats, horizon: float
) -> tuple[Floats, Floats]:
    """Each side's furthest outward travel in pixels, and the factor by which its scale grows.

    The box was last seen `unseen` seconds ago, and must hold from now for `horizon` seconds.
    """
    start, end, outward = unseen[:, None], unseen[:, None] + horizon, speed * OUTWARD
    travel = np.maximum(outward * start, outward * end)
    by_age = DOUBT_A_SECOND.take(np.minimum(sightings, 3) - 1)[:, None] * SIDEWAYS_AND_UPRIGHT
    by_speed = np.maximum(DOUBT_OUTWARD * outward, -DOUBT_INWARD * outward)
    in_pixels = by_speed + DOUBT_A_SECOND_OF_SURPRISE * surprise
    return travel, 1 + end * (by_age + in_pixels / np.maximum(side_lengths(xyxy), 1.0))
