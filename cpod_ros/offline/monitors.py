"""What is calibrated beside the margins: the drift monitor and the distance bound."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from cpod_ros.boxes import Floats
from cpod_ros.camera import Lens
from cpod_ros.conformal import ground
from cpod_ros.conformal.drift import UNITS_NEEDED, DriftModel, box_features, fit_drift
from cpod_ros.conformal.estimates import Outcomes, estimate
from cpod_ros.conformal.margins import Margins
from cpod_ros.conformal.outcomes import judging_unit
from cpod_ros.conformal.units import Unit, blocks
from cpod_ros.errors import FrameError, RecordingError, one_line
from cpod_ros.offline.dataset import Dataset
from cpod_ros.recordings import types
from cpod_ros.recordings.bag import open_bag

MAX_STILLS = 5000


def drift_model(data: Dataset, margins: Margins) -> DriftModel | None:
    evidence, frames = data.evidence, data.evidence.frames
    # Boxes above the highest threshold are published at every α of the file.
    rules = [rule for entry in margins.contents.classes.values() for rule in entry.rules]
    threshold = max(rule.score_threshold for rule in rules)
    boxes = box_features(evidence.detections, evidence.detection_frame, len(frames), threshold)
    features = np.hstack([boxes, [frame.appearance for frame in data.frames]])
    # Frames that were labelled here and there are not the stream that the node will see.
    is_sparse = sum(recording.unlabelled for recording in data.collection.recordings) > len(frames)
    if is_sparse or not frames.is_video:
        return fit_drift(
            list(features[:: len(frames) // MAX_STILLS + 1, None]), threshold, "scene", None
        )
    unit = Unit("recording")
    if len(data.collection.recordings) < UNITS_NEEDED:
        unit = blocks(frames, [np.arange(len(frames))], UNITS_NEEDED)[0]
    cuts = np.flatnonzero(np.diff(unit.of_frames(frames))) + 1
    seconds = np.median([np.ptp(stamps) / 1e9 for stamps in np.split(frames.stamp, cuts)])
    return fit_drift(np.split(features, cuts), threshold, unit.name, float(seconds))


def positions_of(data: Dataset) -> Floats:
    """Each truth's nearest ground point in the camera's optical frame; zeros where unknown."""
    labels = [frame.labels for frame in data.frames]
    parts = [np.zeros((len(a.boxes), 3)) if a.positions is None else a.positions for a in labels]
    starts = np.cumsum([0, *map(len, parts)])
    rows = starts[data.evidence.truth_frame] + data.truth_slot
    return np.asarray(np.nan_to_num(np.concatenate(parts)[rows]))


def distance_figures(data: Dataset, margins: Margins, name: str) -> dict[str, float] | None:
    """How often the distance bound held, and how close it came."""
    model = margins.contents.ground
    if model is None or name not in model.tolerance_deg:
        return None
    pairs = data.evidence.of_class(name).above(margins.rules[name].score_threshold).pairs()
    positions = positions_of(data)[pairs.truth_row]
    detected = pairs.detections[positions[:, 2] > 0]
    if not len(detected):
        return None
    depth = model.mount.levelled(positions[positions[:, 2] > 0])[:, 0]
    tolerance = np.full(len(detected), model.tolerance_deg[name])
    safety = margins.apply(detected).xyxy
    nearest = ground.bound(
        detected.xyxy, safety, model.lens, model.mount, tolerance, 0, np.inf
    ).distance
    held = Outcomes((nearest <= depth).astype(float), pairs.frame[positions[:, 2] > 0])
    frames = data.evidence.frames
    by_unit = estimate(held, frames, judging_unit(margins.contents.method, frames))
    return {
        "samples": len(depth),
        "held": float(held.held.mean()),
        "held_by_unit": by_unit.value if by_unit else 0.0,
        "median_ratio": float(np.median(nearest / depth)),
    }


def lens_of(bags: Sequence[Path], rectified: bool) -> Lens:
    """The one camera that all the bags describe."""
    lenses = set()
    for path in bags:
        with open_bag(path) as bag:
            topics = bag.topics_of([types.CAMERA_INFO])
            if len(topics) != 1:
                raise RecordingError(f"{path}: has {len(topics)} CameraInfo topics; give --camera")
            try:
                info = bag.deserialize(topics[0], next(bag.messages(topics))[2])
                lenses.add(Lens.from_camera_info(info, rectified))
            except ValidationError as error:
                raise RecordingError(
                    f"{path}: {error.errors()[0]['msg']}; give --camera"
                ) from error
            except FrameError as error:
                raise RecordingError(f"{path}: {one_line(error)}") from error
        if len(lenses) > 1:
            raise RecordingError(f"{path}: its CameraInfo differs from the other bags'")
    return lenses.pop()
