"""Lines and points with their intervals, in looks that differ without colour."""

import math
from itertools import cycle
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .selection import Estimate


class Look(NamedTuple):
    colour: str
    marker: str
    symbol: str  # the marker as a character, for a legend in HTML
    dashes: tuple[float, ...]
    hollow: bool


# Okabe and Ito's colours, which colour-blind readers can tell apart, without those that fade in grey print.
# Each look has its own marker and its own dashes too.
_LOOKS = [
    Look("#D55E00", "s", "□", (4, 1.5), True),
    Look("#00507D", "o", "●", (), False),
    Look("#009E73", "^", "△", (1, 1.2), True),
    Look("#000000", "D", "◆", (5, 1.2, 1, 1.2), False),
    Look("#B5588C", "v", "▼", (8, 2), False),
    Look("#B87F00", "o", "○", (2.2, 2.2), True),
    Look("#3592C7", "x", "✕", (4, 1, 1, 1, 1, 1), False),
    Look("#666666", "+", "+", (1, 3), False),
]


def looks_for(labels: list[str]) -> dict[str, Look]:
    return dict(zip(labels, cycle(_LOOKS[1:2] if len(labels) == 1 else _LOOKS)))


def draw_points(
    axes: Axes, across: list[float], up: list[float], look: Look, joined: bool, size: float = 3.6
) -> Line2D:
    [line] = axes.plot(across, up, color=look.colour, marker=look.marker, markersize=size, linewidth=1, zorder=3)
    line.set(markeredgewidth=0.8, markerfacecolor="none" if look.hollow else look.colour)
    line.set_linestyle(((0, look.dashes) if look.dashes else "-") if joined else "")
    return line


def _draw_intervals(axes: Axes, places: list[tuple[float, Estimate]], look: Look, cap: str) -> None:
    """As one broken line, which draws far faster than matplotlib's error bars. With the cap "|" they run across."""
    along = [end for _, estimate in places for end in (estimate.low, estimate.high, math.nan)]
    beside = [place for place, _ in places for _ in range(3)]
    ends = (along, beside) if cap == "|" else (beside, along)
    axes.plot(*ends, color=look.colour, linewidth=0.7, marker=cap, markersize=3, markeredgewidth=0.7, gid="intervals")


def draw_line(axes: Axes, points: list[tuple[float, Estimate | None]], look: Look, capped: bool = True) -> Line2D:
    """A point without an estimate leaves a gap."""
    points = sorted(points, key=lambda point: point[0])
    _draw_intervals(axes, [(x, estimate) for x, estimate in points if estimate], look, cap="_" if capped else "")
    values = [estimate.value if estimate else math.nan for _, estimate in points]
    return draw_points(axes, [x for x, _ in points], values, look, joined=True)


def draw_rows(
    axes: Axes, names: list[str], estimates: dict[str, list[Estimate | None]], looks: dict[str, Look]
) -> dict[str, Line2D]:
    """The names run down the side, and the estimates across. Returns the legend's entries."""
    entries = {}
    for number, (label, column) in enumerate(estimates.items()):
        shift = 0.8 * ((number + 0.5) / len(estimates) - 0.5)
        places = [(row + shift, estimate) for row, estimate in enumerate(column) if estimate]
        _draw_intervals(axes, places, looks[label], cap="|")
        values = [estimate.value for _, estimate in places]
        entries[label] = draw_points(axes, values, [place for place, _ in places], looks[label], joined=False)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.955", linewidth=0, zorder=0)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.yaxis.grid(False)
    return entries
