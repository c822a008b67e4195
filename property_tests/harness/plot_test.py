"""lockstep plot. Most cases draw through the Python package directly, which saves starting matplotlib for each."""

import contextlib
import io
import json
import math
import struct
import sys
import unittest
from unittest import mock
from xml.etree import ElementTree

from program import BIN, EXPERIMENTS, MARKUP, ProgramTest, part

sys.path.insert(0, str(BIN.parent / "share/lockstep/python"))

from lockstep_plots import plot
from matplotlib.text import Text

# Microseconds in each of three processes, at 1,000 items. They grow with the size.
TIMES = {"naive": [100, 110, 121], "_tiled $x$": [50, 55, 60.5], "fused": [20, 22, 24.2]}


def result(types=("F32",), sizes=("1000", "4000", "2^14"), wrong_at=None, row_bytes=8) -> str:
    document = json.loads(part(1, 1000))
    document["runs"] = [document["runs"][0] | {"seed": seed} for seed in range(3)]
    document["platform"]["peak_bytes_per_second"] = 10**9
    pairs = [{"name": name, "baseline": "naive", "contender": name} for name in list(TIMES)[1:]]
    document["study"] |= {"variants": list(TIMES), "comparisons": pairs, "targets": [], "figures": []}
    document["rows"] = []
    for kind, size in ((kind, size) for kind in types for size in sizes):
        items = {"2^14": 16384}.get(size, int(size) if size.isdigit() else 1000)
        measurements = []
        for run in range(3):
            samples = {
                name: {"least": round(us[run] * items), "step": 1, "steps": [0] * 5} for name, us in TIMES.items()
            }
            variants = {name: {"host_ns": 1, "ns": {"nvbench": ns}} for name, ns in samples.items()}
            if size == wrong_at:
                variants["fused"] = {"outcome": "wrong", "reason": "item 3 is 0", "host_ns": 0, "ns": {}}
            measurements.append({"run": run, "variants": variants})
        row = {"values": [kind, size], "items": items, "bytes": row_bytes * items, "measurements": measurements}
        document["rows"].append(row)
    return json.dumps(document)


