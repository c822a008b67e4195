"""lockstep compare, on files of NVBench, Google Benchmark and lockstep."""

import csv
import itertools
import json
import shutil
import unittest
from pathlib import Path

from program import MARKUP, NVBENCH, ProgramTest, part

RUN1, RUN2, RUN3, DEFERRED = (str(NVBENCH / f"{name}.json") for name in ["run1", "run2", "run3", "deferred"])


def printed_verdicts(name: str) -> dict[tuple[str, ...], str]:
    """What NVBench printed, by the row's axis values."""
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in (NVBENCH / name).read_text().splitlines()]
    return {
        tuple(itertools.takewhile(lambda cell: " " not in cell, row)): row[-1].split()[1].replace("AMBG", "UNSURE")
        for row in rows
        if row and row[1].startswith("2^")
    }


def verdicts(listing: dict) -> dict[tuple[str, ...], str]:
    return {
        tuple(value.removesuffix(".000") for value in row["axes"].values()): row["verdict"]
        for row in listing["rows"]
        if row["verdict"]
    }


def old_nvbench(*states: tuple[float, float | str] | None) -> str:
    """The schema before quartiles and clocks: a mean in microseconds and a noise, or a skip, on a device each."""

    def state(device: int, figures: tuple[float, float | str] | None) -> dict:
        named = {"name": f"Device={device}", "device": device, "axis_values": None}
        if figures is None:
            return named | {"summaries": None, "is_skipped": True, "skip_reason": "too small"}
        values = {"time/gpu/mean": figures[0] * 1e-6, "time/gpu/stdev/relative": figures[1], "sample_size": 500}
        summaries = [
            {"tag": f"nv/cold/{tag}", "data": [{"name": "value", "value": str(value)}]} for tag, value in values.items()
        ]
        return named | {"summaries": summaries, "is_skipped": False}

    return json.dumps(
        {
            "meta": {"version": {"json": {"major": 1}}},
            "devices": [{"id": device, "name": "A GPU"} for device in range(len(states))],
            "benchmarks": [{"name": "copy", "axes": None, "states": [state(*pair) for pair in enumerate(states)]}],
        }
    )


def google(*entries: dict) -> str:
    return json.dumps({"context": {"json_schema_version": 1}, "benchmarks": entries})


def timed(name: str, time: float, unit: str = "ns", **more: object) -> dict:
    return {"name": name, "run_type": "iteration", "real_time": time, "cpu_time": 1, "time_unit": unit} | more


