"""`lockstep tune` as a user runs it: on a scripted GPU with a stand-in for nvcc, and the real tuners with nvcc."""

import csv
import json
import os
import re
import signal
import subprocess
import unittest
from collections.abc import Callable
from unittest import mock

from program import EXPERIMENTS, MARKUP, ProgramTest

# It is given what nvcc would be: the output is the fourth word, and the source the fifth.
HOST_COMPILER_AS_NVCC = """#!/bin/sh
if [ "$1" = --version ]; then echo "release 13.0, V${SCRIPTED_NVCC:-13.0.0}"; exit; fi
echo "$5" >> compiled
exec "$CXX" -std=c++20 -shared -fPIC -nostdlib -o "$4" -x c++ "$5"
"""
TUNE = ("tune", "scripted", "--arch", "sm_90", "--items", "1000,2^20")
FILE = "results/scripted-I32.tuning.json"
PRIMITIVES = ["reduce", "scan", "select", "sort", "transform"]


class WithStandIn(ProgramTest):
    program = "scripted_program"

    def setUp(self) -> None:
        super().setUp()
        nvcc = self.folder / self.write("nvcc", HOST_COMPILER_AS_NVCC)
        nvcc.chmod(0o755)
        self.real_nvcc = os.environ["CUDACXX"]
        os.environ["CUDACXX"] = str(nvcc)

    def held(self) -> dict:
        return json.loads((self.folder / FILE).read_text())


