"""What calibration decides about the boxes, as the margins file holds it."""

from typing import Annotated

from pydantic import Field, model_validator

from cpod_ros.conformal.levels.registry import LevelName
from cpod_ros.conformal.levels.samples import Sides
from cpod_ros.conformal.options import Combine, Loss, MatchClasses
from cpod_ros.conformal.scores.registry import SCORES, ScoreName
from cpod_ros.conformal.scores.shape import Shape
from cpod_ros.conformal.units import UnitName
from cpod_ros.core.fingerprint import ModelFingerprint
from cpod_ros.support.record import Record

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


class MarginCurve(Record):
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
