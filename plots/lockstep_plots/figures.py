"""Draws a study's figures for the report: those in its description, and the default ones."""

import math
import textwrap
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .marks import SeriesStyle, draw_line, draw_points, draw_rows, styles_for
from .selection import MAX_LINES, Quantity, axis_values, other_varying_axes, row_label, suits_line_plot
from .series import Line, panels, rows_of
from .style import add_legend, log_scale, numeric_x_axis, scale_quantity
from .summary import FigureRequest, Row, Study

_PANEL_WIDTH = 3.7  # inches, as are the other lengths here: about a phone's screen
_MAX_NAMED_ROWS = 192
_ROWS_PER_PANEL = 16
_PEAK_STYLE = SeriesStyle("#000000", "", "―", (), False)


class PanelLayout(NamedTuple):
    """The size of a chart's panels, and which axis they share."""

    height: float = 2.6
    left: float = 0.62
    shared: Literal["x", "y", ""] = "y"


class Chart(NamedTuple):
    title: str
    panels: list[Axes]
    legend: dict[str, SeriesStyle]


# Makes a chart's empty panels from their titles.
PanelFactory = Callable[[list[str], PanelLayout], list[Axes]]


def _shared_axis(subplots: list[Axes], layout: PanelLayout) -> dict[str, Axes]:
    return {f"share{layout.shared}": subplots[0]} if subplots and layout.shared else {}


def _set_title(axes: Axes, title: str) -> None:
    axes.set_title(textwrap.fill(title, 42, max_lines=2, placeholder="..."), pad=4)


def separate_panels(titles: list[str], layout: PanelLayout) -> list[Axes]:
    """Each panel is an image of its own, so that a page can set as many side by side as its width allows."""
    above = 0.42 if any(len(title) > 42 for title in titles) else 0.26 if any(titles) else 0.08
    subplots: list[Axes] = []
    for title in titles:
        figure = Figure(figsize=(_PANEL_WIDTH, layout.height))
        # Fixed margins: matplotlib's own layout would take longer than all the drawing.
        figure.subplots_adjust(layout.left / _PANEL_WIDTH, 0.48 / layout.height, 0.96, 1 - above / layout.height)
        subplots.append(figure.add_subplot(**_shared_axis(subplots, layout)))
        _set_title(subplots[-1], title)
    return subplots


def _grid_of_panels(titles: list[str], layout: PanelLayout) -> list[Axes]:
    rows = math.ceil(len(titles) / 4)
    figure = Figure(figsize=(11, 0.5 + rows * layout.height), layout="constrained")
    subplots: list[Axes] = []
    for index, title in enumerate(titles):
        subplots.append(
            figure.add_subplot(rows, math.ceil(len(titles) / rows), index + 1, **_shared_axis(subplots, layout))
        )
        _set_title(subplots[-1], title)
    return subplots


def _dot_plot(quantity: Quantity, title: str, rows: list[Row], make_panels: PanelFactory) -> Chart:
    """Lists the rows by name. For rows without a numeric axis, or with too many lines for a legend."""
    if len(rows) > _MAX_NAMED_ROWS:
        title += f", the first {_MAX_NAMED_ROWS} of {len(rows)} rows"
        rows = rows[:_MAX_NAMED_ROWS]
    study, subjects = quantity.study, quantity.subjects([])
    named_by = other_varying_axes(rows, -1) or [len(study["axes"]) - 1]
    names = [textwrap.fill(row_label(study, row, named_by), 28, max_lines=3, placeholder="...") for row in rows]
    row_height = max(0.06 * len(subjects), 0.12 * max(name.count("\n") + 1 for name in names)) + 0.06
    size = math.ceil(len(rows) / math.ceil(len(rows) / _ROWS_PER_PANEL))
    starts = range(0, len(rows), size)
    left = 0.2 + 0.062 * max(len(line) for name in names for line in name.split("\n"))
    subplots = make_panels([""] * len(starts), PanelLayout(0.75 + size * row_height, left, shared="x"))

    styles = styles_for(list(subjects.values()))
    for axes, start in zip(subplots, starts, strict=True):
        part = slice(start, start + size)
        estimates = {label: [quantity.at(row, subject) for row in rows[part]] for subject, label in subjects.items()}
        draw_rows(axes, names[part], estimates, styles)
        axes.tick_params(labelsize=7.5)
        axes.set_xlabel(quantity.title(), loc="right")
    return Chart(
        title, subplots, styles | dict.fromkeys(scale_quantity(subplots, quantity, horizontal=True), _PEAK_STYLE)
    )


