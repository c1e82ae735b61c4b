"""Calibrate one class: its rule at each α, its curves, and the reason when there is none."""

import math

import numpy as np

from cpod_ros.boxes import heights
from cpod_ros.conformal import levels
from cpod_ros.conformal.cover import Path
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.levels import Ranking, Solution
from cpod_ros.conformal.options import Level, Options
from cpod_ros.conformal.promise import promise
from cpod_ros.conformal.quantiles import units_needed
from cpod_ros.conformal.risk_path import choose_path
from cpod_ros.conformal.scales import Score, side_scores
from cpod_ros.conformal.schema import ClassMargins, Curve, Method, Rule
from cpod_ros.conformal.selection import Plan, TooFewSamples, band_edges
from cpod_ros.conformal.units import Unit
from cpod_ros.errors import CalibrationError

CURVE_ALPHAS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MAX_SEARCH_FRAMES = 1000  # for what costs geometry and only informs: a curve, a path
HEIGHTS_TO_SUGGEST = (20, 40, 60, 80, 120, 160, 240, 320)


class ClassCalibration:
    def __init__(
        self, data: ClassEvidence, method: Method, plan: Plan, threshold: float, options: Options
    ) -> None:
        self.name = data.name
        self._method, self._model, self._threshold = method, plan.model, threshold
        self._score = plan.scores[data.name]
        self._unit = Unit(method.unit, method.block_seconds)
        self._frames = data.whole.frames
        self._all = data.above(threshold)
        self._fitting = self._all.within(plan.fitting)
        self._data = self._all.within(plan.calibration[data.name])
        self._is_whole = plan.calibration[data.name].all()
        self._edges = band_edges(self._fitting, options.size_bands)
        self._pairs = self._data.pairs()
        self._pair_unit = self._unit.of_samples(self._frames, self._pairs.frame)
        self._side_scores = side_scores(self._score, self._model, self._pairs, method.two_sided)
        self._paths: dict[float, Path] = {}

    def margins(self, alphas: list[float], is_exact: bool) -> ClassMargins:
        rules, rankings = [], self._rankings(self._data, alphas[0])
        paper = self._paper_ranking()
        for alpha in alphas:
            if self._method.level == "risk" and alpha != alphas[0]:
                rankings = self._rankings(self._data, alpha)
            solutions = [self._solve(r, alpha, band) for band, r in enumerate(rankings)]
            papers = paper.solve(alpha)
            rules.append(
                Rule(
                    alpha=alpha,
                    promise=promise(
                        self._method,
                        {self.name: alpha},
                        is_exact,
                        bool(self._edges),
                        len(self._frames.resolutions),
                    ),
                    score_threshold=solutions[0].threshold,
                    quantiles=[solution.q for solution in solutions],
                    paper_px=papers.q if papers else None,
                )
            )
        per_box = self._method.level in ("box", "coordinate")
        frame = self._pairs.frame if per_box else np.unique(self._data.truth_frame)
        return ClassMargins(
            truths=len(self._all.truth_rows),
            matched=len(self._all.above(rules[0].score_threshold).matched_rows()),
            samples=len(frame),
            units=self._unit.count(self._frames, frame),
            score=self._score,
            band_edges=self._edges,
            rules=rules,
        )

    def curves(self, alpha: float) -> dict[Level, Curve]:
        """The paper's three levels; or the risk level alone, whose threshold is its own."""
        if self._method.level == "risk":
            return {"risk": self._curve(self._score, self._rankings(self._data, alpha)[0])}
        curves: dict[Level, Curve] = {}
        for level in ("coordinate", "box"):
            ranking = levels.box_ranking(
                self._side_scores, self._pair_unit, level, self._method.combine, self._threshold
            )
            curves[level] = self._curve(self._score, ranking)
        if self._method.level == "image":
            curves["image"] = self._curve(self._score, self._image_ranking(self._data, self._score))
        else:
            curves["image"] = self._curve(
                "additive", self._image_ranking(_few(self._all), "additive")
            )
        return curves

    def _curve(self, score: Score, ranking: Ranking) -> Curve:
        solved = ((alpha, ranking.solve(alpha, self._method.confidence)) for alpha in CURVE_ALPHAS)
        return Curve(score=score, points=[(a, s.threshold, *s.q) for a, s in solved if s])

    def _rankings(self, data: ClassEvidence, alpha: float) -> list[Ranking]:
        """One for each size band."""
        method = self._method
        if method.level == "image":
            return [self._image_ranking(data, self._score)]
        if method.level == "risk":
            targets, frame = levels.risk_targets(data, method.loss, method.seed)
            unit = self._unit.of_samples(self._frames, frame)
            boxes = levels.growing(data, self._score, self._model)
            return [levels.risk_ranking(targets, frame, unit, boxes, self._path(alpha))]
        band = np.searchsorted(self._edges, heights(self._pairs.detections.xyxy), "right")
        return [
            levels.box_ranking(
                self._side_scores[own], self._pair_unit[own], method.level, method.combine,
                self._threshold,
            )
            for own in (band == index for index in range(len(self._edges) + 1))
        ]  # fmt: skip

    def _image_ranking(self, data: ClassEvidence, score: Score) -> Ranking:
        unit = Unit("frame") if self._unit.name == "object" else self._unit
        boxes = levels.growing(data, score, self._model)
        return levels.image_ranking(data, boxes, unit, self._method.beta, self._threshold)

    def _paper_ranking(self) -> Ranking:
        pairs = self._all.pairs()
        scores = side_scores("additive", None, pairs, self._method.two_sided)
        return levels.box_ranking(
            scores, np.arange(len(pairs)), "box", "bonferroni", self._threshold
        )

    def _path(self, alpha: float) -> Path:
        if alpha not in self._paths:
            fitting, method = _few(self._fitting), self._method
            boxes = levels.growing(fitting, self._score, self._model)
            self._paths[alpha] = choose_path(
                fitting, boxes, alpha, self._threshold, method.loss, method.seed
            )
        return self._paths[alpha]

    def _solve(self, ranking: Ranking, alpha: float, band: int) -> Solution:
        solution = ranking.solve(alpha, self._method.confidence)
        if solution:
            return solution
        needed = units_needed(*ranking.budget(alpha, self._method.confidence))
        if ranking.units >= needed:
            raise CalibrationError(self._why_uncovered(ranking, alpha))
        per_box = self._method.level in ("box", "coordinate")
        what = f"{self._unit}s with {'a matched' if per_box else 'a labelled'} object"
        what = "matched objects" if self._unit.name == "object" else what
        bounds = [0, *self._edges, math.inf][band : band + 2]
        group = f"{self.name} of {bounds[0]:g} to {bounds[1]:g} px" if self._edges else self.name
        spent = "" if self._is_whole else " beside those used for fitting"
        raise TooFewSamples(
            f"{group}: too few samples for alpha {alpha}: it needs {needed} {what} and has "
            f"{ranking.units}{spent}; add data or raise --alpha"
        )

    def _why_uncovered(self, ranking: Ranking, alpha: float) -> str:
        """Too many objects are missed: say which α or size would do."""
        least = ranking.columns[0].least_alpha()
        cures = []
        for percent in range(math.ceil(least * 100), 100):
            if ranking.solve(percent / 100, self._method.confidence):
                cures.append(f"--alpha {percent / 100}")
                break
        tall = heights(self._data.truths)
        for height in (h for h in HEIGHTS_TO_SUGGEST if h > self._method.min_height):
            data = self._data
            data = ClassEvidence(
                data.whole, data.name, data.detection_rows, data.truth_rows[tall >= height]
            )
            if self._rankings(data, alpha)[0].solve(alpha, self._method.confidence):
                cures.append(f"--min-height {height}")
                break
        if self._method.level == "image":
            cures.append("a lower --score-threshold")
        return (
            f"{self.name}: no margin reaches alpha {alpha} at --level {self._method.level}, "
            "because the detector misses too many objects; "
            f"try {' or '.join(cures) or 'a better detector'}"
        )


def _few(data: ClassEvidence) -> ClassEvidence:
    """A random sample of the frames that hold an object."""
    chosen = np.zeros(len(data.whole.frames), bool)
    frames = np.random.default_rng(0).permutation(np.unique(data.truth_frame))
    chosen[frames[:MAX_SEARCH_FRAMES]] = True
    return data.within(chosen)
