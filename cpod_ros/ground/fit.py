"""Calibrate the distance bound on labels that have 3D positions."""

import numpy as np

from cpod_ros.boxes import Floats
from cpod_ros.camera import Lens, Mount, outline_angles
from cpod_ros.conformal.calibration.ladder import Ladder, first_to_serve, units_to_try
from cpod_ros.conformal.evidence import Evidence, Pairs
from cpod_ros.conformal.file.ground_model import GroundModel
from cpod_ros.conformal.file.schema import MarginsFile
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.options import Options
from cpod_ros.conformal.quantiles import exact, units_needed
from cpod_ros.conformal.wording import percent, random_object
from cpod_ros.errors import CalibrationError


def fit_ground(
    evidence: Evidence,
    positions: Floats,
    margins: MarginsFile,
    options: Options,
    alpha: float,
    lens: Lens,
    mount: Mount,
) -> GroundModel:
    """`positions` has each truth's nearest ground point in the optical frame, or zeros."""
    frames = evidence.frames
    units, ladders = units_to_try(frames, options), {}
    for name, entry in margins.classes.items():
        # At the risk level each α has its own threshold, and so other boxes to bound.
        thresholds = {rule.score_threshold for rule in entry.rules}
        pairs = (evidence.of_class(name).above(threshold).pairs() for threshold in thresholds)
        own = [Ladder(_angles_lacking(p, positions, lens, mount), frames, options) for p in pairs]
        if all(ladder.serves(units[-1], alpha, None) for ladder in own):
            ladders[name] = own
    requests = [(ladder, alpha) for own in ladders.values() for ladder in own]
    unit = first_to_serve(requests, units, None)
    if unit is None or not ladders:
        raise CalibrationError(
            f"a distance bound at alpha {alpha} needs {units_needed(exact(alpha))} {units[-1]}s "
            "with a matched label that has a 3D position"
        )
    is_exact = unit.name == "recording" or (unit.name != "object" and not frames.is_video)
    each, thing = random_object(unit, list(ladders), " in full view", has_bands=False)
    text = (
        f"{'' if is_exact else 'approximately, '}{each}{thing} is no nearer than its distance "
        f"bound with probability at least {percent(1 - alpha)}."
        + " That is at the frame's stamp, not during the horizon."
        * bool(options.horizon_ms)
    )
    return GroundModel(
        promise=text[0].upper() + text[1:],
        alpha=alpha,
        lens=lens,
        height=mount.height,
        pitch=mount.pitch,
        roll=mount.roll,
        tolerance_deg={
            name: max(ladder.limits(unit, alpha, None)[0] for ladder in own) + 1e-9
            for name, own in ladders.items()
        },
    )


def _angles_lacking(pairs: Pairs, positions: Floats, lens: Lens, mount: Mount) -> Samples:
    """By how many degrees each detected box looks less steeply down than its object stands."""
    known = positions[pairs.truth_row, 2] > 0
    ahead = mount.levelled(positions[pairs.truth_row[known]])[:, 0]
    seen = outline_angles(pairs.detections.xyxy[known], lens, mount)[0]
    lacking = np.degrees(np.arctan2(mount.height, ahead) - seen)
    return Samples(lacking[:, None], pairs.frame[known], 0.0)
