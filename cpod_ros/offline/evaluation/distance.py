"""The distance bound's inputs from labelled bags, and its figures on them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from cpod_ros.boxes import Floats
from cpod_ros.camera import Lens
from cpod_ros.conformal.estimates import Outcomes, estimate
from cpod_ros.conformal.margins import Margins
from cpod_ros.conformal.verdict import judging_unit
from cpod_ros.errors import FrameError, RecordingError, one_line
from cpod_ros.ground.bound import bound
from cpod_ros.offline.dataset import Dataset
from cpod_ros.recordings.bags import types
from cpod_ros.recordings.bags.reader import open_bag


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
    nearest = bound(detected.xyxy, safety, model.lens, model.mount, tolerance, 0, np.inf).distance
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
