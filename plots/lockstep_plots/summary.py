"""The summary file, as docs/result-files.md describes it. Every statistic in it was computed by the program."""

import json
from pathlib import Path
from typing import Any, Literal, TypedDict


class Interval(TypedDict):
    ratio: float
    low: float
    high: float
    verdict: str


class TimeInterval(TypedDict):
    us: float
    low: float
    high: float


class Row(TypedDict):
    values: list[str]
    items: int
    bytes: int
    flops: float
    peak_flops_per_second: float | None
    published_us: dict[str, float]
    median_us: dict[str, dict[str, float | None]]  # by flush, then by variant
    ratios: dict[str, dict[str, float | None]]  # by flush, then by comparison
    intervals: dict[str, dict[str, Interval | None]]  # by flush, then by comparison
    time_intervals: dict[str, dict[str, TimeInterval | None]]  # by flush, then by variant
    host_us: dict[str, float | None]  # by variant
    audits: dict[str, dict[str, Any]]  # by variant
    no_time: dict[str, str]  # by variant: the reason, or nothing


class FittedLine(TypedDict):
    fixed_us: float
    us_per_item: float


class Crossing(TypedDict):
    items: float


class Fit(TypedDict):
    values: list[str]  # on every axis but the last
    variants: dict[str, FittedLine]
    crossings: list[Crossing]


class Samples(TypedDict):
    values: list[str]
    us: dict[str, list[list[float]]]  # by variant, then by set-up


class Platform(TypedDict):
    gpu: str
    peak_bytes_per_second: int


class Comparison(TypedDict):
    name: str
    baseline: str
    contender: str


class FigureRequest(TypedDict):
    title: str
    shows: Literal["time", "ratio", "bandwidth", "flops"]
    where: dict[str, list[str]]
    panels: list[str]
    colour: str


class Table(TypedDict):
    title: str
    header: list[str]
    lines: list[list[str]]


class Headline(TypedDict):
    baseline: str
    contender: str
    mean: float
    least: float
    most: float


class Study(TypedDict):
    name: str
    question: str
    recorded: str
    overview: list[str]
    headline: Headline | None
    faulty: bool
    answer: list[str]
    notes: list[str]
    axes: list[str]
    variants: list[str]
    comparisons: list[Comparison]
    figures: list[FigureRequest]
    tables: list[Table]
    platform: Platform
    cache: str  # the flush that the tables and figures speak of
    fits: list[Fit]
    samples: list[Samples]
    rows: list[Row]


def _add_later_fields(study: Study) -> Study:
    """A summary that 0.1.0 wrote has no overview and no FLOPs, and its times have no intervals."""
    study.setdefault("overview", study["answer"])
    study.setdefault("headline", None)
    reasons = [why for row in study["rows"] for why in row["no_time"].values()]
    study.setdefault("faulty", any(why.startswith(("wrong", "failed")) for why in reasons))
    for row in study["rows"]:
        row.setdefault("flops", 0)
        row.setdefault("peak_flops_per_second", None)
        medians: dict[str, dict[str, TimeInterval | None]] = {
            cache: {name: {"us": us, "low": us, "high": us} if us else None for name, us in times.items()}
            for cache, times in row["median_us"].items()
        }
        row.setdefault("time_intervals", medians)
    return study


def read_summary(path: Path) -> list[Study]:
    """Raises OSError or ValueError, which name the file and the cause."""
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: it is not JSON: {error}") from error
    if not isinstance(document, dict) or (document.get("format"), document.get("version")) != ("lockstep-summary", 1):
        raise ValueError(f"{path}: it is not a version 1 summary; `lockstep report --format json` prints one")
    return [_add_later_fields(study) for study in document["studies"]]
