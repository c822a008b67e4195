"""How a program of properties reports its failures: reports_test.py PROGRAM [unittest's arguments]"""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

PROGRAM = sys.argv[1]
SOURCE = (Path(__file__).parent / "faulty.cu").read_text().splitlines()


def run(*words, **variables):
    environment = os.environ | {"RC_PARAMS": "seed=1 max_success=100"} | variables
    return subprocess.run(words, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def place_of(comment):
    (number,) = [number for number, line in enumerate(SOURCE, 1) if line.endswith(f"// {comment}")]
    return f"faulty.cu:{number}\n"


class Reports(unittest.TestCase):
    def failure_of(self, name, *more, **variables):
        done = run(PROGRAM, f"--gtest_filter=wrong.{name}", *more, **variables)
        self.assertEqual(done.returncode, 1, done.stdout)
        return done.stdout

    def test_each_failure_shrinks_is_reported_once_and_replays(self):
        failures = {
            "value": (201, ["the result: item 200 of 201 is"]),
            "race": (33, ["simulator: shared-memory race", place_of("the neighbour")]),
            "read_past_end": (1, ["simulator: out of bounds", "offset 4 of an allocation of 4 bytes"]),
            "read_before_start": (1, ["simulator: out of bounds", "offset -4 of", place_of("the read")]),
            "adds_to_output": (1, ["simulator: unwritten global memory"]),
            "empty_grid": (0, ["simulator: invalid launch", "invalid configuration"]),
        }
        for name, (smallest, causes) in failures.items():
            with self.subTest(name=name):
                said = self.failure_of(name)
                self.assertIn(f"The smallest input that fails:\n  n = {smallest}\n", said)
                self.assertNotIn("passed when", said)
                (command,) = re.findall(r"To replay it:\n(.*)", said)
                again = run("sh", "-c", command)
                self.assertEqual(again.returncode, 1, again.stdout)
                self.assertIn(f"  n = {smallest}\n", again.stdout)
                for cause in causes:
                    self.assertEqual((said.count(cause), again.stdout.count(cause)), (1, 1), said + again.stdout)

    def test_a_draw_shrinks_again_after_a_later_one_has(self):
        for seed in range(1, 5):
            said = self.failure_of("dependent_draws", RC_PARAMS=f"seed={seed}")
            self.assertIn("  columns = 6\n  masked = 5\n", said)

    def test_the_data_and_the_simulators_settings_are_shown(self):
        said = self.failure_of("read_past_end", LOCKSTEP_SIM_SEED="5")
        self.assertRegex(said, r"\n  x = \[-?\d\]\n")
        self.assertIn("To replay it:\n  LOCKSTEP_SIM_SEED=5 ", said)

    def test_a_case_that_ends_its_process_shrinks_and_later_tests_run(self):
        said = self.failure_of("crash:wrong.early_exit:other.*")
        self.assertIn("  n = 7\nthe test ended with the signal", said)
        self.assertIn("  n = 7\nthe test exited with status 0", said)
        self.assertIn("not today", said)
        self.assertIn("said by the test\n[       OK ]", said)

    def test_a_failure_that_does_not_replay_says_so(self):
        self.assertIn("It passed when it ran again", self.failure_of("after_earlier_cases"))

    def test_a_wrong_value_shrinks_in_one_process_too(self):
        self.assertIn("  n = 201\n", self.failure_of("value", "--in-process"))

    def test_misuse_names_its_cause(self):
        self.assertIn('the draw of "n" has no value from 1 to 0', self.failure_of("empty_range"))
        self.assertIn("is outside a PROPERTY", self.failure_of("draw_in_a_case"))
        complaints = {
            "--gup": (2, "--gup is not a flag"),
            "--replay=wrong.nothing:1": (2, 'no test named "wrong.nothing"'),
            "--replay=wrong.value": (2, "followed by its values"),
            "--replay=wrong.value:1,x": (2, '"x" is not a whole number'),
            "--replay=wrong.value:1,601": (1, 'outside the range of "n"'),
        }
        for flag, (status, complaint) in complaints.items():
            done = run(PROGRAM, flag)
            self.assertEqual((done.returncode, complaint in done.stdout), (status, True), done.stdout)

    def test_the_gpus_run_is_skipped_without_one(self):
        done = run(PROGRAM, "--gpu", CUDA_VISIBLE_DEVICES="")
        self.assertEqual((done.returncode, done.stdout[:24]), (77, "Skipped: there is no GPU"))


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
