"""An audit as one self-contained page."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cpod_ros.pages.rendering import (
    in_pages,
    legend_above,
    plotting,
    rendered,
    rows_figure,
    write_page,
)
from cpod_ros.workflows.audit.timeline import Period, Timeline, clock

APPLIES, UNPROVEN = "#cfe8d8", "#f7e3bd"
COLOURS = {
    "silent": "#555555", "no_result": "#999999", "refused": "#b3261e", "late": "#d55e00",
    "blinded": "#000000", "frozen": "#0072b2", "no_distance": "#8c510a", "frame_gap": "#cc79a7",
    "drift": "#7b3294", "compression": "#56b4e9", "long_encounter": "#009e73",
    "unknown_class": "#e69f00", "advice": "#e6c200",
}  # fmt: skip
MOST_PERIODS = 500


def write_report(
    timelines: list[Timeline],
    periods: list[tuple[str, Period]],
    is_unproven: bool,
    path: Path,
    **shown: object,
) -> None:
    with plotting():
        images = [rendered(_figure(page, is_unproven)) for page in in_pages(timelines)]
    write_page(
        "audit.html.j2", path, timelines=timelines, images=images, clock=clock,
        periods=periods[:MOST_PERIODS], more=len(periods[MOST_PERIODS:]), **shown,
    )  # fmt: skip


def _figure(timelines: Sequence[Timeline], is_unproven: bool) -> Figure:
    figure, (axes,) = rows_figure([timeline.name for timeline in timelines], [""])
    figure.set_figheight(1.3 + 0.22 * max(len(timelines), 3))
    in_minutes = max(timeline.seconds for timeline in timelines) > 300
    label, usual = ("unproven", UNPROVEN) if is_unproven else ("the promise applies", APPLIES)
    unit, seen = 60 if in_minutes else 1, {label: usual}
    spans: dict[tuple[int, str], list[tuple[float, float]]] = {}
    for row, timeline in enumerate(timelines):
        axes.barh(row, timeline.seconds / unit, 0.8, color=usual)
        # The longest first, so that it hides no other.
        for period in sorted(timeline.periods, key=lambda period: period.start - period.end):
            spans.setdefault((row, period.cause), []).append(
                (period.start / unit, (period.end - period.start) / unit)
            )
    for (row, cause), own in spans.items():
        seen[cause] = COLOURS[cause]
        band = (row + 0.25, 0.15) if cause == "advice" else (row - 0.4, 0.8)
        axes.broken_barh(own, band, color=seen[cause], lw=1)  # the edge shows even one frame
    axes.set_xlabel(f"{'minutes' if in_minutes else 'seconds'} into the bag")
    patches = [Patch(color=colour, label=cause) for cause, colour in seen.items()]
    legend_above(figure, loc="upper center", handles=patches)
    return figure
