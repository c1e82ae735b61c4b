"""Show the drift monitor every frame of the bags, labelled or not, as the node would see it."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cpod_ros.boxes import Floats
from cpod_ros.conformal.file.drift_model import DriftModel
from cpod_ros.conformal.margins import Margins
from cpod_ros.detector.detector import Detector
from cpod_ros.errors import FrameError
from cpod_ros.monitors.drift import box_features
from cpod_ros.monitors.drift_fit import Drive, fit_drift, fit_drift_to_stills
from cpod_ros.offline.collect import Collection, Inputs
from cpod_ros.offline.detecting import Sighting
from cpod_ros.offline.detecting.cache import Observation
from cpod_ros.offline.pairing.recording import RecordedFrame, Recording
from cpod_ros.offline.unlabelled import sightings_of

log = logging.getLogger(__name__)

MAX_PAUSE_PERIODS = 10  # a longer gap between frames is not time spent driving


def learn_drift(
    collection: Collection, margins: Margins, detector: Detector | None, inputs: Inputs
) -> DriftModel | None:
    # Boxes above the highest threshold are published at every α of the file.
    rules = [rule for entry in margins.contents.classes.values() for rule in entry.rules]
    threshold = max(rule.score_threshold for rule in rules)
    recordings = [*collection.recordings, *collection.unlabelled]
    failures = [cause for recording in collection.unlabelled for cause in recording.failures]
    by_drive: dict[Path, dict[int, Floats]] = defaultdict(dict)
    for recording, stamp, seen in _sightings(recordings, margins, detector, inputs):
        if isinstance(seen, str):
            failures.append(seen)
            continue
        place, found = collection.places[recording.path], seen.detections
        boxes = box_features(found[margins.groups_of(found) >= 0], threshold)
        by_drive[place.drive][stamp + place.shift] = np.array([*boxes, *seen.appearance])
    if failures:
        log.warning(
            "The drift monitor could not learn from %d frames: %s", len(failures), failures[0]
        )
    # A copy of a bag adds no hours.
    drives = [_drive(by_drive[path]) for path in sorted(by_drive, key=Path.resolve)]
    drives = list({hashlib.sha256(d.features.tobytes()).digest(): d for d in drives}.values())
    if not drives:
        return None
    if margins.contents.is_video or any(r.looks.kind != "photos" for r in collection.unlabelled):
        return fit_drift(drives, threshold)
    return fit_drift_to_stills(np.concatenate([drive.features for drive in drives]), threshold)


def _drive(by_stamp: dict[int, Floats]) -> Drive:
    stamps = sorted(by_stamp)
    gaps = np.diff(stamps) / 1e9 if stamps[1:] else np.zeros(1)
    seconds = np.minimum(gaps, MAX_PAUSE_PERIODS * np.median(gaps)).sum() + np.median(gaps)
    return Drive(np.array([by_stamp[stamp] for stamp in stamps]), float(seconds))


def _sightings(
    recordings: list[Recording], margins: Margins, detector: Detector | None, inputs: Inputs
) -> Iterator[Sighting]:
    wanted: dict[Recording, list[RecordedFrame]] = defaultdict(list)
    for recording in recordings:
        for each in recording.frames:
            if each.detections is not None and not each.is_silent:  # else the node sees nothing
                yield recording, each.stamp, Observation(each.detections, each.appearance)
        yield from ((recording, 0, cause) for cause in recording.damaged_others)
        for frame in recording.others:
            try:
                if frame.size:
                    margins.check_resolution(frame.size)
                wanted[recording].append(frame)
            except FrameError as error:
                yield recording, frame.stamp, str(error)
    plain = detector and detector.variant(with_context=False)
    yield from sightings_of(wanted, plain, inputs, "for the drift monitor (--no-drift skips it)")
