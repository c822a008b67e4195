"""lockstep compare, on files of NVBench, Google Benchmark and lockstep."""

import csv
import itertools
import json
import shlex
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


def nvbench(*states: dict, name: str = "copy", gpus: tuple[str, ...] = ("A GPU",)) -> dict:
    return {
        "meta": {},
        "devices": [{"id": number, "name": gpu} for number, gpu in enumerate(gpus)],
        "benchmarks": [{"name": name, "states": list(states)}],
    }


def state(us: float | str | None, device: int = 0, tag: str = "cold/time/gpu", **axes: object) -> dict:
    """Text in place of a time is the reason for a skip."""
    kinds = {int: "int64", float: "float64", str: "string"}
    values = [{"name": name, "type": kinds[type(value)], "value": str(value)} for name, value in axes.items()]
    made = {"device": device, "axis_values": values}
    if isinstance(us, str):
        return made | {"is_skipped": True, "skip_reason": us}
    figures = {"mean": us * 1e-6, "stdev/relative": 0.01} if us else {}
    return made | {
        "summaries": [
            {"tag": f"nv/{tag}/{name}", "data": [{"name": "value", "value": str(value)}]}
            for name, value in figures.items()
        ]
    }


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
            ("nvbench", ["SLOW", "SAME", "UNSURE", "UNSURE", "FAST", ""]),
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


