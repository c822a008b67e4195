"""The measured figures in the README and docs/results.md are those of the recorded results.

The environment variable LOCKSTEP names the program, and PYTHONPATH has plots/ and its dependencies.
"""

import copy
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from manual.__main__ import PICTURE, differences, update
from manual.recordings import Recordings, read_recordings
from pages import ROOT

RECORDINGS = read_recordings(Path(os.environ["LOCKSTEP"]), ROOT)
INPUTS = [
    "README.md",
    "docs/results.md",
    PICTURE,
    "examples/pytorch/recorded.md",
    "experiments/compile-cost/recorded.md",
    "experiments/simulate-indigo/result.csv",
    "experiments/simulate-samples/result.csv",
    "experiments/simulate-speed/recorded.md",
    "property_tests/simulator/corpus/beside_sanitizer.csv",
    "property_tests/simulator/planted_bugs.csv",
]


class Figures(unittest.TestCase):
    def copy_of_pages(self) -> Path:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        for name in INPUTS:
            Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, Path(folder.name, name))
        return Path(folder.name)

    def test_the_pages_are_up_to_date(self) -> None:
        if lines := differences(RECORDINGS, ROOT):
            self.fail("Run plots/update_manual. To change the text, edit plots/manual/*.jinja.\n" + "\n".join(lines))

    def test_a_mean_is_the_one_that_the_program_reports(self) -> None:
        for name in "segmented-sort", "transform-variants":
            rows = RECORDINGS.studies[name]
            self.assertAlmostEqual(rows.mean, rows.study["headline"]["mean"])

    def test_an_edited_figure_is_found(self) -> None:
        for page in "README.md", "docs/results.md":
            root = self.copy_of_pages()
            (root / page).write_text((root / page).read_text().replace(" | 1.", " | 9.", 1))
            self.assertEqual(differences(RECORDINGS, root)[0], f"--- {page}")

    def test_a_new_recording_reaches_both_pages_and_the_picture(self) -> None:
        recordings = Recordings(dict(RECORDINGS.studies), dict(RECORDINGS.files), RECORDINGS.published)
        rows = recordings.studies["sort-workloads"] = copy.deepcopy(RECORDINGS.studies["sort-workloads"])
        platform = rows.study["platform"]
        platform |= {"gpu": "Another GPU", "commit": "abc", "libraries": {"CUB": "4.0.0", "lockstep": "7.8.9"}}
        recordings.files["sort-workloads"] = RECORDINGS.files["sort-workloads"] | {"platform": platform}
        for row in rows.where(Workload="splats").rows:
            row["ratios"]["nvbench"]["speed-up"] = 43.21

        root = self.copy_of_pages()
        self.assertIn(f"{PICTURE} shows other results", differences(recordings, root))
        update(recordings, root)
        self.assertEqual(differences(recordings, root), [])
        for page in "README.md", "docs/results.md":
            for text in "| 43.2 | 43.2 |", "| Another GPU |", "7.8.9":
                self.assertIn(text, (root / page).read_text())

    def test_a_recording_that_lacks_rows_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "the recording of sort has no row with .*I256"):
            RECORDINGS.studies["sort"].where(Key="I256")


if __name__ == "__main__":
    unittest.main()
