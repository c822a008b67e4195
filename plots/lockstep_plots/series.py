"""Sorts a study's rows into the panels and lines of a figure."""

from dataclasses import dataclass, field

from .summary import FigureRequest, Row, Study


@dataclass
class Line:
    label: str  # lines with one label share a colour
    published: bool
    points: list[tuple[int, float]] = field(default_factory=list)


def _values(row: Row, request: FigureRequest) -> list[tuple[str, bool, float | None]]:
    """Each of the row's figures: whose it is, whether it is a published one, and its value."""
    if request["shows"] == "ratio":
        return [(name, False, ratio) for name, ratio in row["ratios"]["nvbench"].items()]
    measured = [(name, False, time) for name, time in row["median_us"]["nvbench"].items()]
    return measured + [(name, True, time) for name, time in row["published_us"].items()]


def subjects(study: Study, request: FigureRequest) -> list[str]:
    return study["variants"] if request["shows"] == "time" else [pair["name"] for pair in study["comparisons"]]


def panels(study: Study, request: FigureRequest) -> dict[str, list[Line]]:
    """The lines of each panel, by its title. A line joins the rows that differ only in the last axis."""
    order = subjects(study, request)
    found: dict[tuple[str, ...], dict[tuple[object, ...], Line]] = {}
    for row in study["rows"]:
        on_axis = dict(zip(study["axes"], row["values"], strict=True))
        if row["items"] == 0 or any(on_axis[axis] not in wanted for axis, wanted in request["where"].items()):
            continue
        values = sorted(_values(row, request), key=lambda entry: order.index(entry[0]))
        if not any(value and not published for _, published, value in values):
            continue
        lines = found.setdefault(tuple(f"{axis} {on_axis[axis]}" for axis in request["panels"]), {})
        for subject, published, value in values:
            if value is None:
                continue
            label = subject
            if colour := request["colour"]:
                label = on_axis[colour] if len(order) == 1 else f"{subject}, {on_axis[colour]}"
            line = lines.setdefault((subject, published, *row["values"][:-1]), Line(label, published))
            line.points.append((row["items"], value))
    # The first panel axis varies slowest, and each axis keeps the order in which the rows have its values.
    seen = [name for title in found for name in title]
    titles = sorted(found, key=lambda title: [seen.index(name) for name in title])
    return {", ".join(title): list(found[title].values()) for title in titles}
