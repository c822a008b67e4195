"""No command destroys measurements or its own input."""

import fcntl
import os
import signal
import unittest
from unittest import mock

from program import ProgramTest, part

QUICK = ("cases", "--quick", "--filter=same")


class Overwriting(ProgramTest):
    program = "scripted_program"

    def files(self, folder: str = "results") -> dict[str, bytes]:
        found = {path.name: path.read_bytes() for path in (self.folder / folder).iterdir() if path.is_file()}
        return {name: text for name, text in found.items() if not name.startswith("report.")}

    # Without Python on the path there is no page, which saves seconds.
    @mock.patch.dict(os.environ, PATH="")
    def test_each_run_of_a_study_keeps_the_one_before(self) -> None:
        self.run_program("cases", "--processes=2", status=1)
        (full,) = self.files().values()
        self.assertIn("is kept as results/cases.result.1.json", self.run_program(*QUICK).stderr)
        quick = self.files()["cases.result.json"]
        self.run_program(*QUICK)
        self.run_program(*QUICK, "--resume")
        files = self.files()
        self.assertEqual((files["cases.result.1.json"], files["cases.result.2.json"], len(files)), (full, quick, 3))

        self.run_program("merge", "results", "--out", "merged")
        self.assertEqual(self.files("merged"), {"cases.result.json": files["cases.result.json"]})

    @mock.patch.dict(os.environ, PATH="")
    def test_the_rows_of_a_killed_command_and_of_google_benchmark_are_kept(self) -> None:
        flag = "--benchmark_out=results/google.json"
        with mock.patch.dict(os.environ, SCRIPTED_SIGNAL=str(int(signal.SIGKILL))):
            self.run_program("cases", flag, status=-signal.SIGKILL)
        before = self.files()
        self.run_program(*QUICK, flag)
        self.assertEqual(self.files()["cases.part.1.json"], before["cases.part.json"])
        self.assertEqual(self.files()["google.cases.1.1.json"], before["google.cases.1.json"])

    def test_a_study_of_machine_code_keeps_what_it_does_not_resume(self) -> None:
        (self.folder / "results").mkdir()
        self.write("results/cubins.result.json", "times from a GPU")
        self.write("results/report.html", "notes")
        (self.folder / "headers").mkdir()
        self.write("headers/body.h", "#define BODY\n")
        self.run_program("study", "cubins", "--filter=first")
        self.assertEqual(self.files()["cubins.result.1.json"], b"times from a GPU")
        self.assertEqual((self.folder / "results/report.html").read_text(), "notes")

    def test_merging_keeps_the_file_that_was_there(self) -> None:
        (self.folder / "whole").mkdir()
        self.write("whole/duel.result.json", part(1, 3000))
        self.write("late.json", part(2, 4000))
        for _ in range(2):
            self.run_program("merge", "late.json", "--out", "whole")
        self.assertEqual(sorted(self.files("whole")), ["duel.result.1.json", "duel.result.json"])
        self.assertEqual(self.files("whole")["duel.result.1.json"].decode(), part(1, 3000))

    def test_a_report_replaces_no_result(self) -> None:
        for name in ("duel.result.json", "saved", "page.summary.json"):
            self.write(name, part(1, 3000))
        (self.folder / "link.html").symlink_to("saved")
        before = self.files(".")
        for page in ("duel.result.json", "new.result.json", "saved", "link.html", "page.html", "."):
            self.assertRegex(self.run_program("report", ".", "--out", page, status=2).stderr, "HTML page|summary")
        self.assertEqual(self.files("."), before)

    def test_two_commands_do_not_write_one_file_at_once(self) -> None:
        (self.folder / "results").mkdir()
        with (self.folder / "results/.cases.result.json.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.assert_refused("another command is writing it", *QUICK)


if __name__ == "__main__":
    unittest.main()
