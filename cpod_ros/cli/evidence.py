"""What `evaluate` and `calibrate --hold-out` print and write of an evaluation."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context, Exit

from cpod_ros.cli.printing import print_evaluation
from cpod_ros.errors import CpodError
from cpod_ros.files import is_stream, refuse_overwrite
from cpod_ros.text import printable

if TYPE_CHECKING:
    from cpod_ros.offline.evaluate import Evaluation
    from cpod_ros.offline.evaluation.gate import Gate


@dataclass(frozen=True)
class Outputs:
    json: Path | None
    report: Path | None
    junit: Path | None
    escapes: Path | None = None
    plot: Path | None = None

    def beside(self, margins: Path) -> "Outputs":
        """With the JSON and the report named after the margins, unless they have names."""
        named = Path("margins") if is_stream(margins) or not margins.name else margins
        json, report = named.with_suffix(".json"), named.with_suffix(".html")
        refuse_overwrite(None if self.json else json)
        refuse_overwrite(None if self.report else report)
        report = self.report or report
        escapes = None if is_stream(report) else report.with_suffix(".escapes.csv")
        refuse_overwrite(escapes)
        return replace(self, json=self.json or json, report=report, escapes=escapes)


def gate_of(require: list[str] | None, fail_under: float | None, junit: Path | None) -> "Gate":
    from cpod_ros.offline.evaluation.gate import Gate

    if junit and not require and fail_under is None:
        raise CpodError(f"{junit}: --junit needs something to check; give --require")
    return Gate.of(require or [], fail_under)


def typed_command(context: Context) -> str:
    return printable(shlex.join(["cpod", *context.obj]))


def conclude(evaluation: "Evaluation", gate: "Gate", outputs: Outputs, command: str) -> None:
    """Exits with 1 if the gate is not met."""
    evaluation = replace(evaluation, gate=gate)
    checks, answer = evaluation.checks, evaluation.answer
    print_evaluation(evaluation.figures)
    print(f"May I ship this? {answer.word}.", *answer.reasons)
    if outputs.json:
        evaluation.write_json(outputs.json)
    if outputs.report:
        evaluation.write_report(outputs.report, command)
    if outputs.junit:
        evaluation.write_junit(outputs.junit)
    if outputs.escapes:
        evaluation.write_escapes(outputs.escapes)
    if outputs.plot:
        evaluation.write_plot(outputs.plot)
    print("Wrote", ", ".join(str(path) for path in vars(outputs).values() if path))
    for check in checks:
        outcome = "; ".join(check.failures) or check.finding
        print(f"{'FAILED' if check.failures else 'Met'}: {check.name}{outcome and f': {outcome}'}")
    if any(check.failures for check in checks):
        raise Exit(1)
