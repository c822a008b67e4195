"""What all figures share: fonts, scales, the legend, and the file formats."""

import io
import math
import textwrap
import warnings

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from .selection import Quantity, parse_number

_CONTROL_TO_SPACE = {code: " " for code in range(32) if code != ord("\n")}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

# The metadata keys differ by format. The date is left out, so that the same data gives the same file.
_METADATA: dict[str, dict[str, str | None]] = {
    "pdf": {"Creator": "lockstep plot", "CreationDate": None},
    "svg": {"Creator": "lockstep plot", "Date": None},
    "png": {"Software": "lockstep plot"},
}
FORMATS = list(_METADATA)

mpl.rcdefaults()  # a user's matplotlibrc could crop the figure, or send names through LaTeX
mpl.rcParams.update(
    {
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.grid": True,
        "axes.linewidth": 0.6,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 9,
        "axes.titley": 1.0,  # a fixed position spares the slow automatic placement
        "font.size": 9,
        "grid.color": "0.88",
        "grid.linewidth": 0.5,
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
        "svg.fonttype": "none",  # text stays text, which the reader's fonts can show in any script
        "svg.hashsalt": "lockstep",  # the same data gives the same file
        "text.parse_math": False,  # dollar signs in a name must not start math mode
    }
)


def printable(text: str) -> str:
    """Replaces control characters, which XML does not allow."""
    return text.translate(_CONTROL_TO_SPACE)


def _short(number: float) -> str:
    """Such as 0.5, 2000 or 1.5M."""
    for unit, size in ("G", 1e9), ("M", 1e6), ("k", 1e3):
        if abs(number) >= max(size, 1e4):
            return f"{number / size:.4g}{unit}"
    return f"{number:.5g}"


def numeric_x_axis(axes: Axes, values: list[str], inches: float) -> None:
    """An x axis for these numbers, with ticks at as many of them as fit. 2^20 is labelled as a power."""
    labels = {
        number: "2" + value[2:].translate(_SUPERSCRIPT) if value.startswith("2^") else _short(number)
        for value in values
        if (number := parse_number(value)) is not None
    }
    numbers = sorted(labels)
    is_logarithmic = numbers[0] > 0 and numbers[-1] >= 8 * numbers[0]
    if is_logarithmic:
        axes.set_xscale("log")
    position = math.log if is_logarithmic else float
    min_gap = (0.1 + 0.07 * max(map(len, labels.values()))) / inches * (position(numbers[-1]) - position(numbers[0]))
    ticks = numbers[:1]
    for number in numbers[1:]:
        if position(number) - position(ticks[-1]) >= min_gap:
            ticks.append(number)
    axes.set_xticks(ticks, [labels[tick] for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def log_scale(axes: Axes, horizontal: bool = False) -> None:
    """A log scale for the measured quantity. Call it after drawing, since its ticks depend on the range."""
    (axes.set_xscale if horizontal else axes.set_yscale)("log")
    axis = axes.xaxis if horizontal else axes.yaxis
    low, high = axis.get_view_interval()
    if high < 5 * low:
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    else:
        inches = (axes.bbox.width / 2 if horizontal else axes.bbox.height) / axes.figure.dpi
        has_room = inches > 0.5 * math.log10(high / low)
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if has_room else (1,), numticks=12))
    axis.set_major_formatter(FuncFormatter(lambda value, _position: _short(value)))
    axis.set_minor_locator(NullLocator())


def scale_quantity(panels: list[Axes], quantity: Quantity, horizontal: bool) -> dict[str, Line2D]:
    """Times and wide ranges of speed-ups are logarithmic, and rates start at zero. Returns entries for the legend."""
    spans = [axes.dataLim.intervalx if horizontal else axes.dataLim.intervaly for axes in panels]
    low, high = min(span[0] for span in spans), max(span[1] for span in spans)
    is_rate = quantity.shows in ("bandwidth", "flops")
    # A peak far above every point is left out, since it would squeeze them together.
    peak = quantity.peak() if quantity.peak() < 5 * high else 0
    entries = {}
    for axes in panels:
        if level := (1 if quantity.shows == "speed-up" else peak):
            line = (axes.axvline if horizontal else axes.axhline)(level, color="black", linewidth=0.6, zorder=1)
            entries = {"device's peak": line} if is_rate else {}
    for axes in panels:
        if is_rate:
            (axes.set_xlim if horizontal else axes.set_ylim)(0, 1.05 * max(high, peak))
        elif quantity.shows == "time" or high > 8 * low:
            log_scale(axes, horizontal)
    return entries


def add_legend(figure: Figure, entries: dict[str, Line2D], grow: bool = True) -> None:
    """Above the panels, in as many columns as fit. With `grow`, the figure gains the height that this takes."""
    names = [textwrap.fill(printable(name), int(16 * (figure.get_figwidth() - 0.6))) for name in entries]
    for columns in range(len(entries), 0, -1):
        # matplotlib hides a label that starts with an underscore, so the names go in afterwards.
        legend = figure.legend(
            entries.values(),
            [" "] * len(entries),
            loc="outside upper center",
            ncols=columns,
            frameon=False,
            borderaxespad=0,
            columnspacing=1,
            handlelength=3,
            handletextpad=0.4,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)
        box = legend.get_window_extent()
        if columns == 1 or box.width <= figure.bbox.width:
            break
        legend.remove()
    if grow:
        figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)


def render(figure: Figure, kind: str, dpi: int = 300) -> bytes:
    image = io.BytesIO()
    for text in figure.findobj(Text):
        text.set_text(printable(text.get_text()))
    with warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format=kind, dpi=dpi, metadata=_METADATA[kind])
    return image.getvalue()
