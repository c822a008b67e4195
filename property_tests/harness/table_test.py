"""lockstep table, on tables that NVBench printed and on what people make of them."""

import csv
import io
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
            "as CSV": re.sub(r" *\| *", ",", rendered),
            "with decimal commas": re.sub(r" *\| *", ";", re.sub(r"\.(\d+( .s|%))", r",\1", rendered)),
            "aligned by spaces": clean.replace("|", "  "),
            "rows left out": clean.replace("SLOW  |\n", "SLOW  |\n| ... | ... |\n"),
        }.items():
            with self.subTest(how):
                self.assertEqual(rows(text), rows(clean))

    def rows(self, text: str, status: int = 0) -> list[dict]:
        return self.listing("table", self.write("t", text), status=status)["rows"]

    def test_gives_no_verdict_without_a_noise(self) -> None:
        doubled = table(("a", 100, "????"))
        for text, status, why in [
            (re.sub(r"[12]\.00%", "inf", doubled), 0, "the noise is infinite"),
            (re.sub(r"[12]\.00%", "inf", doubled).replace("????", "SAME"), 1, "says SAME; the noise is infinite"),
            ("| T | Ref Time | Cmp Time |\n| a | 1.00 ms | 5.00 ms |", 0, "no noise"),
        ]:
            with self.subTest(why):
                (row,) = self.rows(text, status)
                self.assertEqual(row["verdict"], "UNSURE")
                self.assertIn(why, row["note"])

    def test_loses_no_table(self) -> None:
        first, second = table(("a", 0, "SAME")), table(("b", 30, "SLOW"))
        for other in [
            second.replace("Cmp", "PR"),
            second.replace("|", "\t"),
            second.replace("Ref T", "T").replace("Ref ", "Old ").replace("| Time", "| Old Time"),
        ]:
            self.assertEqual([row["verdict"] for row in self.rows(f"{first}\n{other}", 1)], ["SAME", "SLOW"])
        for other in [re.sub("Time|Noise| us", "", second), second.splitlines()[-1].replace("|", "")]:
            self.assertRegex(self.run_program("table", self.write("t", f"{first}\n{other}"), status=2).stderr, "line 5")
        one_run = "T\tSamples\tCPU Time\tNoise\tGPU Time\tNoise\na\t9x\t7.000 us\t1.00%\t3.000 us\t1.00%\n"
        listing = self.listing("table", self.write("t", f"{first}\n{one_run}"))
        self.assertEqual(len(listing["rows"]), 1)
        self.assertIn("The table in line 5 was not read", listing["notes"][-1])

    def test_gives_a_table_only_its_own_heading_and_gpu(self) -> None:
        rows = table(("a", 0, "SAME"))
        for between, heading in [("## On another card", "On another card"), ("And on another card:", "")]:
            found = self.rows(f"# scan\n\n## [0] A GPU\n\n{rows}\n{between}\n\n{rows}")
            self.assertEqual([(row["benchmark"], row["gpu"]) for row in found], [("scan", "A GPU"), (heading, "")])

    def test_keeps_the_text_of_an_axis(self) -> None:
        names = [r"\w+\.cu", "__nv_bfloat16__", "*x*", "1\u20134 \u00b5s", "> 8", 'a,"b"', ""]
        text = table(*((name, 0, "SAME") for name in names))
        self.assertEqual([row["axes"]["T"] for row in self.rows(text)], names)
        for delimiter in ",;\t":
            saved = io.StringIO()
            lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
            csv.writer(saved, delimiter=delimiter).writerows(lines)
            self.assertEqual([row["axes"]["T"] for row in self.rows(saved.getvalue())], names)

    def test_reads_every_display_of_the_robust_script(self) -> None:
        for header, row in [
            ("Ref | Ref Span | Cmp | Cmp Span | %C Diff", "2.410 ms | 0.4% | 2.651 ms | 0.3% | +10.0%"),
            (
                "Ref [Lo / Ce / Hi] | Cmp [Lo / Ce / Hi] | Reason",
                "2.4[05 / 10 / 15] ms | [2.646 / 2.651 / 2.754] ms | gap",
            ),
            ("Ref | Cmp", "2.410 ms [-5, +5] us | 2.651 ms [-5, +3] us"),
        ]:
            with self.subTest(header):
                skipped = re.sub(r"[^|]+", " n/a ", row)
                text = (
                    f"| N | {header} | Change | Status |\n| 1 | {row} | >= +9.6% | SLOW |\n| 2 | {skipped} | | ???? |"
                )
                slow, absent = self.rows(text, 1)
                self.assertEqual(
                    (slow["axes"], slow["ref_us"], slow["cmp_us"], slow["verdict"]), ({"N": "1"}, 2410, 2651, "SLOW")
                )
                self.assertEqual((absent["ref_us"], absent["note"][:7]), (None, "skipped"))
                self.assertIn("differs", self.rows(text.replace("SLOW", "FAST"), 1)[0]["note"])

    def test_takes_a_lower_rate_for_slower(self) -> None:
        for name, unit in [("BWUtil", "%"), ("BW", "GB/s")]:
            header = f"| N | Ref {name} | Ref Noise | Cmp {name} | Cmp Noise |\n"
            rows = "".join(
                f"| 1 | 60.00 {unit} | 1.00% | {rate} {unit} | 1.00% |\n" for rate in ["50.00", "60.10", "70.00"]
            )
            self.assertEqual([row["verdict"] for row in self.rows(header + rows, 1)], ["SLOW", "SAME", "FAST"])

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
            ("a\0b\0", "line 1: it is not text in UTF-8; it has a zero byte"),
        ]:
            with self.subTest(cause):
                self.assert_refused(f"bad.md: {cause}", "table", self.write("bad.md", text))

    def test_reads_utf_16_as_it_reads_utf_8(self) -> None:
        text = "Kernel\tN\tTime (\u00b5s)\r\n\u6392\u5e8f \U0001f680\t1024\t4.5\r\n"
        clean = self.listing("table", self.write("clean.txt", text))
        self.assertEqual([(row["axes"]["Kernel"], row["ref_us"]) for row in clean["rows"]], [(text[20:24], 4.5)])
        for encoding in ("utf-16-le", "utf-16-be", "utf-8"):
            (self.folder / "marked.txt").write_bytes(("\ufeff" + text).encode(encoding))
            self.assertEqual(self.listing("table", "marked.txt"), clean)
        (self.folder / "cut.txt").write_bytes(text.encode("utf-16")[:-1])
        self.assert_refused("cut.txt: line 2: it is not text in UTF-16", "table", "cut.txt")

    def test_reads_full_width_digits(self) -> None:
        wide = "12.5".translate({code: code + 0xFEE0 for code in range(33, 127)})
        (row,) = self.listing("table", self.write("t", f"N,Old (us),New (us)\n1024,{wide},10\n"))["rows"]
        self.assertEqual((row["ref_us"], row["cmp_us"]), (12.5, 10))

    def test_names_the_encoding_wherever_latin_1_appears(self) -> None:
        for line, text in [
            (1, "N,Time (\u00b5s)\n1024,4.5\n"),
            (2, "N,Time\n1024,4.5 \u00b5s\n"),
            (1, "Times in \u00b5s\n\nN,Ours\n1024,4.5\n"),
            (3, "N  Time\n1  4.5 us\n2\u00a0\u00a05.5 us\n"),
        ]:
            with self.subTest(text):
                (self.folder / "t").write_bytes(text.encode("cp1252"))
                cause = "it is not text in UTF-8; if the file is in Latin-1 or Windows-1252, save it as UTF-8"
                self.assert_refused(f"t: line {line}: {cause}", "table", "t")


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

    def test_reproduces_nothing_by_another_benchmark(self) -> None:
        same = table(("I32", 0, "SAME"))
        against = ["table", "t", "--against", self.measure(9000)]
        for text, cause, remedy in [
            (same.replace("| T |", "| Bins |"), "has no axis Bins", ["--where", "Bins=I32"]),
            ("# histogram\n" + same, 'is called "histogram"', ["--map", "histogram=duel"]),
            ("# histogram\n## Results\n" + same, 'is called "histogram"', ["--map", "histogram=duel"]),
            ("# radix sort\n\n## [0] x\n" + same, 'is called "radix sort"', ["--map", "radix sort=duel"]),
            ("# F64 histogram\n" + same, 'is called "F64 histogram"', ["--map", "F64 histogram="]),
            ("# I32 histogram\n" + same, 'is called "I32 histogram"', ["--map", "I32 histogram=duel"]),
            ("# Segmented duel\n" + same, 'is called "Segmented duel"', ["--map", "Segmented duel="]),
            ("# Results for 4096\n" + same, 'is called "Results for 4096"', ["--map", "Results for 4096="]),
            ("**Histogram**\n" + same, 'is called "Histogram"', ["--map", "Histogram="]),
            ("# duel\nduel-backward:\n" + same, 'is called "duel: duel-backward"', ["--map", "duel: duel-backward="]),
            ("## F64\n" + same, 'is called "F64"', ["--map", "F64=I32"]),
            ("# Histogram\n## [0] x\n" + same, 'is called "Histogram"', ["--map", "Histogram="]),
        ]:
            with self.subTest(cause):
                self.write("t", text)
                self.assert_refused(cause, *against)
                self.assertEqual(self.listing(*against, *remedy)["counts"]["reproduced"], 1)
        titles = ["base", "Results", "cub::Duel", "H100", "What we found", "4.2 Duel of int32 items on an RTX 4090"]
        for heading in [*titles, "Table 3: times in 2025, with CUDA 12.6 on an A100 80GB PCIe"]:
            listing = self.listing(*against[:1], self.write("t", f"# {heading}\n{same}"), *against[2:])
            self.assertEqual(listing["counts"]["reproduced"], 1)
            self.assertNotIn("GPU", " ".join(listing["notes"]))

    def test_reproduces_nothing_by_itself_or_from_figures_that_do_not_fit(self) -> None:
        against = ["table", self.write("t", table(("I32", 0, "SAME"))), "--against"]
        self.assert_refused("twice", *against, self.measure(9000), "--variants", "theirs", "theirs")
        self.assert_refused("the same run", *against, *[str(NVBENCH / "run1.json")] * 2)
        self.write("t", table(("I32", 0, "SAME")).replace("| 0.00%", "| 9.00%"))
        self.assertEqual(self.listing(*against, self.measure(9000))["rows"][0]["outcome"], "unsure")

    def test_matches_many_rows(self) -> None:
        document = json.loads(part(1, 9000))
        document["rows"] = [document["rows"][0] | {"values": [f"t{i}", "1"]} for i in range(5000)]
        self.write("t", table(*((f"t{i}", 0, "SAME") for i in range(5000))))
        rows = self.listing("table", "t", "--against", self.write("result", json.dumps(document)))["rows"]
        self.assertEqual([row["measured_axes"]["Type"] for row in rows], [row["axes"]["T"] for row in rows])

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
        self.assert_refused("the measurement has no axis OffsetT{ct}", *against)
        listing = self.listing(*against, "--map", "OffsetT=")
        self.assertIn("2 published rows match one measured row", listing["rows"][0]["why"])
        self.assertEqual(listing["counts"]["unsure"], len(listing["rows"]))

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
