"""Draws a study's figures for the report: those that it asks for, and those that every study gets."""

import math
import textwrap
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .marks import Look, draw_line, draw_points, draw_rows, looks_for
from .selection import MOST_LINES, Quantity, makes_lines, name_on, other_axes, values_on
from .series import panels, rows_of
from .style import add_legend, log_scale, number_scale, scale_quantity
from .summary import FigureRequest, Row, Study

_PANEL_WIDTH = 3.7  # inches, as are the other lengths here: about a phone's screen
_MOST_NAMED_ROWS = 160
_ROWS_IN_A_PANEL = 16
_PEAK_LOOK = Look("#000000", "", "―", (), False)


class Frame(NamedTuple):
    """The size of a chart's panels, and which of their axes have one scale."""

    height: float = 2.6
    left: float = 0.62
    shared: Literal["x", "y", ""] = "y"


class Chart(NamedTuple):
    title: str
    panels: list[Axes]
    legend: dict[str, Look]


# Makes a chart's empty panels from their titles.
Layout = Callable[[list[str], Frame], list[Axes]]


def _sharing(made: list[Axes], frame: Frame) -> dict[str, Axes]:
    return {f"share{frame.shared}": made[0]} if made and frame.shared else {}


def _set_title(axes: Axes, title: str) -> None:
    axes.set_title(textwrap.fill(title, 42, max_lines=2, placeholder="..."), pad=4)


def separate_panels(titles: list[str], frame: Frame) -> list[Axes]:
    """Each panel is an image of its own, so that a page can set as many side by side as its width allows."""
    above = 0.42 if any(len(title) > 42 for title in titles) else 0.26 if any(titles) else 0.08
    made: list[Axes] = []
    for title in titles:
        figure = Figure(figsize=(_PANEL_WIDTH, frame.height))
        # Fixed margins: matplotlib's own layout would take longer than all the drawing.
        figure.subplots_adjust(frame.left / _PANEL_WIDTH, 0.48 / frame.height, 0.96, 1 - above / frame.height)
        made.append(figure.add_subplot(**_sharing(made, frame)))
        _set_title(made[-1], title)
    return made


def _joined_panels(titles: list[str], frame: Frame) -> list[Axes]:
    rows = math.ceil(len(titles) / 4)
    figure = Figure(figsize=(11, 0.5 + rows * frame.height), layout="constrained")
    made: list[Axes] = []
    for index, title in enumerate(titles):
        made.append(figure.add_subplot(rows, math.ceil(len(titles) / rows), index + 1, **_sharing(made, frame)))
        _set_title(made[-1], title)
    return made


def _row_by_row(quantity: Quantity, title: str, rows: list[Row], layout: Layout) -> Chart:
    """Each row's figures beside its name, for rows that no line can join or no legend could tell apart."""
    if len(rows) > _MOST_NAMED_ROWS:
        title += f", the first {_MOST_NAMED_ROWS} of {len(rows)} rows"
        rows = rows[:_MOST_NAMED_ROWS]
    study, subjects = quantity.study, quantity.subjects([])
    named_by = other_axes(rows, -1) or [len(study["axes"]) - 1]
    names = [textwrap.fill(name_on(study, row, named_by), 28, max_lines=3, placeholder="...") for row in rows]
    row_height = max(0.06 * len(subjects), 0.12 * max(name.count("\n") + 1 for name in names)) + 0.06
    size = math.ceil(len(rows) / math.ceil(len(rows) / _ROWS_IN_A_PANEL))
    starts = range(0, len(rows), size)
    left = 0.2 + 0.062 * max(len(line) for name in names for line in name.split("\n"))
    made = layout([""] * len(starts), Frame(0.75 + size * row_height, left, shared="x"))

    looks = looks_for(list(subjects.values()))
    for axes, start in zip(made, starts, strict=True):
        part = slice(start, start + size)
        estimates = {label: [quantity.at(row, subject) for row in rows[part]] for subject, label in subjects.items()}
        draw_rows(axes, names[part], estimates, looks)
        axes.tick_params(labelsize=7.5)
        axes.set_xlabel(quantity.title(), loc="right")
    return Chart(title, made, looks | dict.fromkeys(scale_quantity(made, quantity, horizontal=True), _PEAK_LOOK))