def _line_plot(
    quantity: Quantity,
    title: str,
    x_values: list[str],
    lines_by_panel: dict[str, list[Line]],
    styles: dict[str, SeriesStyle],
    make_panels: PanelFactory,
) -> Chart:
    """Draws the lines whose labels have a style, in the panels that have any."""
    shown = {
        panel: own
        for panel, lines in lines_by_panel.items()
        if (own := [line for line in lines if line.label in styles])
    }
    legend = dict(styles)
    subplots = make_panels(list(shown), PanelLayout())
    for axes, lines in zip(subplots, shown.values(), strict=True):
        for line in lines:
            style = styles[line.label]
            draw_line(axes, line.points, style, capped=False).set_alpha(0.6 if len(lines) > 2 * len(styles) else 1)
            if line.published:
                published_style = legend[f"{line.label}, published"] = style._replace(
                    marker="o", symbol="◯", hollow=True
                )
                sizes, times = map(list, zip(*line.published, strict=True))
                draw_points(axes, sizes, times, published_style, joined=False, size=8)
        numeric_x_axis(axes, x_values, _PANEL_WIDTH - 1)
        axes.set(xlabel=quantity.study["axes"][-1], ylabel=textwrap.fill(quantity.title(), 30))
    peak = scale_quantity(subplots, quantity, horizontal=False)
    return Chart(title, subplots, legend | dict.fromkeys(peak, _PEAK_STYLE))


