"""Show the drift monitor every frame of the bags, labelled or not, as the node would see it."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cpod_ros.boxes import Floats, check_received
from cpod_ros.conformal.file.drift_model import DriftModel
from cpod_ros.conformal.margins import Margins
from cpod_ros.detector.detector import Detector
from cpod_ros.errors import FrameError
from cpod_ros.monitors.drift import box_features
from cpod_ros.monitors.drift_fit import Drive, fit_drift, fit_drift_to_stills
from cpod_ros.offline.collect import Collection, Inputs
from cpod_ros.offline.detecting import Detecting
from cpod_ros.offline.detecting.cache import Observation
from cpod_ros.offline.pairing.recording import RecordedFrame, Recording
from cpod_ros.progress import progress
from cpod_ros.recordings.bags.reader import open_bag

log = logging.getLogger(__name__)

Sighting = tuple[Recording, int, Observation]  # with the frame's stamp
MAX_PAUSE_PERIODS = 10  # a longer gap between frames is not time spent driving


def learn_drift(
    collection: Collection, margins: Margins, detector: Detector | None, inputs: Inputs
) -> DriftModel | None:
    # Boxes above the highest threshold are published at every α of the file.
    rules = [rule for entry in margins.contents.classes.values() for rule in entry.rules]
    threshold = max(rule.score_threshold for rule in rules)
    recordings = [*collection.recordings, *collection.unlabelled]
    failed_before = [recording.bad_frames for recording in collection.recordings]
    sightings = (
        _by_the_model(recordings, margins, detector, inputs)
        if detector
        else _as_recorded(recordings, margins)
    )
    by_drive: dict[Path, dict[int, Floats]] = defaultdict(dict)
    for recording, stamp, seen in sightings:
        place, found = collection.places[recording.path], seen.detections
        found = found[margins.groups_of(found) >= 0]
        boxes = box_features(found, threshold)
        by_drive[place.drive][stamp + place.shift] = np.array([*boxes, *seen.appearance])
    if failed := sum(recording.bad_frames for recording in recordings) - sum(failed_before):
        cause = next(r.first_failure for r in reversed(recordings) if r.first_failure)
        log.warning("The drift monitor could not learn from %d frames: %s", failed, cause)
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


def _labelled(recording: Recording) -> Iterator[Sighting]:
    for frame in recording.frames:
        assert frame.detections is not None
        if not frame.is_silent:  # the node sees nothing of such a frame
            yield recording, frame.stamp, Observation(frame.detections, frame.appearance)


def _by_the_model(
    recordings: list[Recording], margins: Margins, detector: Detector, inputs: Inputs
) -> Iterator[Sighting]:
    for recording in recordings:
        yield from _labelled(recording)
    wanted = [(r, _of_a_calibrated_size(r, margins)) for r in recordings if r.unlabelled]
    if wanted:
        plain = detector.variant(with_context=False)
        detecting = Detecting(plain, inputs.cache, inputs.jobs, inputs.scheduler)
        yield from detecting.observations(wanted, " for the drift monitor (--no-drift skips it)")
        for error in detecting.failures.values():
            log.warning("The drift monitor learns only from a part of %s", error)


def _as_recorded(recordings: list[Recording], margins: Margins) -> Iterator[Sighting]:
    for recording in recordings:
        yield from _labelled(recording)
        times = {frame.time for frame in _of_a_calibrated_size(recording, margins)}
        if not times:
            continue
        with open_bag(recording.path) as bag:
            topic = str(recording.detections_topic)
            for _, time, data in progress(
                bag.messages([topic]), "Learning", bag.topics[topic].count
            ):
                try:
                    if time in times:
                        message = bag.boxes(topic, data)
                        check_received(message.boxes)
                        yield recording, message.header.stamp, Observation(message.boxes, ())
                except FrameError:
                    continue  # counted when the bag was first read


def _of_a_calibrated_size(recording: Recording, margins: Margins) -> list[RecordedFrame]:
    for cause in recording.damaged_others:
        recording.count_failure(cause)
    frames = []
    for frame in recording.others:
        try:
            if frame.size:
                margins.check_resolution(frame.size)
            frames.append(frame)
        except FrameError as error:
            recording.count_failure(error)
    return frames