def _requested(study: Study, request: FigureRequest, layout: Layout) -> Iterator[Chart]:
    quantity = Quantity(
        study, rows_of(study, request), "speed-up" if request["shows"] == "ratio" else request["shows"], study["cache"]
    )
    subjects = quantity.subjects([])
    rows = [row for row in quantity.rows if any(quantity.at(row, subject) for subject in subjects)]
    if not rows:
        return
    last_axis = len(study["axes"]) - 1
    lines_by_panel = panels(quantity, request, rows) if makes_lines(rows, last_axis) else {}
    labels = list(dict.fromkeys(line.label for lines in lines_by_panel.values() for line in lines))
    if not labels or (len(labels) > MOST_LINES >= len(subjects) and len(rows) <= _MOST_NAMED_ROWS):
        yield _row_by_row(quantity, request["title"], rows, layout)
        return

    # A variant keeps its look from figure to figure.
    looks = looks_for(study["variants"] if quantity.shows != "speed-up" and not request["colour"] else labels)
    legend = {label: looks[label] for label in labels}
    made = layout(list(lines_by_panel), Frame())
    for axes, lines in zip(made, lines_by_panel.values(), strict=True):
        for line in lines:
            look = looks[line.label]
            draw_line(axes, line.points, look, capped=False).set_alpha(0.6 if len(lines) > 2 * len(labels) else 1)
            if line.published:
                ring = legend[f"{line.label}, published"] = look._replace(marker="o", symbol="◯", hollow=True)
                sizes, times = map(list, zip(*line.published, strict=True))
                draw_points(axes, sizes, times, ring, joined=False, size=8)
        number_scale(axes, values_on(rows, last_axis), _PANEL_WIDTH - 1)
        axes.set(xlabel=study["axes"][-1], ylabel=textwrap.fill(quantity.title(), 30))
    peak = scale_quantity(made, quantity, horizontal=False)
    yield Chart(request["title"], made, legend | dict.fromkeys(peak, _PEAK_LOOK))


def _request(study: Study, title: str, shows: Literal["time", "ratio", "bandwidth", "flops"]) -> FigureRequest:
    """All rows, with a panel for each value of the first axis if that makes few."""
    few = len(study["axes"]) > 1 and len(values_on(study["rows"], 0)) <= 8
    return {"title": title, "shows": shows, "where": {}, "panels": study["axes"][:1] if few else [], "colour": ""}


def _fits(study: Study, layout: Layout) -> Iterator[Chart]:
    """A few series, those with a crossing first."""
    fits = sorted(study["fits"], key=lambda fit: not fit["crossings"])[:3]
    if not fits:
        return
    looks = looks_for(study["variants"])
    made = layout([", ".join(fit["values"]) for fit in fits], Frame())
    for axes, fit in zip(made, fits, strict=True):
        rows = [row for row in study["rows"] if row["values"][:-1] == fit["values"] and row["items"]]
        sizes = [row["items"] for row in rows]
        curve = [min(sizes) * (max(sizes) / min(sizes)) ** (step / 60) for step in range(61)]
        for variant, line in fit["variants"].items():
            fitted = [line["fixed_us"] + line["us_per_item"] * items for items in curve]
            axes.plot(curve, fitted, color=looks[variant].colour, linewidth=1)
            times = [row["median_us"][study["cache"]][variant] or math.nan for row in rows]
            draw_points(axes, [*sizes], times, looks[variant], joined=False)
        for crossing in fit["crossings"]:
            axes.axvline(crossing["items"], color="0.3", linewidth=0.8, linestyle="--")
        spelled = [f"2^{size.bit_length() - 1}" if size.bit_count() == 1 else str(size) for size in sizes]
        number_scale(axes, spelled, _PANEL_WIDTH - 1)
        axes.set(xlabel="Items", ylabel="Time (µs)")
    for axes in made:
        log_scale(axes)
    legend = {name: look for name, look in looks.items() if any(name in fit["variants"] for fit in fits)}
    yield Chart(
        "Times, fitted with a fixed cost and a bandwidth. A dashed line marks where two fits cross", made, legend
    )


def _samples(study: Study, layout: Layout) -> Iterator[Chart]:
    if not study["samples"]:
        return
    looks = looks_for(study["variants"])
    made = layout([", ".join(row["values"]) for row in study["samples"]], Frame(2.2, 0.72, shared=""))
    for axes, row in zip(made, study["samples"], strict=True):
        for place, (variant, look) in enumerate(looks.items()):
            set_ups = row["us"].get(variant, [])
            across = [
                place + 0.8 * (number + 0.7 * index / len(times)) / len(set_ups)
                for number, times in enumerate(set_ups)
                for index in range(len(times))
            ]
            draw_points(axes, across, [time for times in set_ups for time in times], look, joined=False, size=2.2)
        axes.set(xticks=[], ylabel="Time (µs)")
    yield Chart("The samples of a few rows, in the order taken, with a column for each process", made, looks)


def charts_of(study: Study, layout: Layout) -> Iterator[Chart]:
    """Leaves out a figure none of whose rows has been measured."""
    requests = list(study["figures"])
    if not any(request["shows"] == "ratio" for request in requests):
        requests.insert(0, _request(study, "Speed-up", "ratio"))
    requests += [_request(study, "Bandwidth", "bandwidth"), _request(study, "Arithmetic", "flops")]
    for request in requests:
        yield from _requested(study, request, layout)
    yield from _fits(study, layout)
    yield from _samples(study, layout)


def whole_figures(study: Study) -> Iterator[Figure]:
    """Each chart as one image, with its legend."""
    for chart in charts_of(study, _joined_panels):
        figure = chart.panels[0].figure
        assert isinstance(figure, Figure)
        keys: dict[str, Line2D] = {
            label: draw_points(chart.panels[0], [], [], look, joined=True) for label, look in chart.legend.items()
        }
        add_legend(figure, keys)
        figure.supxlabel(chart.title)
        yield figure
