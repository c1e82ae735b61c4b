"""Decide what to fit and which score each class gets. The quantile never sees this data."""

from dataclasses import dataclass

import numpy as np

from cpod_ros.boxes import Bools, Floats, Ints, areas, grow, heights, residuals
from cpod_ros.conformal.evidence import ClassEvidence, Evidence, pairs_of
from cpod_ros.conformal.options import Options
from cpod_ros.conformal.scores.network import AdaptiveModel
from cpod_ros.conformal.scores.network_fit import fit_adaptive
from cpod_ros.conformal.scores.scales import Score, scale_of
from cpod_ros.conformal.units import Unit, inseparable, places_in_stretches, random_places
from cpod_ros.errors import CalibrationError

ADAPTIVE_SHARES, PATH_SHARE, BAND_SHARE = (0.3, 0.7), 0.3, 0.15
AMPLE_UNITS = 250
MAX_FIT_PAIRS = 12_000
MIN_FIT_PAIRS, MIN_AUTO_FIT_PAIRS, MIN_AUTO_SAMPLES = 30, 150, 50
FOLDS = 3
# Cross-fitted networks see less data than the final one, and a few folds are noisy.
ADAPTIVE_BENEFIT_OF_DOUBT = 0.85


class TooFewSamples(CalibrationError):
    """A weaker unit may still do."""


@dataclass(frozen=True)
class Plan:
    """Sets of frames. No class calibrates on a frame that anything it uses was fitted on."""

    fitting: Bools
    calibration: dict[str, Bools]
    scores: dict[str, Score]
    model: AdaptiveModel | None


def plan(
    classes: list[ClassEvidence], options: Options, unit: Unit, threshold: float, needed: int
) -> Plan:
    """`needed` is the least number of units for the smallest α."""
    evidence, names = classes[0].whole, [data.name for data in classes]
    whole_unit = inseparable(evidence.frames, unit).of_frames(evidence.frames)
    may_leak = evidence.frames.is_video and unit.name != "recording" and options.score == "adaptive"
    place = (places_in_stretches if may_leak else random_places)(whole_unit, options.seed)
    every = np.ones(len(whole_unit), bool)
    confident = {data.name: data.above(threshold) for data in classes}
    per_box = options.level in ("box", "coordinate")
    held = {name: place >= _fitting_share(data, whole_unit) for name, data in confident.items()}
    if not per_box:
        held = dict.fromkeys(names, place >= PATH_SHARE)

    plain: Score = "additive" if options.level == "image" else "multiplicative"
    scores = dict.fromkeys(names, plain if options.score == "auto" else options.score)
    adaptive = names if options.score == "adaptive" else []
    if options.score == "auto" and per_box and _may_adapt(evidence, unit):
        adaptive = [
            n for n in names if _is_ample(confident[n].within(held[n]), unit, options, needed)
        ]
    splits_all = options.level == "risk" or (
        isinstance(options.size_bands, int) and options.size_bands > 1
    )
    fitting = _unclaimed(
        [confident[n].within(held[n]) for n in names if n in adaptive or splits_all],
        held,
        whole_unit,
        per_box,
    )
    rows = _fitting_rows(evidence, fitting, threshold)
    if not adaptive or (options.score == "auto" and len(rows) < MIN_AUTO_FIT_PAIRS):
        fitting = place < (PATH_SHARE if options.level == "risk" else BAND_SHARE)
        return Plan(fitting, dict.fromkeys(names, ~fitting if splits_all else every), scores, None)

    if len(rows) < MIN_FIT_PAIRS:
        raise TooFewSamples(
            f"--score adaptive needs {MIN_FIT_PAIRS} matched boxes to fit on and has {len(rows)}; "
            "use --score multiplicative"
        )
    if options.score == "auto":
        chosen = _cross_fitted_choice(evidence, rows, whole_unit, threshold, options.two_sided)
        scores |= {name: chosen[name] for name in adaptive}
    is_used = "adaptive" in scores.values()
    model = _fit(evidence, rows, threshold, options.two_sided) if is_used else None
    calibration = {name: held[name] if name in adaptive or splits_all else every for name in names}
    return Plan(fitting, calibration, scores, model)


def _fitting_share(data: ClassEvidence, whole_unit: Ints) -> float:
    """A rare class keeps most of its units: its coverage would vary too much on fewer."""
    frame = data.whole.detection_frame[data.matched_rows()]
    spare = 1 - AMPLE_UNITS / max(len(np.unique(whole_unit[frame])), 1)
    return float(np.clip(min(spare, MAX_FIT_PAIRS / max(len(frame), 1)), *ADAPTIVE_SHARES))