def _requested_chart(study: Study, request: FigureRequest, make_panels: PanelFactory) -> Iterator[Chart]:
    quantity = Quantity(
        study, rows_of(study, request), "speed-up" if request["shows"] == "ratio" else request["shows"], study["cache"]
    )
    subjects = quantity.subjects([])
    rows = [row for row in quantity.rows if any(quantity.at(row, subject) for subject in subjects)]
    if not rows:
        return
    last_axis = len(study["axes"]) - 1
    lines_by_panel = panels(quantity, request, rows) if suits_line_plot(rows, last_axis) else {}
    labels = list(dict.fromkeys(line.label for lines in lines_by_panel.values() for line in lines))
    if not labels or (len(labels) > MAX_LINES >= len(subjects) and len(rows) <= _MAX_NAMED_ROWS):
        yield _dot_plot(quantity, request["title"], rows, make_panels)
        return

    # A variant has the same style in every figure, if there are enough styles.
    by_variant = quantity.shows != "speed-up" and not request["colour"] and len(study["variants"]) <= MAX_LINES
    parts = math.ceil(len(labels) / MAX_LINES)
    for part in range(parts):
        shown = labels[part * len(labels) // parts : (part + 1) * len(labels) // parts]
        styles = styles_for(study["variants"] if by_variant else shown)
        title = request["title"] + (f", part {part + 1} of {parts}" if parts > 1 else "")
        legend = {label: styles[label] for label in shown}
        yield _line_plot(quantity, title, axis_values(rows, last_axis), lines_by_panel, legend, make_panels)


def _default_request(study: Study, title: str, shows: Literal["time", "ratio", "bandwidth", "flops"]) -> FigureRequest:
    """All rows, with a panel for each value of the first axis if it has at most eight."""
    has_panels = len(study["axes"]) > 1 and len(axis_values(study["rows"], 0)) <= 8
    return {
        "title": title,
        "shows": shows,
        "where": {},
        "panels": study["axes"][:1] if has_panels else [],
        "colour": "",
    }


def _fits(study: Study, make_panels: PanelFactory) -> Iterator[Chart]:
    """The fitted times of up to three series. Those in which two variants cross come first."""
    fits = sorted(study["fits"], key=lambda fit: not fit["crossings"])[:3]
    if not fits:
        return
    styles = styles_for(study["variants"])
    subplots = make_panels([", ".join(fit["values"]) for fit in fits], PanelLayout())
    for axes, fit in zip(subplots, fits, strict=True):
        rows = [row for row in study["rows"] if row["values"][:-1] == fit["values"] and row["items"]]
        sizes = [row["items"] for row in rows]
        curve = [min(sizes) * (max(sizes) / min(sizes)) ** (step / 60) for step in range(61)]
        for variant, line in fit["variants"].items():
            fitted = [line["fixed_us"] + line["us_per_item"] * items for items in curve]
            axes.plot(curve, fitted, color=styles[variant].colour, linewidth=1)
            times = [row["median_us"][study["cache"]][variant] or math.nan for row in rows]
            draw_points(axes, [*sizes], times, styles[variant], joined=False)
        for crossing in fit["crossings"]:
            axes.axvline(crossing["items"], color="0.3", linewidth=0.8, linestyle="--")
        size_labels = [f"2^{size.bit_length() - 1}" if size.bit_count() == 1 else str(size) for size in sizes]
        numeric_x_axis(axes, size_labels, _PANEL_WIDTH - 1)
        axes.set(xlabel="Items", ylabel="Time (µs)")
    for axes in subplots:
        log_scale(axes)
    legend = {name: style for name, style in styles.items() if any(name in fit["variants"] for fit in fits)}
    yield Chart(
        "Times, fitted with a fixed cost and a bandwidth. A dashed line marks where two fits cross", subplots, legend
    )


def _samples(study: Study, make_panels: PanelFactory) -> Iterator[Chart]:
    if not study["samples"]:
        return
    styles = styles_for(study["variants"])
    subplots = make_panels([", ".join(row["values"]) for row in study["samples"]], PanelLayout(2.2, 0.72, shared=""))
    for axes, row in zip(subplots, study["samples"], strict=True):
        for place, (variant, style) in enumerate(styles.items()):
            set_ups = row["us"].get(variant, [])
            xs = [
                place + 0.8 * (number + 0.7 * index / len(times)) / len(set_ups)
                for number, times in enumerate(set_ups)
                for index in range(len(times))
            ]
            draw_points(axes, xs, [time for times in set_ups for time in times], style, joined=False, size=2.2)
        axes.set(xticks=[], ylabel="Time (µs)")
    yield Chart("The samples of a few rows, in the order taken, with a column for each process", subplots, styles)


def charts_of(study: Study, make_panels: PanelFactory) -> Iterator[Chart]:
    """A chart with no measured row is left out."""
    requests = list(study["figures"])
    if not any(request["shows"] == "ratio" for request in requests):
        requests.insert(0, _default_request(study, "Speed-up", "ratio"))
    requests += [_default_request(study, "Bandwidth", "bandwidth"), _default_request(study, "Arithmetic", "flops")]
    for request in requests:
        yield from _requested_chart(study, request, make_panels)
    yield from _fits(study, make_panels)
    yield from _samples(study, make_panels)


def standalone_figures(study: Study) -> Iterator[Figure]:
    """Each chart as one image, with its legend."""
    for chart in charts_of(study, _grid_of_panels):
        figure = chart.panels[0].figure
        assert isinstance(figure, Figure)
        keys: dict[str, Line2D] = {
            label: draw_points(chart.panels[0], [], [], style, joined=True) for label, style in chart.legend.items()
        }
        add_legend(figure, keys)
        figure.supxlabel(chart.title)
        yield figure
