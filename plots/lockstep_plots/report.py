"""The report: one HTML page that needs no other file."""

import base64
import os
import re
from concurrent.futures import ProcessPoolExecutor

from jinja2 import Environment, PackageLoader, StrictUndefined

from .figures import figures_of
from .style import render
from .summary import Study, Table


def _images(study: Study) -> list[dict[str, str]]:
    return [
        {"title": title, "svg": base64.b64encode(render(figure, "svg")).decode()} for title, figure in figures_of(study)
    ]


def _numeric_columns(table: Table) -> list[bool]:
    number = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?( us|%)?")
    return [any(number.fullmatch(cell) for cell in column) for column in zip(*table["lines"], strict=True)]


def make_page(studies: list[Study]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["numeric_columns"] = _numeric_columns
    with ProcessPoolExecutor(max(1, min(len(studies), len(os.sched_getaffinity(0))))) as pool:
        drawn = list(zip(studies, pool.map(_images, studies), strict=True))
    return environment.get_template("report.html.jinja").render(studies=drawn)