class Scripted(WithStandIn):
    def compiled(self) -> int:
        return len((self.folder / "compiled").read_text().splitlines())

    def test_prints_the_fastest_policy_as_confirmed_on_fresh_data(self) -> None:
        done = self.run_program(*TUNE, "--type", "I32,F64")
        self.assertRegex(done.stdout, r"Use the selector below. The best other policy, us=80, runs at 1\.2[45]\d times")
        self.assertEqual(done.stdout.count("if (capability == 90) return policy{.us = 80};"), 2)
        seeds = re.findall(r"data from seed (\d+)", done.stderr)
        self.assertEqual((len(seeds), len(set(seeds))), (2 * 2 * (4 + 3),) * 2)
        runs = self.held()["search"]["runs"] + self.held()["confirmation"]["runs"]
        self.assertEqual(len({run["seed"] for run in runs}), 4)

        other = FILE.replace("I32", "F64")
        self.assertEqual(self.run_program("tune", "--show", FILE, other).stdout, done.stdout)
        lines = list(csv.DictReader(self.run_program("tune", "--show", FILE, "--format", "csv").stdout.splitlines()))
        winners = [(line["policy"], line["items"], line["wins"], line["verdict"]) for line in lines if line["wins"]]
        self.assertEqual(winners, [("us=80", "1000", "both", "FAST"), ("us=80", "1048576", "both", "FAST")])
        self.assertEqual(len(self.listing("tune", "--show", FILE)["rows"]), len(lines))

    def test_a_second_search_keeps_the_first(self) -> None:
        self.run_program(*TUNE, "--vary", "us=80")
        first = (self.folder / FILE).read_bytes()
        self.run_program(*TUNE, "--vary", "us=80", "--processes=1")
        self.run_program(*TUNE, "--vary", "us=80", "--resume")
        kept = {path.name: path.read_bytes() for path in (self.folder / "results").iterdir()}
        self.assertEqual(sorted(kept), ["scripted-I32.tuning.1.json", "scripted-I32.tuning.json"])
        self.assertEqual(kept["scripted-I32.tuning.1.json"], first)

    def test_keeps_a_default_that_nothing_beats(self) -> None:
        self.assertIn("Keep the default.", self.run_program(*TUNE, "--vary", "us = 100, 120").stdout)

    def test_drops_what_cannot_be_used(self) -> None:
        ways = "way=plain,too_large,refused,wrong,faults"
        rows = self.listing(*TUNE, "--vary", "us=0,50", "--vary", ways, status=1)["rows"]
        dropped = {row["policy"]: row["dropped"] for row in rows}
        self.assertRegex(dropped["us=0 way=plain"], "^it does not compile: error: static.*takes some time")
        self.assertEqual(dropped["us=50 way=too_large"], "at 1000 items, it does not fit")
        self.assertEqual(dropped["us=50 way=refused"], "at 1000 items, it does not launch")
        self.assertIn("its output is wrong", dropped["us=50 way=wrong"])
        self.assertIn("its kernel faulted", dropped["us=50 way=faults"])
        self.assertEqual({policy for policy, why in dropped.items() if not why}, {"default", "us=50 way=plain"})

    def test_keeps_within_a_limit_on_scratch(self) -> None:
        rows = self.listing(*TUNE, "--most-scratch", "11500")["rows"]
        self.assertEqual({(row["policy"], row["scratch_bytes"]) for row in rows if row["wins"]}, {("us=90", 11111)})

    def test_resumes_with_what_is_lacking(self) -> None:
        for number, status in [(signal.SIGINT, 2), (signal.SIGKILL, -signal.SIGKILL)]:
            with self.subTest(number):
                with mock.patch.dict(os.environ, SCRIPTED_SIGNAL=str(int(number))):
                    self.assertEqual(self.run_program(*TUNE, status=status).stdout, "")
                before = self.held()["search"]["rows"][0]["measurements"]
                self.assertEqual(len(before), 2)
                self.assertIn("It is not finished", self.run_program("tune", "--show", FILE).stdout)
                for variable, cause in [("SCRIPTED_GPU", "the GPU differs"), ("SCRIPTED_NVCC", "nvcc CUDA 14")]:
                    with mock.patch.dict(os.environ, {variable: "14"}):
                        self.assert_refused(cause, *TUNE, "--resume")

                compiled = self.compiled()
                done = self.run_program(*TUNE, "--resume")
                self.assertEqual(done.stderr.count("data from seed"), 2 * (4 + 3) - 3)
                self.assertEqual(self.held()["search"]["rows"][0]["measurements"][:2], before)
                again = self.run_program(*TUNE, "--resume")
                self.assertEqual((again.stdout, again.stderr, self.compiled()), (done.stdout, "", compiled))

    def test_compiles_ahead_of_time(self) -> None:
        self.run_program(*TUNE, "--compile-only")
        self.assertFalse((self.folder / "results").exists())
        self.assertEqual(self.compiled(), 3)
        self.run_program(*TUNE)
        self.assertEqual(self.compiled(), 3)

    def test_refuses_bad_arguments_and_loses_nothing(self) -> None:
        self.run_program(*TUNE)
        before = self.held()
        for arguments, cause in [
            (["--type", "I33"], 'type cannot be "I33"; it is one of I32, F64'),
            (["--set", "colour=red"], 'no setting "colour"'),
            (["--set", "colour"], "write a name, = and a value"),
            (["--vary", "threads=1"], 'no field "threads"; there are: us, way'),
            (["--vary", "us=1,,2"], 'us cannot be ""'),
            (["--vary", "way=1"], "it is one of plain"),
            *[(["--items", size], "a size is from 1") for size in ["0", "2^31", "1.5", "2^x", "nan"]],
            (["--resume", "--items", "7"], "its sizes differ"),
            (["--resume", "--vary", "us=80"], "its policies differ"),
            (["--resume", "--cache", "hot"], "its cache mode differs"),
            (["--resume", "--most-scratch", "5"], "its limit on scratch differs"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(cause, *TUNE, *arguments)
        self.assert_refused('no tuner "sorts"', "tune", "sorts")
        self.assert_refused("name a primitive", "tune")
        self.assert_refused("not an architecture", "tune", "scripted", "--arch", "90")
        with mock.patch.dict(os.environ, CXX="false", SCRIPTED_NVCC="12"):
            self.assert_refused("the default policy does not compile", *TUNE)
        self.assertEqual(self.held(), before)

    def test_names_what_is_wrong_with_a_file(self) -> None:
        shown = self.run_program(*TUNE).stdout
        text = (self.folder / FILE).read_text()

        def changed(change: Callable[[dict], object]) -> str:
            document = json.loads(text)
            change(document)
            return json.dumps(document)

        def first_batch(document: dict) -> dict:
            return document["search"]["rows"][0]["measurements"][0]["variants"]

        for bad, cause in [
            ("", "it is empty"),
            (text[:-30], "it is not JSON"),
            ("[]", "it is not a tuning file"),
            (json.dumps(json.loads(text)["search"]), "it is not a tuning file"),
            (changed(lambda file: file.update(version=2)), "it is version 2"),
            (changed(lambda file: file.update(primitive="x")), 'there is no tuner "x"'),
            (changed(lambda file: file.update(settings=[])), "it lacks a setting"),
            (changed(lambda file: file.update(cache="hot")), '"default" was not dropped, yet'),
            (changed(lambda file: file.update(dropped=[{"policy": "us=1", "reason": ""}])), 'the dropped "us=1"'),
            (changed(lambda file: file.pop("confirmation")), 'it has no "confirmation"'),
            (changed(lambda file: file["confirmation"]["rows"].pop()), "the study's description or rows differ"),
            (changed(lambda file: file["search"].update(runs=[])), "in search, rows[0]: there is no run 0"),
            (changed(lambda file: first_batch(file).pop("us=120")), '"us=120" was not dropped, yet'),
            (text.replace("us=80", "us=80};exit(1);{"), "us cannot be"),
            (text.replace('"9.0"', '"nine"'), "its GPU's compute capability"),
        ]:
            with self.subTest(cause):
                self.write(FILE, bad)
                self.assert_refused(f"{FILE}: {cause}", "tune", "--show", FILE)
                self.assert_refused(f"{FILE}: {cause}", *TUNE, "--resume")
                self.assertEqual((self.folder / FILE).read_text(), bad)

        self.write(FILE, "\ufeff" + json.dumps(json.loads(text) | {"later": 1}, indent=2).replace("\n", "\r\n"))
        self.assertEqual(self.run_program("tune", "--show", FILE).stdout, shown)
        self.write(FILE, text.replace("A scripted GPU", MARKUP))
        self.assertNotRegex(self.run_program("tune", "--show", FILE).stdout, r"(?<!\\)<script")


class Selectors(WithStandIn):
    def tunings_of_real_primitives(self) -> list[str]:
        """The scripted tuner's samples, under each primitive's default settings and the last of its policies."""
        self.run_program(*TUNE, "--vary", "us=80")
        self.program = "lockstep"
        files = []
        for line in self.run_program("tune", "--list").stdout.replace("\\", "").splitlines()[2:]:
            primitive, _, settings, _ = (cell.strip() for cell in line.strip("|").split("|"))
            policy = self.run_program("tune", primitive, "--list").stdout.splitlines()[-1]
            name = " ".join(map("=".join, re.findall(r"\.(\w+) = (?:\w+::)*(\w+)", policy)))
            chosen = [{"name": key, "value": value} for key, value in re.findall(r"(\w+)=([^, ]+)", settings)]
            text = json.dumps(self.held() | {"primitive": primitive, "settings": chosen})
            files.append(self.write(primitive, text.replace("us=80", name)))
        return files

    def test_a_file_opens_whole_though_its_winner_has_been_removed(self) -> None:
        chosen = {"type": "I32", "value_bytes": "0", "entropy": "1.000", "count": "host"}
        settings = [{"name": key, "value": value} for key, value in chosen.items()]
        self.tunings_of_real_primitives()
        text = json.dumps(self.held() | {"primitive": "sort", "settings": settings})
        shown = self.run_program("tune", "--show", self.write("old", text.replace("us=80", "path=tally"))).stdout
        self.assertIn("path=tally", shown)
        self.assertIn("no longer exists", shown)
        self.assert_refused("path cannot be", "tune", "sort", "--vary=path=tally", "--list")

    def test_every_printed_selector_and_policy_compiles(self) -> None:
        files = self.tunings_of_real_primitives()
        self.assertEqual(files, PRIMITIVES)
        files += map(str, EXPERIMENTS.rglob("*.tuning.json"))
        headers = ["options", "reduce/policy", "scan/policy", "sort/policy", "transform/policy"]
        source = "".join(f"#include <lockstep/{header}.cuh>\n" for header in headers)
        manual = (EXPERIMENTS.parent / "docs/tuning.md").read_text()
        selectors = re.findall(r"```cpp\n(.*?)```", self.run_program("tune", "--show", *files).stdout + manual, re.S)
        self.assertEqual(len(selectors), len(files) + 1)
        for number, selector in enumerate(selectors):
            option = re.findall(r"lockstep::tune<\w+>", selector)[0]
            best, other = re.findall(r"return (.*);", selector)
            source += f"namespace n{number} {{\n{selector}static_assert(decltype({option})::policy(90) == {best});\n"
            source += f"static_assert(decltype({option})::policy(80) == {other});\n}}\n"
        for primitive in PRIMITIVES:
            policies = self.run_program("tune", primitive, "--list").stdout.splitlines()
            self.assertGreater(len(policies), 20)
            source += f"constexpr lockstep::{primitive}_policy every_{primitive}[] = {{{', '.join(policies)}}};\n"
        include = f"-I{EXPERIMENTS.parent}/optimized/include"
        command = [self.real_nvcc, "-std=c++20", "-arch=sm_90", include, "-c", self.write("pasted.cu", source)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)


class Sources(ProgramTest):
    def test_each_tuner_compiles_its_call_and_refuses_a_policy_out_of_bounds(self) -> None:
        for primitive, *settings in [
            ("reduce", "--type=I128"),
            ("reduce", "--type=F32", "--set=determinism=not_guaranteed", "--set=count=device"),
            ("transform", "--type=I128", "--set=function=nstream"),
            ("scan", "--type=I8"),
            ("select", "--type=F64", "--set=count=device"),
            ("sort", "--type=I16", "--set=value_bytes=4"),
        ]:
            with self.subTest(primitive):
                arguments = [primitive, *settings, "--vary=threads=256,33", "--arch=sm_90", "--compile-only"]
                said = self.run_program("tune", *arguments).stderr
                self.assertRegex(said, "threads=33: it does not compile: .*multiple of 32")
                self.assertNotIn("threads=256", said)


if __name__ == "__main__":
    unittest.main()
