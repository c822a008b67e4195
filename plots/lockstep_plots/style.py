"""What all figures share: colours, scales, the grid of panels and the legend."""

import io
import math
from itertools import cycle
from typing import Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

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


def styles_for(labels: list[str]) -> dict[str, tuple[str, str]]:
    # Two or three lines get colours that lie far apart.
    palette = [_STYLES[1], _STYLES[3], _STYLES[4]] if len(labels) <= 3 else _STYLES
    return dict(zip(labels, cycle(palette)))


def size_scale(axes: Axes, name: str, sizes: list[int]) -> None:
    axes.set_xscale("log", base=2)
    powers = sorted({2 ** round(math.log2(items)) for items in sizes})
    axes.set_xticks(powers[:: math.ceil(len(powers) / 8)])
    axes.xaxis.set_major_formatter(FuncFormatter(_power_of_two))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(name)
    axes.grid(color="0.92")


def time_scale(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda time, _position: f"{time:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def make_panels(titles: list[str], quantity: str, share_scale: bool = True) -> Figure:
    height = math.ceil(len(titles) / 4)
    width = math.ceil(len(titles) / height)
    figure = Figure(figsize=(11, 0.9 + (3.4 if height == 1 else 2.8) * height), layout="constrained")
    for index, title in enumerate(titles):
        axes = figure.add_subplot(height, width, index + 1, sharey=figure.axes[0] if index and share_scale else None)
        axes.set_title(title)
        if index % width == 0:
            axes.set_ylabel(quantity)
    return figure


def finish(figure: Figure, title: str) -> tuple[str, Figure]:
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.suptitle(title, fontsize=12)
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=6, frameon=False)
    return title, figure


def render(figure: Figure, kind: Literal["svg", "png"]) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=130, metadata={"Date": None})
    return image.getvalue()
