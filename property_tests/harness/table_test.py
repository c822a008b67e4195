"""lockstep table, on tables that NVBench printed and on what people make of them."""

import json
import re
import subprocess
import unittest

from program import BIN, EXPERIMENTS, NVBENCH, ProgramTest, part

PUBLISHED = EXPERIMENTS / "deferred-reduce/published-h200.md"
HEADER = "| T | Ref Time | Ref Noise | Cmp Time | Cmp Noise | Diff | %Diff | Status |\n" + "|---" * 8 + "|\n"


def table(*changes: tuple[str, float, str], reference: float = 100) -> str:
    """Rows of a type, a change in percent and a status. The noise is 1%."""
    return HEADER + "".join(
        f"| {name} | {reference:.3f} us | 1.00% | {reference * (1 + change / 100):.3f} us | 2.00% "
        f"| {reference * change / 100:.3f} us | {change:.2f}% | {status} |\n"
        for name, change, status in changes
    )


class Rederiving(ProgramTest):
    def test_agrees_with_every_published_row(self) -> None:
        listing = self.listing("table", str(PUBLISHED), status=1)
        self.assertEqual(listing["counts"], {"FAST": 3, "SAME": 37, "SLOW": 128, "UNSURE": 0})
        self.assertEqual([row["verdict"] for row in listing["rows"]], [row["printed"] for row in listing["rows"]])
        self.assertEqual(listing["notes"], ["The numbers agree with 168 of 168 printed verdicts."])
        ties = [row["axes"] for row in listing["rows"] if "tie" in row["note"]]
        self.assertIn({"T{ct}": "F64", "OffsetT{ct}": "I64", "Elements{io}": "2^20"}, ties)

    def test_derives_the_verdicts_and_does_not_copy_them(self) -> None:
        expected = [row["verdict"] for row in self.listing("table", str(PUBLISHED), status=1)["rows"]]
        bare = re.sub(r"(?m)[^|\n]*\|$", "", PUBLISHED.read_text())
        rows = self.listing("table", self.write("bare.md", bare), status=1)["rows"]
        self.assertEqual({row["printed"] for row in rows}, {""})
        for row, said in zip(rows, expected, strict=True):
            self.assertEqual(row["verdict"], "UNSURE" if "tie" in row["note"] else said)
        self.assertLess(sum("tie" in row["note"] for row in rows), 4)

    def test_flags_a_row_that_its_numbers_do_not_bear_out(self) -> None:
        sound = table(("a", 0.5, "SAME"), ("b", 1, "SAME"), ("c", -1, "FAST"), ("d", -3, "FAIL"), ("e", 0, "PASS"))
        self.assertEqual(self.listing("table", self.write("t", sound))["counts"]["FAST"], 2)
        row = self.listing("table", self.write("t", table(("a", 0.98, "FAST"))), status=1)["rows"][0]
        self.assertEqual((row["verdict"], row["note"]), ("SAME", "differs: line 3 says FAST"))
        doctored = table(("a", 9, "SAME")).replace("9.00%", "0.90%")
        self.assertIn("do not fit", self.listing("table", self.write("t", doctored), status=1)["rows"][0]["note"])

    def test_reads_both_of_nvbenchs_scripts(self) -> None:
        for name, status in [("run1-vs-run2.md", 1), ("run1-vs-run2.robust.md", 0)]:
            listing = self.listing("table", str(NVBENCH / name), status=status)
            self.assertIn("48 of 48", listing["notes"][0])
            self.assertEqual(listing["rows"][-1]["ref_us"], 1101)
        doctored = (NVBENCH / "run1-vs-run2.robust.md").read_text().replace("SAME  |", "FAST  |")
        self.assertIn("18 of 48", self.listing("table", self.write("t", doctored), status=1)["notes"][0])

    def test_reads_a_table_however_it_was_pasted(self) -> None:
        def rows(text: str) -> list[dict]:
            return [row | {"line": 0} for row in self.listing("table", self.write("t", text), status=1)["rows"]]

        clean = (NVBENCH / "run1-vs-run2.md").read_text()
        other_table = "\n| Name | Time | Share |\n|---|---|---|\n| a | 3 us | 4% |\n\n"
        rendered = re.sub(r"(?m)^\|-.*\n|^#+ |^\| *| *\|$", "", clean)
        for how, text in {
            "Windows": "\ufeff" + clean.replace("\n", "\r\n"),
            "prose": f"Hi! Either a | b, 3 us.\n{other_table}<details>\n```\n{clean}```\n</details>{other_table}Bye",
            "prose next to a row": clean.replace("|\n\n", "|\nSee a | b above.\n"),
            "quoted": re.sub(r"(?m)^", "> ", clean),
            "indented and spaced": clean.replace("\n", "\n\n    "),
            "colours": re.sub(r". (FAST|SLOW|SAME)", "\x1b[1;31m\\1\x1b[39m", clean),
            "only emoji": re.sub(r" (FAST|SLOW|SAME)", "", clean),
            "bold": re.sub(r"(SLOW|4\.28%|I8)", r"**\1**", clean),
            "typography": clean.replace(" us", "\u00a0\u00b5s").replace(" -0", " \u22120"),
            "units": re.sub(r"(\d+)\.(\d{3}) us", r"\1\2 ns", clean),
            "no outer bars": re.sub(r"(?m)^\||\|$", "", clean),
            "from a rendered page": re.sub(r" *\| *", "\t", rendered),
            "a diff": re.sub(r"(?m)^(\|.*SLOW)", r"- \1", clean),
            "rows left out": clean.replace("SLOW  |\n", "SLOW  |\n| ... | ... |\n"),
        }.items():
            with self.subTest(how):
                self.assertEqual(rows(text), rows(clean))

    def test_reads_standard_input_and_keeps_names_as_text(self) -> None:
        text = table(("=1+1 <b>\\|", 0, "SAME"))
        for form, shown in [("markdown", r"| =1+1 \<b\>\| |"), ("csv", ",T==1+1 <b>|,")]:
            command = [BIN / self.program, "table", "-", "--format", form]
            self.assertIn(shown, subprocess.run(command, input=text, capture_output=True, text=True).stdout)

    def test_names_the_line_that_it_cannot_read(self) -> None:
        good = table(("a", 0, "SAME"), ("b", 5, "SLOW"))
        for text, cause in [
            ("", "it is empty"),
            ("Just prose.", "it holds no row of an NVBench comparison"),
            (HEADER, "it holds no row"),
            (good[:-30], "line 4: the row has 5 cells, and its header 8"),
            (good[:-5], 'line 4: Status is "SL"'),
            (good.replace("105.000 us", "105,000 us"), 'line 4: Cmp Time is "105,000 us"'),
            (good.replace("105.000 us", "105.000"), 'line 4: Cmp Time is "105.000"'),
            (good.removeprefix(HEADER), "line 1: the row has no header"),
            ("a\0b\0", "it is not text in UTF-8"),
        ]:
            with self.subTest(cause):
                self.assert_refused(f"bad.md: {cause}", "table", self.write("bad.md", text))


