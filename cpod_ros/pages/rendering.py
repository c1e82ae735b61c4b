"""What the self-contained HTML pages share: their frame, filters and way of plotting."""

import base64
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from cpod_ros.support.files import write_atomically
from cpod_ros.support.text import printable

T = TypeVar("T")
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#2a7d4f", "#b3261e", "#777777"
WIDTH_INCHES, ROW_INCHES, ROWS_A_PLOT, LABEL_LENGTH = 8.6, 0.2, 40, 40
STYLE: Any = {
    "text.parse_math": False,  # a class's name is text, even with two $ in it
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def write_page(template: str, path: Path, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader("cpod_ros", "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
    )
    environment.filters |= {"percent": _percent, "number": _number, "embedded": _embedded}
    about = {"today": date.today(), "version": _version()}
    write_atomically(path, environment.get_template(template).render(**values, **about))


@contextmanager
def plotting() -> Iterator[None]:
    with matplotlib.rc_context(STYLE):
        yield


def rows_figure(names: Sequence[str], titles: Sequence[str]) -> tuple[Figure, list[Any]]:
    """Panels side by side, with a row for each name, the first on top."""
    size = WIDTH_INCHES, 1.0 + ROW_INCHES * max(len(names), 2)
    figure = Figure(figsize=size, layout="constrained")
    panels = list(figure.subplots(1, len(titles), sharey=True, squeeze=False)[0])
    panels[0].set_yticks(range(len(names)), list(map(shortened, names)))
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, ylim=(len(names) - 0.4, -0.6))
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
    return figure, panels


def legend_above(figure: Figure, **options: Any) -> None:
    """Makes room by hand: Jazzy's matplotlib 3.6 has no "outside" locations."""
    legend = figure.legend(ncols=6, frameon=False, **options)
    rows = math.ceil(len(legend.get_texts()) / 6)
    top = 1 - (rows + 0.5) * ROW_INCHES / figure.get_figheight()
    figure.set_layout_engine("constrained", rect=(0, 0, 1, top))


def in_pages(rows: Sequence[T]) -> list[Sequence[T]]:
    """As many as fit a printed page."""
    return [rows[start : start + ROWS_A_PLOT] for start in range(0, len(rows), ROWS_A_PLOT)]


def shortened(name: str) -> str:
    name, half = printable(name), LABEL_LENGTH // 2
    return name if len(name) <= LABEL_LENGTH else f"{name[:half]}…{name[-half:]}"


def rendered(figure: Figure, kind: str = "png") -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=140)
    return buffer.getvalue()


def _as_text(value: object) -> str:
    """Escaping leaves control characters, so every value of every page passes through here."""
    if isinstance(value, Markup):  # a macro's lines, or text that was joined to a tag
        return Markup("\n".join(map(printable, value.split("\n"))))
    return printable(value)


def _version() -> str:
    return next((found.version for found in metadata.distributions(name="cpod_ros")), "")


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def _embedded(data: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
