"""One self-contained page of evidence."""

import base64
from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy.stats import beta

from cpod_ros.conformal.margins import Margins
from cpod_ros.files import write_atomically
from cpod_ros.offline.evaluation import plots
from cpod_ros.offline.evaluation.figures import Summary
from cpod_ros.offline.evaluation.promised import in_words
from cpod_ros.offline.evaluation.report.crops import Galleries


def write_report(summary: Summary, margins: Margins, crops: Galleries, path: Path) -> None:
    environment = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters |= {"percent": _percent, "number": _number, "embedded": _embedded}
    page = environment.get_template("report.html.j2").render(
        summary=summary,
        file=margins.contents,
        margins_name=Path(margins.origin).name,
        headline=headline(summary),
        verdicts=[in_words(name, summary) for name in summary.classes],
        curves=plots.rendered(plots.curves_figure(summary), "png"),
        luck=plots.rendered(plots.luck_figure(summary), "png"),
        luck_range=lambda promised: beta(*promised.calibration_luck).ppf([0.05, 0.95]),
        galleries=crops,
        today=date.today(),
    )
    write_atomically(path, page)


def headline(summary: Summary) -> tuple[str, str]:
    """The verdict in a sentence, and its tone."""
    verdicts = {name: own.promised.evidence for name, own in summary.classes.items()}
    if broken := [name for name, verdict in verdicts.items() if verdict == "contradicted"]:
        return f"These data contradict the promise for {', '.join(broken)}.", "bad"
    if shared := summary.frames_shared_with_calibration:
        return f"This is not held-out evidence: {shared} frames were used for calibration.", "bad"
    if open_ := [name for name, verdict in verdicts.items() if verdict != "supported"]:
        return (
            f"There is too little evidence to judge the promise for {', '.join(open_)}.",
            "unsure",
        )
    return "These data support the promise.", "good"


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def _embedded(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
