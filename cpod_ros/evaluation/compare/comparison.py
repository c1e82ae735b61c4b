"""`cpod compare`: is a new evaluation worse than an old one, by more than chance?"""

from dataclasses import dataclass
from pathlib import Path

from cpod_ros.evaluation.compare.evaluations import StoredEvaluation, read_evaluation
from cpod_ros.evaluation.compare.rows import ComparedFigure, has_few_recordings, rows_of
from cpod_ros.evaluation.figures import Summary
from cpod_ros.evaluation.tallies import MIN_RECORDINGS
from cpod_ros.support.arguments import checked
from cpod_ros.support.errors import CpodError
from cpod_ros.support.junit import Check, write_junit
from cpod_ros.support.text import printable

LUCK = (
    "A change's interval allows for the luck of each calibration and for the number of figures, "
    "so that two equally good models fail at most 5% of the time in all."
)
SAME_PROMISE = ("level", "horizon_ms", "memory_ms", "min_height", "match_classes", "labels")


@dataclass(frozen=True)
class Comparison:
    names: tuple[str, str]  # old, new
    old: StoredEvaluation
    new: StoredEvaluation
    rows: list[ComparedFigure]
    notes: list[str]

    @property
    def worse(self) -> list[ComparedFigure]:
        return [row for row in self.rows if row.is_worse]

    @property
    def checks(self) -> list[Check]:
        return [Check(row.title, [str(row)] * row.is_worse, str(row)) for row in self.rows]

    def write_junit(self, path: Path | str) -> None:
        write_junit(self.checks, "cpod compare", Path(path))

    def write_report(self, path: Path | str, command: str = "") -> None:
        from cpod_ros.evaluation.compare.report import write_report

        write_report(self.rows, Path(path), comparison=self, command=command)


@checked
def compare(old: Path | str | Summary, new: Path | str | Summary) -> Comparison:
    """Find the figures in which `new` is worse than `old` by more than chance.

    Each is a file from `cpod evaluate --json`, or an evaluation's `figures`.

    >>> worse = compare(evaluation.figures, evaluation.figures).worse
    """
    before, after = _evaluated(old), _evaluated(new)
    names = (
        "old" if isinstance(old, Summary) else printable(old),
        "new" if isinstance(new, Summary) else printable(new),
    )
    if before.classes.keys().isdisjoint(after.classes):
        raise CpodError(
            f"{names[1]}: is about {', '.join(after.classes)}, but {names[0]} about "
            f"{', '.join(before.classes)}, so there is nothing to compare"
        )
    return Comparison(names, before, after, rows_of(before, after), _notes(before, after, names))


def _evaluated(given: Path | str | Summary) -> StoredEvaluation:
    if isinstance(given, Summary):
        return StoredEvaluation.model_validate(given.model_dump(mode="json"))
    return read_evaluation(Path(given))


def _other_settings(old: StoredEvaluation, new: StoredEvaluation) -> list[str]:
    """Of those that both state."""
    settings = [(key, getattr(old, key), getattr(new, key)) for key in SAME_PROMISE]
    shared = old.classes.keys() & new.classes.keys()
    settings += [("alpha", old.classes[name].alpha, new.classes[name].alpha) for name in shared]
    return list({key: None for key, a, b in settings if a != b and None not in (a, b)})


def _notes(old: StoredEvaluation, new: StoredEvaluation, names: tuple[str, str]) -> list[str]:
    before, after = (
        {part for own in each.classes.values() for part in own.for_compare.tallies}
        for each in (old, new)
    )
    notes = ["Paired: both were measured on the same labelled frames."]
    if before != after:
        how = "Only partly paired: some of the" if before & after else "Not paired: the"
        notes = [f"{how} labelled frames differ, so only a larger change can be seen."]
    if has_few_recordings(old) or has_few_recordings(new):
        notes.append(
            f"With under {MIN_RECORDINGS} recordings, stretches of time stand in for them. The "
            "result is approximate, and about these recordings only. A report's intervals are "
            "about new recordings, and so much wider."
        )
    if differing := _other_settings(old, new):
        notes.append(f"The two differ in {', '.join(differing)}, which changes figures by itself.")
    if old.frames_shared_with_calibration:
        notes.append(f"{names[0]} is flattered: calibration used some of its frames.")
    return [*notes, LUCK]
