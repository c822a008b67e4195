"""Chooses what one figure shows: its rows, its quantity, and which axes become panels, lines and the x axis."""

import math
import shlex
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from .summary import Row, Study

MAX_LINES = 8  # there are this many combinations of marker and dashes


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def parse_number(text: str) -> float | None:
    """An axis's value as a number, if it is one such as 1000, 0.5 or 2^20."""
    try:
        number = 2.0 ** int(text[2:]) if text.startswith("2^") else float(text)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def axis_values(rows: list[Row], axis: int) -> list[str]:
    return list(dict.fromkeys(row["values"][axis] for row in rows))


def listed(names: list[str], limit: int = 12) -> str:
    return "; ".join(names[:limit]) + (f"; and {len(names) - limit} more" if len(names) > limit else "")


def _wanted_values(condition: str, given: str, values: list[str]) -> list[str]:
    """`given` is one value, or several separated by commas. Numbers match by value, so 1048576 finds 2^20."""
    found = []
    for wanted in [given] if given in values else [part.strip() for part in given.split(",")]:
        number = parse_number(wanted)
        matches = [
            value for value in values if value == wanted or (number is not None and parse_number(value) == number)
        ]
        if not matches:
            raise ValueError(f'--where {condition}: no measured row has "{wanted}". The values are: {listed(values)}')
        found += matches
    return found


def rows_where(study: Study, conditions: list[str]) -> list[Row]:
    """The rows that have, on every axis that a condition names, one of the values given for it."""
    wanted: dict[int, list[str]] = {}
    for condition in conditions:
        axis = next((i for i, name in enumerate(study["axes"]) if condition.startswith(name + "=")), None)
        if axis is None:
            raise ValueError(f"--where {condition}: write AXIS=VALUE. The axes are: {listed(study['axes'])}")
        given = condition[len(study["axes"][axis]) + 1 :]
        wanted.setdefault(axis, []).extend(_wanted_values(condition, given, axis_values(study["rows"], axis)))
    rows = [row for row in study["rows"] if all(row["values"][axis] in values for axis, values in wanted.items())]
    if not rows:
        raise ValueError("no measured row meets all of the --where conditions")
    return rows


def advice_to_narrow(study: Study, rows: list[Row], axes: list[int]) -> str:
    options = [
        f"--where {shlex.quote(study['axes'][axis] + '=' + rows[0]['values'][axis])} (one of {len(values)})"
        for axis in axes
        if len(values := axis_values(rows, axis)) > 1
    ]
    return "Choose fewer, with " + " or ".join([*options, "--variant NAME"])


@dataclass
class Quantity:
    """What a figure shows for each subject. A subject is a variant, or for speed-ups a comparison."""

    study: Study
    rows: list[Row]  # those of the figure
    shows: str
    cache: str

    def subjects(self, variants: list[str]) -> dict[str, str]:
        """Each subject's label."""
        if self.shows != "speed-up":
            return {name: name for name in self.study["variants"] if name in variants or not variants}
        pairs = self.study["comparisons"]
        if len({pair["baseline"] for pair in pairs}) == 1:
            return {pair["name"]: pair["contender"] for pair in pairs}
        return {pair["name"]: f"{pair['contender']} over {pair['baseline']}" for pair in pairs}

    def title(self) -> str:
        baselines = {pair["baseline"] for pair in self.study["comparisons"]}
        return {
            "time": "Time (µs)",
            "speed-up": f"Speed-up over {min(baselines)}" if len(baselines) == 1 else "Speed-up",
            "bandwidth": "Bandwidth (GB/s)",
            "flops": "Arithmetic (GFLOP/s)",
        }[self.shows]

    def peak(self) -> float:
        """The device's limit, or 0."""
        if self.shows == "flops":
            peaks = {row["peak_flops_per_second"] or 0 for row in self.rows}  # each type of number has its own
            return peaks.pop() / 1e9 if len(peaks) == 1 else 0
        return self.study["platform"]["peak_bytes_per_second"] / 1e9 if self.shows == "bandwidth" else 0

    def at(self, row: Row, subject: str) -> Estimate | None:
        if self.shows == "speed-up":
            ratio = row["intervals"][self.cache][subject]
            return Estimate(ratio["ratio"], ratio["low"], ratio["high"]) if ratio else None
        time = row["time_intervals"][self.cache][subject]
        if time is None:
            return None
        if self.shows == "time":
            return Estimate(time["us"], time["low"], time["high"])
        work = (row["bytes"] if self.shows == "bandwidth" else row["flops"]) / 1000
        return Estimate(work / time["us"], work / time["high"], work / time["low"]) if work else None

    def why_empty(self) -> str:
        rows = self.rows
        if self.shows == "speed-up" and not self.study["comparisons"]:
            return "a speed-up needs a second variant beside the baseline"
        if self.shows == "bandwidth" and not any(row["bytes"] for row in rows):
            return "a bandwidth needs each row's bytes, which this result does not state"
        if self.shows == "flops" and not any(row["flops"] for row in rows):
            return "FLOP/s need each row's FLOPs, which this result does not state"
        reasons = [f"{name}: {why}" for row in rows for name, why in row["no_time"].items() if why]
        return "none of these rows has the times for it" + (f" ({reasons[0]})" if reasons else "")


# A line's points by their value on the x axis, a panel's lines by their label, and the panels by their title.
Points = dict[str, Estimate | None]
Panels = dict[str, dict[str, Points]]


def x_axis(study: Study, rows: list[Row], name: str) -> int:
    """By default the last axis on which the rows differ."""
    if name:
        if name not in study["axes"]:
            raise ValueError(f"--x {name}: there is no such axis. The axes are: {listed(study['axes'])}")
        return study["axes"].index(name)
    axes = range(len(study["axes"]))
    return max((axis for axis in axes if len(axis_values(rows, axis)) > 1), default=axes[-1])


def other_varying_axes(rows: list[Row], x: int) -> list[int]:
    return [axis for axis in range(len(rows[0]["values"])) if axis != x and len(axis_values(rows, axis)) > 1]


def row_label(study: Study, row: Row, axes: list[int]) -> str:
    """The row's values on those axes. A number is prefixed with its axis's name."""
    values = [(study["axes"][axis], row["values"][axis]) for axis in axes]
    return ", ".join(f"{name} {value}" if value[:1].isdigit() or value == "none" else value for name, value in values)


def suits_line_plot(rows: list[Row], x: int) -> bool:
    """Whether the x axis is numeric, and the lines would average at least 1.5 points."""
    series = {tuple(row["values"][axis] for axis in other_varying_axes(rows, x)) for row in rows}
    return all(parse_number(value) is not None for value in axis_values(rows, x)) and len(rows) >= 1.5 * len(series)


def as_lines(quantity: Quantity, subjects: dict[str, str], x: int) -> Panels:
    """Each subject is a line. If there is only one, each value of a further axis is a line. Other axes make panels."""
    study, rows = quantity.study, quantity.rows
    panel_axes = other_varying_axes(rows, x)
    few = [axis for axis in panel_axes if len(axis_values(rows, axis)) <= MAX_LINES]
    line_axes = few[-1:] if len(subjects) == 1 else []
    panel_axes = [axis for axis in panel_axes if axis not in line_axes]
    panels: Panels = {}
    for row, (subject, label) in product(rows, subjects.items()):
        lines = panels.setdefault(row_label(study, row, panel_axes), {})
        lines.setdefault(row_label(study, row, line_axes) or label, {})[row["values"][x]] = quantity.at(row, subject)
    return panels
