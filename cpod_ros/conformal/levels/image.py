"""`--level image`: all of a frame's objects, or all but a share β, lie inside the safety boxes."""

import math

import numpy as np

from cpod_ros.conformal.cover import GrowthPath, first_cover
from cpod_ros.conformal.estimates import Outcomes
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.levels.base import PAPERS_LEVELS, Sampler, Setup
from cpod_ros.conformal.levels.per_frame import PerFrameLevel
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.quantiles import exact
from cpod_ros.conformal.wording import chance, percent
from cpod_ros.core.boxes import Floats, Ints

# Steps of 0.001 near zero and 0.1% of the margin beyond 1, up to a margin of 40,000.
MARGINS = np.sinh(np.arange(-7000, 11300) / 1000)


class ImageLevel(PerFrameLevel):
    measure = "share of frames covered"
    flags = ("beta",)
    curves = PAPERS_LEVELS
    plain_score = "additive"

    def sampler(self, setup: Setup) -> Sampler:
        path = GrowthPath(MARGINS, np.full(len(MARGINS), setup.threshold))

        def samples(data: ClassEvidence) -> list[Samples]:
            steps = first_cover(data.truths, data.truth_frame, setup.scaling.growing(data), path)
            scores, frames = self._deciding(steps, data.truth_frame)
            return [Samples(scores[:, None], frames, setup.threshold, path=path)]

        return samples

    def held(self, covered: Floats, frame: Ints) -> Outcomes:
        failed, frames = self._deciding(1 - covered, frame)
        return Outcomes(1 - failed, frames)

    def claim(self, objects: str, alpha: float) -> str:
        beta = self.settings.beta
        share = f"at least {percent(1 - beta)} of the" if beta else "all"
        return f"{share} {objects} lie inside the safety boxes {chance(alpha)}"

    def _deciding(self, values: Floats, frame: Ints) -> tuple[Floats, Ints]:
        """For each frame, the value that a share 1 − β of its objects do not exceed."""
        order, share = np.lexsort((values, frame)), 1 - exact(self.settings.beta)
        frames, starts, counts = np.unique(frame[order], return_index=True, return_counts=True)
        ranks = np.array([math.ceil(share * count) for count in counts.tolist()], np.int64)
        return values[order][starts + ranks - 1], frames
