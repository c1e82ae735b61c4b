"""Calibrate the distance bound on labels that have 3D positions."""

from collections import defaultdict

import numpy as np

from cpod_ros.conformal.evidence import Evidence, Pairs
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.options import Options
from cpod_ros.conformal.quantiles import exact, units_needed
from cpod_ros.conformal.unit_search import UnitSearch, first_to_serve, units_to_try
from cpod_ros.conformal.wording import percent, scope_of_objects, without_confidence
from cpod_ros.core.camera import Camera, Lens, Mount, outline_angles
from cpod_ros.core.positions import Positions
from cpod_ros.promises.base import BoxMargins
from cpod_ros.promises.distance.allowances import GroundModel, Ranges, allowances_of
from cpod_ros.promises.distance.cues import OTHER_HEIGHT_M, group_names
from cpod_ros.promises.distance.fit_ranges import RangeFitting, fit_ranges, nearest_of
from cpod_ros.support.errors import CalibrationError


def fit_ground(
    evidence: Evidence, margins: BoxMargins, options: Options, camera: Camera
) -> GroundModel:
    assert evidence.positions and camera.lens
    frames, positions, lens, mount = evidence.frames, evidence.positions, camera.lens, camera.mount
    alpha = camera.alpha or min(rule.alpha for rule in margins.rules.values())
    units, searches, pairs = units_to_try(frames, options), {}, {}
    required = options.required_confidence
    takes_any = evidence.matches_any_class  # then any box may be about any class
    for name, entry in margins.by_class.items():
        # At the risk level each α has its own threshold, and so other boxes to bound.
        sharing = margins.by_class.values() if takes_any else [entry]
        thresholds = {rule.score_threshold for each in sharing for rule in each.rules}
        pairs[name] = [evidence.of_class(name).above(each).pairs() for each in thresholds]
        own = [
            UnitSearch(_angles_lacking(p, positions, lens, mount), frames, options)
            for p in pairs[name]
        ]
        if all(search.serves(units[-1], alpha, required) for search in own):
            searches[name] = own
    requests = [(search, alpha) for own in searches.values() for search in own]
    unit = first_to_serve(requests, units, required)
    if unit is None or len(searches) < (len(margins.classes) if takes_any else 1):
        needed = units_needed(exact(alpha), 1 - exact(required) if required else None)
        raise CalibrationError(
            f"a distance bound at alpha {alpha} needs {needed} {units[-1]}s "
            f"with a matched label that has a 3D position{', of each class' * takes_any}"
        )
    is_exact = unit.name == "recording" or (unit.name != "object" and not frames.is_video)
    request = RangeFitting(
        frames, options, unit, is_exact, alpha, lens, mount, OTHER_HEIGHT_M if takes_any else None
    )
    fitted = {name: fit_ranges(name, pairs[name], positions, request) for name in searches}
    tolerance, confidences = {}, {}
    for name, own in searches.items():
        found = {search.confidence(unit, alpha, is_exact) for search in own}
        confidences[name] = confidence = None if None in found else found.pop()
        tolerance[name] = max(search.limits(unit, alpha, confidence)[0] for search in own) + 1e-9
    confidence = next(filter(None, confidences.values()), None)
    if takes_any:
        fitted = dict.fromkeys(fitted, nearest_of(list(fitted.values())))
        tolerance = dict.fromkeys(tolerance, max(tolerance.values()))
    ranges = {name: each for name, each in fitted.items() if each}
    during = f" until {options.horizon_ms:g} ms after the stamp," if options.horizon_ms else ""
    text = (
        f"a detected {' or '.join(searches)} is no nearer than its distance bound{during} with "
        f"probability at least {percent(1 - alpha)}."
        + scope_of_objects(
            unit, len(searches), "range or kind of cut-off box", margins.method.by_object
        )
    )
    if confidence:
        text = f"with {percent(confidence)} confidence in this calibration, {text}"
    if not is_exact:
        text = f"approximately, {text}"
    if aside := [name for name, each in ranges.items() if each.bounds_the_side]:
        text += f" The same is promised of how far to the side a {' or '.join(aside)} is."
    for name, own_ranges in fitted.items():
        if confidence and not confidences[name]:
            text += f" {without_confidence(name)}"
        text += _exceptions(name, own_ranges, bool(confidences[name]))
    return GroundModel(
        promise=text[0].upper() + text[1:],
        alpha=alpha,
        confidence=confidence,
        ranges=ranges,
        lens=lens,
        height=mount.height,
        pitch=mount.pitch,
        roll=mount.roll,
        tolerance_deg=tolerance,
    )


def _exceptions(name: str, ranges: Ranges | None, has_confidence: bool) -> str:
    if not ranges:
        return f" For a {name} it holds only in full view, and for all ranges together."
    titles = defaultdict(list)
    for title, own in zip(group_names(ranges.edges), allowances_of(ranges), strict=True):
        if not own:
            titles["lapses, leaving a cruder bound"].append(title)
        elif own.by_a_weaker_unit:
            titles["is approximate"].append(title)
        elif own.lacks_confidence and has_confidence:
            titles["holds only on average"].append(title)
    clauses = [f"{how} ({', '.join(where)})" for how, where in titles.items()]
    return f" Where {name} labels are few, the promise {', or '.join(clauses)}." if titles else ""


def _angles_lacking(pairs: Pairs, positions: Positions, lens: Lens, mount: Mount) -> Samples:
    """By how many degrees each detected box looks less steeply down than its object stands."""
    known = positions.depth[pairs.truth_row] > 0
    ahead = mount.levelled(positions.xyz[pairs.truth_row[known]])[:, 0]
    seen = outline_angles(pairs.detections.xyxy[known], lens, mount)[0]
    lacking = np.degrees(np.arctan2(mount.height, ahead) - seen)
    owner = None if pairs.owner is None else pairs.owner[known]
    return Samples(lacking[:, None], pairs.frame[known], 0.0, owner=owner)