class Pairing(ProgramTest):
    def rows(self, reference: dict | str, compared: dict | str, *options: str, status: int = 0) -> list[dict]:
        for name, side in [("a", reference), ("b", compared)]:
            self.write(name, side if isinstance(side, str) else json.dumps(side))
        return self.listing("compare", "a", "b", *options, status=status)["rows"]

    def times(self, *arguments, status: int = 0) -> list[tuple]:
        return [(row["ref_us"], row["cmp_us"]) for row in self.rows(*arguments, status=status)]

    def test_flags_a_row_that_no_longer_gives_a_time(self) -> None:
        before = nvbench(state(10, N=1), state(20, N=2))
        for after, status in [
            ("Unexpected error: an illegal address", 1),
            ("Skipped because a previous state requested the runner loop to stop.", 1),
            (None, 1),
            ("Warmup time did not meet skip_time limit", 0),
        ]:
            with self.subTest(after):
                rows = self.rows(before, nvbench(state(10, N=1), state(after, N=2)), status=status)
                self.assertEqual((rows[1]["verdict"], rows[1]["why"][:3]), ("", "CMP"))

    def test_keeps_close_values_apart(self) -> None:
        for first, second in [(0.123456, 0.1234561), (2**60, 2**60 + 1), ("1.1", "1.10"), ("nan", "NaN")]:
            with self.subTest(second):
                times = self.times(nvbench(state(10, X=first), state(70, X=second)), nvbench(state(70, X=second)))
                self.assertEqual(times, [(10, None), (70, 70)])
        self.assertEqual(self.times(nvbench(state(5, X="2^10")), nvbench(state(5, X=1024))), [(5, 5)])

    def test_pairs_devices_by_what_they_are(self) -> None:
        one_of_two = nvbench(state(40, device=1), gpus=("A GPU",) * 2)
        self.assertEqual(self.times(one_of_two, nvbench(state(60)), status=1), [(40, 60)])
        both = nvbench(state(10), state(90, device=1), gpus=("new", "old"))
        swapped = nvbench(state(90), state(10, device=1), gpus=("old", "new"))
        self.assertEqual(self.times(both, swapped), [(10, 10), (90, 90)])
        self.assertEqual(self.times(both, nvbench(state(90), gpus=("old",))), [(10, None), (90, 90)])

    def test_flags_rows_that_both_sides_ran_and_that_find_no_partner(self) -> None:
        rows = self.rows(
            nvbench(state(1, N=0), state(10, N=1), state(50, N=1)), nvbench(state(1, N=0), state(50, N=1)), status=1
        )
        self.assertEqual([row["verdict"] for row in rows[1:]], [""] * 3)
        self.assertIn("REF has 2 rows of this name and CMP 1", rows[1]["why"])

        before, after = nvbench(state(1)), nvbench(state(1))
        before["benchmarks"] += nvbench(state(10, N=1), name="sort")["benchmarks"]
        after["benchmarks"] += nvbench(state(90, N=1, Order="up"), name="sort")["benchmarks"]
        self.assertIn("has a partner: only CMP has the axis Order", self.rows(before, after, status=1)[1]["why"])
        self.assertEqual(self.rows(before, after, "--where", "Order=up", status=1)[1]["verdict"], "SLOW")

    def test_names_the_axis_that_keeps_the_rows_apart_and_the_option_that_pairs_them(self) -> None:
        reference = self.write("ref.json", json.dumps(nvbench(state(10, N=1, T="a"))))
        for axes, cause, option in [
            ({"N": 1, "T": "a", "Order": "up"}, "only CMP has the axis Order", "--where 'Order=up'"),
            ({"N": 1}, "only REF has the axis T", "--where 'T=a'"),
            ({"Size": 1, "T": "a"}, "only REF has the axis N, and only CMP the axis Size", "--map 'N=Size'"),
            ({"N": 1, "T": "b"}, "the sides share no value on the axis T", "--map 'a=b'"),
        ]:
            with self.subTest(cause):
                compared = self.write("cmp.json", json.dumps(nvbench(state(10, **axes))))
                message = self.run_program("compare", reference, compared, status=2).stderr
                self.assertIn(cause, message)
                self.assertIn(option, message)
                (row,) = self.listing("compare", reference, compared, *shlex.split(option))["rows"]
                self.assertEqual(row["change_percent"], 0)

    def test_reads_json_that_powershell_saved(self) -> None:
        (self.folder / "wide.json").write_text(json.dumps(nvbench(state(10, T="\u00b5")), ensure_ascii=False), "utf-16")
        plain = self.write("plain.json", json.dumps(nvbench(state(10, T="\u00b5"))))
        (row,) = self.listing("compare", "wide.json", plain)["rows"]
        self.assertEqual((row["axes"], row["change_percent"]), ({"T": "\u00b5"}, 0))

    def test_calls_no_time_on_the_host_the_same_as_one_on_the_gpu(self) -> None:
        rows = self.rows(nvbench(state(10)), nvbench(state(10, tag="cpu_only/time/cpu")), "--rule", "nvbench")
        self.assertEqual(rows[0]["verdict"], "UNSURE")

    def test_keeps_google_benchmarks_of_one_name_apart(self) -> None:
        def sides(*marks: dict) -> list[str]:
            return [
                google(*(timed("f", time, "us", **mark) for time, mark in zip(times, marks, strict=True)))
                for times in [(900, 3), (900, 9)]
            ]

        for marks in [({"family_index": 0}, {"family_index": 1}), ({"repetition_index": 0},) * 2]:
            self.assertEqual(self.times(*sides(*marks), status=1), [(900, 900), (3, 9)])
        interleaved = google(timed("f", 3, "us", family_index=5), timed("f", 900, "us", family_index=4))
        self.assertEqual(
            self.times(sides({"family_index": 0}, {"family_index": 1})[0], interleaved), [(900, 900), (3, 3)]
        )

    def test_tells_googles_statistics_from_its_benchmarks(self) -> None:
        custom = timed("f_geo_mean", 7, run_type="aggregate", run_name="f", aggregate_name="geo_mean")
        old = [{"name": name, "real_time": 5} for name in ["running", "running_mean"]]
        for entries, names in [([timed("f", 7), custom], ["f"]), (old, ["running", "running_mean"])]:
            self.assertEqual([row["axes"]["Benchmark"] for row in self.rows(*[google(*entries)] * 2)], names)

    def test_maps_names_between_programs(self) -> None:
        theirs = nvbench(state(100, **{"T{ct}": "F32", "Elements{io}": 1024}), name="base")
        ours = google(timed("BM_scan<float>/1024/manual_time", 150, "us"), timed("BM_scan<float>/64/manual_time", 1))
        for pair, status, expected in [((theirs, ours), 1, (100, 150)), ((ours, theirs), 0, (150, 100))]:
            self.assertEqual(self.times(*pair, "--map", "base=BM_scan", status=status)[0], expected)

        own = part(1, 3000)
        options = ["--map", "base=duel", "--where", "Variant=theirs", "--where", f"Type={MARKUP}"]
        self.assertAlmostEqual(self.times(nvbench(state(9, Elements=16), name="base"), own, *options)[0][1], 9)

    def test_maps_a_renamed_benchmark_and_merges_none(self) -> None:
        old, new = timed("old/8", 5, "us"), timed("new/8", 9, "us")
        self.assertEqual(self.times(google(old), google(new), "--map", "old=new", status=1), [(5, 9)])
        self.write("a", google(old, new))
        self.assert_refused("--map gives two rows of REF one name", "compare", "a", "a", "--map", "old=new")
        self.assert_refused("neither side has that axis", "compare", "a", "b", "--where", "Size=1")

    def test_counts_no_process_twice(self) -> None:
        parts = [self.write(f"part{seed}", part(seed, 3000 + seed)) for seed in range(3)]
        self.run_program("merge", *parts[:2], "--out", ".")
        self.assert_refused("it shares a process", "compare", "--ref", "duel.result.json", parts[0], "--cmp", parts[2])

    def test_reads_a_large_file(self) -> None:
        large = json.dumps(nvbench(state(10))) + " " * (65 << 20)
        self.assertEqual(self.times(large, nvbench(state(10))), [(10, 10)])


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
        self.assert_refused("say so with --map 'reduce=a'", "compare", RUN1, "a")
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