class Plots(ProgramTest):
    program = "scripted_program"

    def summary(self, text: str) -> str:
        self.write("a.result.json", text)
        with mock.patch.dict("os.environ", PATH=""):  # no page is needed
            return self.write("s.json", self.run_program("report", ".", "--format", "json", status=2).stdout)

    def draw(self, summary: str, *options: str, status: int = 0):
        """Returns the figure and what was said."""
        defaults = ["--shows=time", "--x=", "--cache=", "--width=3.3in", "--height="]
        words = ["plot", str(self.folder / summary), str(self.folder / "f.svg"), *defaults, *options]
        with (
            mock.patch.object(sys, "argv", words),
            mock.patch.object(plot, "render", wraps=plot.render) as render,
            contextlib.redirect_stderr(io.StringIO()) as said,
        ):
            self.assertEqual(plot.main(), status, said.getvalue())
        return render.call_args[0][0] if render.called else None, said.getvalue()

    def lines(self, axes, of_intervals: bool = False) -> list:
        marked = [line for line in axes.lines if line.get_marker() != "None"]
        return [line for line in marked if (line.get_gid() == "intervals") == of_intervals]

    def test_each_format_has_the_width_that_was_asked_for(self) -> None:
        self.write("a.result.json", result())
        self.run_program("plot", "a.result.json", "--out", "new folder/f.pdf")
        pdf = (self.folder / "new folder/f.pdf").read_bytes()
        self.assertRegex(pdf, rb"/MediaBox \[ 0 0 237\.6 ")
        self.assertNotIn(b"/Type3", pdf)

        self.run_program("plot", ".", "--width", "12.7cm", "--height", "2in", "--out", "f.png")
        self.assertEqual(struct.unpack(">2I", (self.folder / "f.png").read_bytes()[16:24]), (1500, 600))

        self.run_program("plot", ".", "--shows", "speed-up", "--baseline", "fused", "--out", "f.svg")
        drawing = ElementTree.parse(self.folder / "f.svg").getroot()
        self.assertEqual(drawing.get("width"), "237.6pt")
        self.assertLessEqual({"Speed-up over fused", "naive", "_tiled $x$"}, set(drawing.itertext()))

    def test_draws_each_quantity_with_its_interval(self) -> None:
        summary = self.summary(result())
        # Student's t for three processes that lie a factor of 1.1 apart.
        spread = math.exp(4.3027 * math.log(1.1) / math.sqrt(3))
        for shows, first_point, factor in ("time", 110, spread), ("bandwidth", 8 / 110, spread), ("speed-up", 2, 1):
            with self.subTest(shows):
                [axes] = self.draw(summary, f"--shows={shows}")[0].axes
                line, interval = self.lines(axes)[0], self.lines(axes, of_intervals=True)[0]
                self.assertEqual(list(line.get_xdata()), [1000, 4000, 16384])
                seen = [line.get_ydata()[0], *interval.get_ydata()[:2]]
                for value, expected in zip(seen, (1, 1 / factor, factor), strict=True):
                    self.assertAlmostEqual(value / first_point, expected, places=3)

    def test_lines_differ_without_colour_and_all_text_fits(self) -> None:
        recorded = self.summary((EXPERIMENTS / "transform-variants/transform-variants.result.json").read_text())
        first_row = json.loads((self.folder / recorded).read_text())["studies"][0]["rows"][0]["values"]
        figure, _ = self.draw(recorded, f"--where=Function={first_row[0]}", f"--where=Type={first_row[1]}")
        for axes in figure.axes:
            lines = self.lines(axes)
            self.assertGreater(len(lines), 4)
            self.assertEqual(
                len({(line.get_marker(), line.get_markerfacecolor() == "none") for line in lines}), len(lines)
            )
        self.assertGreaterEqual(min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()), 7)
        drawn = figure.get_tightbbox()
        self.assertTrue(drawn.x0 >= 0 and drawn.x1 <= 3.3 and drawn.y0 >= 0 and drawn.y1 <= figure.get_figheight())

    def test_other_axes_become_panels_or_lines_or_named_rows(self) -> None:
        summary = self.summary(result(types=("F32", "a=b, c", MARKUP)))
        figure, _ = self.draw(summary)
        self.assertEqual([axes.get_title().replace("\n", " ") for axes in figure.axes][:2], ["F32", "a=b, c"])
        figure, _ = self.draw(summary, "--variant=fused", "--where=Type=F32", "--where=Type=a=b, c")
        self.assertEqual([text.get_text() for text in figure.legends[0].get_texts()], ["F32", "a=b, c"])
        figure, _ = self.draw(summary, "--where=Items=16384")
        self.assertEqual([text.get_text() for text in figure.axes[0].get_yticklabels()][:2], ["F32", "a=b, c"])

    def test_a_wrong_variant_leaves_a_gap_and_is_flagged(self) -> None:
        figure, said = self.draw(self.summary(result(wrong_at="4000")), status=1)
        self.assertEqual(said, "fused is not drawn on 1 of 3 rows (wrong: item 3 is 0)\n")
        self.assertEqual([math.isnan(y) for y in self.lines(figure.axes[0])[2].get_ydata()], [False, True, False])

    def test_names_what_is_wrong_with_a_request(self) -> None:
        summary = self.summary(result(types=[f"T{number}" for number in range(40)], row_bytes=0))
        for option, cause in [
            ("--where=Kind=F32", "The axes are: Type; Items"),
            ("--where=Items=7", "The values are: 1000; 4000; 2^14"),
            ("--x=Size", "no such axis"),
            ("--shows=bandwidth", "needs each row's bytes"),
            ("--shows=flops", "need each row's FLOPs"),
            ("--cache=hot", "It has: nvbench"),
            ("--width=3.3", "a number and a unit"),
            ("--width=0in", "from 1.5in"),
            ("--shows=time", "Choose fewer, with --where Type=T0 (one of 40)"),
        ]:
            with self.subTest(option):
                self.assertIn(cause, self.draw(summary, option, status=2)[1])
        self.assertFalse((self.folder / "f.svg").exists())
        self.assert_refused("The variants are: naive;", "plot", ".", "--variant", "x", "--out", "f.pdf")
        self.assert_refused("a figure shows one", "plot", str(EXPERIMENTS), "--out", "f.pdf")

    def test_replaces_only_its_own_figure(self) -> None:
        text = result()
        self.write("a.result.json", text)
        self.assert_refused("must end in .pdf", "plot", ".", "--out", "a.result.json")
        self.assertEqual((self.folder / "a.result.json").read_text(), text)

        paper = "%PDF-1.5\nA paper that includes a figure by lockstep plot"
        self.write("f.pdf", paper)
        for _ in range(2):
            self.run_program("plot", ".", "--out", "f.pdf")
        self.assertEqual(sorted(path.name for path in self.folder.glob("*.pdf")), ["f.1.pdf", "f.pdf"])
        self.assertEqual((self.folder / "f.1.pdf").read_text(), paper)


if __name__ == "__main__":
    unittest.main()
