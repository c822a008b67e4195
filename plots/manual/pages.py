"""Fills the templates beside this file with the recorded figures."""

import csv
import re
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .picture import Picture, picture_of
from .recordings import Recordings, Rows, rows_against_cub, with_commas

# A part of the README that is generated, from the block of that name in readme.md.jinja.
_GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


class ScriptOutput(NamedTuple):
    """The Markdown that a measuring script printed."""

    prose: str
    tables: list[list[dict[str, str]]]  # each line's cells by their column

    def pivot(self, table: int, line_columns: list[str], column: str, value: str) -> dict[str, dict[str, str]]:
        """The cells under `value`: by those under `line_columns`, then by the one under `column`."""
        cells: dict[str, dict[str, str]] = {}
        for line in self.tables[table]:
            cells.setdefault(", ".join(line[name] for name in line_columns), {})[line[column]] = line[value]
        return cells


def _read_output(path: Path) -> ScriptOutput:
    prose: list[str] = []
    tables = []
    for is_table, lines in groupby(path.read_text(encoding="utf-8").splitlines(), lambda line: line.startswith("|")):
        if is_table:
            header, _rule, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
            tables.append([dict(zip(header, cells, strict=True)) for cells in body])
        else:
            prose += filter(None, lines)
    return ScriptOutput(" ".join(prose), tables)


def _workloads(recordings: Recordings) -> dict[str, Rows]:
    """The rows that imitate users' sorts. The study's others have sorted, repeating or hostile keys."""
    rows = recordings.studies["sort-workloads"]
    return {
        "Gaussian splats, by tile and depth": rows.where(Workload="splats"),
        "timestamps": rows.where(Workload="timestamps"),
        "graph edges": rows.where(Workload="graph edges"),
        "Morton codes of 63 bits": rows.where(Workload="Morton codes", Key="I64"),
        "Morton codes of 30 bits": rows.where(Workload="Morton codes", Key="I32"),
        "prices": rows.where(Workload="prices"),
        "normal floats": rows.where(Workload="normal values"),
        "expert routing": rows.where(Workload="expert routing"),
        "embedding lookups": rows.where(Workload="embeddings"),
    }


def _significant(number: float) -> str:
    """Three digits, or all that are before the point."""
    return f"{number:,.{2 if number < 10 else 1 if number < 100 else 0}f}"


def _variables(recordings: Recordings, root: Path) -> dict[str, Any]:
    return {
        "studies": recordings.studies,
        "files": recordings.files,
        "published": recordings.published,
        "workloads": _workloads(recordings),
        "against_cub": [row for study in recordings.studies.values() for row in rows_against_cub(study)],
        "output_of": lambda name: _read_output(root / name),
        "lines_of": lambda name: list(csv.reader((root / name).read_text(encoding="utf-8").splitlines())),
    }


def pages_of(recordings: Recordings, root: Path) -> dict[str, str]:
    """The text that each page should have, by its path in the project."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"figure": _significant, "with_commas": with_commas}
    environment.globals.update(_variables(recordings, root))
    parts = environment.get_template("readme.md.jinja")
    readme = (root / "README.md").read_text(encoding="utf-8")
    if (marked := {found[2] for found in _GENERATED.finditer(readme)}) != set(parts.blocks):
        raise ValueError(f"README.md marks {sorted(marked)} as generated, but the template has {sorted(parts.blocks)}")

    def filled(found: re.Match[str]) -> str:
        return found[1] + "".join(parts.blocks[found[2]](parts.new_context())) + found[3]

    return {
        "README.md": _GENERATED.sub(filled, readme),
        "docs/results.md": environment.get_template("results.md.jinja").render(),
    }


def readme_picture(recordings: Recordings) -> Picture:
    platform = recordings.files["sort-workloads"]["platform"]
    title = f"Sorting: speed-up over CUB {platform['libraries']['CUB']} on an {platform['gpu']}"
    return picture_of(title, _workloads(recordings))
