"""Observed against nominal risk, as a plot."""

import io
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from cpod_ros.conformal.levels.registry import LEVELS
from cpod_ros.evaluation.figures import Summary
from cpod_ros.pages.rendering import plotting, shortened
from cpod_ros.support.errors import CpodError
from cpod_ros.support.files import write_atomically

# Each level keeps its colour and marker from plot to plot.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#7b3294", "#e69f00", "#56b4e9")
STYLES = dict(zip(LEVELS, cycle(zip(COLOURS, "so^Dv<", strict=True))))
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
COLUMNS, MOST_PANELS = 3, 6


def curves_figure(summary: Summary) -> Figure:
    """A panel for each class; many classes share one, with the level in force alone."""
    is_many = len(summary.classes) > MOST_PANELS
    titles = [f"{len(summary.classes)} classes"] if is_many else list(summary.classes)
    figure, panels = _panels(titles)
    for index, figures in enumerate(summary.classes.values()):
        for level, curve in figures.curves.items():
            colour, marker = STYLES[level]
            label = level if curve.nominal else f"{level}: no finite margin"
            points = curve.nominal, curve.observed
            if not is_many:
                panels[index].plot(*points, marker=marker, ms=4, c=colour, label=label)
            elif level == summary.level:
                panels[0].plot(*points, c=colour, alpha=0.25, label=None if index else level)
    for axes in panels:
        axes.legend(loc="lower right", fontsize=8, frameon=False)
    return figure


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise CpodError(f"{path}: a plot's name must end in {', '.join(PLOT_SUFFIXES)}")


def write_curves(summary: Summary, path: Path) -> None:
    check_plot_name(path)
    with plotting():
        kind, out = path.suffix[1:].lower(), io.BytesIO()
        curves_figure(summary).savefig(out, format=kind, dpi=140, metadata={"Creator": "cpod_ros"})
        write_atomically(path, out.getvalue())


def _panels(titles: list[str]) -> tuple[Figure, list[Any]]:
    columns, rows = min(len(titles), COLUMNS), -(-len(titles) // COLUMNS)
    figure = Figure(figsize=(4.2 * columns, 3.9 * rows), layout="constrained")
    for index, title in enumerate(titles, 1):
        axes = figure.add_subplot(rows, columns, index, title=shortened(title))
        axes.fill_between([0, 1], [0, 1], 1, color="0.94", linewidth=0)
        axes.plot([0, 1], [0, 1], "--", color="0.5", linewidth=1)
        axes.text(0.04, 0.94, "more escapes than promised", color="0.4", size=8)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="nominal risk α", ylabel="observed miscoverage")
    return figure, figure.axes
