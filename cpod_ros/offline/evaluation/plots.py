"""The figures of an evaluation."""

import io
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import beta

from cpod_ros.conformal.levels import LEVELS
from cpod_ros.errors import CpodError
from cpod_ros.files import write_atomically
from cpod_ros.offline.evaluation.figures import ClassFigures, Summary

# Each level keeps its colour and marker from plot to plot.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#7b3294", "#e69f00", "#56b4e9")
STYLES = dict(zip(LEVELS, cycle(zip(COLOURS, "so^Dv<", strict=True))))
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
COLUMNS = 3


def curves_figure(summary: Summary) -> Figure:
    figure, panels = _panels(summary, 3.9)
    for axes, figures in panels:
        axes.fill_between([0, 1], [0, 1], 1, color="0.94", linewidth=0)
        axes.plot([0, 1], [0, 1], "--", color="0.5", linewidth=1)
        for level, curve in figures.curves.items():
            colour, marker = STYLES[level]
            label = level if curve.nominal else f"{level}: no finite margin"
            axes.plot(curve.nominal, curve.observed, marker=marker, ms=4, c=colour, label=label)
        axes.text(0.04, 0.94, "more escapes than promised", color="0.4", size=8)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="nominal risk α", ylabel="observed miscoverage")
        axes.legend(loc="lower right", fontsize=8, frameon=False)
    return figure


def luck_figure(summary: Summary) -> Figure:
    figure, panels = _panels(summary, 2.7)
    for axes, figures in panels:
        promised = figures.promised
        if promised.value is None or promised.calibration_luck is None:
            continue
        law = beta(*promised.calibration_luck)
        x = np.linspace(law.ppf(0.0005), law.ppf(0.9995), 200)
        axes.fill_between(x, law.pdf(x), color="#9ecae1", label="other calibrations")
        axes.axvline(promised.target, color="0.3", linestyle="--", linewidth=1, label="promised")
        axes.axvline(promised.value, color="#d55e00", label="measured here")
        axes.set(xlabel=promised.measure, yticks=[], ylim=(0, 1.6 * law.pdf(x).max()))
        axes.legend(loc="upper left", fontsize=8, framealpha=1)
    return figure


def rendered(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=140)
    return buffer.getvalue()


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise CpodError(f"{path}: a plot's name must end in {', '.join(PLOT_SUFFIXES)}")


def write_curves(summary: Summary, path: Path) -> None:
    check_plot_name(path)
    write_atomically(path, rendered(curves_figure(summary), path.suffix[1:].lower()))


def _panels(summary: Summary, height: float) -> tuple[Figure, list[tuple[Any, ClassFigures]]]:
    classes = summary.classes
    columns, rows = min(len(classes), COLUMNS), -(-len(classes) // COLUMNS)
    figure, panels = Figure(figsize=(4.2 * columns, height * rows), layout="constrained"), []
    for index, (name, figures) in enumerate(classes.items(), 1):
        axes = figure.add_subplot(rows, columns, index)
        axes.set_title(name, parse_math=False)
        panels.append((axes, figures))
    return figure, panels
