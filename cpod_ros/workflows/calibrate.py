"""`cpod calibrate`: labelled bags in, margins out."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cpod_ros.calibration.box_margins import calibrate_evidence
from cpod_ros.calibration.rare_classes import RareClasses
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.levels.registry import level_of
from cpod_ros.conformal.options import Options, parse_alphas
from cpod_ros.conformal.scores.scales import lengths_of
from cpod_ros.core.boxes import side_lengths
from cpod_ros.core.camera import Camera
from cpod_ros.core.classes import canonical, split_side
from cpod_ros.core.fingerprint import ModelFingerprint, RecordedFingerprint
from cpod_ros.dataset.collect import Collection, collect
from cpod_ros.dataset.dataset import Dataset, build_dataset
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.dataset.over_time.horizon import over_time, untried_tracking
from cpod_ros.dataset.over_time.objects import with_objects, with_whole_encounters
from cpod_ros.dataset.pairing.overlap import sketch_of
from cpod_ros.dataset.pairing.sizes import lens_of
from cpod_ros.dataset.plausibility import check_labels
from cpod_ros.dataset.prelabels import without_prelabels
from cpod_ros.dataset.provenance import data_checksums, labels_origin
from cpod_ros.dataset.spelling import Spelling, names_in, spelling_of
from cpod_ros.dataset.teaching import check_teacher, record_of
from cpod_ros.detector.detector import SCORE_FLOOR, Detector
from cpod_ros.images.compression import mean_coarseness, summary_of
from cpod_ros.margins.margins import Margins
from cpod_ros.margins.schema import CalibrationData
from cpod_ros.promises.distance.allowances import GroundModel
from cpod_ros.promises.distance.fit import fit_ground
from cpod_ros.support.arguments import Paths, checked
from cpod_ros.support.errors import CalibrationError, ModelError
from cpod_ros.workflows.class_choice import ClassChoice, choose_classes
from cpod_ros.workflows.monitor_learning import learn_monitors

FAINTEST_TRACKED = 0.3  # where calibration chooses the threshold; fainter boxes would steal tracks


@checked
def calibrate(
    bags: Paths,
    detector: Detector | RecordedFingerprint,
    classes: str | Iterable[str] = (),
    options: Options | None = None,
    inputs: Inputs | None = None,
    match_iou: float = 0.5,
    camera: Camera | None = None,
) -> Margins:
    """Margins for `classes`; by default for every class that has enough labels.

    With a `camera`, labels that have 3D positions calibrate a distance bound too.
    Bags without labels serve the monitors alone.
    """
    request = Request.of(detector, classes, options, inputs, match_iou, camera)
    return calibrate_collection(request.collect(bags), request)


@dataclass(frozen=True)
class Request:
    """What to calibrate, checked as far as it can be before the slow part."""

    model: Detector | None
    fingerprint: ModelFingerprint | RecordedFingerprint
    classes: list[str]  # none for the default
    options: Options
    inputs: Inputs
    match_iou: float
    camera: Camera | None

    @classmethod
    def of(
        cls,
        detector: Detector | RecordedFingerprint,
        classes: str | Iterable[str],
        options: Options | None,
        inputs: Inputs | None,
        match_iou: float,
        camera: Camera | None,
    ) -> "Request":
        options, inputs = options or Options(), inputs or Inputs()
        model = detector if isinstance(detector, Detector) else None
        fingerprint = detector.fingerprint if isinstance(detector, Detector) else detector
        if level_of(options).chooses_threshold:
            floor = SCORE_FLOOR if isinstance(fingerprint, ModelFingerprint) else 0.0
            fingerprint = fingerprint.model_copy(update={"score_threshold": floor})
        classes = classes.split(",") if isinstance(classes, str) else classes
        names = list(dict.fromkeys(canonical(name) for name in classes if name.strip()))
        if names:
            parse_alphas(options.alpha, names)
        if model and options.match_classes == "same":
            _check_offers(model, names, inputs, " (see --class-map and --match-classes any)")
        if inputs.teacher:
            check_teacher(inputs.teacher, model, _beyond_boxes(options, camera))
            _check_offers(inputs.teacher, names, inputs, " (see --class-map)")
        return cls(model, fingerprint, names, options, inputs, match_iou, camera)

    def collect(self, bags: Paths) -> Collection:
        return collect(bags, self.model, self.inputs, take_unlabelled=True)


def calibrate_collection(collection: Collection, request: Request, held_out: str = "") -> Margins:
    """`held_out` says what was kept from the collection."""
    model, options, inputs = request.model, request.options, request.inputs
    spelling = spelling_of(collection.frames, inputs.class_map)
    named = names_in([f.detections for f in collection.frames if f.detections is not None])
    detectable = {spelling.detections.get(n, n) for n in (model.kept_classes if model else named)}
    choice = choose_classes(collection, request.classes, spelling.labels, detectable, options)
    if choice.names[1:] and choice.optional:
        evidence = _dataset(collection, choice, spelling, request).evidence
        choice = choice.without_the_rare(evidence, request.fingerprint.score_threshold, options)
    else:
        choice = ClassChoice(choice.names)
    source = CalibrationData(
        bags=[recording.name for recording in collection.recordings],
        skipped_bags=collection.skipped,
        class_map=spelling.detections,
        detector_classes=sorted(named if model else named - {""}),
        unlabelled_bags=[recording.name for recording in collection.unlabelled],
        silent_frames=sum(recording.silent_frames for recording in collection.recordings),
        labels_from=labels_origin(inputs),
        checksums=data_checksums(collection),
        held_out=held_out,
        boxes_in=inputs.topics.boxes_in,
        compression=summary_of(collection.compression),
        coarseness=mean_coarseness(collection.compression),
    )
    while True:
        try:
            margins = _calibrate_classes(collection, choice, spelling, source, request)
            break
        except RareClasses as error:
            choice = choice.without(error.causes)
        except CalibrationError as error:
            if not choice.optional:
                raise
            choice = choice.without(dict.fromkeys(choice.optional, f"with it, {error}"))
    drift, picture = learn_monitors(collection, margins, model, inputs)
    return Margins(margins.contents.model_copy(update={"drift": drift, "picture": picture}))


def _dataset(
    collection: Collection, choice: ClassChoice, spelling: Spelling, request: Request
) -> Dataset:
    takes_any = request.options.match_classes == "any"
    return build_dataset(collection, choice.names, spelling, request.match_iou, takes_any)


def _calibrate_classes(
    collection: Collection,
    choice: ClassChoice,
    spelling: Spelling,
    source: CalibrationData,
    request: Request,
) -> Margins:
    model, fingerprint, camera = request.model, request.fingerprint, request.camera
    options, inputs = request.options, request.inputs
    data = _dataset(collection, choice, spelling, request)
    check_labels(data, fingerprint.score_threshold)
    data = without_prelabels(data, fingerprint.score_threshold)
    sketch, tracking = sketch_of(data.frames), None
    if level_of(options).is_per_encounter:
        data = with_whole_encounters(data)
    if options.needs_tracker:
        faintest = FAINTEST_TRACKED if level_of(options).chooses_threshold else 0
        tracking = untried_tracking(max(fingerprint.score_threshold, faintest), options.rate_hz)
        data, tracking = over_time(data, spelling.detections, options, tracking, model, inputs)
    elif data.evidence.truth_object is None:
        data = with_objects(data)
    found = {"frame_sketch": sketch, "left_out": data.left_out, "uncalibrated": choice.left_out}
    teacher = record_of(inputs.teacher) if inputs.teacher else None
    try:
        margins = calibrate_evidence(
            data.evidence, fingerprint, options, source.model_copy(update=found), tracking,
            teacher, choice.optional,
        )  # fmt: skip
        ground = _ground_model(data, margins, options, camera) if camera else None
    except RareClasses:
        raise
    except CalibrationError as error:
        raise CalibrationError(f"{data.description}: {error}") from error
    classes = {
        name: entry.model_copy(update={"usual_growth": _usual_growth(data.evidence, margins, name)})
        for name, entry in margins.contents.classes.items()
    }
    return Margins(margins.contents.model_copy(update={"classes": classes, "ground": ground}))


def _usual_growth(evidence: Evidence, margins: Margins, name: str) -> tuple[float, ...] | None:
    """Measured on the published boxes, since a horizon's share depends on how objects move."""
    result = margins.apply(evidence.of_class(name).pairs().detections)
    shares = (side_lengths(result.xyxy) / lengths_of(result.detections) - 1)[:, :2]
    return tuple(np.median(shares, axis=0).round(3).tolist()) if len(result) else None


