"""lockstep table, on any table of times, rates or speed-ups. All figures are invented."""

import json
import unittest

from program import NVBENCH, ProgramTest, part

# Each says that at 2^20 items "peer" takes 40 us and "mine" 20 us, or as much in another measure.
TIMES = {
    "by lines": "| Kernel | Items | Time (us) |\n|-|-|-|\n| peer | 2^20 | 40.0 |\n| mine | 2^20 | 20.0 |",
    "by columns": "| N | mine (ms) | peer (ms) | Speed-up |\n|-|-|-|-|\n| 1,048,576 | **0.0200** | 0.0400 | 2.00x |",
    "a column for each size": "Times in us\n\nKernel,1M,4M\npeer,40.0,n/a\nmine,20.0,n/a\n",
    "units in a second line": "Elements\tpeer\tmine\n\t(ns)\t(ns)\n1048576\t40,000.0\t20,000.0\n",
    "decimal commas": "Items;peer_time_us;mine_time_us;Notes\n1 048 576;40,0;20,0;warm\n",
    "spreads": "N        Before          After\n2**20    40.0 ± 0.3 µs   20.0 µs (2.0\u00d7)\n",
    "units in brackets": "| N | peer (us) | mine (us) |\n|-|-|-|\n| 2^20 | 0.0400 (ms) | 0.0200 (ms) |",
    "marks": "| N | peer | mine |\n|-|-|-|\n| 2^20 | 40.0 us\u2020 | \u26a1\ufe0f **20.0 us** \U0001f680 |",
    "a figure struck out": "| N | peer | mine |\n|-|-|-|\n| 2^20 | 40.0 us | ~~30.0 us~~ 20.0 us |",
    "LaTeX's scripts": r"""\begin{tabular}{lrr} N & peer (us) & mine (us) \\
        $2^{20}$ & $40.0_{\pm 0.4}$ & 20.0$^{\dagger}$ \end{tabular}""",
    "Google's names": "Benchmark Time CPU Iterations\n"
    "BM_Mine/1048576 20.0 us 41.0 us 9\nBM_peer/1048576 40.0 us 61.0 us 9\n",
    "from pandas": "Times in us:\n           N  peer  mine\n0  1048576.0  40.0  20.0\n",
    "from Triton": "Times in us\n\n      N  peer  mine\n0  1048576.0  40.0  20.0\n"
    "1  5.0  1.0  1.0\n..  ...  ...  ...\n9  7.0  1.0  1.0\n\n[10 rows x 3 columns]\n",
    "from Triton, without its indentation": "Times in us\nN  peer  mine\n0  1048576.0  40.0  20.0\n",
    "from a pivot table": "impl     mine  peer\nN\n1048576  20.0  40.0\n\nTimes in us\n",
    "a log of labelled lines": "Before:\nN 1048576 | time 40.0 us\nN       5 | time 1.0 us\n\n"
    "After:\nN=1048576, time: 20.0 us\nN=5, time: 1.0 us\n",
    "units in columns of their own": "| Size | peer | | mine | |\n|-|-|-|-|-|\n| 1M | 0.0400 | ms | 20.0 | us |",
    "units spelt with a hyphen": "N,peer (micro-seconds),mine (micro-seconds),Speedup\n2^20,40.0,20.0,2.00\n",
    "Google's lines alone": "peer/1048576 40.0 us 61.0 us 9\nmine/1048576 20.0 us 41.0 us 9\n",
    "from PyTorch, on more threads": "[---- duel ----]\n       |  peer  |  mine\n12 threads: ------\n"
    "  2^20  |  40.0  |  20.0\n\nTimes are in microseconds (us).\n",
    "from PyTorch": "[---- duel ----]\n       |  peer  |  mine\n1 threads: ------\n"
    "  2^20  |  40.0  |  20.0\n\nTimes are in microseconds (us).\n",
    "from Google's compare.py": """Times in ns
        Benchmark                      Time       CPU    Time Old    Time New    CPU Old    CPU New
        -------------------------------------------------------------------------------------------
        duel/1048576/manual_time    -0.5000   -0.3279       40000       20000      61000      41000
        OVERALL_GEOMEAN             -0.5000   -0.3279           0           0          0          0""",
    "numbered rows": "# Source: a blog\n#,N,peer\uff08us\uff09,mine (us)\n1,2^20,40.0,20.0\n",
    "merged cells": "| Items | Kernel | Time |\n|-|-|-|\n| 2²⁰ | peer | 40.0us |\n| | mine | 0.0200 ms |",
    "a table for each run": "Before:\n\nN,Time\n2^20,40.0 us\n\nAfter:\n\nN,Time\n2^20,20.0 us\n",
    "LaTeX": r"""\begin{table}
        \begin{tabular}{@{}lrr@{}} \toprule
          \multirow{2}{*}{Items} & \multicolumn{2}{c}{Time ($\mu$s)} \\ \cmidrule(lr){2-3}
          & peer~\cite{them} & \textsc{mine} \\ \midrule
          % $2^{10}$ & 1.0 & 1.0 \\
          $2^{20}$ & $40.0 \pm 0.1$ &
            \textbf{20.0} \\ \bottomrule
        \end{tabular} \end{table}""",
    "LaTeX with a caption": r"""\begin{table}\begin{tabular}{l|rr}
          $n$ & peer & mine \\ \hline 1{,}048{,}576 & $4.00 \times 10^{-2}$ & 0.0200
        \end{tabular}
        \caption{Run time in milliseconds.}\end{table}""",
    "HTML": "<table><tr><th>N<th>peer</th><th>mine</th></tr>\n<tr><td>2<sup>20</sup><td>40.0 us<td>20.0 us</table>",
    "Google's console": """Run on (2 X 3000 MHz CPU s)
        Load Average: 0.10, 0.20, 0.30
        ------------------------------------------------------------------------
        Benchmark                       Time        CPU   Iterations UserCounters...
        ------------------------------------------------------------------------
        peer/1048576/manual_time        39.0 us     61.0 us     900 bytes_per_second=1G/s
        peer/1048576/manual_time        41.0 us     61.0 us     900 bytes_per_second=1G/s
        peer/1048576/manual_time_mean   40.0 us     61.0 us       2
        peer/1048576/manual_time_stddev 1.41 us    0.000 us       2
        peer/1048576/manual_time_cv     3.54 %      0.00 %        2
        mine/1048576/manual_time       20000 ns    41000 ns    1800""",
    "CCCL's script": "### cub.bench.duel.base\n\n#### CTK 13 on a card\n\n"
    "| Elements{io}[pow2] | NoiseRef | MeanRef | NoiseCmp | MeanCmp | Diff | FDiff |\n"
    "| 20 | 0.5 | 4.000e-05 | 0.5 | 2.000e-05 | -2.000e-05 | -50.0 |",
    "arrows in the header": "N,peer (us) \u2193,mine (us) \u2193\n2^20,40.0,20.0\n",
    "units in square brackets": "N,peer,mine,Speedup\n,[us],[us],\n2^20,40.0,20.0,2.00\n,,Average,2.00\n",
    "the axis above its sizes": r"""\begin{table}\caption{Time (us), with speed-ups in parentheses}
        \begin{tabular}{lrrr} & \multicolumn{3}{c}{$N$} \\ Code & 1M & 4M & Avg. \\
        peer & 40.0 & 9.0 & 9.0 \\ mine & 20.0 (2x) & 9.0 & 9.0 \end{tabular}\end{table}""",
    "a line for each quantity": "Size,1M,4M\npeer (ms),0.0400,n/a\nmine (us),20.0,n/a\nSpeed-up,2.00,n/a\n",
    "named sizes": "Time (us),N=2^20,N=5\npeer,40.0,n/a\nmine,20.0,n/a\n",
    "arrows": "| N | Time |\n|-|-|\n| 2^20 | 40.0 \u2192 20.0 us (2x) |",
    "a time and a rate": "N,peer,mine\n2^20,40.0 us / 209 GB/s,20.0 us / 419 GB/s\n",
    "merged cells in the header": "\tTime (us)\t\tGB/s\t\nN\tpeer\tmine\tpeer\tmine\n2^20\t40.0\t20.0\t1.0\t1.0\n",
    "a power of ten in the unit": "N,peer (\u00d710\u207b\u2076 s),mine (10^-3 s)\n2^20,40.0,0.0200\n",
    "capitals": "N,PEER (\u039cS),MINE (\u039cS)\n2^20,40.0,20.0\n",
    "points for thousands": "N;peer (ns);mine (ns)\n1.048.576;40.000,0;20.000,0\n",
    "a caption below": "N,peer,mine\n2^20,40.0,20.0\n\nTable 1: Time in us.\n",
    "from a PDF": "Time in us\nMethod 1M 4M\npeer [12] 40.0 -\nMine (ours) 20.0 -\n",
    "links and tags": "| Code | N | us |\n|-|-|-|\n| [peer](a.cu) | 2^20 | __40.0__ |\n"
    "| <b>mine</b> | 2^20 | <b>20.0</b><br>[2x] |",
    "formulas": r"$N$,peer ($\mu s$),mine ($\mu s$)" "\n" r"$2^{20}$,$40.0 \pm 0.1$,$\mathbf{20.0}$",
    "LaTeX's rows alone": "N & peer (us) & mine (us) \\\\ \\hline\n$2^{20}$ & 40.0 & 20.0 \\\\\nSee above.",
    "HTML with spans": "<table><tr><th rowspan=2>N<th rowspan=2>Code<th colspan=2>Time (&mu;s)<tr><th>mean<th>max"
    "<tr><td rowspan=2>2^20<td>peer<td>40.0<td>50.0<tr><td>mine<td>20.0<td>50.0</table>",
}
RATES = {
    "bandwidth": "N,peer GB/s,mine GB/s\n2^20,209.7,419.4\n",
    "binary bandwidth": "N,peer,mine\n2^20,195.3 GiB/s,0.3815 TiB/s\n",
    "FLOP/s": "N,peer TFLOPS,mine TFLOPS\n2^20,1.50,3.00\n",
    "items": "N,peer (M keys/s),mine (M keys/s)\n2^20,26214,52429\n",
    "items in words": "Table 1: Billions of keys/s\n\nN,peer,mine\n2^20,26.21,52.43\n",
    "a title with the unit": "<table><tr><th colspan=3>Throughput (GB/s)<tr><th>N<th>peer<th>mine"
    "<tr><td>2^20<td>209.7<td>419.4</table>",
    "share of the peak": "| Kernel | N | % of peak |\n|-|-|-|\n| peer | 2^20 | 20.97 |\n| mine | 2^20 | 41.94 |",
}
RATIOS = {
    "a speed-up": "| N | Speedup |\n|-|-|\n| 2^20 | 2.00 |",
    "a speed-up over a variant": "| N | Speed-up vs peer |\n|-|-|\n| 2^20 | 2.00\u00d7 |",
    "a baseline in words": "Code,N,Speedup\npeer,2^20,baseline\nmine,2^20,x2.00\n",
    "a column for the baseline": "Speed-up over peer\n\nN,peer,mine\n2^20,1.00,2.00\n",
    "a slowdown": "N,Slowdown\n2^20,0.500x\n",
    "a ratio in words": "N,Result\n2^20,2.00x faster\n",
    "words against the header": "N,Slowdown\n2^20,2.00x (faster)\n",
}


