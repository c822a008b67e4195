"""lockstep ab, in a repository of its own. Every run costs two compilations, so each one answers several questions."""

import json
import os
import subprocess
import sys
import unittest

from program import BIN, EXPERIMENTS, ProgramTest

# For the scripted GPU. Everything in subject.cuh has one name on both sides, and a loader would merge it.
SUBJECT = """
#pragma once
#include <cassert>
template <class T> struct __attribute__((visibility("default"))) settings {{ static inline T microseconds = {us}; }};
__attribute__((visibility("default"), noinline)) inline int& answer() {{ static int value = {answer}; return value; }}
__attribute__((visibility("default"), noinline)) inline int output() {{ return {output}; }}
__global__ void scale(float* items) {{ items[threadIdx.x] *= {factor}; }}
__global__ void holds_its_file_name(float* items) {{ assert(items); }}
__global__ void holds_it_as_newer_asserts_do(const char** name) {{ *name = __builtin_FILE(); }}
"""
SCRIPTED = """
#include <lockstep/harness/benchmark.hpp>
#include <subject.cuh>
#include "untracked.hpp"
#include <generated.hpp>
#include <csignal>
#include <filesystem>
#include <unistd.h>
namespace lockstep::harness {
void scripted_launch(double us, int output);
int scripted_output();
cudaError_t pending;
extern "C" cudaError_t scripted_error() { return std::exchange(pending, cudaSuccess); }

trial set_up(workspace&, const point& at) {
  const std::string is = at.text("Case");
  if (is == "time" && std::getenv("INTERRUPTS") && std::filesystem::exists("inspected")) kill(getppid(), SIGINT);
  if (is == "answer" && std::getenv("INTERRUPTS")) std::filesystem::create_directory("inspected");
#ifndef DROPPED
  if (is == "launch" && EXTRA == 1) throw skip_row("this side cannot run it");
#endif
  const int expected = is == "answer" ? answer() : 1, given = is == "output" ? output() : expected;
  const double us = is == "time" ? settings<double>::microseconds + EXTRA : 100;
  const auto launch = [=](auto&) {
    scripted_launch(us, given);
    if (is == "launch" && output() != 1) pending = cudaErrorInvalidValue;
  };
  return {.variants = {{"plain", launch}, {"quick", [=](auto&) { scripted_launch(us / 2, given); }}},
          .check = [=] { return mismatch<int>({scripted_output()}, {expected}); }};
}

// The program has a benchmark of this name too.
const benchmark_registration registration{{.name = "cases",
                                           .axes = {{"Case", {"same", "time", "output", "answer", "launch"}}},
                                           .variants = {"plain", "quick"},
                                           .set_up = set_up}};

#ifdef DROPPED
const benchmark_registration dropped{
    {.name = "dropped", .axes = {{"Case", {"same"}}}, .variants = {"plain"}, .set_up = set_up}};
#endif
}
"""
UNTRACKED = "#ifndef EXTRA\n#define EXTRA 0\n#endif\n"

REAL = """
#include <lockstep/harness/benchmark.hpp>
namespace harness = lockstep::harness;

template <int Passes> __global__ void fill(float* items, float value) {
  for (int i = 0; i < Passes; ++i) static_cast<volatile float*>(items)[threadIdx.x] = value;
}

harness::trial set_up(harness::workspace& memory, const harness::point& at) {
  const std::string is = at.text("Case");
  const bool is_cmp = SIDE == 1;
  float* items = memory.buffer<float>("items", 32);
  memory.upload("input", is == "apart" ? SIDE : 0);
  harness::trial trial = harness::expecting(memory, items, std::vector(32, 1.0F), {.relative = 1e-3});
  if (is == "unchecked") trial.check = {};
  const float value = is_cmp && (is == "near" || is == "unchecked") ? 1.0001F : 1;
  const int blocks = is_cmp && is == "shape" ? 50000 : 1, threads = is_cmp && is == "launch" ? 2048 : 32;
  trial.variants = {{"once", [=](auto& on) { fill<1><<<blocks, threads, 0, on.stream>>>(items, value); }},
                    {"twice", [=](auto& on) { fill<2><<<1, 32, 0, on.stream>>>(items, 1); }}};
  return trial;
}

const harness::benchmark_registration registration{
    {.name = "fill", .axes = {{"Case", {"same", "near", "unchecked", "apart", "shape", "launch"}}},
     .variants = {"once", "twice"}, .set_up = set_up}};
"""


