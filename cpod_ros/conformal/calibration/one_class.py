"""Calibrate one class: its rule at each α, its curves, and the reason when there is none."""

from functools import cached_property

import numpy as np

from cpod_ros.boxes import Ints, heights
from cpod_ros.conformal.calibration.ladder import MISSES_DELTA, Ladder, first_to_serve, units_to_try
from cpod_ros.conformal.calibration.luck import luck_range
from cpod_ros.conformal.calibration.plan import Plan, TooFewSamples, band_edges
from cpod_ros.conformal.cover import GrowthPath
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.file.schema import ClassMargins, Curve, Method, Rule
from cpod_ros.conformal.levels import samples as levels
from cpod_ros.conformal.levels.risk_path import choose_path
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.options import Level, Options
from cpod_ros.conformal.promise import band_names, promise
from cpod_ros.conformal.quantiles import exact, units_needed
from cpod_ros.conformal.scores.scales import Score, side_scores
from cpod_ros.conformal.units import Unit
from cpod_ros.errors import CalibrationError

CURVE_ALPHAS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MAX_SEARCH_FRAMES = 1000  # for what costs geometry and only informs: a curve, a path
HEIGHTS_TO_SUGGEST = (20, 40, 60, 80, 120, 160, 240, 320)


def sample_frames(data: ClassEvidence, options: Options) -> Ints:
    """The frame of each thing that the promise is about."""
    if options.level in ("image", "risk"):
        return np.unique(data.truth_frame)
    return data.whole.detection_frame[data.matched_rows()]


