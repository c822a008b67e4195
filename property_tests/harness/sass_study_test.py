"""Studies that read machine code: how they run in parts, and what the two real ones find."""

import csv
import json
import unittest

from program import ProgramTest


class InParts(ProgramTest):
    program = "scripted_program"

    def setUp(self) -> None:
        super().setUp()
        (self.folder / "headers").mkdir()
        self.write("headers/body.h", "#define BODY\n")

    def test_parts_resume_and_merge(self) -> None:
        self.run_program("study", "cubins", "--filter", "first", "--out", "early")
        cubin = self.folder / "early/cubins.builds/first.cubin"
        built = cubin.stat().st_mtime_ns
        self.run_program("study", "cubins", "--filter", "second", "--out", "late")
        self.run_program("merge", "early", "late", "late", "--out", "merged")
        merged = json.loads((self.folder / "merged/cubins.result.json").read_text())["code"]
        self.assertEqual(merged["tables"][0]["lines"], [["first", "identical"], ["second", "identical"]])
        self.assertEqual(merged["answer"], ["They were compiled."])

        resumed = self.listing("study", "cubins", "--filter", "first|second", "--out", "early", "--resume")
        self.assertEqual(resumed["studies"][0]["tables"], merged["tables"])
        self.assertIn("Nothing was timed", resumed["studies"][0]["recorded"])
        self.assertEqual(resumed["studies"][0]["notes"], [])
        self.assertEqual(cubin.stat().st_mtime_ns, built)
        self.assertIn("<td>identical</td>", (self.folder / "early/report.html").read_text())

        # Without --resume, no finding is taken over.
        printed = self.run_program("study", "cubins", "--filter", "first", "--out", "early", "--format", "csv").stdout
        self.assertEqual([line["note"] for line in csv.DictReader(printed.splitlines())], ["first", "identical"])

        # A change to a header is not served from the cache.
        self.write("headers/body.h", "#define BODY *out = 1;\n")
        changed = self.listing("study", "cubins", "--filter", "first")["studies"][0]
        self.assertEqual(changed["tables"][0]["lines"], [["first", "changed"]])

    def test_a_missing_include_folder_is_named(self) -> None:
        (self.folder / "headers").rename(self.folder / "elsewhere")
        self.assert_refused("there is no include folder headers", "study", "cubins", "--filter", "first")

    def test_a_source_that_does_not_compile_is_an_error(self) -> None:
        self.assert_refused("#error on purpose", "study", "cubins", "--filter", "broken")


class RealStudies(ProgramTest):
    def table_of(self, study: str, title: str) -> list[dict]:
        found = self.listing("study", study, "--quick")["studies"][0]
        table = next(table for table in found["tables"] if table["title"] == title)
        return [dict(zip(table["header"], line, strict=True)) for line in table["lines"]]

    def test_deferred_sass(self) -> None:
        lines = self.table_of("deferred-sass", "The kernel that reads the input")
        ours = {line["Count"]: line for line in lines if line["Library"] == "lockstep"}
        self.assertEqual(ours["deferred 64-bit"]["Grade"], "identical, against immediate")
        without = ours["immediate only"]
        self.assertLess(int(without["Instructions"]), int(ours["immediate"]["Instructions"]))

    def test_shuffle_sass(self) -> None:
        lines = self.table_of("shuffle-sass", "Each kernel")
        self.assertTrue(any(line["Shuffles"] != "0" for line in lines))
        self.assertFalse({"added", "removed"} & {line["Grade"] for line in lines})


if __name__ == "__main__":
    unittest.main()
