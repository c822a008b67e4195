"""Draws the figure for `lockstep plot`. The program runs this module on the summary of one result."""

import argparse
import re
import sys
import warnings
from pathlib import Path

from .selection import Quantity, listed, rows_where, x_axis
from .summary import Row, Study, read_summary

try:
    import matplotlib as mpl

    from .paper import PRINT_SIZES, Request, draw
    from .style import FORMATS, printable, render
except ImportError as missing:
    print(f"lockstep: a figure needs matplotlib: {missing}. Run: pip install matplotlib", file=sys.stderr)
    sys.exit(2)

_UNITS_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}  # TeX's points, as \the\columnwidth prints them


def _inches(option: str, length: str, minimum: float) -> float:
    parts = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(in|cm|mm|pt)\s*", length)
    if not parts:
        raise ValueError(f"{option} {length}: write a number and a unit, as in 3.3in, 8.4cm, 84mm or 240pt")
    inches = float(parts[1]) / _UNITS_PER_INCH[parts[2]]
    if not minimum <= inches <= 50:
        raise ValueError(f"{option} {length}: it must be from {minimum:g}in to 50in")
    return inches


def _request(study: Study, arguments: argparse.Namespace) -> Request:
    if not study["rows"] or not study["variants"]:
        raise ValueError(f"the result of {study['name']} holds no times")
    cache = arguments.cache or study["cache"]
    if cache not in (caches := list(study["rows"][0]["median_us"])):
        raise ValueError(f"--cache {cache}: the result has no such samples. It has: {listed(caches)}")
    rows = rows_where(study, arguments.where)
    quantity = Quantity(study, rows, arguments.shows, cache)
    subjects = {
        subject: label
        for subject, label in quantity.subjects(arguments.variant).items()
        if any(quantity.at(row, subject) for row in rows)
    }
    if not subjects:
        raise ValueError(quantity.why_empty())
    width = _inches("--width", arguments.width, minimum=1.5)
    height = _inches("--height", arguments.height, minimum=1) if arguments.height else None
    return Request(quantity, subjects, x_axis(study, rows, arguments.x), width, height)


def _report_gaps(rows: list[Row], variants: list[str]) -> bool:
    """Prints why points are missing from the figure. Returns whether a variant was wrong or failed."""
    has_fault = False
    for variant in variants:
        if reasons := [why for row in rows if (why := row["no_time"][variant])]:
            faults = [why for why in reasons if why.startswith(("wrong", "failed"))]
            has_fault |= bool(faults)
            gap = f"{variant} is not drawn on {len(reasons)} of {len(rows)} rows ({(faults or reasons)[0]})"
            print(printable(gap), file=sys.stderr)
    return has_fault


def _plot(arguments: argparse.Namespace) -> int:
    kind = arguments.figure.suffix[1:].lower()
    if kind not in FORMATS:
        raise ValueError("--out must end in .pdf, .svg or .png")
    [study] = read_summary(arguments.summary)
    request = _request(study, arguments)
    with mpl.rc_context(PRINT_SIZES), warnings.catch_warnings(record=True) as caught:
        image = render(draw(request), kind)
    messages = [str(warning.message) for warning in caught]
    if any("constrained_layout not applied" in message for message in messages):
        raise ValueError("the labels leave no room for the figure. Give a larger --width or --height")
    if kind != "svg" and any("missing from" in message for message in messages):
        raise ValueError("the font lacks letters of some names. Write an .svg file, which uses the reader's fonts")
    arguments.figure.write_bytes(image)

    shown = list(request.quantity.subjects(arguments.variant))
    if arguments.shows == "speed-up":
        shown = list(
            dict.fromkeys(name for pair in study["comparisons"] for name in (pair["baseline"], pair["contender"]))
        )
    return 1 if _report_gaps(request.quantity.rows, shown) else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="lockstep plot")
    parser.add_argument("summary", type=Path)
    parser.add_argument("figure", type=Path)
    for option in "--shows", "--x", "--cache", "--width", "--height":
        parser.add_argument(option, required=True)
    for option in "--where", "--variant":
        parser.add_argument(option, action="append", default=[])
    try:
        return _plot(parser.parse_args())
    except (OSError, ValueError) as error:
        print(f"lockstep: {printable(str(error))}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