class ClassCalibration:
    def __init__(
        self,
        data: ClassEvidence,
        alphas: list[float],
        plan: Plan,
        threshold: float,
        options: Options,
    ) -> None:
        self.name, self.alphas = data.name, alphas
        self._options, self._model, self._threshold = options, plan.model, threshold
        self._score = plan.scores[data.name]
        self._frames = data.whole.frames
        self._all = data.above(threshold)
        self._fitting = self._all.within(plan.fitting)
        self._data = self._all.within(plan.calibration[data.name])
        self._sample_frames = sample_frames(self._data, options)
        self.is_split = not plan.calibration[data.name].all()
        self._edges = band_edges(self._fitting, options.size_bands)
        self._pairs = self._data.pairs()
        self._side_scores = side_scores(self._score, self._model, self._pairs, options.two_sided)

    def check_count(self, unit: Unit, needed: int, credit: int = 0) -> None:
        """Counting is quick, where finding the scores of a crowded frame is not."""
        count = unit.count(self._frames, self._sample_frames)
        if count + credit < needed:
            raise self._too_few(self.name, unit, needed, count)

    @cached_property
    def ladders(self) -> list[Ladder]:
        """One for each size band."""
        return [Ladder(each, self._frames, self._options) for each in self._samples(self._data)]

    def margins(self, method: Method, is_exact: bool) -> ClassMargins:
        unit, rules = Unit(method.unit, method.block_seconds), []
        bands, resolutions = bool(self._edges), len(self._frames.resolutions)
        papers = self._paper_samples().solutions(self._frames, Unit("object"), self.alphas)
        for alpha, paper in zip(self.alphas, papers, strict=True):
            solutions, lucks = [], []
            for ladder in self.ladders:
                limits = ladder.limits(unit, alpha, method.confidence)
                solution = ladder.samples.solution(limits)
                assert solution  # the unit was chosen because it serves every α
                solutions.append(solution)
                lucks.append(luck_range(ladder.samples, limits, self._frames, unit))
            known = [luck for luck in lucks if luck]
            rules.append(
                Rule(
                    alpha=alpha,
                    promise=promise(method, {self.name: alpha}, is_exact, bands, resolutions),
                    score_threshold=solutions[0].threshold,
                    quantiles=[solution.q for solution in solutions],
                    paper_px=paper.q if paper else None,
                    luck=min(known) if len(known) == len(lucks) else None,
                )
            )
        return ClassMargins(
            truths=len(self._all.truth_rows),
            matched=len(self._all.above(rules[0].score_threshold).matched_rows()),
            samples=len(self._sample_frames),
            units=unit.count(self._frames, self._sample_frames),
            score=self._score,
            band_edges=self._edges,
            rules=rules,
        )

    def curves(self, unit: Unit) -> dict[Level, Curve]:
        """The paper's three levels; or the risk level alone, whose threshold is its own."""
        options, own = self._options, self.ladders[0].samples
        if options.level == "risk":
            return {"risk": self._curve(self._score, own, unit)}
        curves: dict[Level, Curve] = {}
        for level in ("coordinate", "box"):
            samples = levels.box_samples(
                self._side_scores, self._pairs.frame, level, options.combine, self._threshold
            )
            curves[level] = self._curve(self._score, samples, unit)
        if options.level == "image":
            curves["image"] = self._curve(self._score, own, unit)
        else:
            samples = self._image_samples(_few(self._all), "additive")
            curves["image"] = self._curve("additive", samples, unit)
        return curves

    def recordings_missing(self) -> int:
        """How many more would let recordings be the unit."""
        recording, confidence = Unit("recording"), self._options.confidence
        rungs = [ladder.rung(recording) for ladder in self.ladders]
        missing = max(r.units_needed(min(self.alphas), confidence) - r.units for r in rungs)
        # Of new recordings, the same share would go to fitting.
        held = recording.count(self._frames, self._sample_frames)
        whole = recording.count(self._frames, sample_frames(self._all, self._options))
        return int(np.ceil(missing * whole / held))

    def refusal(self) -> CalibrationError | None:
        """Why not even the weakest unit will do for this class, if it does not."""
        unit, alpha = units_to_try(self._frames, self._options)[-1], min(self.alphas)
        for ladder, band in zip(self.ladders, band_names(self._edges), strict=True):
            if ladder.serves(unit, alpha, self._options.confidence):
                continue
            rung = ladder.rung(unit)
            if rung.missed:
                return CalibrationError(self._why_uncovered(ladder, alpha))
            group = f"{self.name} of {band}" if band else self.name
            needed = rung.units_needed(alpha, self._options.confidence)
            return self._too_few(group, unit, needed, rung.units)
        return None

    def _curve(self, score: Score, samples: Samples, unit: Unit) -> Curve:
        found = samples.solutions(self._frames, unit, CURVE_ALPHAS, self._options.confidence)
        solved = zip(CURVE_ALPHAS, found, strict=True)
        return Curve(score=score, points=[(a, s.threshold, *s.q) for a, s in solved if s])

    def _samples(self, data: ClassEvidence) -> list[Samples]:
        options = self._options
        if options.level == "image":
            return [self._image_samples(data, self._score)]
        if options.level == "risk":
            targets, frame = levels.risk_targets(data, options.loss, options.seed)
            boxes = levels.growing(data, self._score, self._model)
            return [levels.risk_samples(targets, frame, boxes, self._path)]
        band = np.searchsorted(self._edges, heights(self._pairs.detections.xyxy), "right")
        return [
            levels.box_samples(
                self._side_scores[own], self._pairs.frame[own], options.level, options.combine,
                self._threshold,
            )
            for own in (band == index for index in range(len(self._edges) + 1))
        ]  # fmt: skip

    def _image_samples(self, data: ClassEvidence, score: Score) -> Samples:
        boxes = levels.growing(data, score, self._model)
        return levels.image_samples(data, boxes, self._options.beta, self._threshold)

    def _paper_samples(self) -> Samples:
        pairs = self._all.pairs()
        scores = side_scores("additive", None, pairs, self._options.two_sided)
        return levels.box_samples(scores, pairs.frame, "box", "bonferroni", self._threshold)

    @cached_property
    def _path(self) -> GrowthPath:
        fitting, options = _few(self._fitting), self._options
        boxes = levels.growing(fitting, self._score, self._model)
        return choose_path(fitting, boxes, self._threshold, options.loss, options.seed)

    def _too_few(self, group: str, unit: Unit, needed: int, count: int) -> TooFewSamples:
        per_box, alpha = self._options.level in ("box", "coordinate"), min(self.alphas)
        what = f"{unit}s with {'a matched' if per_box else 'a labelled'} object"
        what = "matched objects" if unit.name == "object" else what
        spent = " beside those used for fitting" if self.is_split else ""
        if not per_box and needed == units_needed(exact(alpha), MISSES_DELTA):
            spent += ", too few to show that the detector misses little enough"
        return TooFewSamples(
            f"{group}: too few samples for alpha {alpha}: it needs {needed} {what} and has "
            f"{count}{spent}; add data or raise --alpha"
        )

    def _why_uncovered(self, ladder: Ladder, alpha: float) -> str:
        """Too many objects are missed: say which α or size would do."""
        options, units = self._options, units_to_try(self._frames, self._options)

        def serves(ladder: Ladder, alpha: float) -> bool:
            return first_to_serve([(ladder, alpha)], units, options.confidence) is not None

        rung = ladder.rung(units[-1])
        share, cures = rung.missed / rung.units, []
        looser = (percent / 100 for percent in range(int(max(share, alpha) * 100) + 1, 100))
        if enough := next((each for each in looser if serves(ladder, each)), None):
            cures.append(f"--alpha {enough}")
        data, tall = self._data, heights(self._data.truths)
        for height in (h for h in HEIGHTS_TO_SUGGEST if h > options.min_height):
            rows = data.truth_rows[tall >= height]
            (samples,) = self._samples(
                ClassEvidence(data.whole, data.name, data.detection_rows, rows)
            )
            if serves(Ladder(samples, self._frames, options), alpha):
                cures.append(f"--min-height {height}")
                break
        cures += ["a lower --score-threshold"] * (options.level == "image")
        cures += ["more labelled data"] * (share < alpha)
        luck = ", and new data may well show more than alpha" if share < alpha else ""
        return (
            f"{self.name}: no margin reaches alpha {alpha} at --level {options.level}. A share of "
            f"{share:.3f} cannot be covered{luck}, because the detector misses too many objects; "
            f"try {' or '.join(cures) or 'a better detector'}"
        )


def _few(data: ClassEvidence) -> ClassEvidence:
    """A random sample of the frames that hold an object."""
    chosen = np.zeros(len(data.whole.frames), bool)
    frames = np.random.default_rng(0).permutation(np.unique(data.truth_frame))
    chosen[frames[:MAX_SEARCH_FRAMES]] = True
    return data.within(chosen)