class NvbenchFiles(ProgramTest):
    def test_gives_the_verdicts_that_nvbench_printed(self) -> None:
        for rule, compared, printed, status, rows, kinds in [
            ("nvbench", RUN2, "run1-vs-run2.md", 1, 16, {"FAST", "SAME", "SLOW"}),
            ("nvbench", DEFERRED, "run1-vs-deferred.md", 1, 9, {"SAME", "SLOW"}),
            ("nvbench-robust", RUN2, "run1-vs-run2.robust.md", 0, 16, {"SAME", "UNSURE"}),
        ]:
            with self.subTest(printed):
                ours = verdicts(self.listing("compare", RUN1, compared, "--rule", rule, status=status))
                self.assertEqual(ours, {row: printed_verdicts(printed)[row] for row in ours})
                self.assertEqual((len(ours), set(ours.values())), (rows, kinds))

    def test_flags_nothing_between_runs_of_one_binary_and_asks_for_repeats(self) -> None:
        for pair in itertools.permutations([RUN1, RUN2, RUN3], 2):
            for row in self.listing("compare", *pair)["rows"]:
                self.assertEqual(row["verdict"], "UNSURE")
                self.assertIn("2 more runs a side", row["why"])

    def test_flags_a_large_change_from_one_run_and_lists_the_rest(self) -> None:
        listing = self.listing("compare", RUN1, DEFERRED, status=1)
        self.assertEqual(listing["counts"], {"FAST": 0, "SAME": 0, "SLOW": 6, "UNSURE": 3, "not compared": 7})
        self.assertEqual({row["why"] for row in listing["rows"] if row["benchmark"] == "sort_keys"}, {"only in REF"})
        self.assertAlmostEqual(listing["rows"][0]["change_percent"], 164.25, places=2)
        swapped = self.run_program("compare", DEFERRED, RUN1).stdout
        self.assertEqual((swapped.count("only in CMP"), swapped.count("| FAST ")), (7, 6))

    def test_reads_the_old_schema(self) -> None:
        files = [
            self.write("a.json", old_nvbench((100, 0.001), (100, 0.03), (100, "inf"), (100, 0), (100, 0.001), None)),
            self.write("b.json", old_nvbench((100.15, 0.002), (100, 0.03), (300, "inf"), (100, 1), (50, 0.01), None)),
        ]
        for rule, expected in [
            ("nvbench", ["SLOW", "SAME", "SAME", "UNSURE", "FAST", ""]),
            ("nvbench-robust", ["SAME", "UNSURE", "UNSURE", "UNSURE", "UNSURE", ""]),
            ("lockstep", ["UNSURE", "UNSURE", "SLOW", "UNSURE", "FAST", ""]),
        ]:
            rows = self.listing("compare", *files, "--rule", rule, status=int("SLOW" in expected))["rows"]
            self.assertEqual([row["verdict"] for row in rows], expected, rule)
            self.assertIn("skipped: too small", rows[-1]["why"])

    def test_repeats_settle_what_one_run_cannot(self) -> None:
        reference = [self.write(f"a{t}", old_nvbench(*[(t, 0.001)] * 3)) for t in [99.9, 100, 100.1]]
        compared = [
            self.write(f"b{t}", old_nvbench((t, 0.001), (t + 2, 0.001), (40 * t - 3898, 0.001)))
            for t in [99.9, 100, 100.1]
        ]
        repeats = ["compare", "--ref", *reference, "--cmp", *compared]
        rows = self.listing(*repeats, status=1)["rows"]
        self.assertEqual([row["verdict"] for row in rows], ["SAME", "SLOW", "UNSURE"])
        self.assertRegex(rows[2]["why"], r"the runs disagree; about \d+ more runs a side \(\d+ samples\)")
        self.assertEqual(self.listing(*repeats, "--margin", "3")["rows"][1]["verdict"], "SAME")
        self.assertEqual(self.listing("compare", reference[1], compared[1])["counts"]["UNSURE"], 3)

    def test_finds_sample_files_that_moved_and_goes_on_without_them(self) -> None:
        robust = ["compare", "renamed.json", RUN2, "--rule", "nvbench-robust"]
        shutil.copy(RUN1, self.folder / "renamed.json")
        without = self.listing(*robust)
        self.assertIn("has only the summaries of 16 rows", without["notes"][-1])

        for suffix in ["-bin", "-freqs-bin"]:
            shutil.copytree(RUN1 + suffix, self.folder / f"renamed.json{suffix}")
        self.assertEqual(self.listing(*robust), self.listing("compare", RUN1, *robust[2:]))
        self.assertNotEqual(self.listing(*robust)["counts"], without["counts"])

        self.write("renamed.json-bin/0.bin", "cut")
        self.assert_refused("renamed.json-bin/0.bin has 3 bytes", *robust)

    def test_confirms_a_gap_by_the_clock(self) -> None:
        listing = self.listing("compare", RUN1, DEFERRED, "--rule", "nvbench-robust", status=1)
        self.assertEqual(listing["rows"][0]["verdict"], "SLOW")
        throttled = json.loads(Path(DEFERRED).read_text())
        for summary in throttled["benchmarks"][0]["states"][0]["summaries"]:
            if summary["tag"] == "nv/cold/sm_clock_rate/mean":
                summary["data"][0]["value"] = "7.5e8"
        self.write("throttled.json", json.dumps(throttled))
        listing = self.listing("compare", RUN1, "throttled.json", "--rule", "nvbench-robust", status=1)
        self.assertEqual(listing["rows"][0]["why"], "AMBG: the cycles do not confirm the gap")