class Repository(ProgramTest):
    def git(self, *words: str) -> None:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *words], cwd=self.folder, check=True, capture_output=True)

    def subject(self, us: int = 100, answer: int = 1, output: int = 1, factor: int = 3) -> None:
        self.write("my include/subject.cuh", SUBJECT.format(us=us, answer=answer, output=output, factor=factor))

    def setUp(self) -> None:
        super().setUp()
        (self.folder / "my include").mkdir()
        self.git("init")
        self.subject()
        self.write(".gitattributes", "*.cuh export-ignore\n")
        self.write("bench.cu", "#error the working tree has to stand in\n")
        self.git("add", ".")
        self.git("commit", "-m", "first")
        self.write("bench.cu", SCRIPTED)
        self.write("untracked.hpp", UNTRACKED)
        self.write("my include/generated.hpp", "")

    def files(self) -> dict:
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in self.folder.rglob("*") if path.is_file()}

    def ab(self, ref: str, cmp: str, *options: str, status: int = 0) -> str:
        flags = ["-I", "my include", "-DcudaGetLastError=scripted_error", "-Xcompiler=-O0"]
        sides = ["--ref", ref, "--cmp", cmp]
        return self.run_program("ab", "bench.cu", *sides, *options, "--", *flags, status=status).stdout


def rows_of(comment: dict) -> dict:
    return {row["values"][0]: row for row in comment["timing"]["studies"][0]["rows"]}


class Scripted(Repository):
    program = "scripted_program"

    def test_each_side_runs_its_own_code_and_the_checkout_stays_as_it_is(self) -> None:
        self.subject(us=150, answer=2, output=5)
        self.git("add", "my include")
        self.subject(us=120, answer=2, output=5, factor=7)
        before = self.files()
        comment = json.loads(self.ab("git:HEAD", "worktree", "--format", "json", status=1))
        self.assertEqual(self.files(), before)

        rows = rows_of(comment)
        times = rows["time"]["median_us"]["nvbench"]
        self.assertEqual([round(times[side + " plain"]) for side in ("ref", "cmp")], [100, 120])
        verdicts = [rows[case]["intervals"]["nvbench"]["plain"]["verdict"] for case in ("same", "time")]
        self.assertEqual(verdicts, ["SAME", "SLOW"])
        for case, why in [("output", "is 5, not 1"), ("answer", "fails cmp's check"), ("launch", "failed")]:
            self.assertIn(why, rows[case]["no_time"]["cmp plain"])
            self.assertEqual(rows[case]["no_time"]["ref plain"], "")
        self.assertEqual(comment["answer"][0], "SASS, by kernel: 2 identical, 1 changed.")
        self.assertNotIn("SASS is identical", str(comment["answer"]))
        self.assertIn("The changes to bench.cu since git:HEAD", comment["notes"][1])
        self.assertIn("reads the working tree's: my include/generated.hpp, untracked.hpp.", comment["notes"][2])

    def test_identical_sass_with_another_time_is_said_to_be_so(self) -> None:
        comment = self.ab("flags:-DEXTRA='20 + 5'", "flags:", "--filter", "time|same", "--out", "kept")
        self.assertIn("Time: 2 FAST, 2 SAME.", comment)
        self.assertIn("The SASS is identical, yet the time really differs in 2 cases.", comment)
        self.assertRegex(comment, r"\| time +\| plain +\| +12[45]\.\d+ \| +(99|100)\.\d+ \|")
        self.assertEqual(comment.count("\n## "), 0)
        kept = json.loads((self.folder / "kept/cases.result.json").read_text())
        self.assertEqual(kept["platform"]["libraries"]["Cmp"], "flags:")

    def test_an_interruption_loses_no_row(self) -> None:
        os.environ["INTERRUPTS"] = "1"
        comment = self.ab("variant:plain", "variant:quick", "--filter", "time|answer", "--out", "kept", status=2)
        self.assertIn("The timing stopped early (interrupted)", comment)
        self.assertRegex(comment, r"\| time +\| quick against plain \| +(99|100)\.\d+ \|")
        kept = json.loads((self.folder / "kept/cases.result.json").read_text())
        self.assertEqual([len(row["measurements"]) for row in kept["rows"] if row["values"] == ["time"]], [1])

    def test_what_only_ref_runs_is_flagged(self) -> None:
        comment = self.ab("flags:-DDROPPED", "flags:-DEXTRA=1", "--filter", "same|launch", "--processes=1", status=1)
        self.assertIn("since only ref runs it: dropped/Case=same (plain) and 1 more.", comment)


class Variants(Repository):
    program = "scripted_program"

    def test_an_unknown_one_is_refused(self) -> None:
        sides = ["--ref=variant:plain", "--cmp=variant:absent"]
        self.assert_refused('no variant "absent", only plain, quick', "ab", "bench.cu", *sides, "--", "-Imy include")

    def test_two_variants_of_one_build_are_not_called_identical(self) -> None:
        comment = self.ab("worktree", "variant:quick", "--filter", "same")
        self.assertRegex(comment, r"quick against plain .* FAST")
        self.assertIn("That does not compare the variants", comment)
        self.assertNotIn("SASS is identical", comment)


