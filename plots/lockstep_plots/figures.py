"""Draws the figures that a study asks for."""

import io
import math
from itertools import cycle
from typing import Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .series import Line, panels
from .summary import FigureRequest, Study

# Okabe and Ito's colours, which colour-blind readers can tell apart, each with a marker of its own.
_STYLES = [("#E69F00", "s"), ("#D55E00", "D"), ("#56B4E9", "^"), ("#0072B2", "o"), ("#009E73", "v"), ("#CC79A7", "P")]

mpl.rcParams.update(
    {
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.size": 9,
        "svg.hashsalt": "lockstep",  # the same data gives the same file
        "text.parse_math": False,  # a name with dollar signs is still a name
    }
)


def _power_of_two(items: float, _position: int | None) -> str:
    return "2" + str(round(math.log2(items))).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _styles(labels: list[str]) -> dict[str, tuple[str, str]]:
    # Two or three lines get colours that lie far apart.
    palette = [_STYLES[1], _STYLES[3], _STYLES[4]] if len(labels) <= 3 else _STYLES
    return dict(zip(labels, cycle(palette)))


def _draw_line(axes: Axes, line: Line, colour: str, marker: str, crowded: bool) -> None:
    items, values = zip(*sorted(line.points), strict=True)
    if line.published:
        label = f"{line.label}, published"
        axes.plot(items, values, label=label, color=colour, marker=marker, markersize=8, fillstyle="none", linestyle="")
    else:
        width, alpha = (0.8, 0.6) if crowded else (1.5, 1.0)
        axes.plot(items, values, label=line.label, color=colour, marker=marker, markersize=3, lw=width, alpha=alpha)


def _draw_scales(axes: Axes, shows: str, sizes: list[int]) -> None:
    axes.set_xscale("log", base=2)
    powers = sorted({2 ** round(math.log2(items)) for items in sizes})
    axes.set_xticks(powers[:: math.ceil(len(powers) / 8)])
    axes.xaxis.set_major_formatter(FuncFormatter(_power_of_two))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(color="0.92")
    if shows == "ratio":
        axes.axhline(1, color="0.3", linewidth=0.8)
    else:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda time, _position: f"{time:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())


def draw(study: Study, request: FigureRequest) -> Figure | None:
    """Returns nothing when none of the figure's rows has been measured."""
    lines_by_panel = panels(study, request)
    if not lines_by_panel:
        return None
    every_line = [line for lines in lines_by_panel.values() for line in lines]
    styles = _styles(list(dict.fromkeys(line.label for line in every_line)))
    sizes = [items for line in every_line for items, _ in line.points]

    height = math.ceil(len(lines_by_panel) / 4)
    width = math.ceil(len(lines_by_panel) / height)
    figure = Figure(figsize=(11, 0.9 + (3.4 if height == 1 else 2.8) * height), layout="constrained")
    for index, (title, lines) in enumerate(lines_by_panel.items()):
        axes = figure.add_subplot(height, width, index + 1, sharey=figure.axes[0] if index else None)
        for line in lines:
            _draw_line(axes, line, *styles[line.label], crowded=len(lines) > 2 * len(styles))
        _draw_scales(axes, request["shows"], sizes)
        axes.set_title(title)
        axes.set_xlabel(study["axes"][-1])
        if index % width == 0:
            axes.set_ylabel("Speed-up" if request["shows"] == "ratio" else "Microseconds")

    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.suptitle(request["title"], fontsize=12)
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=6, frameon=False)
    return figure


def render(figure: Figure, kind: Literal["svg", "png"]) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=130, metadata={"Date": None})
    return image.getvalue()
