"""A comparison as one self-contained page."""

from pathlib import Path

from matplotlib.figure import Figure

from cpod_ros.evaluation.compare.rows import ComparedFigure
from cpod_ros.pages.rendering import (
    BLUE,
    GREEN,
    GREY,
    RED,
    in_pages,
    plotting,
    rendered,
    rows_figure,
    write_page,
)


def write_report(rows: list[ComparedFigure], path: Path, **shown: object) -> None:
    by_figure: dict[str, list[ComparedFigure]] = {}
    for row in (row for row in rows if row.old or row.new):
        by_figure.setdefault(row.figure, []).append(row)
    with plotting():
        images = {
            title: [rendered(_figure(list(page))) for page in in_pages(_worse_first(own))]
            for title, own in by_figure.items()
        }
    write_page("compare.html.j2", path, images=images, **shown)


def _worse_first(rows: list[ComparedFigure]) -> list[ComparedFigure]:
    return sorted(rows, key=lambda row: not row.is_worse)


def _figure(rows: list[ComparedFigure]) -> Figure:
    is_promise = rows[0].target is not None
    titles = ["Old (grey) and new"] + ["Change"] * (not is_promise)
    figure, panels = rows_figure([row.class_name for row in rows], titles)
    for place, row in enumerate(rows):
        colour = RED if row.is_worse else GREEN if row.verdict == "better" else BLUE
        marks = [(0, row.old, -0.17, GREY), (0, row.new, 0.17, colour), (1, row.change, 0, colour)]
        for panel, measured, offset, ink in marks:
            if measured:
                ends = measured.interval or [measured.value] * 2
                panels[panel].plot(ends, [place + offset] * 2, color=ink, linewidth=1.5)
                panels[panel].plot(measured.value, place + offset, "o", color=ink, ms=4)
        if is_promise:
            panels[0].plot([row.target] * 2, [place - 0.5, place + 0.5], color="black", linewidth=1)
    if not is_promise:
        panels[1].axvline(0, color="black", linewidth=1)
    return figure
