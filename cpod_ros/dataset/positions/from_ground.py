"""Labels' positions where there is no range sensor: as near as flat ground allows."""

import numpy as np

from cpod_ros.core.boxes import Detections
from cpod_ros.core.positions import Positions
from cpod_ros.ground.view import View

NO_FOOT = "whose feet do not show where they stand"
FURTHEST_M = 100.0


def place_on_ground(labels: Detections, view: View) -> tuple[Positions, list[str]]:
    """And for each label that has none, the cause."""
    bounds = view.nearer_where_hidden(view.bounds(labels.xyxy, labels.xyxy), labels)
    is_known = ~bounds.is_open & (bounds.distance < FURTHEST_M)
    right, left = np.where(is_known[:, None], bounds.ends, 0).T
    height = np.full(len(labels), view.mount.height)
    table = np.column_stack([-(left + right) / 2, height, bounds.distance, (left - right) / 2])
    causes = ["" if known else NO_FOOT for known in is_known.tolist()]
    return Positions(np.where(is_known[:, None], table, 0)), causes
