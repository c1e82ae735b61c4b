"""What `evaluate` and `calibrate --hold-out` print and write of an evaluation."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context

from cpod_ros.cli.printing import print_evaluation
from cpod_ros.support.errors import CpodError
from cpod_ros.support.files import is_own_output, is_stream, keep_foreign, refuse_overwrite
from cpod_ros.support.text import printable

if TYPE_CHECKING:
    from cpod_ros import Evaluation
    from cpod_ros.evaluation.gate import Gate

BESIDE_MARGINS = (".json", ".html", ".escapes.csv")


@dataclass(frozen=True)
class Outputs:
    json: Path | None
    report: Path | None
    junit: Path | None
    escapes: Path | None = None
    plot: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in vars(self).values() if path]

    def beside(self, margins: Path, tag: str = "") -> "Outputs":
        """With the JSON and the report named after the margins, unless they have names."""
        named = Path("margins") if is_stream(margins) or not margins.name else margins
        json = self.json or named.with_suffix(f"{tag}.json")
        report = self.report or named.with_suffix(f"{tag}.html")
        escapes = None if is_stream(report) else report.with_suffix(".escapes.csv")
        return replace(self, json=json, report=report, escapes=escapes)

    def write(self, evaluation: "Evaluation", command: str) -> None:
        if self.json:
            evaluation.write_json(self.json)
        if self.report:
            evaluation.write_report(self.report, command)
        if self.junit:
            evaluation.write_junit(self.junit)
        if self.escapes:
            evaluation.write_escapes(self.escapes)
        if self.plot:
            evaluation.write_plot(self.plot)


def derived(path: Path, flag: str) -> Path:
    """Checks an output that the user did not name, before the slow work."""
    refuse_overwrite(path)
    keep_foreign(path, flag)
    return path


def set_old_evidence_aside(margins: Path, fresh: list[Path]) -> list[Path]:
    """Under the margins' name it would seem to vouch for the new ones. Returns its new names."""
    moved = []
    for suffix in () if is_stream(margins) else BESIDE_MARGINS:
        old, aside = margins.with_suffix(suffix), margins.with_suffix(f".outdated{suffix}")
        is_fresh = any(old.exists() and old.samefile(each) for each in fresh if each.exists())
        if is_own_output(old) and not is_fresh:
            keep_foreign(aside, "-o")
            moved.append(old.replace(aside))
    return moved


def gate_of(require: list[str] | None, fail_under: float | None, junit: Path | None) -> "Gate":
    from cpod_ros.evaluation.gate import Gate

    if junit and not require and fail_under is None:
        raise CpodError(f"{junit}: --junit needs something to check; give --require")
    return Gate.of(require or [], fail_under)


def typed_command(context: Context) -> str:
    return printable(shlex.join(["cpod", *context.obj]))


def print_conclusion(evaluation: "Evaluation", written: list[Path]) -> None:
    answer = evaluation.answer
    print_evaluation(evaluation.figures)
    print(f"May I ship this? {answer.word}.", *answer.reasons)
    if written:
        print("Wrote", ", ".join(map(str, written)))
    for check in evaluation.checks:
        outcome = "; ".join(check.failures) or check.finding
        print(f"{'FAILED' if check.failures else 'Met'}: {check.name}{outcome and f': {outcome}'}")
