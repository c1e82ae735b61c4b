"""Learn a class's real size from its labels' positions."""

import math

import numpy as np

from cpod_ros.conformal.evidence import Evidence
from cpod_ros.core.boxes import Floats
from cpod_ros.core.camera import Lens
from cpod_ros.ground.sizes import ANY_SIZE, USUAL_SIZES, ClassSize, Spans
from cpod_ros.promises.distance.mounts import by_mount

FEWEST_LABELS = 20
ODD_SHARE, PLAY = 0.02, 1.25  # of the labels at each end; and the factor that is added to them
BROAD_SHARE = 0.9
# The usual height and width enter the estimate that these labels calibrate. On so coarse a grid,
# one label more or less hardly ever changes them.
STEP = 1.1


def learned_size(evidence: Evidence, name: str, lens: Lens, mounts: Floats) -> ClassSize | None:
    """From the nearer half of the labels that the image shows whole; their positions are best."""
    assert evidence.positions
    rows = evidence.of_class(name).truth_rows
    depths = evidence.positions.depth if evidence.present_depth is None else evidence.present_depth
    xyxy, depth = evidence.truths.xyxy[rows], depths[rows]
    spans = by_mount(
        mounts[evidence.truth_frame[rows]], lambda mount, own: Spans.of(xyxy[own], lens, mount)
    )
    is_whole = (depth > 0) & ~spans.is_cut_at_a_side & ~spans.is_cut_in_height
    if np.count_nonzero(is_whole) < FEWEST_LABELS:
        return None
    is_near = is_whole & (depth <= np.median(depth[is_whole]))
    height = float(np.median((spans.tall * depth)[is_near]))
    usual = USUAL_SIZES.get(name, ANY_SIZE)
    # A sensor puts a label that something hides too near, so only the large end is taken as found.
    narrowest = np.quantile((spans.wide * depth)[is_near], 0.25) / PLAY**2
    tallest, widest = (
        PLAY * np.quantile((span * depth)[is_whole], 1 - ODD_SHARE)
        for span in (spans.tall, spans.wide)
    )
    return ClassSize(
        height=_on_the_grid(height, usual.height),
        tallest=_rounded(tallest),
        narrowest=_rounded(min(narrowest, usual.narrowest)),
        widest=_rounded(widest),
        width=_on_the_grid(np.quantile((spans.wide * depth)[is_whole], BROAD_SHARE), usual.width),
    )


def _on_the_grid(metres: float, through: float) -> float:
    return _rounded(through * STEP ** round(math.log(metres / through, STEP)))


def _rounded(metres: float) -> float:
    return float(f"{metres:.3g}")
