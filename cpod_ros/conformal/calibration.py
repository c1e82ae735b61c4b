"""From evidence to margins: picks the unit, and says how exact the promise is."""

import logging

import numpy as np

from cpod_ros.boxes import Ints
from cpod_ros.conformal.class_calibration import ClassCalibration
from cpod_ros.conformal.evidence import ClassEvidence, Evidence, Frames
from cpod_ros.conformal.margins import Margins
from cpod_ros.conformal.options import Options, parse_alphas
from cpod_ros.conformal.promise import not_covered, promise
from cpod_ros.conformal.quantiles import exact, units_needed
from cpod_ros.conformal.schema import MarginsFile, Method, Source
from cpod_ros.conformal.selection import PATH_SHARE, TooFewSamples, plan
from cpod_ros.conformal.units import Unit, blocks, strongest_first
from cpod_ros.errors import CalibrationError
from cpod_ros.fingerprint import ModelFingerprint, RecordedFingerprint

log = logging.getLogger(__name__)


def calibrate_evidence(
    evidence: Evidence,
    detector: ModelFingerprint | RecordedFingerprint,
    options: Options,
    source: Source | None = None,
) -> Margins:
    """Margins for every class of the evidence, at the detector's score threshold.

    At the risk level that threshold is the lowest that calibration may choose.
    """
    frames, threshold = evidence.frames, detector.score_threshold
    _check_resolutions(frames, options)
    alphas = parse_alphas(options.alpha, evidence.classes)
    if lacking := [name for name, own in alphas.items() if not own]:
        raise CalibrationError(f"alpha '{options.alpha}' names no risk for {', '.join(lacking)}")
    classes = [evidence.of_class(name, options.min_height) for name in evidence.classes]
    samples = [_sample_frames(data.above(threshold), options) for data in classes]
    needed = [_units_needed(min(alphas[name]), options) for name in evidence.classes]

    *stronger, weakest = _units_to_try(frames, samples, needed, options)
    for unit in (*stronger, weakest):
        method = _method(options, unit, evidence.match_iou)
        doubt = _doubt(frames, unit, samples)
        try:
            chosen = plan(classes, options, unit, threshold, max(needed))
            done = [ClassCalibration(data, method, chosen, threshold, options) for data in classes]
            entries = {c.name: c.margins(alphas[c.name], is_exact=not doubt) for c in done}
            break
        except TooFewSamples:
            if unit is weakest:
                raise

    more = _recordings_missing(frames, unit, samples, needed, options)
    if more:
        doubt += f" At least {more} more recording{'s' * (more > 1)} would make it exact."
    elif doubt and frames.is_video and options.unit != "auto":
        doubt += " There are enough recordings for --unit recording."
    contents = MarginsFile(
        promise=promise(
            method,
            {name: own[0] for name, own in alphas.items()},
            not doubt,
            options.size_bands != 1,
            len(frames.resolutions),
        ),
        not_covered=not_covered(method, options.size_bands != 1, len(frames.resolutions)),
        exact=not doubt,
        exactness=doubt or f"Exact, given that the {unit}s are independent of each other.",
        more_recordings_needed=more,
        method=method,
        detector=detector,
        resolutions=frames.resolutions,
        frames=len(frames),
        recordings=len(np.unique(frames.recording)),
        is_video=frames.is_video,
        classes=entries,
        adaptive=chosen.model,
        curves={c.name: c.curves(alphas[c.name][0]) for c in done},
        source=source or Source(),
    )
    return Margins(contents)


def _method(options: Options, unit: Unit, match_iou: float) -> Method:
    shared = {
        name: getattr(options, name) for name in Method.model_fields if hasattr(options, name)
    }
    decided = {"unit": unit.name, "block_seconds": unit.seconds, "match_iou": match_iou}
    return Method.model_validate(shared | decided)


def _check_resolutions(frames: Frames, options: Options) -> None:
    if len(frames.resolutions) < 2:
        return
    listed = ", ".join(f"{width}x{height}" for width, height in frames.resolutions)
    in_pixels = options.score == "auto" and options.level == "image"
    if in_pixels or options.score in ("additive", "adaptive"):
        raise CalibrationError(
            f"the frames have several resolutions ({listed}); only --score multiplicative "
            "may mix them"
        )
    log.warning("The frames mix resolutions (%s): the promise is about that mix.", listed)


def _sample_frames(data: ClassEvidence, options: Options) -> Ints:
    if options.level in ("image", "risk"):
        return np.unique(data.truth_frame)
    return data.whole.detection_frame[data.matched_rows()]


def _units_needed(alpha: float, options: Options) -> int:
    bonferroni = options.level == "box" and options.combine == "bonferroni"
    columns = 4 if bonferroni or options.level == "coordinate" else 1
    delta = None if options.confidence is None else (1 - exact(options.confidence)) / columns
    return units_needed(exact(alpha) / (4 if bonferroni else 1), delta)


def _units_to_try(
    frames: Frames, samples: list[Ints], needed: list[int], options: Options
) -> list[Unit]:
    if options.unit == "block" and not options.block_seconds:
        units = blocks(frames, samples, max(needed))
    elif options.unit != "auto":
        units = [Unit(options.unit, options.block_seconds)]
    elif options.is_the_papers and not frames.is_video and options.level in ("box", "coordinate"):
        units = [Unit("object")]
    else:
        units = list(strongest_first(frames, samples, max(needed)))
    if options.level in ("image", "risk"):
        units = [unit for unit in units if unit.name != "object"]
    if options.confidence and frames.is_video:
        units = [unit for unit in units if unit.name in ("block", "recording")]
        if not units:
            raise CalibrationError(
                "--confidence needs independent units, and these frames are video: "
                "use --unit recording or --unit block"
            )
    possible = [
        unit
        for unit in units[:-1]
        if all(unit.count(frames, f) >= least for f, least in zip(samples, needed, strict=True))
    ]
    return [*possible, units[-1]]


def _doubt(frames: Frames, unit: Unit, samples: list[Ints]) -> str:
    """Why the promise is only approximate, or nothing if it is exact."""
    if unit.name == "recording":
        return ""
    if frames.is_video:
        return f"Approximate: the {unit}s of one video are not independent."
    if unit.name == "object" and any(len(np.unique(frame)) < len(frame) for frame in samples):
        return "Approximate: objects of one image are pooled, though not independent."
    return ""


def _recordings_missing(
    frames: Frames, unit: Unit, samples: list[Ints], needed: list[int], options: Options
) -> int:
    if not frames.is_video or unit.name == "recording":
        return 0
    kept = 1 - PATH_SHARE if options.level == "risk" else 1
    missing = max(
        int(np.ceil(least / kept)) - Unit("recording").count(frames, frame)
        for frame, least in zip(samples, needed, strict=True)
    )
    # Left to choose, calibration would have taken recordings had there been enough.
    return max(missing, int(options.unit == "auto"))
