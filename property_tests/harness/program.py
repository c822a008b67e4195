"""What the tests of the command line share. The environment variable LOCKSTEP_BIN names the programs' folder."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

BIN = Path(os.environ["LOCKSTEP_BIN"])
NVBENCH = Path(__file__).resolve().parent / "nvbench-h200"
EXPERIMENTS = NVBENCH.parents[2] / "experiments"
MARKUP = "<script>alert(1)</script> | $x_$ =1"


def part(seed: int, ours_ns: int, commit: str = "abc") -> str:
    """A result file from one process, in which the peer takes 9 us."""

    def timed(ns: int) -> dict:
        samples = {"least": ns, "step": 32, "steps": [0, 0, 90]}
        return {"host_ns": 2000, "ns": {"nvbench": samples, "clean": samples}}

    pair = {"baseline": "theirs", "contender": MARKUP}
    figure = {"title": MARKUP, "where": {}, "panels": ["Type"], "colour": ""}
    text_fields = ["gpu", "compute_capability", "driver", "toolkit", "host_compiler", "architectures"]
    document = {
        "format": "lockstep-result",
        "version": 1,
        "study": {
            "name": "duel",
            "question": MARKUP,
            "notes": [],
            "axes": ["Type", "Items"],
            "variants": ["theirs", MARKUP],
            "comparisons": [{"name": "speed-up", **pair}],
            "answer_by": "",
            "targets": [{"name": "all", **pair, "where": {}, "mean": 2, "floor": None, "extra_us": None}],
            "figures": [{**figure, "shows": "time"}, {**figure, "shows": "ratio"}],
        },
        "platform": dict.fromkeys(text_fields, "x")
        | {"multiprocessors": 1, "l2_bytes": 1, "peak_bytes_per_second": 1, "libraries": {}, "commit": commit},
        "runs": [{"started": "2026-01-01T00:00:00Z", "gpu_uuid": "0", "seed": seed}],
        "rows": [
            {
                "values": [MARKUP, "2^4"],
                "items": 16,
                "bytes": 64,
                "published_us": {"theirs": 10},
                "measurements": [{"run": 0, "variants": {"theirs": timed(9000), MARKUP: timed(ours_ns)}}],
            }
        ],
    }
    return json.dumps(document)


class ProgramTest(unittest.TestCase):
    program = "lockstep"

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        environment = mock.patch.dict(os.environ, XDG_CACHE_HOME=str(self.folder / "a cache"))
        environment.start()
        self.addCleanup(environment.stop)

    def run_program(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run([BIN / self.program, *arguments], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_bytes(text.encode())
        return name

    def listing(self, *arguments: str, status: int = 0) -> dict:
        return json.loads(self.run_program(*arguments, "--format", "json", status=status).stdout)

    def assert_refused(self, cause: str, *arguments: str) -> None:
        done = self.run_program(*arguments, status=2)
        self.assertIn(cause, done.stderr)
        self.assertEqual(done.stdout, "")