class Against(ProgramTest):
    def measure(self, ns: int) -> str:
        """Three processes, in which I32 takes 9 us and then `ns`."""
        parts = []
        for seed in range(3):
            document = json.loads(part(seed, ns + seed))
            document["rows"][0]["values"][0] = "I32"
            parts.append(self.write(f"part{seed}", json.dumps(document)))
        self.run_program("merge", *parts, "--out", ".")
        return "duel.result.json"

    def test_calls_each_row_by_its_ratio(self) -> None:
        for published, status, measured_ns, outcome in [
            (50, "SLOW", 13_800, "reproduced"),
            (0.5, "SAME", 9_000, "reproduced"),
            (50, "SLOW", 10_000, "same direction"),
            (-50, "FAST", 8_000, "same direction"),
            (50, "SLOW", 8_000, "contradicted"),
            (50, "SLOW", 8_999, "contradicted"),
            (0.5, "SAME", 18_000, "contradicted"),
            (2.5, "SLOW", 8_990, "unsure"),
        ]:
            with self.subTest((published, measured_ns)):
                self.write("t", "## [0] Another GPU\n" + table(("I32", published, status), ("I8", 0, "SAME")))
                against = ["table", "t", "--against", self.measure(measured_ns)]
                listing = self.listing(*against, status=int(outcome == "contradicted"))
                self.assertEqual([row["outcome"] for row in listing["rows"]], [outcome, "unsure"])
                self.assertEqual("the published run allows" in listing["rows"][0]["why"], outcome == "contradicted")
                self.assertEqual(listing["rows"][1]["why"], "not measured")
                self.assertIn("Published on Another GPU. Measured on x", listing["notes"][0])

    def test_maps_other_names(self) -> None:
        self.write("t", table(("int", 100, "SLOW")).replace("| T |", "| Key{ct} |"))
        against = ["table", "t", "--against", self.measure(18_000)]
        self.assert_refused("no published row matches", *against)
        self.assert_refused("it has no '='", *against, "--map", "Key")
        listing = self.listing(*against, "--map", "Key=Type", "--map", "int=I32")
        self.assertEqual(listing["counts"]["reproduced"], 1)

    def test_matches_the_recorded_study_row_for_row(self) -> None:
        recorded = str(PUBLISHED.with_name("deferred-reduce.result.json"))
        command = [BIN / self.program, "table", PUBLISHED, "--against", recorded, "--format", "json"]
        listing = json.loads(subprocess.run(command, capture_output=True).stdout)
        self.assertEqual(sum(row["measured_ratio"] is not None for row in listing["rows"]), 168)
        self.assertIn('"CUB deferred" over "CUB"', listing["notes"][0])
        self.assert_refused("--variants must", "table", str(PUBLISHED), "--against", recorded, "--variants", "CUB", "x")

    def test_takes_a_pair_of_nvbench_files(self) -> None:
        pair = [str(NVBENCH / "run1.json"), str(NVBENCH / "deferred.json")]
        against = ["table", str(PUBLISHED), "--against", *pair, "--map", "run_to_run=reduce"]
        # The measurement does not say which width of count it has.
        listing = self.listing(*against)
        self.assertIn("2 published rows match one measured row", listing["rows"][0]["why"])
        self.assertEqual(listing["counts"]["unsure"], len(listing["rows"]))
        self.assertIn("without OffsetT{ct}", listing["notes"][1])

        listing = self.listing(*against, "--where", "OffsetT=I32")
        judged = [row for row in listing["rows"] if row["measured_ratio"] is not None]
        self.assertEqual({row["axes"]["OffsetT{ct}"] for row in judged}, {"I32"})
        first = listing["rows"][0]
        self.assertEqual((round(first["measured_ratio"], 3), first["outcome"]), (2.643, "reproduced"))
        self.assertEqual({row["why"] for row in listing["rows"][112:]}, {"not measured"})
        self.assert_refused("no published row matches", *against, "--where", "Offset=I32")
        self.assert_refused("holds one side only", "table", str(PUBLISHED), "--against", pair[0])

    def test_does_not_choose_among_several_rows(self) -> None:
        self.write("t", table(("I32", 15, "SLOW")))
        against = ["table", "t", "--against", str(NVBENCH / "run1.json"), str(NVBENCH / "deferred.json")]
        self.assertIn("2 measured rows match", self.listing(*against)["rows"][0]["why"])
        self.assertEqual(self.listing(*against, "--where", "Elements=1048576")["rows"][0]["outcome"], "reproduced")


if __name__ == "__main__":
    unittest.main()
