"""A depth image as one more cue. Calibration and the nodes both read it here."""

import numpy as np

from cpod_ros.core.boxes import Detections, Floats, Ints, heights
from cpod_ros.ground.view import foreseen
from cpod_ros.promises.distance.allowances import MEASURED_EDGES_M
from cpod_ros.ranging.points import Points

# Further than this times the camera's estimate, a reading is of the background or in another unit.
MOST_BEYOND_THE_ESTIMATE = 1.5


def measured_distances(found: Detections, points: Points) -> Floats:
    """As near as each object will come while its box holds; NaN where there is no reading."""
    measured = points.nearest_in(found.xyxy)
    if not found.motion:
        return measured
    nearing = heights(found.xyxy) / np.maximum(heights(foreseen(found)), 1e-9)
    # A remembered box may have been left behind by its object.
    return np.where(found.motion.unseen > 0, np.nan, measured * nearing)


def measured_bands(measured: Floats, estimate: Floats) -> Ints:
    """Each reading's band, or -1 for a hole."""
    is_sound = (measured > 0) & (measured < MOST_BEYOND_THE_ESTIMATE * estimate)
    return np.where(is_sound, np.searchsorted(MEASURED_EDGES_M, measured, "right"), -1)
