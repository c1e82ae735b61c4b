"""From bags to labelled frames with their detections: pair, locate, detect."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from cpod_ros.bags.topic_choice import NoLabels
from cpod_ros.dataset.detecting.detecting import Detecting
from cpod_ros.dataset.inputs import FrameKind, Inputs
from cpod_ros.dataset.pairing.by_stamp import read_recording
from cpod_ros.dataset.pairing.drives import places_of
from cpod_ros.dataset.pairing.external_labels import ExternalLabels, NoLabelsForBag
from cpod_ros.dataset.pairing.overlap import identity_of
from cpod_ros.dataset.pairing.recording import LabelledFrame, Place, Recording, describe
from cpod_ros.dataset.positions.locate import locate
from cpod_ros.dataset.positions.surveyor import Wanted
from cpod_ros.dataset.teaching import TaughtLabels, teach
from cpod_ros.detector.detector import Detector
from cpod_ros.images.compression import Compression
from cpod_ros.labels.annotation import Annotation
from cpod_ros.support.arguments import Paths
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files import distinct
from cpod_ros.support.text import printable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Collection:
    bags: list[Path]  # all that were given
    recordings: list[Recording]  # those of them that have labels and can be used
    unlabelled: list[Recording]  # those without any label
    skipped: dict[str, str]  # the rest, by name, and why
    places: dict[Path, Place]
    prelabels: dict[str, Annotation]
    frames_are: FrameKind  # the user's word
    is_taught: bool = False

    @property
    def frames(self) -> list[LabelledFrame]:
        return [frame for recording in self.recordings for frame in recording.frames]

    @property
    def compression(self) -> list[Compression | None]:
        """Unlabelled frames count too, as a video's bits lie mostly in its key frames."""
        return [f.compression for each in self.recordings for f in (*each.frames, *each.others)]

    @property
    def left_out(self) -> Counter[str]:
        """What was read and not used, by the reason."""
        counts = sum((recording.left_out for recording in self.recordings), Counter[str]())
        counts["bad frames"] = sum(len(recording.failures) for recording in self.recordings)
        return +counts


def collect(
    bags: Paths,
    detector: Detector | None,
    inputs: Inputs,
    take_unlabelled: bool = False,
    positions: Wanted | None = None,
    clip_ms: float = 0.0,
) -> Collection:
    """`clip_ms` is how long a teacher's labels must run on, for objects to be followed."""
    inputs.topics.check_source(detector)
    collection = pair(bags, inputs, take_unlabelled, clip_ms)
    if positions:
        collection = _located(collection, inputs, positions)
    return detect(collection, detector, inputs)


def pair(given: Paths, inputs: Inputs, take_unlabelled: bool, clip_ms: float) -> Collection:
    """Reads each bag once, and finds each label's frame."""
    bags = distinct(given)
    external = ExternalLabels(Path(inputs.labels), bags) if inputs.labels else None
    lacks_labels = (NoLabelsForBag, NoLabels) if take_unlabelled else NoLabelsForBag
    labelled, unlabelled, skipped, without_labels = [], [], {}, {}
    taught = _taught(bags, inputs, clip_ms)
    for path in bags:
        try:
            if path in taught.failures:
                raise taught.failures[path]
            labelled.append(read_recording(path, inputs.topics, taught.by_bag.get(path, external)))
        except lacks_labels as error:
            without_labels[path] = error
        except RecordingError as error:
            skipped.update(skip_bag(path, error, inputs, bags))
    if without_labels and not labelled:
        raise next(iter(without_labels.values()))
    for path in without_labels:
        try:
            unlabelled.append(read_recording(path, inputs.topics, None, with_labels=False))
        except RecordingError as error:
            skipped.update(skip_bag(path, error, inputs, bags))
    if external and (unused := len(external.unused)):
        log.warning("%s: %d labelled images are in none of these bags", external.path, unused)
    if unlabelled:
        use = "only the drift monitor learns from them" if take_unlabelled else "they are left out"
        names = ", ".join(recording.name for recording in unlabelled[:3])
        log.warning("%d bags have no labels (such as %s); %s", len(unlabelled), names, use)
    places = places_of([*labelled, *unlabelled], are_drives=inputs.frames == "drives")
    prelabels = external.prelabels if external else {}
    return Collection(
        bags, labelled, unlabelled, skipped, places, prelabels, inputs.frames, bool(inputs.teacher)
    )


def _taught(bags: list[Path], inputs: Inputs, clip_ms: float) -> TaughtLabels:
    if not inputs.teacher:
        return TaughtLabels({}, {})
    with inputs.detecting(inputs.teacher.variant(with_context=False)) as detecting:
        return teach(bags, inputs.topics.image, detecting, inputs.teacher_frames, clip_ms)