class OtherFiles(ProgramTest):
    def test_reads_google_benchmark(self) -> None:
        aggregate = {"run_type": "aggregate", "repetitions": 9}
        reference = google(
            *(timed("repeated", time) for time in [9, 10, 11]),
            timed("repeated_stddev", 1, **aggregate),
            timed("repeated_cv", float("nan"), **aggregate),
            {"name": "repeated_BigO", "run_type": "aggregate", "real_coefficient": 1},
            timed("summed up", 2, "ms"),
            timed("kernel/manual_time", 100),
            timed("breaks", 5),
        )
        compared = google(
            timed("repeated", 0.02, "us"),
            timed("summed up_mean", 1000, "us", **aggregate),
            timed("kernel/manual_time", 200),
            timed("breaks", 0, error_occurred=True, error_message="no memory"),
        )
        rows = self.listing("compare", self.write("a", reference), self.write("b", compared), status=1)["rows"]
        self.assertEqual(
            [(row["axes"]["Benchmark"], row["ref_us"], row["cmp_us"], row["verdict"]) for row in rows],
            [
                ("repeated", 0.01, 0.02, "SLOW"),
                ("summed up", 2000, 1000, "FAST"),
                ("kernel/manual_time", 0.1, 0.2, "UNSURE"),
                ("breaks", 0.005, None, ""),
            ],
        )
        self.assertEqual(rows[-1]["why"], "CMP failed: no memory")

    def test_takes_no_repetition_for_a_run(self) -> None:
        files = [self.write(str(time), google(*[timed("steady", time)] * 50)) for time in [1000, 1040]]
        self.assertEqual(self.listing("compare", *files)["rows"][0]["verdict"], "UNSURE")

    def test_takes_each_process_of_a_lockstep_file_for_a_run(self) -> None:
        for side, ns in [("before", 3000), ("after", 4000)]:
            parts = [self.write(f"{side}{seed}", part(seed, ns + seed)) for seed in range(3)]
            self.run_program("merge", *parts, "--out", side)
        files = ["before/duel.result.json", "after/duel.result.json"]
        lines = csv.DictReader(self.run_program("compare", *files, "--format", "csv", status=1).stdout.splitlines())
        self.assertEqual(
            [(line["axes"], line["ref_runs"], line["verdict"]) for line in lines],
            [
                (f"Type={MARKUP} Items=2^4 Variant={name}", "3", said)
                for name, said in [("theirs", "SAME"), (MARKUP, "SLOW")]
            ],
        )
        self.assertNotRegex(self.run_program("compare", *files, status=1).stdout, r"(?<!\\)<script")
        self.assert_refused("has no samples for --cache hot", "compare", *files, "--cache", "hot")

    def test_flags_a_wrong_output(self) -> None:
        wrong = json.loads(part(1, 3000))
        wrong["rows"][0]["measurements"][0]["variants"]["theirs"] = {"outcome": "wrong", "reason": "7, not 8"}
        files = [self.write("a", part(1, 3000)), self.write("b", json.dumps(wrong))]
        self.assertEqual(self.listing("compare", *files, status=1)["rows"][0]["why"], "CMP wrong: 7, not 8")

    def test_names_the_file_and_the_cause(self) -> None:
        whole = Path(RUN1).read_text()
        for text, cause in [
            ("", "it is empty"),
            (whole[:5000], "it is not JSON"),
            ('{"name": "left-pad"}', "it is not a result file of lockstep, NVBench or Google Benchmark"),
            ("[" * 100_000, "it is nested more than 64 levels deep"),
            (whole.replace('"major":1', '"major":2'), "it is version 2 of NVBench's format"),
            (google().replace(": 1", ": 2"), "it is version 2 of Google Benchmark's format"),
            (google(), "it holds no measured row"),
            (google(timed("a", 1, "days")), "benchmarks[0].time_unit should be ns, us, ms or s"),
            (whole.replace('"value":"302"', '"value":"many"'), "benchmarks[0].states[0].summaries[0].data[0].value"),
        ]:
            with self.subTest(cause):
                self.assert_refused(f"bad.json: {cause}", "compare", RUN1, self.write("bad.json", text))

    def test_refuses_what_cannot_be_compared(self) -> None:
        self.assert_refused("no row has a time on both sides", "compare", RUN1, self.write("a", google(timed("a", 1))))
        self.assert_refused("given twice", "compare", "--ref", RUN1, RUN1, "--cmp", RUN2, RUN3)
        copy = self.write("copy", json.dumps(json.loads(Path(RUN2).read_text()), indent=1))
        self.assert_refused("copy: it is given twice", "compare", "--ref", RUN1, RUN3, "--cmp", RUN2, copy)
        self.assert_refused("one file a side", "compare", "--ref", RUN1, RUN2, "--cmp", RUN3, "--rule", "nvbench")
        self.assert_refused("compare takes two files", "compare", RUN1)
        other = self.write("other", Path(RUN2).read_text().replace("H200", "H100"))
        self.assert_refused("other: it ran on NVIDIA H100", "compare", "--ref", RUN1, other, "--cmp", RUN3)
        self.assertIn("REF ran on NVIDIA H200, and CMP on NVIDIA H100.", self.listing("compare", RUN1, other)["notes"])


if __name__ == "__main__":
    unittest.main()
