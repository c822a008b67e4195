"""Sorts a study's rows into the panels and lines of a figure."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .summary import FigureRequest, Row, Study


class Point(NamedTuple):
    items: int
    value: float
    interval: tuple[float, float] | None = None


@dataclass
class Line:
    label: str  # lines with one label share a colour
    published: bool
    points: list[Point] = field(default_factory=list)


def _points(study: Study, row: Row, request: FigureRequest) -> list[tuple[str, bool, Point]]:
    """Each of the row's figures: whose it is, whether it is a published one, and where it lies."""
    items = row["items"]
    if request["shows"] == "ratio":
        intervals = row["intervals"][study["cache"]].items()
        return [(name, False, Point(items, at["ratio"], (at["low"], at["high"]))) for name, at in intervals if at]
    times = {name: time for name, time in row["median_us"][study["cache"]].items() if time}
    if request["shows"] == "bandwidth":
        peak = study["platform"]["peak_bytes_per_second"]
        least_us = 1e6 * row["bytes"] / peak if peak else 0
        return [(name, False, Point(items, 100 * least_us / time)) for name, time in times.items() if least_us]
    measured = [(name, False, Point(items, time)) for name, time in times.items()]
    return measured + [(name, True, Point(items, time)) for name, time in row["published_us"].items()]


def subjects(study: Study, request: FigureRequest) -> list[str]:
    return [pair["name"] for pair in study["comparisons"]] if request["shows"] == "ratio" else study["variants"]


def panels(study: Study, request: FigureRequest) -> dict[str, list[Line]]:
    """The lines of each panel, by its title. A line joins the rows that differ only in the last axis."""
    order = subjects(study, request)
    found: dict[tuple[str, ...], dict[tuple[object, ...], Line]] = {}
    for row in study["rows"]:
        on_axis = dict(zip(study["axes"], row["values"], strict=True))
        if row["items"] == 0 or any(on_axis[axis] not in wanted for axis, wanted in request["where"].items()):
            continue
        values = sorted(_points(study, row, request), key=lambda entry: order.index(entry[0]))
        if all(published for _, published, _ in values):
            continue
        lines = found.setdefault(tuple(f"{axis} {on_axis[axis]}" for axis in request["panels"]), {})
        for subject, published, point in values:
            label = subject
            if colour := request["colour"]:
                label = on_axis[colour] if len(order) == 1 else f"{subject}, {on_axis[colour]}"
            line = lines.setdefault((subject, published, *row["values"][:-1]), Line(label, published))
            line.points.append(point)
    # The first panel axis varies slowest, and each axis keeps the order in which the rows have its values.
    seen = [name for title in found for name in title]
    titles = sorted(found, key=lambda title: [seen.index(name) for name in title])
    return {", ".join(title): list(found[title].values()) for title in titles}