def _located(paired: Collection, inputs: Inputs, wanted: Wanted) -> Collection:
    skipped = dict(paired.skipped)

    def skip(path: Path, error: RecordingError) -> None:
        skipped.update(skip_bag(path, error, inputs, paired.bags))

    recordings = locate(paired.recordings, paired.places, wanted, skip)
    return replace(paired, recordings=recordings, skipped=skipped)


def detect(paired: Collection, detector: Detector | None, inputs: Inputs) -> Collection:
    """Each fresh frame with its boxes. A model's reach down to the score floor."""
    fresh = _fresh(paired.recordings, detector.seen_frames if detector else frozenset())
    recordings = list(_once_each(fresh, paired.places))
    copies = {recording.path for recording in recordings if not recording.frames}
    broken: dict[Path, RecordingError] = {}
    if detector:
        with inputs.detecting(detector.variant()) as detecting:
            recordings, broken = _with_detections(recordings, detecting), detecting.failures
    _report_silence(recordings)
    usable, skipped = [], dict(paired.skipped)
    for recording in recordings:
        _report(recording)
        if recording.path in copies:
            skipped[recording.name] = "none of its frames is a fresh one"
        elif error := broken.get(recording.path) or recording.why_unusable():
            skipped.update(skip_bag(recording.path, error, inputs, paired.bags))
        else:
            usable.append(recording)
    if not usable:
        names = ", ".join(map(str, paired.bags)) or "no bags"
        raise RecordingError(f"{names}: no usable frame is left")
    return replace(paired, recordings=usable, skipped=skipped)


def skip_bag(path: Path, error: RecordingError, inputs: Inputs, bags: list[Path]) -> dict[str, str]:
    """Raises, unless bad bags may be left out."""
    if not inputs.skip_bad:
        raise RecordingError(f"{error}{' (--skip-bad leaves it out)' * (len(bags) > 1)}")
    log.warning("Left out %s", error)
    return {printable(path.name): printable(str(error).removeprefix(f"{path}: "))}


def _report(recording: Recording) -> None:
    path = recording.path
    for what, count in (+recording.left_out).items():
        log.warning("%s: left out %d %s", path, count, what)
    if failures := recording.failures:
        log.warning("%s: skipped %d bad frames: %s", path, len(failures), failures[0])


def _report_silence(recordings: list[Recording]) -> None:
    if silent := [recording for recording in recordings if recording.silent_frames]:
        log.warning(
            "%s: %d labelled frames have no message on %s, so their objects count as missed. "
            "If the detector dropped those frames, give --dropped-frames",
            describe(silent),
            sum(recording.silent_frames for recording in silent), silent[0].detections_topic,
        )  # fmt: skip


def _once_each(recordings: Iterable[Recording], places: dict[Path, Place]) -> Iterator[Recording]:
    """Two bags may hold the same moments of a drive, with other boxes or in another encoding."""
    earlier: dict[Path, set[int]] = defaultdict(set)
    for recording in recordings:
        place = places[recording.path]
        moments = earlier[place.drive]
        own = [frame for frame in recording.frames if frame.stamp + place.shift not in moments]
        moments.update(frame.stamp + place.shift for frame in own)
        yield recording.keeping(own, the_rest_are="frames that another bag has too")


def _fresh(recordings: list[Recording], quantized_on: frozenset[str]) -> Iterator[Recording]:
    """Neither a copy of another bag's frame, nor one that shaped the network, is a fresh draw."""
    earlier: set[str] = set()
    for recording in recordings:
        unseen = [frame for frame in recording.frames if frame.digest not in quantized_on]
        identities = [identity_of(frame) for frame in unseen]
        own = [frame for frame, i in zip(unseen, identities, strict=True) if i not in earlier]
        if any(identities) and not any(map(identity_of, own)):
            own = []  # of a copied bag, only frames without boxes would remain
        earlier.update(filter(None, identities))
        recording = recording.keeping(unseen, the_rest_are="frames that quantized the model")
        yield recording.keeping(own, the_rest_are="frames that another bag has too")


def _with_detections(recordings: list[Recording], detecting: Detecting) -> list[Recording]:
    observed = detecting.observations([(each, each.frames) for each in recordings])
    by_frame = {(recording, stamp): seen for recording, stamp, seen in observed}
    done = []
    for recording in recordings:
        frames, failures = [], []
        for frame in recording.frames:
            if isinstance(seen := by_frame[recording, frame.stamp], str):
                failures.append(seen)
            else:
                frames.append(
                    replace(frame, detections=seen.detections, appearance=seen.appearance)
                )
        done.append(recording.failing(frames, failures))
    return done
