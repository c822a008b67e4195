"""Groups a study's rows into the panels and lines of a figure in its description."""

from dataclasses import dataclass, field

from .selection import Estimate, Quantity, parse_number, row_label
from .summary import FigureRequest, Row, Study


@dataclass
class Line:
    label: str  # lines with one label share a style
    points: list[tuple[float, Estimate | None]] = field(default_factory=list)
    published: list[tuple[float, float]] = field(default_factory=list)


def rows_of(study: Study, request: FigureRequest) -> list[Row]:
    wanted = {study["axes"].index(axis): values for axis, values in request["where"].items()}
    return [row for row in study["rows"] if all(row["values"][axis] in values for axis, values in wanted.items())]


def panels(quantity: Quantity, request: FigureRequest, rows: list[Row]) -> dict[str, list[Line]]:
    """The lines of each panel, by its title. A line joins the rows that differ only in the last axis, a number."""
    study, subjects = quantity.study, quantity.subjects([])
    panel_axes = [study["axes"].index(axis) for axis in request["panels"]]
    found: dict[tuple[str, ...], dict[tuple[str, ...], Line]] = {}
    for row in rows:
        size = parse_number(row["values"][-1]) or 0
        for subject, label in subjects.items():
            if (estimate := quantity.at(row, subject)) is None:
                continue
            if request["colour"]:
                value = row_label(study, row, [study["axes"].index(request["colour"])])
                label = value if len(subjects) == 1 else f"{label}, {value}"
            lines = found.setdefault(tuple(row_label(study, row, [axis]) for axis in panel_axes), {})
            line = lines.setdefault((subject, *row["values"][:-1]), Line(label))
            line.points.append((size, estimate))
            if quantity.shows == "time" and subject in row["published_us"]:
                line.published.append((size, row["published_us"][subject]))
    # The first panel axis varies slowest, and each axis keeps the order in which the rows have its values.
    seen = [name for title in found for name in title]
    titles = sorted(found, key=lambda title: [seen.index(name) for name in title])
    return {", ".join(title): list(found[title].values()) for title in titles}
