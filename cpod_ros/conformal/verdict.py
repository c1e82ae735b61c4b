"""What held-out data say of a promise: supported, contradicted, or too little evidence."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from cpod_ros.conformal.estimates import TAIL, Estimate, Outcomes, estimate
from cpod_ros.conformal.evidence import FrameTable
from cpod_ros.conformal.file.schema import Method
from cpod_ros.conformal.units import Unit

Verdict = Literal["supported", "contradicted", "too little evidence"]
MAX_SHORTFALL = 0.1
# About how many independent draws support a kept promise, times the shortfall to rule out.
RECORDINGS_TO_SUPPORT, STILLS_TO_SUPPORT = 2, 7


@dataclass(frozen=True)
class Judgement:
    """Where size bands or sides are promised one by one, the figures are the worst one's."""

    verdict: Verdict
    part: str  # that band or side
    found: Estimate | None  # None without any sample
    interval: tuple[float, float]
    p_value: float = 1.0  # the chance of so low a figure if the promise is kept


def judging_unit(method: Method, frames: FrameTable) -> Unit:
    """The promised unit; but in one bag of stills, each still stands for a recording."""
    if method.unit in ("block", "recording") and not frames.is_video and not frames.recording.any():
        return Unit("frame")
    return Unit(method.unit, method.block_seconds)


def least_to_support(alpha: float) -> float:
    """Data support a promise when they rule out twice its risk, and ten points more than it.

    Ruling out any shortfall would take endless data, since margins aim at the promise itself.
    """
    return 1 - alpha - min(alpha, MAX_SHORTFALL)


def units_to_support(alpha: float, is_video: bool) -> int:
    draws = RECORDINGS_TO_SUPPORT if is_video else STILLS_TO_SUPPORT
    return math.ceil(draws / min(alpha, MAX_SHORTFALL))


def judge(
    parts: dict[str, Outcomes],
    frames: FrameTable,
    unit: Unit,
    alpha: float,
    luck_samples: float = math.inf,
    clusters: Unit | None = None,
) -> Judgement:
    """`luck_samples` is the calibration's effective size, if the promise allows it its luck."""
    estimates = {name: estimate(part, frames, unit, clusters) for name, part in parts.items()}
    found = {name: each for name, each in estimates.items() if each}
    if not found:
        return Judgement("too little evidence", "", None, (0.0, 1.0))
    worst = min(found, key=lambda name: found[name].value)
    # Any part may look low by chance, so the parts share the upper tail.
    tail = TAIL / len(parts)
    low = min(each.interval()[0] if each else 0.0 for each in estimates.values())
    high = min(each.interval(tail)[1] for each in found.values())
    chances = (_widened(each, luck_samples).chance_given(1 - alpha) for each in found.values())
    p_value = min(min(chances) * len(parts), 1.0)
    verdict: Verdict = "too little evidence"
    if p_value < TAIL:
        verdict = "contradicted"
    elif low >= least_to_support(alpha):
        verdict = "supported"
    return Judgement(verdict, worst, found[worst], (low, high), p_value)


def _widened(found: Estimate, luck_samples: float) -> Estimate:
    return replace(found, effective_samples=1 / (1 / found.effective_samples + 1 / luck_samples))
