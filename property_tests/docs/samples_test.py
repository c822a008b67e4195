"""Compiles the manual's C++ samples as one file. CMakeLists.txt sets CUDACXX and CPATH."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from pages import Block, Page, manual

HERE = Path(__file__).resolve().parent

# A whole file for nvcc, which the installation test builds and runs.
BUILT_ELSEWHERE = ("docs/properties.md", "cuda")
OTHER_LANGUAGES = {"", "cmake", "diff", "json", "mermaid", "python", "sh"}
LOOKS_LIKE_CPP = re.compile(r"#include|\bls::|lockstep_cub::|harness::\w+[ ({]|__global__")
# What cannot stand inside a function, or must not for nvcc.
DEFINITION = re.compile(r"(class|enum|namespace|struct|template|__\w+__) |[\w:<>]+ \w+\(.*\) \{")
# An outline may have a comment in place of a value.
LEFT_OUT = re.compile(r"= /\*.*?\*/")


def is_sample(page: Page, block: Block) -> bool:
    if block.language == "cpp":
        return True
    if (page.name, block.language) == BUILT_ELSEWHERE:
        return False
    if block.language not in OTHER_LANGUAGES or LOOKS_LIKE_CPP.search("\n".join(block.lines)):
        raise ValueError(f"{page.name}:{block.start}: mark C++ as cpp, or add the language to OTHER_LANGUAGES")
    return False


def as_source(page: Page, block: Block) -> tuple[str, str]:
    """A sample's includes, and the rest: its definitions in the page's namespace, and its statements in a function."""
    includes: list[str] = []
    definitions: list[str] = []
    statements: list[str] = []
    part = statements
    for number, line in enumerate(block.lines, block.start + 1):
        if line.startswith("#include"):
            part = includes
        elif re.match(r"[^\s}]", line):
            part = definitions if DEFINITION.match(line) else statements
        part += [f'#line {number} "{page.name}"', LEFT_OUT.sub("= {}", line)]
    space = re.sub(r"\W", "_", Path(page.name).name)
    rest = [f"namespace samples::{space} {{", *definitions, f"void line_{block.start}() {{", *statements, "}}"]
    return "\n".join(includes), "\n".join(rest)


def errors_in(pages: list[Page], surroundings: str = "") -> str:
    samples = [as_source(page, block) for page in pages for block in page.blocks if is_sample(page, block)]
    includes, bodies = zip(*samples, strict=True)
    # A sample need not use what a call returns, so there are no warnings.
    flags = ["-std=c++20", "-arch=compute_90", "--extended-lambda", "-ptx", "--fdevice-syntax-only", "-w"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "samples.cu").write_text("\n".join([surroundings, *includes, *bodies]))
        done = subprocess.run([os.environ["CUDACXX"], *flags, "samples.cu"], cwd=folder, capture_output=True, text=True)
    return (done.stderr or "the compiler failed") if done.returncode != 0 else ""


class Samples(unittest.TestCase):
    def test_all_compile(self) -> None:
        if errors := errors_in(manual(), f'#include "{HERE / "surroundings.hpp"}"'):
            self.fail(f"surroundings.hpp declares the names that a sample may take for granted.\n{errors}")

    def test_an_error_names_its_line(self) -> None:
        text = "Prose\n```cpp\nint twice(int x) {\n  return 2 * x;\n}\n%s(1);\n```"
        self.assertEqual(errors_in([Page("a.md", text % "twice")]), "")
        self.assertRegex(errors_in([Page("a.md", text % "thrice")]), r"a\.md\(6\): error: .*thrice")

    def test_no_sample_is_passed_over(self) -> None:
        for text in ("```cuda\nf();\n```", "```\nls::sum(in, out, n);\n```", "```cpp\nf();"):
            with self.assertRaisesRegex(ValueError, r"a\.md:1: "):
                errors_in([Page("a.md", text)])


if __name__ == "__main__":
    unittest.main()
