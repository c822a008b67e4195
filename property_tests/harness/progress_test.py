"""Progress on a terminal and in a log. The tests wait for what is shown, and never for a time."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import unittest

from program import BIN, ProgramTest


class Terminal:
    def __init__(self, columns: int) -> None:
        self.reader, self.writer = pty.openpty()
        fcntl.ioctl(self.writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.text = ""

    def start(self, *command, **options) -> subprocess.Popen:
        environment = os.environ | {"TERM": "xterm"}
        process = subprocess.Popen(command, stderr=self.writer, env=environment, text=True, bufsize=1, **options)
        os.close(self.writer)
        return process

    def read_until(self, pattern: str) -> None:
        while not re.search(pattern, self.text):
            self.text += os.read(self.reader, 4096).decode()
            assert len(self.text) < 20_000, f"{pattern} is not in {self.text[-300:]!r}"

    def screen(self) -> list[str]:
        """What is left to see once the program has ended."""
        with contextlib.suppress(OSError):  # which is how a terminal says that its last writer has gone
            self.read_until("(?!)")
        os.close(self.reader)
        return [line.rsplit("\r", 1)[-1].replace("\x1b[K", "") for line in self.text.split("\r\n")]


class Progress(ProgramTest):
    program = "scripted_program"

    def test_a_build_shows_a_bar_that_leaves_only_the_messages_behind(self) -> None:
        for columns in 80, 40:
            terminal = Terminal(columns)
            with terminal.start(BIN / "build_progress", stdin=subprocess.PIPE) as process:
                process.stdin.write("[1/4] Building a.o\n")
                terminal.read_until(r"\[#+-+\] 25%, about \d+ s left")
                process.stdin.write("a.cpp:1: error: no\n[3/4] Building b.o\n")
                terminal.read_until("75%")
            self.assertEqual(terminal.screen(), ["a.cpp:1: error: no", ""])
            self.assertLess(max(map(len, re.split(r"\r|\x1b\[K", terminal.text))), columns)

    def test_a_log_gets_plain_lines(self) -> None:
        steps = "".join(f"[{step}/500] Building\n" for step in range(1, 501))
        built = subprocess.run([BIN / "build_progress"], input=steps + "FAILED: b.o\n", capture_output=True, text=True)
        self.assertEqual(
            [line for line in built.stderr.splitlines() if "left" not in line], ["Building", "FAILED: b.o"]
        )
        said = self.run_program("cases", "--no-report", status=1).stderr
        self.assertRegex(said, r"^Running cases\n(Measuring cases: [\w %,]+\n)*$")

    def test_the_rows_of_a_measuring_process_move_the_bar(self) -> None:
        """Each of two processes waits for the test in its third row of five."""
        os.environ["SCRIPTED_PAUSE"] = str(self.folder / "pause")
        os.mkfifo(self.folder / "pause")
        terminal = Terminal(80)
        command = [BIN / self.program, "cases", "--processes", "2", "--brief", "--no-report"]
        with terminal.start(*command, cwd=self.folder, stdout=subprocess.DEVNULL) as process:
            for percent in "(19|20)", "(69|70)":
                try:
                    terminal.read_until(rf"Measuring cases \[#+-+\] {percent}%, about \d+ s left")
                except AssertionError:
                    process.kill()
                    raise
                finally:
                    (self.folder / "pause").write_text("go on")
        self.assertEqual(terminal.screen(), [""])

    def test_a_stale_descriptor_is_left_alone(self) -> None:
        with (self.folder / "notes.txt").open("w+") as notes:
            notes.write("x" * 4096)
            notes.flush()
            environment = os.environ | {"LOCKSTEP_PROGRESS": str(notes.fileno())}
            options = {"env": environment, "pass_fds": [notes.fileno()], "capture_output": True, "check": True}
            subprocess.run([BIN / "build_progress"], input=b"[1/2] a\n", **options)
        self.assertEqual((self.folder / "notes.txt").read_text(), "x" * 4096)


if __name__ == "__main__":
    unittest.main()
