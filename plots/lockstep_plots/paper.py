"""Draws one figure for print: exactly as wide as asked, with type of 7 points or more, and legible without colour."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .marks import SeriesStyle, draw_line, draw_rows, styles_for
from .selection import (
    MAX_LINES,
    Panels,
    Quantity,
    advice_to_narrow,
    as_lines,
    axis_values,
    other_varying_axes,
    parse_number,
    row_label,
    suits_line_plot,
)
from .style import add_legend, numeric_x_axis, scale_quantity

PRINT_SIZES: dict[Any, float] = {"font.size": 8, "axes.titlesize": 7.5, "axes.labelsize": 8, "figure.labelsize": 8}
PRINT_SIZES |= {"xtick.labelsize": 7, "ytick.labelsize": 7, "legend.fontsize": 7}

_PAGE_HEIGHT = 9.0  # inches, as are the other lengths here
_MIN_PANEL_WIDTH = 1.4
_CHARACTERS_PER_INCH = 16


@dataclass
class Request:
    quantity: Quantity
    subjects: dict[str, str]
    x: int
    width: float
    height: float | None


def _new_figure(request: Request, needed_height: float, contents: str) -> Figure:
    study, rows = request.quantity.study, request.quantity.rows
    # A given height may compress the contents by a factor of 1.6. Beyond that, labels overlap.
    if needed_height > (_PAGE_HEIGHT if request.height is None else 1.6 * request.height):
        advice = advice_to_narrow(study, rows, other_varying_axes(rows, request.x) or [request.x])
        raise ValueError(
            f"{contents} would need a height of {needed_height:.1f}in. {advice}, or give a larger --height"
        )
    return Figure(figsize=(request.width, request.height or needed_height), layout="constrained")


def _wrapped(text: str, inches: float) -> str:
    return textwrap.fill(text, max(8, int(_CHARACTERS_PER_INCH * inches)), break_on_hyphens=False)


def _line_figure(request: Request, panels: Panels, styles: dict[str, SeriesStyle]) -> Figure:
    quantity, count = request.quantity, len(panels)
    rows = math.ceil(count / max(1, int((request.width - 0.3) / _MIN_PANEL_WIDTH)))
    columns = math.ceil(count / rows)
    panel_width = (request.width - 0.5) / columns
    titles = [_wrapped(title, 0.95 * panel_width) for title in panels]
    title_height = 0.12 * max(len(title.splitlines()) for title in titles)
    panel_height = max(0.75, 2.4 / (rows + 1), min(0.55 * panel_width, 2.0)) + title_height
    figure = _new_figure(request, 0.5 + rows * panel_height, f"{count} panels")

    x_values = axis_values(request.quantity.rows, request.x)
    entries: dict[str, Line2D] = {}
    for index, (title, lines) in enumerate(zip(titles, panels.values(), strict=True)):
        first = figure.axes[0] if index else None
        axes = figure.add_subplot(rows, columns, index + 1, sharex=first, sharey=first)
        axes.set_title(title, pad=2)
        for label, points in lines.items():
            placed = [(parse_number(value) or 0, estimate) for value, estimate in points.items()]
            entries[label] = draw_line(axes, placed, styles[label])
        axes.tick_params(labelleft=index % columns == 0, labelbottom=index + columns >= count)
    for axes in figure.axes:
        numeric_x_axis(axes, x_values, panel_width)
    entries |= scale_quantity(figure.axes, quantity, horizontal=False)

    x_label = _wrapped(quantity.study["axes"][request.x], request.width - 0.5)
    y_label = _wrapped(quantity.title(), figure.get_figheight() - 0.3)
    if count == 1:
        figure.axes[0].set(xlabel=x_label, ylabel=y_label)
    else:
        figure.supxlabel(x_label)
        figure.supylabel(y_label)
    add_legend(figure, entries, grow=request.height is None)
    return figure


def _dot_figure(request: Request) -> Figure:
    """A dot plot, for rows without a numeric x axis: a line of the figure for each row, and a mark for each subject."""
    quantity, rows = request.quantity, request.quantity.rows
    named_by = sorted({*other_varying_axes(rows, request.x), request.x})
    names = [_wrapped(row_label(quantity.study, row, named_by), 0.45 * request.width) for row in rows]
    row_height = max(0.06 * len(request.subjects), 0.115 * max(len(name.splitlines()) for name in names)) + 0.04
    figure = _new_figure(request, max(1.2, 0.5 + row_height * len(rows)), f"{len(rows)} rows")

    axes = figure.add_subplot()
    estimates = {label: [quantity.at(row, subject) for row in rows] for subject, label in request.subjects.items()}
    entries = draw_rows(axes, names, estimates, styles_for(list(estimates)))
    entries |= scale_quantity([axes], quantity, horizontal=True)
    axes.set_xlabel(_wrapped(quantity.title(), 0.5 * request.width))
    add_legend(figure, entries, grow=request.height is None)
    return figure


def draw(request: Request) -> Figure:
    """Call this, and render the figure, under PRINT_SIZES."""
    if len(request.subjects) > MAX_LINES:
        raise ValueError(
            f"{len(request.subjects)} lines cannot be told apart. Choose at most {MAX_LINES} with --variant"
        )
    if not suits_line_plot(request.quantity.rows, request.x):
        return _dot_figure(request)
    panels = as_lines(request.quantity, request.subjects, request.x)
    labels = list(dict.fromkeys(label for lines in panels.values() for label in lines))
    return _line_figure(request, panels, styles_for(labels))
