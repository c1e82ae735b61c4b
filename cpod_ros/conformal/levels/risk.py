"""`--level risk`: on average, at most a share α of a frame's objects or pixels lie outside."""

from cpod_ros.conformal.cover import first_cover
from cpod_ros.conformal.estimates import Outcomes
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.levels.base import Sampler, Setup
from cpod_ros.conformal.levels.per_frame import PerFrameLevel
from cpod_ros.conformal.levels.risk_path import choose_path
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.wording import percent
from cpod_ros.core.boxes import Floats, Ints


class RiskLevel(PerFrameLevel):
    measure = "mean share of a frame covered"
    flags = ("loss",)
    chooses_threshold = reports_risk = True

    def sampler(self, setup: Setup) -> Sampler:
        fitting, growing = setup.fitting.thinned(), setup.scaling.growing
        path = choose_path(fitting, growing(fitting), *self.targets(fitting), setup.threshold)

        def samples(data: ClassEvidence) -> list[Samples]:
            """A frame's loss is the weight of its targets that a step has not covered yet."""
            targets, frame = self.targets(data)
            steps = first_cover(targets, frame, growing(data), path)
            return [Samples(steps[:, None], frame, float(path.threshold[-1]), path=path)]

        return samples

    def held(self, covered: Floats, frame: Ints) -> Outcomes:
        return Outcomes(covered, frame).by_frame()

    def claim(self, objects: str, alpha: float) -> str:
        part = "the pixels of " if self.settings.loss == "pixels" else ""
        share = f"on average at least {percent(1 - alpha)} of {part}the {objects}"
        return f"{share} lie inside the safety boxes"
