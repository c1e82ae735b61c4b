"""The stage that says where each labelled object stands."""

from collections.abc import Sequence

import numpy as np

from cpod_ros.core.boxes import Ints
from cpod_ros.core.positions import Positions
from cpod_ros.dataset.pairing.recording import LabelledFrame


def positions_of(frames: Sequence[LabelledFrame], frame: Ints, slot: Ints) -> Positions:
    """Of the labels in these frames and slots."""
    parts = [
        each.labels.positions or Positions(np.zeros((len(each.labels.boxes), 4))) for each in frames
    ]
    starts = np.cumsum([0, *(len(part.table) for part in parts)])
    return Positions.joined(parts)[starts[frame] + slot]
