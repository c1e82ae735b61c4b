"""Calibrate one class: its rule at each α, its curves, and the reason when there is none."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cpod_ros.calibration.fitting import TooFewSamples, band_edges
from cpod_ros.calibration.luck import luck_range
from cpod_ros.calibration.shaping import shape_class
from cpod_ros.calibration.split import Split
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.levels.base import Sampler, Setup
from cpod_ros.conformal.levels.registry import LEVELS, LevelName, level_of
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.options import Options
from cpod_ros.conformal.quantiles import exact, units_needed
from cpod_ros.conformal.records import ClassMargins, FirstSightings, MarginCurve, Method, Rule
from cpod_ros.conformal.scores.registry import SCORES
from cpod_ros.conformal.scores.scales import Scaling
from cpod_ros.conformal.unit_search import MISSES_DELTA, UnitSearch, first_to_serve, units_to_try
from cpod_ros.conformal.units import Unit
from cpod_ros.conformal.wording import band_names
from cpod_ros.core.boxes import heights
from cpod_ros.margins.sentence import promise
from cpod_ros.support.errors import CalibrationError

CURVE_ALPHAS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
HEIGHTS_TO_SUGGEST = (20, 40, 60, 80, 120, 160, 240, 320)


class ClassCalibration:
    def __init__(
        self,
        data: ClassEvidence,
        alphas: list[float],
        split: Split,
        scaling: Scaling,
        threshold: float,
        options: Options,
    ) -> None:
        self.name, self.alphas = data.name, alphas
        self._options, self._level, self._frames = options, level_of(options), data.whole.frames
        self._all = data.above(threshold)
        self._data = self._all.within(split.calibration(data.name))
        self._sample_frames = self._level.sample_frames(self._data)
        self.is_split = not split.calibration(data.name).all()
        fitting = self._all.within(split.fitting)
        self._edges = band_edges(fitting.with_lookalikes(), options.size_bands)
        is_shaped = SCORES[scaling.score].needs_shape
        self.shaping = shape_class(self._data.with_lookalikes()) if is_shaped else None
        scaling = self.shaping.scaling if self.shaping else scaling
        self._setup = Setup(scaling, threshold, self._edges, fitting)

    def check_count(self, unit: Unit, needed: int, credit: int = 0) -> None:
        """Counting is quick, where finding the scores of a crowded frame is not."""
        count = unit.count(self._frames, self._sample_frames)
        if count + credit < needed:
            raise self._too_few(self.name, unit, needed, count)

    @cached_property
    def searches(self) -> list[UnitSearch]:
        """One for each size band."""
        return [UnitSearch(each, self._frames, self._options) for each in self._samples(self._data)]

    def why_not_by(self, unit: Unit) -> str:
        """Nothing if that unit serves each of its α's and bands."""
        alpha, confidence = min(self.alphas), self._options.required_confidence
        for search in self.searches:
            if not search.serves(unit, alpha, confidence):
                by_unit = search.by_unit(unit)
                if by_unit.missed:
                    return "the detector misses too many"
                needed = by_unit.units_needed(alpha, confidence)
                return f"it needs {needed} {unit}s and has {by_unit.units}"
        return ""

    def has_confidence(self, unit: Unit, is_exact: bool) -> bool:
        """At any of its α's."""
        return any(self._confidence(unit, alpha, is_exact) for alpha in self.alphas)

    def margins(self, method: Method, is_exact: bool) -> ClassMargins:
        unit, rules = Unit(method.unit, method.block_seconds), []
        bands, resolutions = bool(self._edges), len(self._frames.resolutions)
        papers = self._paper_samples().solutions(self._frames, Unit("object"), self.alphas)
        for alpha, paper in zip(self.alphas, papers, strict=True):
            solutions, lucks = [], []
            for search in self.searches:
                limits = self._limits(search, unit, alpha, is_exact)
                solution = search.samples.solution(limits)
                assert solution  # the unit was chosen because it serves every α
                solutions.append(solution)
                lucks.append(luck_range(search.samples, limits, self._frames, unit))
            known = [luck for luck in lucks if luck]
            rule = Rule(
                alpha=alpha,
                promise="",
                score_threshold=solutions[0].threshold,
                quantiles=[solution.q for solution in solutions],
                paper_px=paper.q if paper else None,
                luck=min(known) if len(known) == len(lucks) else None,
                lacks_confidence=self._confidence(unit, alpha, is_exact) != method.confidence,
                first_sightings=self._first_sightings(unit, alpha, is_exact),
            )
            text = promise(method, {self.name: rule}, is_exact, bands, resolutions)
            rules.append(rule.model_copy(update={"promise": text}))
        return ClassMargins(
            truths=len(self._all.truth_rows),
            matched=len(self._all.above(rules[0].score_threshold).matched_rows()),
            samples=len(self._sample_frames),
            units=unit.count(self._frames, self._sample_frames),
            score=self._setup.scaling.score,
            band_edges=self._edges,
            rules=rules,
            shape=self.shaping.shape if self.shaping else None,
            recordings=Unit("recording").count(self._frames, self._level.sample_frames(self._all)),
        )

    def curves(self, unit: Unit, is_exact: bool) -> dict[LevelName, MarginCurve]:
        names = self._level.curves or [self._options.level]
        confidence = self._confidence(unit, self.alphas[0], is_exact)
        return {name: self._curve(name, unit, confidence) for name in names}

    def recordings_missing(self) -> int:
        """How many more would let recordings be the unit."""
        recording, confidence = Unit("recording"), self._options.required_confidence
        by_recording = [search.by_unit(recording) for search in self.searches]
        missing = max(r.units_needed(min(self.alphas), confidence) - r.units for r in by_recording)
        # Of new recordings, the same share would go to fitting.
        held = recording.count(self._frames, self._sample_frames)
        whole = recording.count(self._frames, self._level.sample_frames(self._all))
        return int(np.ceil(missing * whole / held))

    def refusal(self) -> CalibrationError | None:
        """Why not even the weakest unit will do for this class, if it does not."""
        unit, alpha = units_to_try(self._frames, self._options)[-1], min(self.alphas)
        for search, band in zip(self.searches, band_names(self._edges), strict=True):
            if search.serves(unit, alpha, self._options.required_confidence):
                continue
            by_unit = search.by_unit(unit)
            if by_unit.missed:
                return CalibrationError(self._why_uncovered(search, alpha))
            group = f"{self.name} of {band}" if band else self.name
            needed = by_unit.units_needed(alpha, self._options.required_confidence)
            return self._too_few(group, unit, needed, by_unit.units)
        return None

    @cached_property
    def _samples(self) -> Sampler:
        return self._level.sampler(self._setup)

    def _confidence(self, unit: Unit, alpha: float, is_exact: bool) -> float | None:
        """The one that every size band allows. A shape is proved for the average only."""
        is_exact = is_exact and not self.shaping
        found = {search.confidence(unit, alpha, is_exact) for search in self.searches}
        return None if None in found else found.pop()

    def _limits(self, search: UnitSearch, unit: Unit, alpha: float, is_exact: bool) -> list[float]:
        """Never below those of a larger α, which may have a confidence where this one has none."""
        looser = [each for each in self.alphas if each >= alpha]
        limits = [search.limits(unit, a, self._confidence(unit, a, is_exact)) for a in looser]
        return [max(column) for column in zip(*limits, strict=True)]

    @cached_property
    def _search_of_first_sightings(self) -> UnitSearch | None:
        """None where boxes have no speed, or the promise is not about single ones."""
        level = self._level
        if not self._options.needs_tracker or not level.is_per_box or level.is_per_encounter:
            return None
        sampler = level.sampler(replace(self._setup, band_edges=[]))
        (samples,) = sampler(self._data.first_sightings())
        return UnitSearch(samples, self._frames, self._options) if len(samples.frame) else None

    def _first_sightings(self, unit: Unit, alpha: float, is_exact: bool) -> FirstSightings | None:
        """They escape far more often than the rest, and are too few to show in the average."""
        search, units = self._search_of_first_sightings, units_to_try(self._frames, self._options)
        if not search:
            return None
        own = first_to_serve([(search, alpha)], units[units.index(unit) :], None)
        if not own:
            return None
        confidence = self._confidence(unit, alpha, is_exact)
        has_it = own == unit and search.serves(own, alpha, confidence)
        if confidence and not search.confidence(own, alpha, is_exact):
            has_it = False
        solution = search.samples.solution(
            search.limits(own, alpha, confidence if has_it else None)
        )
        assert solution
        return FirstSightings(q=solution.q, is_approximate=not has_it)

    def _curve(self, name: LevelName, unit: Unit, confidence: float | None) -> MarginCurve:
        level, setup = LEVELS[name](self._options), replace(self._setup, band_edges=[])
        if name == self._options.level and not self._edges:
            samples = self.searches[0].samples
        elif level.is_per_box:
            (samples,) = level.sampler(setup)(self._data)
        else:  # only for comparison, so it gets the plain score and few frames
            setup = replace(setup, scaling=Scaling(level.plain_score))
            (samples,) = level.sampler(setup)(self._all.thinned())
        found = samples.solutions(self._frames, unit, CURVE_ALPHAS, confidence)
        points = [(a, s.threshold, *s.q) for a, s in zip(CURVE_ALPHAS, found, strict=True) if s]
        return MarginCurve(score=setup.scaling.score, points=points)

    def _paper_samples(self) -> Samples:
        pairs = self._all.pairs()
        pairs = replace(pairs, detections=replace(pairs.detections, motion=None))
        scores = Scaling("additive").side_scores(pairs, self._options.two_sided)
        return Samples(scores, pairs.frame, self._setup.threshold, alpha_shares=4)

    def _too_few(self, group: str, unit: Unit, needed: int, count: int) -> TooFewSamples:
        per_box, alpha = self._level.is_per_box, min(self.alphas)
        units = f"blocks of {unit.seconds:g} s" if unit.seconds else f"{unit}s"
        what = f"{units} with {'a matched' if per_box else 'a labelled'} object"
        what = "matched objects" if unit.name == "object" else what
        spent = " beside those used for fitting" if self.is_split else ""
        if not per_box and needed == units_needed(exact(alpha), MISSES_DELTA):
            spent += ", too few to show that the detector misses little enough"
        is_one_of_several = len(self._all.whole.classes) > 1
        return TooFewSamples(
            f"{group}: too few samples for alpha {alpha}: it needs {needed} {what} and has "
            f"{count}{spent}; add data or raise --alpha"
            + ", or leave out --confidence" * bool(self._options.required_confidence)
            + ", or leave it out of --classes" * is_one_of_several
        )

    def _why_uncovered(self, search: UnitSearch, alpha: float) -> str:
        """Too many objects are missed: say which α or size would do."""
        options, units = self._options, units_to_try(self._frames, self._options)

        def serves(search: UnitSearch, alpha: float) -> bool:
            return first_to_serve([(search, alpha)], units, options.required_confidence) is not None

        by_unit = search.by_unit(units[-1])
        share, cures = by_unit.missed / by_unit.units, []
        looser = (percent / 100 for percent in range(int(max(share, alpha) * 100) + 1, 100))
        if enough := next((each for each in looser if serves(search, each)), None):
            cures.append(f"--alpha {enough}")
        data, tall = self._data, heights(self._data.truths)
        for height in (h for h in HEIGHTS_TO_SUGGEST if h > options.min_height):
            (samples,) = self._samples(replace(data, truth_rows=data.truth_rows[tall >= height]))
            if serves(UnitSearch(samples, self._frames, options), alpha):
                cures.append(f"--min-height {height}")
                break
        cures += ["a lower --score-threshold"] * (not self._level.chooses_threshold)
        cures += ["more labelled data"] * (share < alpha)
        luck = ", and new data may well show more than alpha" if share < alpha else ""
        return (
            f"{self.name}: no margin reaches alpha {alpha} at --level {options.level}. A share of "
            f"{share:.3f} cannot be covered{luck}, because the detector misses too many objects; "
            f"try {' or '.join(cures) or 'a better detector'}"
        )
