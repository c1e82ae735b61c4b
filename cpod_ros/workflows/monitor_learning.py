"""Show the monitors every frame of the bags, labelled or not, as the node would see it."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from cpod_ros.core.appearance import Appearance
from cpod_ros.core.boxes import Floats
from cpod_ros.dataset.collect import Collection
from cpod_ros.dataset.detecting.cache import Observation
from cpod_ros.dataset.detecting.detecting import Observed
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.dataset.pairing.recording import RecordedFrame, Recording
from cpod_ros.dataset.unlabelled import observations_of
from cpod_ros.detector.detector import Detector
from cpod_ros.margins.drift_model import DriftModel
from cpod_ros.margins.margins import Margins
from cpod_ros.margins.picture_model import PictureModel
from cpod_ros.monitors.blinded import is_wholly_blank
from cpod_ros.monitors.drift import box_features
from cpod_ros.monitors.drift_fit import Drive, fit_drift
from cpod_ros.monitors.picture import fit_picture
from cpod_ros.support.errors import FrameError

log = logging.getLogger(__name__)

MAX_PAUSE_PERIODS = 10  # a longer gap between frames is not time spent driving


def learn_monitors(
    collection: Collection, margins: Margins, detector: Detector | None, inputs: Inputs
) -> tuple[DriftModel | None, PictureModel | None]:
    """Without `inputs.drift` there is no drift monitor, and only labelled frames are looked at."""
    # Boxes above the highest threshold are published at every α of the file.
    rules = [rule for entry in margins.contents.classes.values() for rule in entry.rules]
    threshold = max(rule.score_threshold for rule in rules)
    recordings, failures = [*collection.recordings, *collection.unlabelled], []
    observed = _labelled(recordings)
    if inputs.drift:
        failures = [cause for recording in collection.unlabelled for cause in recording.failures]
        observed = chain(observed, _unlabelled(recordings, margins, detector, inputs))
    features: dict[Path, dict[int, Floats]] = defaultdict(dict)
    pictures: dict[Path, dict[int, Appearance]] = defaultdict(dict)
    for recording, stamp, seen in observed:
        if isinstance(seen, str):
            failures.append(seen)
            continue
        place, found, looks = collection.places[recording.path], seen.detections, seen.appearance
        if looks and is_wholly_blank(
            looks
        ):  # as when a camera starts; it is nothing to get used to
            continue
        if looks:
            pictures[place.drive][stamp + place.shift] = looks
        if inputs.drift:
            boxes = box_features(found[margins.groups_of(found) >= 0], threshold)
            row = np.array([*boxes, *(looks.whole if looks else ())])
            features[place.drive][stamp + place.shift] = row
    if failures:
        log.warning(
            "The drift monitor could not learn from %d frames: %s", len(failures), failures[0]
        )
    # A copy of a bag adds no hours.
    drives = [_drive(features[path]) for path in sorted(features, key=Path.resolve)]
    drives = list({hashlib.sha256(d.features.tobytes()).digest(): d for d in drives}.values())
    looks_of_others = {recording.footage.kind for recording in collection.unlabelled}
    if not margins.contents.is_video and looks_of_others <= {"photos"}:
        drives = [replace(drive, seconds=0.0) for drive in drives]  # stills are no time of driving
    in_order = [[own[stamp] for stamp in sorted(own)] for own in pictures.values()]
    return (
        fit_drift(drives, threshold) if drives else None,
        fit_picture(in_order) if in_order else None,
    )


def _drive(by_stamp: dict[int, Floats]) -> Drive:
    stamps = sorted(by_stamp)
    gaps = np.diff(stamps) / 1e9 if stamps[1:] else np.zeros(1)
    seconds = np.minimum(gaps, MAX_PAUSE_PERIODS * np.median(gaps)).sum() + np.median(gaps)
    return Drive(np.array([by_stamp[stamp] for stamp in stamps]), float(seconds))


def _labelled(recordings: list[Recording]) -> Iterator[Observed]:
    for recording in recordings:
        for each in recording.frames:
            if each.detections is not None and not each.is_silent:  # else the node sees nothing
                yield recording, each.stamp, Observation(each.detections, each.appearance)


def _unlabelled(
    recordings: list[Recording], margins: Margins, detector: Detector | None, inputs: Inputs
) -> Iterator[Observed]:
    wanted: dict[Recording, list[RecordedFrame]] = defaultdict(list)
    for recording in recordings:
        yield from ((recording, 0, cause) for cause in recording.damaged_others)
        for frame in recording.others:
            try:
                if frame.size:
                    margins.check_resolution(frame.size)
                wanted[recording].append(frame)
            except FrameError as error:
                yield recording, frame.stamp, str(error)
    plain = detector and detector.variant(with_context=False)
    yield from observations_of(wanted, plain, inputs, "for the drift monitor (--no-drift skips it)")