def _unclaimed(
    calibrating: list[ClassEvidence], held: dict[str, Bools], whole_unit: Ints, per_box: bool
) -> Bools:
    """The frames left to fit on: outside the smallest held set, and with no one's sample."""
    free = np.zeros(len(whole_unit), bool)
    for data in calibrating:
        free |= ~held[data.name]
    for data in calibrating if per_box else ():
        free &= ~np.isin(whole_unit, whole_unit[data.whole.detection_frame[data.matched_rows()]])
    return free


def band_edges(fitting: ClassEvidence, bands: int | tuple[float, ...]) -> list[float]:
    """Heights of detected boxes: the node never knows the true size."""
    if not isinstance(bands, int):
        return list(bands)
    if bands == 1:
        return []
    seen = heights(fitting.pairs().detections.xyxy)
    if len(seen) < bands:
        raise TooFewSamples(f"{fitting.name}: too few matched boxes to place {bands} size bands")
    return sorted(set(np.quantile(seen, np.arange(1, bands) / bands).round(1).tolist()))


def _may_adapt(evidence: Evidence, unit: Unit) -> bool:
    # With one drive on both sides of the split, the network would flatter itself.
    is_separable = unit.name == "recording" or not evidence.frames.is_video
    return is_separable and len(evidence.frames.resolutions) <= 1


def _is_ample(data: ClassEvidence, unit: Unit, options: Options, needed: int) -> bool:
    frame = data.whole.detection_frame[data.matched_rows()]
    bands = (
        options.size_bands if isinstance(options.size_bands, int) else len(options.size_bands) + 1
    )
    enough_units = unit.count(data.whole.frames, frame) >= 2 * (needed + 1)
    return enough_units and len(frame) >= max(MIN_AUTO_SAMPLES, 5 * needed) * bands


def _fitting_rows(evidence: Evidence, fitting: Bools, threshold: float) -> Ints:
    rows = np.flatnonzero((evidence.truth_of >= 0) & fitting[evidence.detection_frame])
    rows = np.random.default_rng(0).permutation(rows)
    confident_first = np.argsort(evidence.detections.score[rows] <= threshold, kind="stable")
    return rows[confident_first[:MAX_FIT_PAIRS]]


def _fit(evidence: Evidence, rows: Ints, threshold: float, two_sided: bool) -> AdaptiveModel:
    size = next(iter(evidence.frames.resolutions), None)
    return fit_adaptive(pairs_of(evidence, rows), threshold, size, two_sided)


def _cross_fitted_choice(
    evidence: Evidence, rows: Ints, whole_unit: Ints, threshold: float, two_sided: bool
) -> dict[str, Score]:
    """Each class's tightest score, with the network judged only on folds that it did not see."""
    pairs = pairs_of(evidence, rows)
    fold = np.unique(whole_unit[pairs.frame], return_inverse=True)[1] % FOLDS
    shift, scale = np.zeros((2, len(rows), 4))
    for held in (fold == index for index in range(FOLDS)):
        if held.all():
            return dict.fromkeys(evidence.classes, "multiplicative")
        model = _fit(evidence, rows[~held], threshold, two_sided)
        shift[held], scale[held] = scale_of("adaptive", model, pairs.detections[held])
    trials: dict[Score, tuple[Floats, Floats]] = {
        "adaptive": (shift, scale),
        "multiplicative": scale_of("multiplicative", None, pairs.detections),
        "additive": scale_of("additive", None, pairs.detections),
    }
    choice: dict[str, Score] = {}
    for class_id, name in enumerate(evidence.classes):
        own = (pairs.detections.class_id == class_id) & (pairs.detections.score > threshold)
        if not own.any():
            choice[name] = "multiplicative"
            continue
        xyxy, truth = pairs.detections.xyxy[own], pairs.truth[own]
        cost = {s: _added_area(xyxy, truth, m[own], d[own]) for s, (m, d) in trials.items()}
        cost["adaptive"] -= (1 - ADAPTIVE_BENEFIT_OF_DOUBT) * abs(cost["adaptive"])
        choice[name] = min(cost, key=cost.__getitem__)
    return choice


def _added_area(xyxy: Floats, truth: Floats, shift: Floats, scale: Floats) -> float:
    """At 90% coverage: a few folds cannot judge a rarer tail."""
    q = np.quantile(((residuals(xyxy, truth) - shift) / scale).max(axis=1), 0.9)
    return float(np.mean(areas(grow(xyxy, shift + q * scale)) / areas(xyxy)) - 1)
