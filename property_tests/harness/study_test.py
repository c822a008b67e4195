"""lockstep study from its options to its files, on the scripted GPU of scripted_program.cpp."""

import json
import os
import re
import signal
import sys
import unittest
from unittest import mock

from program import ProgramTest

PATH = os.environ["PATH"]


class Studies(ProgramTest):
    program = "scripted_program"

    def setUp(self) -> None:
        super().setUp()
        # Without Python on the path there is no page, which saves seconds and must not fail a study.
        path = mock.patch.dict(os.environ, PATH="")
        path.start()
        self.addCleanup(path.stop)

    def study(self, *arguments: str, status: int = 0) -> dict:
        return self.listing(*arguments, "--seed", "1", status=status)["studies"][0]

    def saved(self, name: str = "cases") -> dict:
        return json.loads((self.folder / f"results/{name}.result.json").read_text())

    def processes(self) -> list[int]:
        return [len({taken["run"] for taken in row["measurements"]}) for row in self.saved()["rows"]]

    def counts(self, cache: str = "nvbench") -> set[int]:
        """How many samples each measurement of the first row has."""
        return {
            len(taken["variants"]["new"]["ns"][cache]["steps"]) for taken in self.saved()["rows"][0]["measurements"]
        }

    def test_records_the_version_that_it_prints(self) -> None:
        version = self.study("sizes", "--quick", status=1)["platform"]["libraries"]["lockstep"]
        self.assertTrue(self.run_program("--version").stdout.startswith(f"lockstep {version}, "), version)

    def test_says_that_the_commit_is_not_the_benchmarks(self) -> None:
        shown = self.run_program("study", "sizes", "--quick", "--no-report", status=1).stdout
        self.assertIn("with lockstep at commit", shown)

    def test_takes_no_one_axis_for_the_size_of_a_matrix(self) -> None:
        with mock.patch.dict(os.environ, SCRIPTED_MATRICES="1"):
            per_item, per_row = (self.study(name, "--quick") for name in ["per_item", "per_row"])
        self.assertEqual((per_item["rows"][0]["bytes"], per_row["rows"][0]["bytes"]), (0, 268_435_456))
        self.assertIn("There is no bandwidth", per_item["notes"][0])
        self.assertNotIn("bandwidth", " ".join(per_row["notes"]))

    def test_sets_stated_work_beside_the_peaks(self) -> None:
        with mock.patch.dict(os.environ, SCRIPTED_MATRICES="64"):
            study = self.study("with_work", "--quick", status=1)
        self.assertEqual(study["variants"], ["plain", "whole", "in two phases"])
        self.assertEqual(
            self.saved("with_work")["rows"][0]["measurements"][0]["variants"]["in two phases"]["scratch_bytes"], 96
        )
        [table] = [table for table in study["tables"] if table["title"].startswith("Rates")]
        self.assertIn("2000.0 GB/s and 25600.0 GFLOP/s in F32 and 12800.0 GFLOP/s in F64", table["title"])
        self.assertEqual(table["header"][5:], ["G items/s", "GB/s", "Of peak GB/s", "GFLOP/s", "Of peak GFLOP/s"])
        # 5 million items in 50 us, with 8 bytes and 64 operations each.
        expected = {("F32", "plain"): [100, 800, 40, 6400, 25], ("F64", "whole"): [50, 400, 20, 3200, 25]}
        lines = {(line[0], line[4]): [float(cell.rstrip("%")) for cell in line[5:]] for line in table["lines"]}
        for case, figures in expected.items():
            for got, wanted in zip(lines[case], figures, strict=True):
                self.assertAlmostEqual(got / wanted, 1, delta=0.01, msg=lines[case])
        self.assertAlmostEqual(study["rows"][0]["flops_per_second"]["in two phases"] / 12.8e12, 1, delta=0.01)

    def test_takes_other_values_for_an_axis_that_only_some_benchmarks_have(self) -> None:
        studies = self.listing("cases", "sizes", "--quick", "--axis=Items=1000,2^11", status=1)["studies"]
        self.assertEqual(len(studies[0]["rows"]), 5)
        self.assertEqual([(row["items"], row["bytes"]) for row in studies[1]["rows"]], [(1000, 8000), (2048, 16384)])

    def test_refuses_work_that_is_no_amount(self) -> None:
        for flops in ("-1", "nan", "1e300"):
            with mock.patch.dict(os.environ, SCRIPTED_MATRICES=flops):
                self.assert_refused('"with_work" has a row whose flops are negative or too many', "--list")

    def test_gives_verdicts_and_more_processes_to_the_row_in_doubt(self) -> None:
        study = self.study("cases", status=1)
        *judged, wrong = (row["intervals"]["nvbench"]["new speed-up"] for row in study["rows"])
        self.assertEqual([row["verdict"] for row in judged], ["SAME", "SLOW", "FAST", "UNSURE"])
        self.assertLess(judged[2]["low"], 1.25)
        self.assertGreater(judged[2]["high"], 1.25)
        self.assertIsNone(wrong)
        self.assertEqual(study["rows"][4]["no_time"]["new"], "wrong: 1 of 1 items are wrong; item 0 is 2, not 1")
        self.assertEqual(self.processes(), [5, 5, 5, 12, 5])
        self.assertIn("The GPU's clock dropped during 24 rounds of 2 rows; they were taken again.", study["notes"])
        self.assertEqual(sorted(path.name for path in (self.folder / "results").glob("cases*")), ["cases.result.json"])

    def test_times_nothing_that_was_compiled_without_optimisation(self) -> None:
        with mock.patch.dict(os.environ, SCRIPTED_UNOPTIMISED="1"):
            self.assert_refused("LOCKSTEP_UNOPTIMISED_STUDIES", "cases")
        self.assertEqual(list(self.folder.glob("results/*.json")), [])

    def test_says_briefly_what_it_found(self) -> None:
        self.run_program("cases", "sizes", "--quick", "--no-report", status=1)
        done = self.run_program("cases", "sizes", "--seed", "1", "--brief", "--no-report", status=1)
        self.assertRegex(done.stdout, r"\ncases +1\.0\d  0\.9\d to 1\.25 +new vs old\n  ! new gave a wrong output")
        self.assertEqual(len(done.stdout.splitlines()), 5)
        self.assertEqual(done.stderr.count("are kept under numbered names"), 1)
        self.assertNotIn("report", done.stderr)

        [study] = self.listing("cases", "--resume", "--no-report", status=1)["studies"]
        self.assertEqual(study["overview"][0], "new gave a wrong output or failed on 1 row.")
        self.assertIn("It is faster on 1 of them, the same on 1 and slower on 1; 1 is too close", study["overview"][1])

    def test_flags_a_slow_row_beyond_the_margin(self) -> None:
        self.run_program("--filter", "same|faster")
        self.run_program("--filter", "slower", status=1)
        self.run_program("--filter", "slower", "--margin", "8")

    def test_follows_the_options_of_sampling(self) -> None:
        options = ["--filter", "same", "--processes", "2"]
        row = self.study(*options, "--stop", "count", "--samples", "7", "--allocations", "3", "--cache", "hot,clean")
        self.assertEqual((self.counts("hot"), self.counts("clean")), ({7}, {7}))
        self.assertEqual((len(self.saved()["rows"][0]["measurements"]), self.processes()[0]), (6, 2))
        times = {cache: round(time["old"]) for cache, time in row["rows"][0]["median_us"].items()}
        self.assertEqual(times, {"clean": 100, "hot": 50})

        self.study(*options, "--stop", "entropy")
        self.assertGreater(min(self.counts()), 299)
        self.study(*options, "--stop", "time")
        self.assertEqual(self.counts(), {49})
        self.assert_refused("--samples goes with --stop count", "--samples", "7")

    def test_passes_flags_to_google_benchmark_and_compares_its_files(self) -> None:
        flags = ["--benchmark_repetitions=5", "--benchmark_out=google.json"]
        self.study("--filter", "same", "--processes", "4", *flags)
        self.assertEqual(len(self.saved()["rows"][0]["measurements"]), 20)
        files = [f"google.cases.{process}.json" for process in range(1, 5)]
        (row,) = self.listing("compare", "--ref", *files[:2], "--cmp", *files[2:])["rows"]
        self.assertEqual((round(row["ref_us"]), row["ref_runs"], row["verdict"]), (100, 2, "SAME"))

    def test_keeps_finished_rows_when_it_is_interrupted_or_a_row_breaks(self) -> None:
        for setting, cause, kept in [
            ({"SCRIPTED_SIGNAL": str(int(signal.SIGINT))}, "interrupted. The finished rows are in results", 3),
            ({"SCRIPTED_FAULT": "1"}, "cases/Case=faster: the set-up broke", 2),
        ]:
            with mock.patch.dict(os.environ, setting):
                self.assert_refused(cause, "cases")
            before = self.saved()["rows"][0]["measurements"]
            self.assertEqual(self.processes(), [1] * kept + [0] * (5 - kept))
            self.study("cases", "--resume", "--processes", "2", status=1)
            self.assertEqual(self.processes(), [2] * 5)
            self.assertEqual(self.saved()["rows"][0]["measurements"][:1], before)

    def test_resumes_from_the_part_of_a_command_that_was_killed(self) -> None:
        with mock.patch.dict(os.environ, SCRIPTED_SIGNAL=str(int(signal.SIGKILL))):
            self.run_program("cases", "--seed", "77", status=-signal.SIGKILL)
        self.study("cases", "--resume", "--processes", "1", status=1)
        self.assertEqual(([run["seed"] for run in self.saved()["runs"]], self.processes()), ([77, 2], [1] * 5))

    def test_resuming_adds_nothing_to_a_finished_study(self) -> None:
        # With this seed, the sixth process brings a row that had left after five back among the inconclusive ones.
        sampling = ["--processes=3", "--most-processes=6", "--repeats=1", "--runs-alone=0"]
        command = ["control", "--seed=92", "--margin=0.7", "--margin-us=0", *sampling]
        self.run_program(*command)
        whole = self.saved("control")
        self.assertEqual(len(whole["runs"]), 7)
        self.run_program(*command, "--resume")
        self.assertEqual(self.saved("control"), whole)

    def test_refuses_to_resume_on_another_gpu(self) -> None:
        self.study("--filter", "same", "--quick")
        before = self.saved()
        with mock.patch.dict(os.environ, SCRIPTED_GPU="Another"):
            self.assert_refused("cannot be resumed, because the GPU differs", "cases", "--resume")
        self.assertEqual(self.saved(), before)

    def test_fits_a_fixed_cost_and_a_bandwidth(self) -> None:
        (fit,) = self.study("sizes", status=1)["fits"]
        for variant, fixed_us, bandwidth in [("wide", 10, 1e12), ("light", 4, 5e11)]:
            self.assertAlmostEqual(fit["variants"][variant]["fixed_us"], fixed_us, delta=0.05)
            self.assertAlmostEqual(fit["variants"][variant]["bytes_per_second"] / bandwidth, 1, delta=0.005)
        (crossing,) = fit["crossings"]
        self.assertAlmostEqual(crossing["items"], 750_000, delta=10_000)
        self.assertEqual((crossing["faster_below"], crossing["faster_above"]), ("light", "wide"))

    def test_draws_every_kind_of_figure(self) -> None:
        self.study("sizes", "cases", "--processes", "3", status=1)
        if sys.version_info >= (3, 11):
            self.write("numbers.py", "raise SystemExit('a script in the folder was run')")
        with mock.patch.dict(os.environ, PATH=PATH):
            self.run_program("report", "results", status=1)
        titles = re.findall(r"<figcaption>([\w-]+)", (self.folder / "results/report.html").read_text())
        self.assertEqual(titles, ["Speed-up", "Time", "The", "Speed-up", "Time", "Bandwidth", "Times", "The"])

    def test_audits_the_first_call_apart_from_the_steady_state(self) -> None:
        answer = self.study("sizes", "--audit", "--quick", status=1)["answer"]
        self.assertIn(
            "In steady state, wide does not allocate, free or synchronise; its first call does, on 5 rows.", answer
        )
        self.assertIn("In steady state, light allocates, frees or synchronises on 5 of 5 rows (cudaMemcpy).", answer)

    def test_counts_each_rules_verdicts_over_the_repeats(self) -> None:
        study = self.study("control", "--audit", "--judge-targets", status=1)
        (table,) = (table for table in study["tables"] if table["title"] == "Targets for the verdicts")
        alarms, hopeless, cost = table["lines"]
        self.assertEqual((alarms[2], alarms[5], hopeless[5], cost[5]), ("0.0% (0 of 20)", "met", "MISSED", "met"))
        self.assertRegex(alarms[3], r"\([1-9]\d of 40\)")
        self.assertIn("Of the study's 4 targets, 3 are met and 1 is missed.", study["answer"])

        whole = self.saved("control")
        unjudged = self.study("control", "--audit", "--resume")
        self.assertNotIn("target", str([unjudged[part] for part in ("overview", "answer", "tables")]).lower())
        for form in ("--brief", "--format=markdown", "--format=latex"):
            again = ("control", "--audit", "--resume", form)
            self.assertNotIn("missed", self.run_program(*again).stdout)
            self.assertIn("missed", self.run_program(*again, "--judge-targets", status=1).stdout)
        self.assertEqual(self.saved("control"), whole)
        quick = self.study("control", "--quick", "--judge-targets")
        self.assertIn("The study's 4 targets are not measured enough to judge.", quick["answer"])

    def test_flags_an_allocation_free_variant_that_allocates_without_being_asked(self) -> None:
        self.study("control", "--audit", "--quick")
        document = self.saved("control")
        document["rows"][0]["audits"]["a"]["steady"] = {"allocations": 8, "functions": ["cudaMalloc"]}
        self.write("results/control.result.json", json.dumps(document))
        shown = self.run_program("control", "--audit", "--quick", "--resume", "--brief", status=1).stdout
        self.assertIn("! a is listed as allocation-free, and fails the audit.", shown)


if __name__ == "__main__":
    unittest.main()