def _check_offers(model: Detector, names: list[str], inputs: Inputs, cure: str) -> None:
    renamed = {split_side(old)[1]: new for old, new in inputs.class_map.items()}
    offered = [renamed.get(name, name) for name in model.kept_classes]
    if unknown := [name for name in names if name not in offered]:
        raise ModelError(
            f"{model.path}: has no class {', '.join(unknown)}; it has {', '.join(offered)}{cure}"
        )


def _beyond_boxes(options: Options, camera: Camera | None) -> str:
    """The first flag that needs more of the labels than their boxes."""
    flags = {
        "--horizon-ms": options.horizon_ms,
        "--memory-ms": options.memory_ms,
        f"--level {options.level}": level_of(options).is_per_encounter,
        "--camera-height": camera,
    }
    return next((flag for flag, is_given in flags.items() if is_given), "")


def _ground_model(data: Dataset, margins: Margins, options: Options, camera: Camera) -> GroundModel:
    contents, paths = margins.contents, [r.path for r in data.collection.recordings]
    lens = camera.lens or lens_of(paths, camera.rectified)
    if contents.resolutions not in ([], [lens.size]):
        raise CalibrationError(f"the camera's size, {lens.size}, is not that of the frames")
    return fit_ground(
        data.evidence,
        data.positions(),
        contents,
        options,
        camera.alpha or min(rule.alpha for rule in margins.rules.values()),
        lens,
        camera.mount,
    )
