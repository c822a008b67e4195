"""Lines and points with their intervals, in styles that can be told apart in greyscale."""

import math
from itertools import cycle
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .selection import Estimate


class SeriesStyle(NamedTuple):
    colour: str
    marker: str
    symbol: str  # the marker as a character, for a legend in HTML
    dashes: tuple[float, ...]
    hollow: bool


# Okabe and Ito's colours, which colour-blind readers can tell apart, without those that fade in grey print.
# Each style has its own marker and its own dashes too.
_STYLES = [
    SeriesStyle("#D55E00", "s", "□", (4, 1.5), True),
    SeriesStyle("#00507D", "o", "●", (), False),
    SeriesStyle("#009E73", "^", "△", (1, 1.2), True),
    SeriesStyle("#000000", "D", "◆", (5, 1.2, 1, 1.2), False),
    SeriesStyle("#B5588C", "v", "▼", (8, 2), False),
    SeriesStyle("#B87F00", "o", "○", (2.2, 2.2), True),
    SeriesStyle("#3592C7", "x", "✕", (4, 1, 1, 1, 1, 1), False),
    SeriesStyle("#666666", "+", "+", (1, 3), False),
]


def styles_for(labels: list[str]) -> dict[str, SeriesStyle]:
    return dict(zip(labels, cycle(_STYLES[1:2] if len(labels) == 1 else _STYLES)))


def draw_points(
    axes: Axes, xs: list[float], ys: list[float], style: SeriesStyle, joined: bool, size: float = 3.6
) -> Line2D:
    [line] = axes.plot(xs, ys, color=style.colour, marker=style.marker, markersize=size, linewidth=1, zorder=3)
    line.set(markeredgewidth=0.8, markerfacecolor="none" if style.hollow else style.colour)
    line.set_linestyle(((0, style.dashes) if style.dashes else "-") if joined else "")
    return line


def _draw_intervals(axes: Axes, points: list[tuple[float, Estimate]], style: SeriesStyle, cap: str) -> None:
    """Error bars, as one line split by NaNs, which is far faster than errorbar(). The cap "|" makes them horizontal."""
    bounds = [end for _, estimate in points for end in (estimate.low, estimate.high, math.nan)]
    positions = [position for position, _ in points for _ in range(3)]
    ends = (bounds, positions) if cap == "|" else (positions, bounds)
    axes.plot(*ends, color=style.colour, linewidth=0.7, marker=cap, markersize=3, markeredgewidth=0.7, gid="intervals")


def draw_line(
    axes: Axes, points: list[tuple[float, Estimate | None]], style: SeriesStyle, capped: bool = True
) -> Line2D:
    """A point without an estimate leaves a gap."""
    points = sorted(points, key=lambda point: point[0])
    _draw_intervals(axes, [(x, estimate) for x, estimate in points if estimate], style, cap="_" if capped else "")
    values = [estimate.value if estimate else math.nan for _, estimate in points]
    return draw_points(axes, [x for x, _ in points], values, style, joined=True)


def draw_rows(
    axes: Axes, names: list[str], estimates: dict[str, list[Estimate | None]], styles: dict[str, SeriesStyle]
) -> dict[str, Line2D]:
    """A dot plot, with the names on the y axis. Returns the legend's entries."""
    entries = {}
    for number, (label, column) in enumerate(estimates.items()):
        shift = 0.8 * ((number + 0.5) / len(estimates) - 0.5)
        points = [(row + shift, estimate) for row, estimate in enumerate(column) if estimate]
        _draw_intervals(axes, points, styles[label], cap="|")
        values = [estimate.value for _, estimate in points]
        entries[label] = draw_points(axes, values, [position for position, _ in points], styles[label], joined=False)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.955", linewidth=0, zorder=0)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.yaxis.grid(False)
    return entries
