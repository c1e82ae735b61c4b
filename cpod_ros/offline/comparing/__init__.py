"""`cpod compare`: is a new evaluation worse than an old one, by more than chance?"""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from cpod_ros.arguments import checked
from cpod_ros.errors import CpodError
from cpod_ros.files import MEGABYTE, read_text
from cpod_ros.offline.comparing.rows import Row, has_few_recordings, rows_of
from cpod_ros.offline.evaluation.figures import Summary
from cpod_ros.offline.evaluation.tallies import MIN_RECORDINGS
from cpod_ros.offline.junit import Check, write_junit

MAX_BYTES = 100 * MEGABYTE
LUCK = (
    "A change's interval allows for the luck of each calibration and for the number of figures, "
    "so that two equally good models fail at most 5% of the time in all."
)
SAME_PROMISE = ("level", "horizon_ms", "memory_ms", "min_height", "match_classes", "labels")


@dataclass(frozen=True)
class Comparison:
    names: tuple[str, str]  # old, new
    old: Summary
    new: Summary
    rows: list[Row]
    notes: list[str]

    @property
    def worse(self) -> list[Row]:
        return [row for row in self.rows if row.is_worse]

    @property
    def checks(self) -> list[Check]:
        return [Check(row.title, [str(row)] * row.is_worse, str(row)) for row in self.rows]

    def write_junit(self, path: Path | str) -> None:
        write_junit(self.checks, "cpod compare", Path(path))

    def write_report(self, path: Path | str, command: str = "") -> None:
        from cpod_ros.offline.comparing.report import write_report

        write_report(self, command, Path(path))


@checked
def compare(old: Path | str | Summary, new: Path | str | Summary) -> Comparison:
    """Each is a file from `--json`, or an evaluation's `figures`."""
    before, after = (
        each if isinstance(each, Summary) else _read(Path(each)) for each in (old, new)
    )
    names = (
        "old" if isinstance(old, Summary) else str(old),
        "new" if isinstance(new, Summary) else str(new),
    )
    if before.classes.keys().isdisjoint(after.classes):
        raise CpodError(
            f"{names[1]}: is about {', '.join(after.classes)}, but {names[0]} about "
            f"{', '.join(before.classes)}, so there is nothing to compare"
        )
    return Comparison(names, before, after, rows_of(before, after), _notes(before, after, names))


def _read(path: Path) -> Summary:
    try:
        return Summary.model_validate_json(read_text(path, MAX_BYTES))
    except ValidationError as error:
        problems = error.errors()
        lacking = {each["loc"] for each in problems if each["type"] == "missing"}
        if ("checksums",) in lacking and ("classes",) not in lacking:
            raise CpodError(
                f"{path}: is from a release that kept too little to compare; run `cpod evaluate "
                "--json` again, with the same margins"
            ) from error
        if any(len(place) == 1 for place in lacking):
            raise CpodError(f"{path}: not a file from `cpod evaluate --json`") from error
        place = ".".join(map(str, problems[0]["loc"]))
        raise CpodError(
            f"{path}: not a file from `cpod evaluate --json`, or damaged: {problems[0]['msg']}"
            + f" at '{place}'" * bool(place)
        ) from error


def _notes(old: Summary, new: Summary, names: tuple[str, str]) -> list[str]:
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
    alphas = [
        {n: each.classes[n].alpha for n in old.classes if n in new.classes} for each in (old, new)
    ]
    differing = [key for key in SAME_PROMISE if getattr(old, key) != getattr(new, key)]
    if differing := differing + ["alpha"] * (alphas[0] != alphas[1]):
        notes.append(f"The two differ in {', '.join(differing)}, which changes figures by itself.")
    if old.frames_shared_with_calibration:
        notes.append(f"{names[0]} is flattered: calibration used some of its frames.")
    return [*notes, LUCK]
