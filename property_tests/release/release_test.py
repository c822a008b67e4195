"""Today's program runs a benchmark of 0.1.0, opens that version's files, and prints all that it printed for programs.

The environment variable LOCKSTEP_BIN names the programs' folder.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BIN = Path(os.environ["LOCKSTEP_BIN"])
HERE = Path(__file__).resolve().parent
FILES = HERE / "files"
NVBENCH = "../../harness/nvbench-h200"
RESULTS = sorted(path.name for path in FILES.glob("*.result.json"))
# Text for people, which may be reworded. These fields must still be there.
PROSE = {"answer", "notes", "reason", "recorded", "tables", "why"}


def sample(name):
    return json.loads((FILES / name).read_text())


def losses(old, new, ignored=(), place=""):
    """The places where `new` lacks or changes something that `old` has. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{place}.{key} is gone"
            elif key not in ignored:
                yield from losses(value, new[key], ignored, f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, ignored, f"{place}[{index}]")
    elif not (math.isclose(old, new, rel_tol=1e-4) if {type(old), type(new)} == {float} else old == new):
        yield f"{place} was {old!r}, and is {new!r}"


class ReleaseTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_program(self, *arguments, status=0, program="lockstep", cwd=FILES):
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "XDG_CACHE_HOME": str(self.folder)}
        done = subprocess.run([BIN / program, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def assert_prints(self, name, *arguments, **how):
        printed = json.loads(self.run_program(*arguments, "--format", "json", **how))
        self.assertEqual(list(losses(sample(name), printed, PROSE)), [])


class Files(ReleaseTest):
    def test_a_result_is_read_and_written_again_whole(self):
        self.run_program("merge", *RESULTS, "--out", self.folder)
        self.assertEqual(len(RESULTS), 5)
        for name in RESULTS:
            self.assertEqual(list(losses(sample(name), json.loads((self.folder / name).read_text()))), [], name)

    def test_results_give_the_same_summary(self):
        self.assert_prints("summary.json", "report", *RESULTS, "--judge-targets", "--no-report", status=1)

    def test_a_summary_still_makes_a_report(self):
        page = self.folder / "report.html"
        environment = os.environ | {"PYTHONPATH": str(BIN.parent / "share/lockstep/python")}
        command = [sys.executable, "-m", "lockstep_plots", FILES / "summary.json", page]
        subprocess.run(command, env=environment, check=True)
        for study in sample("summary.json")["studies"]:
            self.assertIn(f"<h2>{study['name']}</h2>", page.read_text())
        self.assertIn("wrong output or failed in cases.", page.read_text())
        self.assertIn('<img alt="Bandwidth', page.read_text())

    def test_a_tuning_gives_the_same_rows_although_its_winner_is_gone(self):
        printed = json.loads(self.run_program("tune", "--show", "sort-I32.tuning.json", "--format", "json", status=1))
        self.assertEqual(list(losses(sample("tuning-summary.json"), printed, PROSE | {"selector"})), [])
        [selector] = {row["selector"] for row in printed["rows"] if row["wins"]}
        self.assertIn("no longer exists", selector)

    def test_listings_get_the_same_grades(self):
        self.assert_prints("sass.json", "sass", "ref.sass", "cmp.sass", status=1)

    def test_comparisons_and_tables_give_the_same_rows(self):
        runs, table = [f"{NVBENCH}/run1.json", f"{NVBENCH}/deferred.json"], f"{NVBENCH}/run1-vs-deferred.md"
        self.assert_prints("comparison.json", "compare", *runs, status=1)
        self.assert_prints("table.json", "table", table, status=1)
        self.assert_prints("reproduction.json", "table", table, "--against", *runs)

    def test_a_loss_is_found(self):
        expected = [".a is gone", ".b[0].c was 2.0, and is 2.5", ".notes is gone"]
        old = {"a": 1, "b": [{"c": 2.0}], "notes": "x"}
        self.assertEqual(list(losses(old, old | {"d": 1, "notes": "y"}, PROSE)), [])
        self.assertEqual(
            list(losses(old, {"b": [{"c": 2.5}]}, PROSE)),
            expected,
        )


class Benchmark(ReleaseTest):
    def test_the_benchmark_is_right_in_the_simulator(self):
        printed = self.run_program("mine", "--format", "json", program="release_benchmark", cwd=self.folder)
        self.assertEqual([row["outcome"] for row in json.loads(printed)["rows"]], ["right"] * 4)

    def test_the_study_is_registered_with_its_rows(self):
        printed = self.run_program("study", "my-study", "--list", program="release_benchmark", cwd=self.folder)
        self.assertRegex(printed, r"(?s)Items=100\b.*Items=1000\b")


class Ab(ReleaseTest):
    def test_prints_the_same_fields(self):
        sides = ["--ref", "variant:old", "--cmp", "variant:new", "--arch", "sm_90", "--sass-only"]
        printed = json.loads(self.run_program("ab", "benchmark.cu", *sides, "--format", "json", cwd=HERE))
        # These depend on the compiler.
        ignored = PROSE | {"instructions", "registers", "symbol"}
        self.assertEqual(list(losses(sample("ab.json"), printed, ignored)), [])


if __name__ == "__main__":
    unittest.main()
