"""The report: one HTML page that needs no other file."""

import base64
import math
import os
import re
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from .figures import charts_of, separate_panels
from .marks import SeriesStyle
from .style import render
from .summary import Study, Table


class Image(NamedTuple):
    title: str
    svg: str  # in base64


class DrawnChart(NamedTuple):
    title: str
    images: list[Image]
    legend: dict[str, SeriesStyle]


class Section(NamedTuple):
    anchor: str
    study: Study
    charts: list[DrawnChart]


def _draw(study: Study) -> list[DrawnChart]:
    drawn = []
    for chart in charts_of(study, separate_panels):
        images = []
        for axes in chart.panels:
            assert isinstance(axes.figure, Figure)
            images.append(Image(axes.get_title(), base64.b64encode(render(axes.figure, "svg")).decode()))
        drawn.append(DrawnChart(chart.title, images, chart.legend))
    return drawn


def _numeric_columns(table: Table) -> list[bool]:
    number = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?( us|%)?")
    return [any(number.fullmatch(cell) for cell in column) for column in zip(*table["lines"], strict=True)]


def _gauge_position(ratio: float) -> str:
    """Where a ratio lies on the overview's scale, which is logarithmic from a quarter to four, in percent."""
    return f"{min(max(50 + 25 * math.log2(ratio), 0), 100):.1f}"


def make_page(studies: list[Study]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"numeric_columns": _numeric_columns, "gauge_position": _gauge_position}
    with ProcessPoolExecutor(max(1, min(len(studies), len(os.sched_getaffinity(0))))) as pool:
        charts = list(pool.map(_draw, studies))
    # A study may have several results, as from two GPUs. They share its entry in the overview.
    entries: dict[str, list[Section]] = {}
    for number, study in enumerate(studies):
        entries.setdefault(study["name"], []).append(Section(f"study-{number + 1}", study, charts[number]))
    return environment.get_template("report.html.jinja").render(
        entries=entries,
        gpus=list(dict.fromkeys(study["platform"]["gpu"] for study in studies if study["rows"])),
        faulty=list(dict.fromkeys(study["name"] for study in studies if study["faulty"])),
    )
