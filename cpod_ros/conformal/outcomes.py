"""Whether the promise held for each thing that it is about, and what that shows."""

import math
from dataclasses import dataclass

import numpy as np

from cpod_ros.boxes import Floats, Ints, heights
from cpod_ros.conformal.cover import is_covered
from cpod_ros.conformal.evidence import ClassEvidence, Frames
from cpod_ros.conformal.levels import image_scores, risk_targets
from cpod_ros.conformal.margins import Margins
from cpod_ros.conformal.quantiles import unit_weights
from cpod_ros.conformal.scales import side_scores
from cpod_ros.conformal.schema import Method
from cpod_ros.conformal.units import Unit, inseparable

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Outcomes:
    """For each matched object, or each frame: 1 if the promise held, or the share that did."""

    held: Floats
    frame: Ints


@dataclass(frozen=True)
class Estimate:
    """A share, and as how many independent draws its samples count."""

    value: float
    clusters: int
    effective_samples: float

    def interval(self, calibration_units: int | None = None) -> tuple[float, float]:
        """Clopper-Pearson at the effective sample size (Korn and Graubard).

        With `calibration_units` it also allows for the luck of a calibration of that size.
        """
        from scipy.stats import beta

        n, tail = self.effective_samples, (1 - CONFIDENCE) / 2
        if calibration_units:
            n /= 1 + self.clusters / calibration_units
        if not n:
            return 0.0, 1.0
        held, lost = n * self.value, n * (1 - self.value)
        low = beta.ppf(tail, held, lost + 1) if held > 1e-9 else 0.0
        high = beta.ppf(1 - tail, held + 1, lost) if lost > 1e-9 else 1.0
        return float(low), float(high)


def sides_held(data: ClassEvidence, margins: Margins) -> Floats:
    """For each matched object, 1 for each side that lies where the margins say."""
    contents, pairs = margins.contents, data.pairs()
    entry = contents.classes[data.name]
    scores = side_scores(entry.score, contents.adaptive, pairs, contents.method.two_sided)
    band = np.searchsorted(entry.band_edges, heights(pairs.detections.xyxy), "right")
    return (scores <= np.array(margins.rules[data.name].quantiles)[band]).astype(float)


def outcomes_of(data: ClassEvidence, margins: Margins) -> Outcomes:
    """`data` holds only the detections that pass the margins' threshold."""
    method = margins.contents.method
    if method.level in ("box", "coordinate"):
        sides = sides_held(data, margins)
        frame = data.whole.detection_frame[data.matched_rows()]
        if method.level == "box":
            return Outcomes(sides.min(axis=1), frame)
        return Outcomes(sides[:, np.argmin(sides.sum(axis=0))], frame)  # the worst side
    targets, frame = risk_targets(data, method.loss, method.seed + 1)
    covered = is_covered(targets, frame, margins.apply(data.detections).xyxy, data.detection_frame)
    return frame_outcomes(covered, frame, method.level == "image", method.beta)


def frame_outcomes(covered: Floats, frame: Ints, all_or_nothing: bool, beta: float) -> Outcomes:
    if all_or_nothing:
        failed, frames = image_scores(1 - covered, frame, beta)
        return Outcomes(1 - failed, frames)
    frames, index, counts = np.unique(frame, return_inverse=True, return_counts=True)
    return Outcomes(np.bincount(index, covered, len(frames)) / counts, frames)


def judging_unit(method: Method, frames: Frames) -> Unit:
    """The promised unit; but in one bag of stills, each still stands for a recording."""
    if method.unit in ("block", "recording") and not frames.is_video and not frames.recording.any():
        return Unit("frame")
    return Unit(method.unit, method.block_seconds)


def estimate(outcomes: Outcomes, frames: Frames, unit: Unit) -> Estimate | None:
    """The mean of the units' shares. Its spread comes from clusters, never single boxes."""
    if not len(outcomes.held):
        return None
    weight = unit_weights(unit.of_samples(frames, outcomes.frame))
    weight /= weight.sum()
    value = min(float(weight @ outcomes.held), 1.0)
    cluster = inseparable(frames, unit).of_frames(frames)[outcomes.frame]
    sizes = np.bincount(cluster, weight)
    clusters = int(np.count_nonzero(sizes))
    if clusters < 2:
        return Estimate(value, clusters, 0.0)
    from scipy.stats import t

    errors = np.bincount(cluster, weight * (outcomes.held - value))
    variance = errors @ errors * clusters / (clusters - 1)
    # Without a single escape, or any spread, nothing shows how alike a cluster's objects are.
    n = value * (1 - value) / variance if variance > 1e-15 else 1 / (sizes @ sizes)
    tail = (1 + CONFIDENCE) / 2
    n = min(n, 1 / (weight @ weight)) * (t.ppf(tail, math.inf) / t.ppf(tail, clusters - 1)) ** 2
    return Estimate(value, clusters, float(n))
