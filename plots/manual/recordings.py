"""The recorded studies, and selections of their rows.

Times, ratios and verdicts come from the program's summary. This module only picks rows and averages over them.
"""

import json
import statistics
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lockstep_plots.summary import Row, Study

# How a value is written in a row's name, where it would be unclear by itself.
_VALUE_FORMATS = {"Items": "{} items", "k": "k = {}", "Count": "{} count", "Value": "{} values", "Lengths": "length {}"}

# Each published table, and the recording that measures it again.
_PUBLISHED = {
    "experiments/deferred-reduce/published-h200.md": "experiments/deferred-reduce/deferred-reduce.result.json",
    "examples/reproduce/published.md": "examples/reproduce/merge_sort.result.json",
}


def with_commas(value: str) -> str:
    return f"{int(value):,}" if value.isdigit() else value


@dataclass(frozen=True)
class Rows:
    """Some rows of a study, with one comparison and one cache mode."""

    study: Study
    rows: list[Row]
    comparison: str = "speed-up"
    cache: str = "nvbench"

    def where(self, **wanted: str | list[str]) -> "Rows":
        """The rows that have the value, or one of the values, on each axis named."""
        rows = self.rows
        for axis, values in wanted.items():
            allowed = [values] if isinstance(values, str) else values
            rows = [row for row in rows if self._value(row, axis) in allowed]
        if not rows:
            raise ValueError(f"the recording of {self.study['name']} has no row with {wanted}. Record the full study")
        return replace(self, rows=rows)

    def compare(self, comparison: str) -> "Rows":
        return replace(self, comparison=comparison)

    def values(self, axis: str) -> list[str]:
        return list(dict.fromkeys(self._value(row, axis) for row in self.rows))

    def _value(self, row: Row, axis: str) -> str:
        if axis not in self.study["axes"]:
            raise ValueError(f"{self.study['name']} has no axis {axis}")
        return row["values"][self.study["axes"].index(axis)]

    def name_of(self, row: Row) -> str:
        """The row's values on the axes that vary among these rows."""
        axes = [axis for axis in self.study["axes"] if len(self.values(axis)) > 1]
        parts = [_VALUE_FORMATS.get(axis, "{}").format(with_commas(self._value(row, axis))) for axis in axes]
        return ", ".join(parts).replace("none values", "no values")

    def _timed(self) -> list[tuple[float, Row]]:
        timed = [(ratio, row) for row in self.rows if (ratio := row["ratios"][self.cache][self.comparison])]
        if not timed:
            raise ValueError(f"the recording of {self.study['name']} has no times for {self.comparison} on these rows")
        return timed

    @property
    def ratios(self) -> list[float]:
        return [ratio for ratio, _ in self._timed()]

    @property
    def mean(self) -> float:
        return statistics.geometric_mean(self.ratios)

    @property
    def worst_row(self) -> str:
        return self.name_of(min(self._timed(), key=lambda timed: timed[0])[1])

    @property
    def best_row(self) -> str:
        return self.name_of(max(self._timed(), key=lambda timed: timed[0])[1])

    def time_us(self, variant: str) -> float:
        """The geometric mean, which for one row is its median time."""
        return statistics.geometric_mean(us for row in self.rows if (us := row["median_us"][self.cache][variant]))

    def host_us(self, variant: str) -> float:
        return statistics.median(us for row in self.rows if (us := row["host_us"][variant]))

    def over_published(self, variant: str) -> float:
        """The mean of a variant's time over the published one."""
        published = [row["published_us"][variant] for row in self.rows]
        return self.time_us(variant) / statistics.geometric_mean(published)

    def steady_calls(self, variant: str) -> float:
        """The allocations, frees and synchronisations of a warm launch, on the row that has the most."""
        audits = [row["audits"][variant] for row in self.rows]
        kinds = "allocations", "frees", "synchronisations"
        totals = [sum(audit.get("steady", {}).get(kind, 0) for kind in kinds) for audit in audits]
        return max(float(total / audit["steady_launches"]) for total, audit in zip(totals, audits, strict=True))

    def table(self, title: str) -> dict[str, dict[str, str]]:
        """One of the report's tables: its cells by their line's first cell, then by column."""
        for table in self.study["tables"]:
            if table["title"] == title:
                return {line[0]: dict(zip(table["header"], line, strict=True)) for line in table["lines"]}
        raise ValueError(f'the report of {self.study["name"]} has no table "{title}"')


@dataclass(frozen=True)
class RowAgainstCub:
    study: str
    name: str
    ratios: dict[str, float | None]  # by cache mode
    is_slow: bool  # by the verdict in any cache mode


def rows_against_cub(study: Rows) -> list[RowAgainstCub]:
    """One for each timed row and each comparison whose baseline is a call of CUB."""
    found = []
    for pair in study.study["comparisons"]:
        if not pair["baseline"].startswith("CUB"):
            continue
        for row in study.rows:
            ratios = {cache: of_cache[pair["name"]] for cache, of_cache in row["ratios"].items()}
            intervals = [of_cache[pair["name"]] for of_cache in row["intervals"].values()]
            name = study.name_of(row) + ("" if pair["baseline"] == "CUB" else f", against {pair['baseline']}")
            is_slow = any(interval and interval["verdict"] == "SLOW" for interval in intervals)
            if ratios[study.cache]:
                found.append(RowAgainstCub(study.study["name"], name, ratios, is_slow))
    return found


@dataclass(frozen=True)
class Recordings:
    studies: dict[str, Rows]
    files: dict[str, Any]  # the result files, for what the summary lacks: the runs, and findings about machine code
    published: dict[str, Any]  # what `lockstep table` says of each table in _PUBLISHED


def _printed_by(program: Path, *arguments: Path | str) -> Any:
    done = subprocess.run([program, *arguments, "--format", "json"], capture_output=True, text=True)
    if done.returncode not in (0, 1):  # 1 is a missed target or a contradicted row
        raise ValueError(f"{program} could not read the results: {done.stderr.strip()}")
    return json.loads(done.stdout)


def read_recordings(program: Path, root: Path) -> Recordings:
    paths = sorted(root.glob("experiments/*/*.result.json"))
    studies: list[Study] = _printed_by(program, "report", *paths, "--judge-targets", "--no-report")["studies"]
    if faulty := [study["name"] for study in studies if study["faulty"]]:
        raise ValueError(f"a variant was wrong or failed in the recording of {', '.join(faulty)}")
    files = [json.loads(path.read_bytes()) for path in paths]
    return Recordings(
        {study["name"]: Rows(study, study["rows"]) for study in studies},
        {file["study"]["name"]: file for file in files},
        {
            table: _printed_by(program, "table", root / table, "--against", root / result)
            for table, result in _PUBLISHED.items()
        },
    )
