"""A program of benchmarks on a machine without a GPU. The program is faulty_benchmark.cu."""

import os
import subprocess
import unittest

from program import BIN, ProgramTest


class WithoutGpu(ProgramTest):
    program = "faulty_benchmark"

    def setUp(self) -> None:
        super().setUp()
        os.environ["CUDA_VISIBLE_DEVICES"] = ""

    def test_counts_only_each_variants_own_kernels(self) -> None:
        listing = self.listing()
        figures = ["outcome", "launches", "global_load_requests", "sectors_read", "sectors_written"]
        counted = {row["variant"]: [row[name] for name in figures] for row in listing["rows"]}
        # 256 items of 4 bytes are 8 requests and 32 sectors. With a stride, every item costs a sector.
        self.assertEqual(counted, {"suspect": ["right", 1, 8, 256, 256], "staged": ["right", 2, 16, 64, 64]})
        self.assertIn("Nothing was timed: CUDA finds no GPU", listing["notes"][0])
        self.assertIn("1 row of copy left out", listing["notes"][1])
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_names_each_fault_and_goes_on(self) -> None:
        expected = {
            "stops short": ("WRONG", "1 of 256 items are wrong; item 255"),
            "overruns": ("WRONG", "out of bounds"),
            "races": ("WRONG", "shared-memory race"),
            "too wide": ("failed", "invalid launch"),
            "crashes": ("failed", "signal 6"),
            "skips": ("not checked", "not today"),
        }
        rows = self.listing("--axis", "Fault=" + ",".join(expected), status=1)["rows"]
        found = {(row["axes"]["Fault"], row["variant"]): row for row in rows}
        for fault, (outcome, why) in expected.items():
            self.assertEqual(found[fault, "suspect"]["outcome"], outcome, fault)
            self.assertIn(why, found[fault, "suspect"]["why"])
            self.assertEqual(found[fault, "staged"]["outcome"], "not checked" if fault == "skips" else "right")

    def test_a_report_has_the_line_and_can_be_accepted(self) -> None:
        done = self.run_program("--axis=Fault=races", status=1)
        self.assertRegex(done.stderr, r"shared-memory race(.|\n)*faulty_benchmark\.cu:\d+")
        accepted = self.run_program("--axis=Fault=races", "--accept=shared-memory-race")
        self.assertIn("accepted: shared-memory race", accepted.stderr)

    def test_checking_nothing_is_an_error(self) -> None:
        self.assertIn("no variant could be checked", self.run_program("--axis=Fault=skips", status=2).stderr)

    def test_gives_up_on_a_case_that_does_not_end(self) -> None:
        command = [BIN / self.program, "--axis=Fault=hangs", "--launch-limit=1"]
        self.assertIn(
            "suspect at Fault=hangs Items=256, not checked: it took over 1 s",
            subprocess.run(command, capture_output=True, text=True).stdout,
        )

    def test_refuses_bad_options(self) -> None:
        for option, cause in [
            ("--axis=Size=1", "no benchmark has that axis"),
            ("--axis=Items", "write a name, = and a value"),
            ("--axis=Items=1,,2", "a value is empty"),
            ("--axis=Items=many", '"many" on axis "Items" is not a whole number'),
            ("--simulate-up-to=big", "write a size"),
            ("--accept=anything", "expected FILE:LINE or a kind"),
        ]:
            with self.subTest(option):
                self.assert_refused(cause, option)


if __name__ == "__main__":
    unittest.main()
