"""A side's margin is μ + qσ. The score decides μ and σ; calibration finds q."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from cpod_ros.conformal.scores.network import AdaptiveModel
from cpod_ros.conformal.scores.shape import Shape
from cpod_ros.core.boxes import Detections, Floats, Ints


@dataclass(frozen=True)
class Fits:
    """What calibration has fitted for the scores that need it."""

    network: AdaptiveModel | None = None
    shapes: Sequence[Shape | None] = ()  # one for each class


class Score(ABC):
    factor_means = ""  # for `cpod calibrate` to print under its table
    suits_any_resolution = False
    needs_network = False  # if so, calibration sets data aside and fits one
    needs_shape = False

    def __init__(self, fits: Fits) -> None:
        self.fits = fits

    @abstractmethod
    def shift_and_scale(
        self, detections: Detections, group: Ints, lengths: Floats
    ) -> tuple[Floats, Floats]:
        """μ and σ in pixels, a row a box and a column a side. σ must be above 0.

        `group` is each box's class, and `lengths` its width, height, width and height.
        """
