"""Classes whose labels are too few to share the promise of the others."""

from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.levels.registry import level_of
from cpod_ros.conformal.options import Options, parse_alphas
from cpod_ros.conformal.quantiles import exact, units_needed
from cpod_ros.conformal.unit_search import units_to_try
from cpod_ros.conformal.units import Unit
from cpod_ros.core.boxes import Ints
from cpod_ros.margins.schema import DRIVES_TO_PROVE
from cpod_ros.support.errors import CalibrationError


class RareClasses(CalibrationError):
    """Calibration can go on without these."""

    def __init__(self, causes: dict[str, str]) -> None:
        super().__init__("; ".join(f"{name}: {cause}" for name, cause in causes.items()))
        self.causes = causes


def units_for(alpha: float, options: Options) -> int:
    """The fewest that give a margin."""
    level, confidence = level_of(options), options.required_confidence
    delta = None if confidence is None else (1 - exact(confidence)) / level.quantiles
    return units_needed(exact(alpha) / level.alpha_shares, delta)


def is_rare_by_any_unit(evidence: Evidence, name: str, threshold: float, options: Options) -> bool:
    weakest = units_to_try(evidence.frames, options)[-1]
    return bool(_lack(evidence, name, weakest, threshold, options))


def rare_classes(
    evidence: Evidence, names: list[str], optional: list[str], threshold: float, options: Options
) -> dict[str, str]:
    """What each optional class lacks, by the strongest unit that the other classes have."""
    units, required = units_to_try(evidence.frames, options), {*names} - {*optional}
    served = (
        u for u in units if not any(_lack(evidence, n, u, threshold, options) for n in required)
    )
    unit = next(served, units[-1])
    causes = {name: _lack(evidence, name, unit, threshold, options) for name in optional}
    return {name: cause for name, cause in causes.items() if cause}


def _lack(evidence: Evidence, name: str, unit: Unit, threshold: float, options: Options) -> str:
    frames, frame = evidence.frames, _sample_frames(evidence, name, threshold, options)
    if not len(frame) and (labels := len(evidence.of_class(name, options.min_height).truth_rows)):
        return f"the detector found NONE of the {labels} that are labelled"
    alphas = parse_alphas(options.alpha, evidence.classes)[name]
    needs = [(unit, units_for(min(alphas), options) if alphas else 0)]
    if frames.is_video and frames.recording.max() + 1 >= DRIVES_TO_PROVE:
        needs.append((Unit("recording"), DRIVES_TO_PROVE))
    for each, needed in needs:
        if (count := each.count(frames, frame)) < needed:
            return f"it needs {needed} {each}s and has {count}"
    return ""


def _sample_frames(evidence: Evidence, name: str, threshold: float, options: Options) -> Ints:
    data = evidence.of_class(name, options.min_height).above(threshold)
    return data.pairs().frame if level_of(options).is_per_box else data.truth_frame