class Published(ProgramTest):
    def measure(self, peer_ns: int = 40_000, mine_ns: int = 20_000) -> str:
        """Three processes on 2^20 items of 8 bytes and 60 million FLOPs, where the peak is 1 TB/s."""
        document = json.loads(part(0, 1))
        pair = {"name": "speed-up", "baseline": "peer", "contender": "mine"}
        document["study"] |= {"axes": ["Items"], "variants": ["peer", "mine"], "comparisons": [pair]}
        document["study"] |= {"targets": [], "figures": []}
        document["platform"]["peak_bytes_per_second"] = 10**12
        document["runs"] = [document["runs"][0] | {"seed": seed} for seed in range(3)]
        measurements = [
            {
                "run": run,
                "variants": {
                    name: {"host_ns": 1, "ns": {"nvbench": {"least": ns + run - 1, "step": 1, "steps": [0] * 5}}}
                    for name, ns in [("peer", peer_ns), ("mine", mine_ns)]
                },
            }
            for run in range(3)
        ]
        document["rows"] = [{"values": ["2^20"], "items": 2**20, "bytes": 2**23, "measurements": measurements}]
        document["rows"][0]["flops"] = 6e7
        return self.write("result", json.dumps(document))

    def first(self, text: str, *options: str, times: tuple[int, ...] = (), status: int = 0) -> dict:
        arguments = ["table", self.write("t", text), "--against", self.measure(*times), *options]
        return self.listing(*arguments, status=status)["rows"][0]

    def test_reads_the_ratio_in_any_form(self) -> None:
        for form, text in (TIMES | RATES | RATIOS).items():
            with self.subTest(form):
                row = self.first(text)
                self.assertEqual(
                    (row["ref_variant"], row["cmp_variant"], row["outcome"]), ("peer", "mine", "reproduced")
                )
                self.assertAlmostEqual(row["published_ratio"], 0.5, places=2)
                self.assertEqual(self.first(text, times=(20_000, 40_000), status=1)["outcome"], "contradicted")

    def test_judges_the_values_on_request(self) -> None:
        for form, text in (TIMES | RATES).items():
            with self.subTest(form):
                row = self.first(text, "--absolute")
                self.assertEqual(row["outcome"], "reproduced")
                self.assertAlmostEqual(row["measured_cmp"] / row["published_cmp"], 1, places=3)
                slower = (60_000, 30_000)
                self.assertEqual(self.first(text, times=slower)["outcome"], "reproduced")
                self.assertEqual(self.first(text, "--absolute", times=slower, status=1)["outcome"], "contradicted")
        for text in RATIOS.values():
            self.assertEqual(self.first(text, "--absolute")["outcome"], "unsure")

    def test_judges_one_run_once_its_variant_is_known(self) -> None:
        for text in [
            "Benchmark Time CPU Iterations\nduel/1048576/manual_time 20.0 us 33.0 us 50\n",
            "name,iterations,real_time,cpu_time,time_unit\nduel/n:1048576,50,20000,33000,ns\n",
            "| Elements | Samples | CPU Time | Noise | GPU Time | Noise | Elem/s |\n|-|-|-|-|-|-|-|\n"
            "| 2^20 = 1048576 | 50x | 33.000 us | 9.00% | 20.000 us | 1.00% | 52.429G |",
        ]:
            with self.subTest(text):
                row = self.first(text, "--absolute")
                self.assertEqual((row["published_ref"], row["measured_ref"], row["outcome"]), (20, 40, "unsure"))
                self.assertIn("--absolute", self.first(text, "--variants", "mine")["why"])
                self.assertEqual(self.first(text, "--variants", "mine", "--absolute")["outcome"], "reproduced")
                self.assertEqual(
                    self.first(text, "--variants", "peer", "--absolute", status=1)["outcome"], "contradicted"
                )
                self.assertEqual(self.listing("table", "t")["rows"][0]["ref_us"], 20)

    def test_sets_one_run_beside_another_programs_file(self) -> None:
        self.write("t", "# reduce\nT,Elements,Time\nI8,2^4,3.50 us\nI8,2^12,9.00 us\n")
        rows = self.listing("table", "t", "--against", str(NVBENCH / "run1.json"), "--absolute", status=1)["rows"]
        self.assertEqual([row["outcome"] for row in rows], ["reproduced", "contradicted"])

    def test_names_the_flag_that_settles_a_column(self) -> None:
        for text, flag, options in [
            ("N,peer,mine\n2^20,40.0,20.0\n", "--unit", ["--unit", "us"]),
            ("N,Ratio\n2^20,0.500x\n", "--value", ["--value", "Ratio", "--unit", "slowdown"]),
            ("N,New/Old\n2^20,0.500x\n", "--value", ["--value", "New/Old", "--unit", "slowdown"]),
            ("N,Regression\n2^20,0.500x\n", "--value", ["--value", "Regression", "--unit", "slowdown"]),
            ("N,Time (x)\n2^20,0.500\n", "--value", ["--value", "Time", "--unit", "slowdown"]),
            ("Lower is better\n\nN,mine\n2^20,0.500x\n", "--value", ["--value", "mine", "--unit", "slowdown"]),
            ("N,Throughput gain\n2^20,+100%\n", "--value", ["--value", "Throughput gain", "--unit", "speed-up"]),
            ("N,Change\n2^20,-50.0%\n", "--value", ["--value", "Change", "--unit", "slowdown"]),
            ("N,Speedup (%)\n2^20,+100\n", "--value", ["--value", "Speedup", "--unit", "speed-up"]),
            (
                "Kernel,N,Wall (us),Busy (us)\npeer,2^20,90.0,40.0\nmine,2^20,90.0,20.0\n",
                "--value",
                ["--value", "Busy"],
            ),
            ("N,speedup_percent\n2^20,+100\n", "--value", ["--value", "speedup", "--unit", "speed-up"]),
            (
                "N,us,us\n2^20,40.0,20.0\n",
                "'#2', '#3'",
                ["--value", "#2", "--value", "#3", "--variants", "peer", "mine"],
            ),
            ("N,a (us),b (us)\n2^20,40.0,20.0\n", "--variants", ["--variants", "peer", "mine"]),
            ("N,cuBLAS (us),mine (us)\n2^20,40.0,20.0\n", "--map", ["--map", "cuBLAS=peer"]),
            (
                "Code,N,us\na,2^20,40.0\nb,2^20,20.0\n",
                "--variant-column",
                ["--variant-column", "Code", "--variants", "peer", "mine"],
            ),
        ]:
            with self.subTest(text):
                self.assert_refused(flag, "table", self.write("t", text), "--against", self.measure())
                self.assertEqual(self.first(text, *options)["outcome"], "reproduced")

    def test_takes_the_variant_that_a_heading_names(self) -> None:
        table = "### {}\n\n| N | Time (us) |\n|-|-|\n| 2^20 | 20.0 |\n\n"
        self.assertEqual(self.first(table.format("mine"), "--absolute")["outcome"], "reproduced")
        for heading in ["peer", "Results of peer"]:
            row = self.first(table.format(heading), "--absolute", "--variants", "mine", status=1)
            self.assertEqual((row["ref_variant"], row["outcome"]), ("peer", "contradicted"))
        both = table.format("mine") + table.format("peer").replace("20.0", "40.0")
        self.assertEqual(self.first(both, "--absolute")["outcome"], "reproduced")

    def test_takes_no_loss_for_a_gain(self) -> None:
        for cell in ["2.00x slower", "2.00x (slower)", "0.500x (slower)"]:
            with self.subTest(cell):
                row = self.first(f"N,Speedup\n2^20,{cell}\n", status=1)
                self.assertAlmostEqual(row["published_ratio"], 2, places=2)
        self.assert_refused("line 3", "table", self.write("t", "N,Speedup\n8,1.50x\n9,2.00x \u2193\n"))
        options = ["--value", "Gain", "--unit", "speed-up"]
        self.assert_refused("write a change as +41%", "table", self.write("t", "N,Gain\n8,200%\n"), *options)

    def test_takes_no_speed_up_for_that_of_other_variants(self) -> None:
        for text in ["N,vs cuBLAS\n", "N,cuBLAS\n", "Table 1: Speed-up over cuBLAS.\n\nN,mine\n"]:
            with self.subTest(text):
                self.write("t", text + "2^20,2.00x\n")
                self.assert_refused('"cuBLAS" is none of the variants', "table", "t", "--against", self.measure())
        self.assertEqual(self.first("Speed-up over all sizes\n\nN,mine\n2^20,2.00x\n")["outcome"], "reproduced")
        row = self.first("Speed-up over mine\n\nN,Speed-up\n2^20,2.00x\n", status=1)
        self.assertEqual((row["ref_variant"], row["outcome"]), ("mine", "contradicted"))

    def test_reproduces_no_row_that_failed(self) -> None:
        for text, good, bad in [
            ("N,peer (us),mine (us),Status\n2^20,40.0,20.0,{}\n", "PASS", ["FAILED", "FAIL", "CUDA error", "\u274c"]),
            ("N,peer (us),mine (us),Correct\n2^20,40.0,20.0,{}\n", "yes", ["no", "False", "mismatch"]),
            ("N,peer (us),mine (us),Notes\n2^20,40.0,20.0,{}\n", "error below 1e-3", ["wrong output"]),
            ("N,peer (us),mine (us)\n2^20,40.0,20.0 ({})\n", "2x", ["incorrect"]),
            ("Kernel,N,us,Status\npeer,2^20,40.0,{}\nmine,2^20,20.0,ok\n", "ok", ["timeout"]),
            ("Kernel,N,us,Status\nmine,2^20,20.0,{}\n", "success", ["failed"]),
            ("N,Ref Time,Cmp Time,Status\n2^20,40.0 us,20.0 us,{}\n", "", ["FAIL", "ERROR"]),
            ("N,Ref Time,Ref Noise,Cmp Time,Cmp Noise,Status\n2^20,40.0 us,1%,20.0 us,1%,{}\n", "FAIL", ["FAILED"]),
        ]:
            with self.subTest(text):
                self.assertEqual(self.first(text.format(good), "--absolute")["outcome"], "reproduced")
                for word in bad:
                    row = self.first(text.format(word), "--absolute")
                    self.assertEqual(row["outcome"], "unsure")
                    self.assertIn(word, row["why"])
                    self.assertIn(word, self.listing("table", "t", status=1)["rows"][0]["note"])

    def test_takes_the_change_that_compare_py_prints(self) -> None:
        text = TIMES["from Google's compare.py"].replace("40000", "3").replace("20000", "2")
        self.assertEqual(self.first(text)["outcome"], "reproduced")

    def test_names_every_table_that_it_could_not_read(self) -> None:
        self.assert_refused('"b" measure', "table", self.write("t", "N,a\n8,1.5\n\nN,b\n8,1.5\n"))

    def test_options_may_come_before_the_file(self) -> None:
        self.write("t", TIMES["by lines"].replace("peer", "cuBLAS"))
        for options in (["--map", "cuBLAS=peer"], ["--map=cuBLAS=peer", "--where", "Items=2^20"]):
            self.assertEqual(
                self.listing("table", "--against", self.measure(), *options, "t")["counts"]["reproduced"], 1
            )

    def test_keeps_the_benchmarks_name_above_the_machines(self) -> None:
        self.write("t", TIMES["CCCL's script"].replace("duel", "merge"))
        self.assert_refused('is called "cub.bench.merge.base"', "table", "t", "--against", self.measure())
        self.write("t", "# merge\n### Ref is main\n## [0] A card\n" + TIMES["by lines"])
        self.assertEqual(self.listing("table", "t")["rows"][0]["benchmark"], "merge")

    def test_passes_over_no_axis(self) -> None:
        for axis, text, options in [
            ("Entropy", "N,Entropy,peer,mine\n2^20,0.2,40.0,20.0\n", ["--unit", "us"]),
            (
                "Entropy",
                "N,Entropy,peer,mine\n2^20,0.2,40.0,20.0\n",
                ["--unit", "us", "--value", "peer", "--value", "mine"],
            ),
            ("Mean length", "N,Mean length,peer (us),mine (us)\n2^20,8,40.0,20.0\n", []),
            ("Max key", "N,peer (us),mine (us),Max key\n2^20,40.0,20.0,255\n", []),
            ("Iterations", "N,Iterations,peer (us),mine (us)\n2^20,8,40.0,20.0\n", []),
        ]:
            with self.subTest(text):
                self.assert_refused(
                    f"no axis {axis}", "table", self.write("t", text), "--against", self.measure(), *options
                )
                self.assertEqual(self.first(text, *options, "--map", f"{axis}=")["outcome"], "reproduced")

    def figures(self, text: str) -> list[tuple]:
        rows = self.listing("table", self.write("t", text))["rows"]
        return [(*row["axes"].values(), row["ref_value"], row["cmp_value"], row["unit"]) for row in rows]

    def test_gives_each_figure_its_own_row_and_unit(self) -> None:
        by_type = [("8", "F16", 4, 2, "us"), ("8", "F32", 8, 6, "us")]
        for text, figures in [
            (",F16,,F32,\nN,a (us),b (us),a (us),b (us)\n8,4,2,8,6\n", by_type),
            (
                r"\begin{tabular}{l} N & \multicolumn{2}{c}{F16 (us)} & \multicolumn{2}{c}{F32 (us)} \\"
                r" & a & b & a & b \\ 8 & 4 & 2 & 8 & 6 \end{tabular}",
                by_type,
            ),
            (
                "N,old,new\n8,4,2\n\nTable 1: Time in us.\n\nN,old,new\n9,8,6\n\nTable 2: GB/s reached.\n",
                [("8", 4, 2, "us"), ("9", 8, 6, "GB/s")],
            ),
            (
                "Table 1: GB/s\nN,old,new\n8,4,2\n\nTable 2: Time in us\nN,old,new\n9,8,6\n\nTable 3: Time in s\n",
                [("8", 4, 2, "GB/s"), ("9", 8, 6, "us")],
            ),
            (
                "Time in us\nT,Code,8,9\nF16,a,4,2\n",
                [("F16", "a", "8", 4, None, "us"), ("F16", "a", "9", 2, None, "us")],
            ),
            ("N,a t/s,b t/s\n8,4,2\nGeomean,4,2\n,Total,2\n", [("8", 4, 2, "t/s")]),
            ("Op,us\nsum,4\nmean,2\n", [("sum", 4, None, "us"), ("mean", 2, None, "us")]),
            ("N,a (us),b (us)\n8,<0.5,\u22482\n", [("8", None, 2, "us")]),
            ("N;Share;us\n1.024;0,5;4,0\n", [("1024", "0.5", 4, None, "us")]),
            ("N,us,Sparsity\n8,4,0.5\n8,2,0.9\n", [("8", "0.5", 4, None, "us"), ("8", "0.9", 2, None, "us")]),
            (
                "T,N,us\n,8,4\nF16,9,2\n,8,6\nF32,9,3\n",  # as from \multirow{-2}
                [(t, n, us, None, "us") for t, n, us in [("", "8", 4), ("F16", "9", 2), ("", "8", 6), ("F32", "9", 3)]],
            ),
            (
                "Before:\nN,us\n8,4\n\nAfter:\nN,us\n8,2\n\nAnd with unrolling:\nN,us\n8,1\n",
                [("8", 4, 2, "us"), ("8", 1, None, "us")],
            ),
            (
                "Time in us\n   batch  depth    old       new\n0    1.0   64.0  4.125  2.062500\n",
                [("1.0", "64.0", 4.125, 2.0625, "us")],
            ),
            ("TFLOPS\nN,Depth,theirs,ours\n8,32,301,270\n", [("8", "32", 301, 270, "TFLOP/s")]),
            ("Time in us\nN,Registers,Fill,a\n8,63,37,4.5\n", [("8", "63", "37", 4.5, None, "us")]),
            (
                "Metric,Before,After\nRequests,9,9\nLatency (ms),4,2\nRate (GB/s),3,6\nHits (%),5,7\n",
                [("Latency (ms)", 4000, 2000, "us"), ("Rate (GB/s)", 3, 6, "GB/s")],
            ),
            ("Op     us  Noise  Share\nsum   4.0     2%    50%\nTotal  4.0    50%\n", [("sum", 4, None, "us")]),
            ("# Results (time, ms)\nN,a (S),a (D)\n8,1.5,2.5\n", [("8", 1500, 2500, "us")]),
            ("Time in us\nModel,a\nNet (S),1.5\n", [("Net (S)", 1.5, None, "us")]),
            (
                "The figures below are in microseconds, and were all taken on a card\nthat was idle.\n\nN,a\n8,1.5\n",
                [("8", 1.5, None, "us")],
            ),
            (r"\begin{tabular}{lll} N & a (us) & b (us) \\ 8 & 4 \end{tabular}", [("8", 4, None, "us")]),
            ("| T | Data | a | b |\n|-|-|-|-|\n| | MB | ms | us |\n| F16 | 8 | 4 | 2 |", [("F16", "8", 4000, 2, "us")]),
            ("N=8 a: 4 us b: 2 us\nN=9 a: 8 us b: 6 us\n", [("8", 4, 2, "us"), ("9", 8, 6, "us")]),
            ("Op,Best,us\nsum,overall,4\n", [("sum", "overall", 4, None, "us")]),
            ("Op,Width,Speedup\nsum,4097,2\n", [("sum", "4097", 1, 2, "x")]),
            ("Op,us\nsum,4\nTotal,4\n", [("sum", 4, None, "us")]),
            (
                "       time (µs)\nk            old  new\nT   N\nF16 8          4    2\n    9          8    6\n",
                [("F16", "8", 4, 2, "us"), ("F16", "9", 8, 6, "us")],
            ),
            ("Time in us\nT  F16     F32\nk  old new old new\nN\n8    4   2   8   6\n", by_type),
            (
                "#   N  type  time  rate\n#            (us) (GB/s)\n    8   F16     4     9\n",
                [("8", "F16", 4, None, "us")],
            ),
            ("Op     MinTime(s) AvgTime(s)\n sum   1.0000e-06 4.0000e-06\n", [("sum", 4, None, "us")]),
            (",N,Ref Time,Cmp Time\nF16,8,4 us,2 us\n", [("F16", "8", 4, 2, "us")]),
        ]:
            with self.subTest(text):
                self.assertEqual(self.figures(text), figures)

    def test_matches_a_shape_to_its_axes(self) -> None:
        document = json.loads((self.folder / self.measure()).read_text())
        document["study"]["axes"] = ["M", "K"]
        document["rows"] = [document["rows"][0] | {"values": ["1000", k]} for k in ("1000", "64")]
        self.write("shapes", json.dumps(document))
        for header, cell, k, *options in [
            ("M x K", "1000\u00d764", "64"),
            ("Shape (K, M)", "(64, 10^3)", "64"),
            ("Config", "M=1000, K=64", "64"),
            ("M=K", "1000", "1000"),
            ("Shape", "1000x64", "64", "--map", "Shape=M,K"),
            ("", "1000", "1000"),
        ]:
            with self.subTest(header):
                self.write("t", f"| {header} | peer (us) | mine (us) |\n|-|-|-|\n| {cell} | 40.0 | 20.0 |")
                [row] = self.listing("table", "t", "--against", "shapes", *options)["rows"]
                self.assertEqual((row["measured_axes"], row["outcome"]), ({"M": "1000", "K": k}, "reproduced"))
        self.write("t", "| Code | M=1000, K=64 |\n|-|-|\n| peer | 40.0 |\n| mine | 20.0 |")
        [row] = self.listing("table", "t", "--against", "shapes", "--unit", "us")["rows"]
        self.assertEqual((row["measured_axes"], row["outcome"]), ({"M": "1000", "K": "64"}, "reproduced"))
        self.write("t", "M,peer (us),mine (us)\n7,40.0,20.0\n")
        self.assert_refused('starts with "M=1000 K=64"', "table", "t", "--against", "shapes", "--where", "K=64")

    def test_loses_no_row_after_an_interruption(self) -> None:
        for text in [
            "Benchmark Time CPU Iterations\nf/1 5.0 us 5.0 us 9\nWarming up\nf/2 7.0 us 7.0 us 9\n",
            "N,us\n1,5.0\n# the larger ones\n2,7.0\n",
            "N,us\n0,n/a\n1,5.0\nThe larger ones,\n2,7.0\n",
            'Case,us\n"one\nand only",5.0\ntwo,7.0\n',
            "| N | us |\n|-|-|\n| 1 | 5.0 |\n\nAnd then:\n\n| 2 | 7.0 |",
        ]:
            with self.subTest(text):
                rows = self.listing("table", self.write("t", text))["rows"]
                self.assertEqual([row["ref_us"] for row in rows if row["ref_us"]], [5, 7])

    def test_guesses_at_no_number(self) -> None:
        for text, cause in [
            ("N;a (us);b (us)\n8;1,200;1,100\n", 'line 2: a (us) is "1,200", whose comma could be'),
            ("| N | Time |\n|-|-|\n| 2^8 | 1.5-2.5 us |\n| 2^9 | 3.0 us |", 'line 3: Time is "1.5-2.5 us"'),
            ("N;a (us);b (us)\n8;1.200;600\n", 'line 1: the point in "1.200" could be'),
            ("N,Time\n8,1.5 us\n9,1.5 GB/s\n", 'line 3: Time is "1.5 GB/s"'),
            ("N,Time\n8,1.5 us\n9,1.5-2.5 us\n", 'line 3: Time is "1.5-2.5 us"'),
            ("N,a (us),b (us)\n8,1.5,1.5..2.5\n", 'line 2: b (us) is "1.5..2.5"'),
            ("Code,N,us\nold,8,1.5\nold,8,2.5\nnew,8,1.0\n", 'line 3: "old" has the same row in line 2'),
        ]:
            with self.subTest(cause):
                self.assert_refused(cause, "table", self.write("t", text))

    def test_reproduces_nothing_from_too_few_digits(self) -> None:
        self.assertNotEqual(self.first("N,peer (ms),mine (ms)\n2^20,0.04,0.02\n")["outcome"], "reproduced")
        row = self.first("Kernel,N,ms\nmine,2^20,0.02\n", "--absolute")
        self.assertEqual((row["outcome"], row["why"]), ("unsure", "the table has too few digits to tell"))


if __name__ == "__main__":
    unittest.main()
