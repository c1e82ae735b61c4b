"""What the levels share whose promise is about all of a frame's objects, detected or not."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from cpod_ros.conformal.cover import GrowthPath, first_cover, is_covered, sample_pixels
from cpod_ros.conformal.estimates import Outcomes
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.levels.base import GrowsBoxes, Level
from cpod_ros.conformal.scores.scales import Scaling
from cpod_ros.conformal.units import Unit
from cpod_ros.conformal.wording import scope, tall
from cpod_ros.core.boxes import Floats, Ints


class PerFrameLevel(Level):
    is_per_box = False

    @abstractmethod
    def held(self, covered: Floats, frame: Ints) -> Outcomes:
        """How far the promise held in each frame, from whether each target was covered."""

    @abstractmethod
    def claim(self, objects: str, alpha: float) -> str:
        """What holds for the likes of "car objects in a frame"."""

    def targets(self, data: ClassEvidence, held_out: bool = False) -> tuple[Floats, Ints]:
        """What must be covered, with the frame of each. Evaluation draws pixels of its own."""
        if self.settings.loss == "pixels":
            return sample_pixels(data.truths, data.truth_frame, self.settings.seed + held_out)
        return data.truths, data.truth_frame

    def sample_frames(self, data: ClassEvidence) -> Ints:
        return np.unique(data.truth_frame)

    def outcomes(self, data: ClassEvidence, margins: GrowsBoxes) -> dict[str, Outcomes]:
        targets, frame = self.targets(data, held_out=True)
        safety = margins.apply(data.detections).xyxy
        return {"": self.held(is_covered(targets, frame, safety, data.detection_frame), frame)}

    def outcomes_along(
        self, data: ClassEvidence, scaling: Scaling, thresholds: Floats, q: Floats
    ) -> Iterator[Outcomes]:
        targets, frame = self.targets(data, held_out=True)
        path = GrowthPath(q[::-1, 0], thresholds[::-1])  # from the highest risk to the lowest
        steps = first_cover(targets, frame, scaling.growing(data), path)
        for step in reversed(range(len(path))):
            yield self.held((steps <= step).astype(float), frame)

    def sentence(self, names: list[str], alpha: float) -> str:
        objects = f"{' or '.join(names)} objects{tall(self.settings.min_height)} in a frame"
        return f"{self.claim(objects, alpha)}, counting those that the detector missed"

    def scope(self, unit: Unit, classes: int, has_bands: bool) -> str:
        frame = "a new frame" if unit.name == "frame" else f"a random frame of a new {unit}"
        return scope(classes, "", f"{frame} that has any")

    def limits(self, match_iou: float) -> list[str]:
        return ["Frames without such an object, and how many safety boxes are false."]
