"""The lockstep program, as a user runs it."""

import base64
import csv
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from program import BIN, EXPERIMENTS, MARKUP, ProgramTest, part


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.links: list[str] = []
        self.texts: list[str] = []
        self.feed(path.read_text())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.links += [value or "" for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data: str) -> None:
        self.texts.append(data)


class WithoutGpu(ProgramTest):
    def write_parts(self, *texts: str) -> None:
        (self.folder / "parts").mkdir()
        for number, text in enumerate(texts):
            (self.folder / f"parts/{number}.result.json").write_text(text)

    def test_lists_every_published_row(self) -> None:
        rows = self.run_program("study", "deferred-reduce", "--list").stdout.splitlines()
        self.assertEqual(len(set(rows)), 168)
        chosen = self.run_program("study", "--list", "--filter", r"not_guaranteed.*=2\^4$").stdout.splitlines()
        self.assertEqual(len(chosen), 8)

    def test_prints_its_version_and_commit(self) -> None:
        (version,) = re.findall(r"project\(lockstep VERSION (\S+)", (EXPERIMENTS.parent / "CMakeLists.txt").read_text())
        said = self.run_program("--version").stdout
        self.assertRegex(said, rf"^lockstep {re.escape(version)}, commit ([0-9a-f]{{12}}(-dirty-\w+)?|unknown)\n$")

    def test_refuses_bad_arguments(self) -> None:
        for arguments, cause in [
            (["study", "sorts"], 'no study "sorts"'),
            (["study", "--filter", "("], "--filter ("),
            (["study", "--filter", "nothing"], "no row matches"),
            (["study", "--fast"], "no option --fast"),
            (["study", "--format", "xml"], "xml"),
            (["report", "."], "holds no file named *.result.json"),
            (["report", "absent"], "absent: No such file"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.run_program(*arguments, status=2).stderr)

    def test_names_the_bad_file(self) -> None:
        self.write_parts(part(1, 3000), part(2, 3000)[:-20])
        done = self.run_program("report", "parts", status=2)
        self.assertIn("parts/1.result.json: it is not JSON", done.stderr)
        self.assertEqual(done.stdout, "")
        os.truncate(self.folder / "parts/1.result.json", 1025 << 20)
        self.assertIn("over the limit of 1024 MiB", self.run_program("report", "parts", status=2).stderr)

    def test_merges_parts_and_reports_them_as_text(self) -> None:
        self.write_parts(part(1, 9000), part(2, 3000), part(3, 1000))
        self.run_program("merge", "parts", "--out", "whole")
        self.assertNotRegex(self.run_program("report", "whole", "--judge-targets").stdout, r"(?<!\\)<script")

        page = Page(self.folder / "whole/report.html")
        claim = f"On the one row that timed both, {MARKUP} is 3.00 times as fast as theirs."
        doubt = "The measurements are too few or too noisy to be sure which is faster."
        self.assertEqual(page.texts.count(f"{claim} {doubt}"), 2)  # in the overview, and in the study's section
        self.assertIn("Measured here, theirs takes 0.90 times its published time.", page.texts)
        self.assertIn("The study's target is met.", page.texts)
        self.assertEqual((page.tags.count("img"), page.tags.count("script")), (4, 0))
        self.assertEqual([link for link in page.links if not link.startswith(("data:", "#"))], [])

    def test_reads_every_recorded_result_whole(self) -> None:
        files = sorted(EXPERIMENTS.glob("*/*.result.json"))
        self.assertTrue(files)
        self.run_program("merge", *map(str, files), "--out", "again")
        for file in files:
            self.assertEqual(json.loads((self.folder / "again" / file.name).read_text()), json.loads(file.read_text()))

    def test_tells_a_speed_up_from_the_time_of_the_same_name(self) -> None:
        with mock.patch.dict(os.environ, PATH=""):  # the tables need no page
            done = self.run_program("report", str(EXPERIMENTS / "allocation-audit"), "--out", "page.html", status=2)
        self.assertRegex(done.stdout, r"\| default pool \|.*\| default pool speed-up \|")

    def test_gives_each_entry_of_a_legend_its_own_look(self) -> None:
        folders = [str(EXPERIMENTS / name) for name in ("sort-workloads", "transform-variants")]
        with mock.patch.dict(os.environ, PATH=""):
            done = self.run_program("report", *folders, "--format", "json", "--out", "page.html", status=2)
        with mock.patch.object(sys, "path", [str(BIN.parent / "share/lockstep/python"), *sys.path]):
            from lockstep_plots.figures import charts_of, separate_panels

            studies = json.loads(done.stdout)["studies"]
            charts = [chart for study in studies for chart in itertools.islice(charts_of(study, separate_panels), 2)]
            # Too many rows to list by name, and too many lines for one legend.
            rows = [
                studies[0]["rows"][0] | {"values": [f"kind {kind}", str(size)]}
                for kind in range(15)
                for size in range(1, 15)
            ]
            figure = {"title": "Kinds", "shows": "ratio", "where": {}, "panels": [], "colour": "Kind"}
            crowded = studies[0] | {"axes": ["Kind", "Items"], "rows": rows, "figures": [figure]}
            crowded["comparisons"] = crowded["comparisons"][:1]
            parts = list(itertools.islice(charts_of(crowded, separate_panels), 2))
        self.assertEqual([label for chart in parts for label in chart.legend], [f"kind {kind}" for kind in range(15)])
        for chart in charts + parts:
            looks = [look.symbol for look in chart.legend.values()]
            self.assertEqual(len(set(looks)), len(looks), chart.title)

    def test_sums_every_recorded_study_up_in_one_line(self) -> None:
        with mock.patch.dict(os.environ, PATH=""):
            done = self.run_program("report", str(EXPERIMENTS), "--brief", "--out", "page.html", status=2)
        lines = done.stdout.splitlines()
        names = [file.name.removesuffix(".result.json") for file in EXPERIMENTS.glob("*/*.result.json")]
        self.assertLessEqual(len(lines), len(names) + 3)
        for name in names:
            self.assertEqual(sum(line.startswith(name + " ") for line in lines), 1, name)

    def test_keeps_names_as_text_in_a_figure(self) -> None:
        name = "__half \u6392\u5e8f $x$"
        self.write("a.result.json", part(1, 3000).replace('"theirs"', json.dumps(name + "\x01")))
        self.run_program("report", "a.result.json")
        images = [link for link in Page(self.folder / "report.html").links if link.startswith("data:image")]
        drawing = ElementTree.fromstring(base64.b64decode(images[1].split(",")[1]))
        self.assertIn(f"Speed-up over {name}", [text.strip() for text in drawing.itertext()])

    def test_names_what_keeps_the_page_from_being_written(self) -> None:
        self.write("a.result.json", part(1, 3000))
        self.write("plain", "")
        (self.folder / "page.html.tmp").mkdir()
        for page, cause in [("plain/page.html", "the folder plain"), ("page.html", "page.html.tmp")]:
            message = self.run_program("report", "a.result.json", "--out", page, status=2).stderr
            self.assertIn(cause, message)
            self.assertNotIn("matplotlib", message)

    def test_flags_a_missed_target_on_request(self) -> None:
        self.write_parts(*(part(seed, 6000) for seed in range(3)))
        self.run_program("merge", "parts", "--out", "whole")
        self.assertNotIn("target", self.run_program("report", "whole").stdout.lower())
        self.assertNotIn("target", "".join(Page(self.folder / "whole/report.html").texts).lower())
        judged = self.run_program("report", "whole", "--judge-targets", "--format", "csv", status=1)
        self.assertIn("The study's target is missed.", Page(self.folder / "whole/report.html").texts)
        lines = csv.DictReader(judged.stdout.splitlines())
        ratios = [(line["row"], float(line["value"])) for line in lines if line["figure"] == "ratio"]
        self.assertEqual(ratios, [(f"duel/Type={MARKUP}/Items=2^4", 1.5)] * 2)

    def test_refuses_parts_from_different_commits(self) -> None:
        self.write_parts(part(1, 3000), part(2, 3000, commit="def"))
        self.assertIn("the commit differs", self.run_program("merge", "parts", "--out", "whole", status=2).stderr)
        self.assertFalse((self.folder / "whole").exists())


class OnGpu(ProgramTest):
    program = "faulty_study"

    def rows(self, *arguments: str, status: int = 0) -> dict[str, dict]:
        summary = json.loads(self.run_program("study", "--format", "json", *arguments, status=status).stdout)
        return {row["values"][0]: row for row in summary["studies"][0]["rows"]}

    def test_gives_no_time_to_any_fault(self) -> None:
        rows = self.rows("--quick", "--benchmark_out=google.json", status=1)
        for fault, reason in [
            ("too large", "skipped: it does not fit"),
            ("idle", "wrong: not all sevens"),
            ("refuses", "failed: invalid argument"),
            ("trusts scratch", "wrong: not all sevens"),
            ("synchronises", "failed: it waits for the GPU"),
        ]:
            with self.subTest(fault):
                self.assertIn(reason, rows[fault]["no_time"]["suspect"])
                self.assertIsNone(rows[fault]["median_us"]["nvbench"]["suspect"])
        for sound in ["none", "may wait"]:
            self.assertGreater(rows[sound]["ratios"]["clean"]["speed-up"], 0)
        google = json.loads((self.folder / "google.faults.1.json").read_text())["benchmarks"][1]
        self.assertAlmostEqual(google["suspect/clean_us"], rows["none"]["median_us"]["clean"]["suspect"])

    def test_audit_names_the_call_that_waits(self) -> None:
        rows = self.rows("--quick", "--audit", "--filter", "none|may wait|allocates")
        steady = {fault: row["audits"]["suspect"].get("steady", {}) for fault, row in rows.items()}
        self.assertEqual(steady["none"], {})
        self.assertEqual(steady["may wait"], {"synchronisations": 8, "functions": ["cudaStreamSynchronize"]})
        # The device's own pool gives its memory back at every synchronisation.
        self.assertEqual(steady["allocates"], {"allocations": 8, "pool_requests": 8, "functions": ["a pool's growth"]})

    def test_resumes_with_what_is_lacking(self) -> None:
        self.assertEqual(list(self.rows("--filter", "none", "--processes", "1")), ["none"])
        rows = self.rows("--filter", "none|idle", "--processes", "2", "--resume", status=1)
        self.assertEqual({fault: row["processes"] for fault, row in rows.items()}, {"none": 2, "idle": 2})
        self.assertEqual(len(json.loads((self.folder / "results/faults.result.json").read_text())["runs"]), 3)


def has_gpu() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [BIN / "faulty_study", "study", "--quick", "--filter", "too large", "--out", folder]
        return b"timing needs a GPU" not in subprocess.run(command, capture_output=True).stderr


if __name__ == "__main__":
    if "OnGpu" in sys.argv and not has_gpu():
        print("Skipped: there is no GPU.")
        sys.exit(77)
    unittest.main()
