"""lockstep reproduce, on the scripted GPU. All figures are invented."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import EXPERIMENTS, ProgramTest

# "old" takes 1 us for 1,000 items, or half of that with -DQUICK. "new" takes half as long, and is wrong on F64.
BENCHMARK = """
#include <lockstep/harness/benchmark.hpp>
extern "C" cudaError_t lockstep_last_error() { return cudaSuccess; }
extern bool is_quick;
namespace lockstep::harness {
void scripted_launch(double us, int output);
int scripted_output();

trial set_up(workspace&, const point& at) {
  const double us = at.number("Items") / (is_quick ? 2000.0 : 1000.0);
  const int output = at.text("Type") == "F64" ? 2 : 1;
  return {.variants = {{"old", [=](auto&) { scripted_launch(us, 1); }},
                       {"new", [=](auto&) { scripted_launch(us / 2, output); }},
                       {"third", [=](auto&) { scripted_launch(us / 3, 1); }}},
          .check = [] { return mismatch<int>({scripted_output()}, {1}); }};
}

const benchmark_registration registration{
    {.name = "copy", .axes = {{"Type", {"I32", "F64"}}, powers_of_two("Items", 16, 20, 4)},
     .variants = {"old", "new", "third"},
     .set_up = set_up, .work = [](const point& at) { return work{.flops = 1000 * at.number("Items")}; }}};
}
"""

# The benchmark has no kernel, so the host compiler builds it once, for all the tests.
NVCC_THAT_COPIES = """#!/bin/sh
[ "$1" = --version ] && echo "release 13.0, V13.0.0" && exit
case "$*" in *-DQUICK*) quick=1 ;; *) quick=0 ;; esac
cp "$(dirname "$0")/$quick.so" "$4" && : > "${4%so}linked"
"""
EXAMPLE = EXPERIMENTS.parent / "examples/reproduce"
SIDES = ("--ref=variant:old", "--cmp=variant:new")
TABLE = 'T,N,Before (us),After (us)\nI32,2^20,2000.0,1000.0\nI32,2^17,260.0,130.0\nI32,"100,000",200.0,100.0\n'


class Reproduce(ProgramTest):
    program = "scripted_program"

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.tools = Path(folder.name)
        (cls.tools / "nvcc").write_text(NVCC_THAT_COPIES)
        (cls.tools / "nvcc").chmod(0o755)
        (cls.tools / "bench.cu").write_text(BENCHMARK)
        (cls.tools / "quick.cpp").write_text("bool is_quick = QUICK;")
        includes = [
            f"-I{EXPERIMENTS.parent}/harness/include",
            *(f"-I{one}" for one in os.environ["CUDA_HEADERS"].split(":")),
        ]
        flags = ["-std=c++20", "-fPIC", "-fvisibility-inlines-hidden", "-fno-gnu-unique", *includes]
        for command in [
            ["-c", "-xc++", "bench.cu", *flags],
            *(
                ["-shared", "-Wl,-Bsymbolic", "bench.o", *flags, f"-DQUICK={quick}", "quick.cpp", "-o", f"{quick}.so"]
                for quick in (0, 1)
            ),
        ]:
            subprocess.run([os.environ["CXX"], *command], cwd=cls.tools, check=True)

    def setUp(self) -> None:
        super().setUp()
        os.environ["CUDACXX"] = str(self.tools / "nvcc")

    def command(self, table: str, *options: str) -> list[str]:
        return ["reproduce", self.write("t", table), "--with", str(self.tools / "bench.cu"), "--processes=3", *options]

    def outcomes(self, table: str, *options: str, status: int = 0) -> list[str]:
        return [row["outcome"] for row in self.listing(*self.command(table, *options), status=status)["rows"]]

    def test_measures_the_tables_rows_and_no_others(self) -> None:
        listing = self.listing(*self.command(TABLE, *SIDES, "--out", "kept"))
        self.assertEqual([row["outcome"] for row in listing["rows"]], ["reproduced"] * 3)
        self.assertEqual([round(row["measured_ref"] / 10) for row in listing["rows"]], [105, 13, 10])
        self.assertIn("does not list them: Items=100000, Items=2^17.", " ".join(listing["notes"]))
        kept = json.loads((self.folder / "kept/copy.result.json").read_text())
        self.assertEqual([row["values"][1] for row in kept["rows"]], ["2^20", "2^17", "100000"])
        self.assertEqual(self.outcomes(TABLE, *SIDES, "--absolute", status=1), ["contradicted"] * 3)
        self.assertEqual(self.outcomes(TABLE, "--ref=variant:new", "--cmp=variant:old", status=1), ["contradicted"] * 3)

    def test_two_builds_make_the_variants_an_axis(self) -> None:
        sides = ["--ref=flags:", "--cmp=flags:-DQUICK"]
        self.assert_refused("--where 'Variant=old'", *self.command(TABLE, *sides))
        table = "Kernel,T,N,Before (us),After (us)\nold,I32,2^20,1049,524.3\nnew,I32,2^20,524.3,262.1\n"
        self.assertEqual(self.outcomes(table, *sides, "--map=Kernel=Variant", "--absolute"), ["reproduced"] * 2)

    def test_one_side(self) -> None:
        self.assertEqual(
            self.outcomes("N,new (us),old (us)\n1M,50.0,100.0\n", "--ref=worktree", "--where=Type=I32"), ["reproduced"]
        )
        run = "T,N,TFLOP/s\nI32,2^20,2.00\nI32,2^16,1.00\n"
        self.assertEqual(self.outcomes(run, "--ref=variant:new", status=1), ["reproduced", "contradicted"])

    def test_flags_a_row_that_is_wrong_or_not_measured(self) -> None:
        for row, why in [("F64", "wrong"), ("I128", "not measured")]:
            table = TABLE + f"{row},2^20,2000.0,1000.0\n"
            listing = self.listing(*self.command(table, *SIDES), status=1)
            self.assertEqual([row["outcome"] for row in listing["rows"]], ["reproduced"] * 3 + ["unsure"])
            self.assertIn(why, listing["rows"][3]["why"])
        self.assertIn("the benchmark lacks them: Type=I128.", " ".join(listing["notes"]))
        rows = self.listing(*self.command(table, *SIDES, "--list", "--where=T=I32", "--where=N=128K"))
        self.assertEqual(rows, [{"Row": "copy/Type=I32/Items=2^17"}])

    def test_names_what_stands_in_the_way(self) -> None:
        for cause, table, *options in [
            ("the same code", TABLE, "--ref=worktree", "--cmp=worktree"),
            ("the same code", TABLE, "--ref=worktree", "--cmp=variant:old"),
            ("give the second side with --cmp", TABLE, "--ref=variant:old"),
            ('no variant "absent"', TABLE, "--ref=variant:absent"),
            ("--ref variant:NAME", "T,N,us\nI32,8,1.0\n", "--ref=worktree"),
            ('variant "new", which neither', "T,N,old (us),new (us)\nI32,8,2.0,1.0\n", SIDES[0], "--cmp=variant:third"),
            ("leave out --cmp", "T,N,us\nI32,8,1.0\n", *SIDES),
            ("--where 'Type=I32'", "N,a (us),b (us)\n8,2.0,1.0\n", *SIDES),
            ("has no axis Bins", "T,Bins,N,a (us),b (us)\nI32,4,8,2.0,1.0\n", *SIDES),
            ('is called "I32 histogram"', "# I32 histogram\n" + TABLE, *SIDES),
            ("t: it holds no row", "prose\n", *SIDES),
        ]:
            with self.subTest(cause):
                self.assert_refused(cause, *self.command(table, *options))


class Recorded(ProgramTest):
    def test_the_recording_reproduces_every_row(self) -> None:
        listing = self.listing("table", f"{EXAMPLE}/published.md", "--against", f"{EXAMPLE}/merge_sort.result.json")
        self.assertEqual([row["outcome"] for row in listing["rows"]], ["reproduced"] * 13)


class Example(ProgramTest):
    def test_it_builds_and_has_every_row(self) -> None:
        sides = ["--ref=flags:-DCCCL_DISABLE_PDL", "--cmp=worktree"]
        rows = self.listing("reproduce", f"{EXAMPLE}/published.md", f"--with={EXAMPLE}/merge_sort.cu", *sides, "--list")
        self.assertEqual(len(rows), 13)


if __name__ == "__main__":
    unittest.main()
