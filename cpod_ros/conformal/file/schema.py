"""The contents of a margins file. docs/calibration.md describes each field."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from cpod_ros.boxes import Size
from cpod_ros.conformal.file.drift_model import DriftModel
from cpod_ros.conformal.file.ground_model import GroundModel
from cpod_ros.conformal.file.picture_model import PictureModel
from cpod_ros.conformal.file.tracking_model import TrackingModel
from cpod_ros.conformal.levels import LevelName
from cpod_ros.conformal.levels.samples import Sides
from cpod_ros.conformal.options import Combine, Loss, MatchClasses
from cpod_ros.conformal.scores import SCORES, ScoreName
from cpod_ros.conformal.scores.base import Fits
from cpod_ros.conformal.scores.network import AdaptiveModel
from cpod_ros.conformal.scores.shape import Shape
from cpod_ros.conformal.units import UnitName
from cpod_ros.fingerprint import Fingerprint, ModelFingerprint
from cpod_ros.record import Record

FORMAT = "cpod-margins"
VERSION = 3
DRIVES_TO_PROVE = 3  # video of fewer shows next to nothing of how drives differ

LabelKind = Literal["given", "model-labelled"]
Risk = Annotated[float, Field(gt=0, lt=1)]
CurvePoint = tuple[Risk, float, float, float, float, float]  # α, score threshold, q of each side


class FirstSightings(Record):
    """The least factor for a box whose speed is not known yet. They are promised by themselves."""

    q: Sides
    is_approximate: bool  # they were too few for the rule's unit or confidence


class Rule(Record):
    """One class at one α."""

    alpha: Risk
    promise: str
    score_threshold: float
    quantiles: list[Sides]  # a row for each size band
    paper_px: Sides | None  # the paper's margins from the same data, for comparison
    luck: tuple[float, float] | None = None  # of true coverage, in nine calibrations of ten
    lacks_confidence: bool = False  # the method has one, but these samples were too few for it
    first_sightings: FirstSightings | None = None


class Curve(Record):
    """Margins over a range of α, from which `evaluate` draws a miscoverage curve."""

    score: ScoreName
    points: list[CurvePoint]


class ClassMargins(Record):
    truths: int
    matched: int
    samples: int  # that the quantile saw
    units: int
    score: ScoreName
    band_edges: list[float]
    rules: list[Rule] = Field(min_length=1)  # the first is in force unless another is chosen
    shape: Shape | None = None
    recordings: int | None = None  # that hold one of its samples
    usual_growth: tuple[float, float] | None = (
        None  # of width and height: medians, by the first rule
    )

    @model_validator(mode="after")
    def _check_bands(self) -> "ClassMargins":
        if any(len(rule.quantiles) != len(self.band_edges) + 1 for rule in self.rules):
            raise ValueError("each size band needs one row of quantiles")
        if SCORES[self.score].needs_shape and not self.shape:
            raise ValueError(f"the score {self.score} needs a shape")
        return self


class Teacher(Record):
    """The model whose boxes stood in for labels."""

    name: str
    model: ModelFingerprint


class Method(Record):
    level: LevelName
    combine: Combine
    two_sided: bool
    unit: UnitName
    block_seconds: float | None = Field(gt=0)
    confidence: Risk | None
    beta: float = Field(ge=0, lt=1)
    loss: Loss
    min_height: float
    match_iou: float = Field(gt=0, le=1)
    seed: int
    horizon_ms: float = Field(0.0, ge=0)
    memory_ms: float = Field(0.0, ge=0)
    match_classes: MatchClasses = "same"
    teacher: Teacher | None = None
    by_object: bool = False  # an object counts once in its unit, and not once for each frame
    encounter_ms: float = Field(0.0, ge=0)  # how much of an encounter is promised, if that is known


class Checksum(Record):
    of: Literal["model", "margins", "bag", "labels", "teacher"]
    name: str
    sha256: str


class Source(Record):
    """The calibration data."""

    bags: list[str] = Field(default_factory=list)
    skipped_bags: dict[str, str] = Field(default_factory=dict)
    class_map: dict[str, str] = Field(default_factory=dict)
    frame_sketch: str = ""
    detector_classes: list[str] = Field(default_factory=list)  # all that it was seen to name
    unlabelled_bags: list[str] = Field(default_factory=list)
    silent_frames: int = 0  # labelled, and counted as missed for lack of a detections message
    left_out: dict[str, int] = Field(default_factory=dict)  # frames and labels, by the reason
    uncalibrated: dict[str, str] = Field(default_factory=dict)  # labelled classes, and why
    labels_from: str = ""
    checksums: list[Checksum] = Field(default_factory=list)
    held_out: str = ""  # what `--hold-out` kept from it
    boxes_in: str = ""  # the network input in whose pixels a recorded detector reports
    compression: dict[str, float] = Field(default_factory=dict)  # bits a pixel, by its kind
    coarseness: float = 0.0  # of that compression; at 1 a detector begins to suffer


class MarginsFile(Record):
    format: Literal["cpod-margins"] = "cpod-margins"
    version: Literal[3] = 3
    promise: str
    labels: LabelKind = "given"
    not_covered: list[str]
    exact: bool
    exactness: str
    more_recordings_needed: int
    method: Method
    detector: Fingerprint
    resolutions: list[Size]
    frames: int
    recordings: int
    is_video: bool
    classes: dict[str, ClassMargins] = Field(min_length=1)
    adaptive: AdaptiveModel | None
    drift: DriftModel | None = None
    picture: PictureModel | None = None
    ground: GroundModel | None = None
    tracking: TrackingModel | None = None
    curves: dict[str, dict[LevelName, Curve]]
    source: Source

    @property
    def fits(self) -> Fits:
        return Fits(self.adaptive, [entry.shape for entry in self.classes.values()])

    @model_validator(mode="after")
    def _check_model(self) -> "MarginsFile":
        scores = {entry.score for entry in self.classes.values()}
        scores |= {curve.score for curves in self.curves.values() for curve in curves.values()}
        if any(SCORES[score].needs_network for score in scores) and not (
            self.adaptive and self.adaptive.classes == list(self.classes)
        ):
            raise ValueError("an adaptive score needs an adaptive model of the same classes")
        kinds = {(entry.score, *entry.band_edges) for entry in self.classes.values()}
        if self.method.match_classes == "any" and len(kinds) > 1:
            raise ValueError("with match_classes any, the classes share their score and bands")
        if bool(self.tracking) != bool(self.method.horizon_ms or self.method.memory_ms):
            raise ValueError("`tracking` goes with a horizon or a memory")
        return self
