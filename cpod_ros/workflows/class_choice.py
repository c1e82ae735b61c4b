"""Which classes to calibrate: those that were named, or else all that have enough labels."""

from dataclasses import dataclass, field, replace

from cpod_ros.calibration.rare_classes import is_rare_by_any_unit, rare_classes
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.options import Options, classes_named_in, parse_alphas
from cpod_ros.core.classes import IGNORE
from cpod_ros.dataset.collect import Collection
from cpod_ros.dataset.spelling import count_classes
from cpod_ros.support.errors import CalibrationError

USUAL = ("person", "car")


@dataclass(frozen=True)
class ClassChoice:
    """An optional class never costs the others their promise: it is left out instead."""

    names: list[str]
    optional: list[str] = field(default_factory=list)  # some of `names`
    left_out: dict[str, str] = field(default_factory=dict)  # and why

    def without(self, causes: dict[str, str]) -> "ClassChoice":
        return ClassChoice(
            [name for name in self.names if name not in causes],
            [name for name in self.optional if name not in causes],
            self.left_out | causes,
        )

    def without_the_rare(
        self, evidence: Evidence, threshold: float, options: Options
    ) -> "ClassChoice":
        """By counting alone, before the slow work. The usual classes then become required."""
        alphas = parse_alphas(options.alpha, evidence.classes)
        unpriced = {
            name: "--alpha names no risk for it" for name in self.optional if not alphas[name]
        }
        choice = self.without(unpriced)
        common = [
            n for n in choice.optional if not is_rare_by_any_unit(evidence, n, threshold, options)
        ]
        leading = [name for name in common if name in USUAL]
        if not leading and choice.optional == choice.names:
            leading = common or choice.names  # with none, calibration says what they lack
        choice = replace(choice, optional=[n for n in choice.optional if n not in leading])
        if not choice.names:
            return ClassChoice(self.names)
        return choice.without(
            rare_classes(evidence, choice.names, choice.optional, threshold, options)
        )


def choose_classes(
    collection: Collection,
    wanted: list[str],
    label_map: dict[str, str],
    detectable: set[str],
    options: Options,
) -> ClassChoice:
    labelled = count_classes([frame.labels.boxes for frame in collection.frames], label_map)
    if options.match_classes == "any":
        detectable = set(labelled)
    usable = labelled.keys() & detectable - {IGNORE, ""}
    names = wanted or [*(name for name in USUAL if name in usable), *sorted(usable - {*USUAL})]
    path = collection.recordings[0].path
    for what, present in (("labels", labelled), ("detections", detectable)):
        if not names or any(name not in present for name in names):
            lacking = ", ".join(name for name in names if name not in present)
            raise CalibrationError(
                f"{path}: has no {what} of {lacking or 'a class that the detector knows'}; "
                f"the {what} are of: {', '.join(sorted(present)) or 'nothing'} (see --class-map)"
            )
    # Margins that are silent about people are made only when asked for.
    required = {"person", *wanted, *classes_named_in(options.alpha)}
    return ClassChoice(names, [name for name in names if name not in required])