class Installed(Repository):
    def test_without_a_gpu_it_compares_the_sass_of_a_submodule(self) -> None:
        self.write("bench.cu", "#include <lockstep/status.cuh>\n#include <subject.cuh>\n")
        self.git("rm", "-r", "--cached", "my include")
        for words in (["init"], ["add", "."], ["commit", "-m", "inner"]):
            self.git("-C", "my include", *words)
        self.git("add", "my include")
        self.git("commit", "-m", "second")
        self.subject(factor=7)
        command = [
            BIN / "lockstep",
            "ab",
            "../bench.cu",
            "--ref=git:HEAD",
            "--cmp=worktree",
            "--",
            "-I.",
            "-Xcompiler=-H",
        ]
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, cwd=self.folder / "my include", env=hidden, text=True, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])
        self.assertIn(f". {BIN.parent.resolve()}/include/lockstep/status.cuh", done.stderr)
        self.assertIn("there is no GPU", done.stdout)
        self.assertRegex(done.stdout, r"\n-.*FMUL.*, 3\b.*\n\+.*FMUL.*, 7\b")


class Refusals(Repository):
    def test_bad_input_is_refused(self) -> None:
        self.write("bench.cu", "#include <subject.cuh>\n")
        self.write("$(touch x).cu", "")
        for cause, file, side in [
            ("is not a side", "bench.cu", "HEAD"),
            ("is not a side", "bench.cu", "git:"),
            ("has no revision absent", "bench.cu", "git:absent"),
            ("has no revision --all", "bench.cu", "git:--all"),
            ("quote that is not closed", "bench.cu", "flags:-DX='1"),
            ("no such file", "absent.cu", "worktree"),
            ("subject.cuh: No such file", "bench.cu", "worktree"),
            ("dollar sign", "$(touch x).cu", "worktree"),
        ]:
            with self.subTest(cause):
                self.assert_refused(cause, "ab", file, "--ref", side, "--cmp", "worktree")
        command = ["ab", "bench.cu", "--ref=worktree", "--cmp=worktree"]
        self.assert_refused("not an architecture", *command, "--arch=90")

        for cause, *flags in [
            ("$(touch x).cu: nvcc cannot take", "$(touch x).cu"),
            ("nvcc cannot take", 'a";touch x;".o'),
            ("nvcc cannot take", "-I`touch x`"),
            ("nvcc cannot take", "-L", "`touch x`"),
            ("comma in its name", "a,b.cu"),
            ("apostrophe", "-include", "it's.h"),
            ("to a shell", "-DX=$(touch x)"),
            ("to a shell", "-D", 'X=\\\\";touch x;'),
            ("to a shell", "-la;touch x"),
            ("to a shell", "-Xcompiler", "-O1&touch x"),
            ("names its own output", "-o", "bench.cu"),
        ]:
            with self.subTest(flags):
                self.assert_refused(cause, *command, "--", *flags)
        self.assertFalse((self.folder / "x").exists())


class OnGpu(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("fill.cu", REAL)

    def test_outputs_and_launches(self) -> None:
        sides = ["--ref=flags:-DSIDE=0", "--cmp=flags:-DSIDE=1"]
        comment = self.listing("ab", "fill.cu", *sides, "--processes=3", status=1)
        answer = " ".join(comment["answer"])
        for part in [
            "SASS, by kernel: 2 identical",
            "the same bit for bit in 7 cases",
            'accepted by both sides\' checks in 1 case (the bits of "items" differ)',
            'not compared with each other in 2 cases (the set-ups differ in "input")',
            "DIFFERENT in 1 case",
            "The SASS is identical, yet",
        ]:
            self.assertIn(part, answer)
        self.assertRegex(answer, r"ref launches <<<\(1,1,1\), \(32,1,1\), 0>>> and cmp <<<\(50000,")
        faults = {case: row["no_time"]["cmp once"].split(":")[0] for case, row in rows_of(comment).items()}
        self.assertEqual(faults, dict.fromkeys(faults, "") | {"unchecked": "wrong", "launch": "failed"})

    def test_variants_are_compared_by_the_kernels_that_they_launch(self) -> None:
        sides = ["--ref=variant:once", "--cmp=variant:twice", "--filter=same", "--margin-us=100", "--processes=1"]
        comment = self.run_program("ab", "fill.cu", *sides, "--", "-DSIDE=0").stdout
        self.assertIn("SASS of the kernels that the variants launch: 1 changed.", comment)


if __name__ == "__main__":
    if sys.argv[1:] == ["OnGpu"] and subprocess.run(EXPERIMENTS.parent / "scripts/find_gpu.sh").returncode != 0:
        sys.exit(77)
    unittest.main()
