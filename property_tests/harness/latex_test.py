"""--format latex: each command's tables, with users' text as text."""

import json
import unittest

from program import NVBENCH, ProgramTest, part


class Latex(ProgramTest):
    def latex(self, *arguments: str, status: int = 0) -> str:
        text = self.run_program(*arguments, "--format", "latex", status=status).stdout
        outside = [piece.split("\\begin{tabular}")[0] for piece in text.split("\\end{tabular}")]
        self.assertGreater(len(outside), 1)
        self.assertEqual([line for line in "\n".join(outside).splitlines() if line[:1] not in ("", "%")], [])
        return text

    def test_a_table_keeps_its_text(self) -> None:
        self.write("t", "# a^^M\\b\nName,N,Time\n[a] 5% & #1,2^20,4.0 us\n\\input{x}~$_^<,8,5.0 us\n")
        lines = self.latex("table", "t").splitlines()
        self.assertIn(r"% a^ ^ M\b", lines)
        rows = lines[lines.index(r"\hline") :][3:5]
        self.assertEqual(
            [row.split(" & ")[:2] for row in rows],
            [
                [r"{}[a] 5\% \& \#1", "$2^{20}$"],
                [r"\textbackslash{}input\{x\}\textasciitilde{}\$\_\textasciicircum{}\textless{}", "8"],
            ],
        )

    def test_pdflatex_needs_no_package_for_greek_and_makes_no_ligature(self) -> None:
        self.write("t", "Name,Time\n\u0394\u03bc \u2265 \u22121 \u00e9 a---b !`,4.0 us\n")
        cell = r"\ensuremath{\Delta}\ensuremath{\mu} \ensuremath{\geq} \ensuremath{-}1 é a-{}-{}-b !\textasciigrave{} &"
        self.assertIn(cell, self.latex("table", "t"))

    def test_a_result_and_a_comparison(self) -> None:
        text = self.latex("report", self.write("duel.result.json", part(1, 3000)))
        self.assertRegex(text, r"\\textless\{\}script.* & \$2\^\{4\}\$ & .*9\.00 & .*3\.00")
        runs = [str(NVBENCH / name) for name in ("run1.json", "run2.json")]
        self.assertEqual(
            self.latex("compare", *runs).count("$2^{"), self.run_program("compare", *runs).stdout.count("2^")
        )

    def test_the_list_of_studies_in_each_format(self) -> None:
        self.program = "scripted_program"
        self.assertIn("\ncases & 5 & ", self.latex("study", "--list"))
        self.assertIn("\ncases,5,", self.run_program("study", "--list", "--format=csv").stdout)
        first = json.loads(self.run_program("study", "--list", "--format=json").stdout)[0]
        self.assertEqual((first["Study"], first["Rows"]), ("cases", "5"))


if __name__ == "__main__":
    unittest.main()
