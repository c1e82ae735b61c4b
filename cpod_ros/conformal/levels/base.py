"""What calibration, the promise's wording and evaluation ask of a level."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from cpod_ros.conformal.estimates import Outcomes
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.safety_boxes import SafetyBoxes
from cpod_ros.conformal.scores.scales import Scaling
from cpod_ros.conformal.units import Unit
from cpod_ros.core.boxes import Detections, Floats, Ints

Sampler = Callable[[ClassEvidence], list[Samples]]  # one for each size band
PAPERS_LEVELS = ("coordinate", "box", "image")


class Settings(Protocol):
    """What `Options` asks for, or a margins file's `Method` records."""

    @property
    def level(self) -> str: ...
    @property
    def combine(self) -> str: ...
    @property
    def two_sided(self) -> bool: ...
    @property
    def beta(self) -> float: ...
    @property
    def loss(self) -> str: ...
    @property
    def min_height(self) -> float: ...
    @property
    def seed(self) -> int: ...
    @property
    def by_object(self) -> bool: ...


class GrowsBoxes(Protocol):
    """The part of `Margins` that a level needs to judge them."""

    def apply(self, detections: Detections) -> SafetyBoxes: ...

    def factors(self, detections: Detections) -> Floats: ...

    def scaling_and_band_edges(self, name: str) -> tuple[Scaling, list[float]]: ...


@dataclass(frozen=True)
class Setup:
    """What is settled for a class before its quantile sees any data."""

    scaling: Scaling
    threshold: float
    band_edges: list[float]
    fitting: ClassEvidence  # set aside for whatever else the level must settle


class Level(ABC):
    measure: str  # what `evaluate` calls the figure that it holds against 1 − α
    is_per_box: bool  # about detected objects, and not about whole frames
    is_per_encounter = False  # about all of an object's frames, so it needs whole tracks
    flags: tuple[str, ...] = ()  # which it takes of the options that only some levels take
    curves: tuple[str, ...] = ()  # the levels that its miscoverage plot shows; by default itself
    plain_score = "multiplicative"  # what `--score auto` takes where it fits no network
    chooses_threshold = False  # the score threshold too, for which it needs data to fit on
    reports_risk = False
    quantiles = 1  # how many it takes: one for the box, or one for each side
    alpha_shares = 1  # among how many of those α is divided

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def sample_frames(self, data: ClassEvidence) -> Ints:
        """The frame of each thing that the promise is about."""

    @abstractmethod
    def sampler(self, setup: Setup) -> Sampler:
        """What turns a class's evidence into calibration scores."""

    @abstractmethod
    def outcomes(self, data: ClassEvidence, margins: GrowsBoxes) -> dict[str, Outcomes]:
        """Whether the promise held: by name for each part that is promised alone, or under "".

        `data` holds only the detections that pass the margins' threshold.
        """

    @abstractmethod
    def outcomes_along(
        self, data: ClassEvidence, scaling: Scaling, thresholds: Floats, q: Floats
    ) -> Iterator[Outcomes]:
        """The same for each point of a curve, from the lowest risk. `q` has a column a side."""

    @abstractmethod
    def sentence(self, names: list[str], alpha: float) -> str:
        """The promise for these classes, without a capital or a full stop."""

    @abstractmethod
    def scope(self, unit: Unit, classes: int, has_bands: bool) -> str:
        """What the promise is an average over, as a sentence to append; see `wording.scope`."""

    @abstractmethod
    def limits(self, match_iou: float) -> list[str]:
        """What the promise does not cover, at this level in particular."""
