"""Each side of lockstep ab is built from its own code and runs it, or the command is refused."""

import os
import subprocess
import unittest
from unittest import mock

from program import ProgramTest

KERNEL = """
__global__ void scale(int* items) {
  items[threadIdx.x] *= FACTOR;
}
"""
OLD, NEW = (KERNEL.replace("FACTOR", factor) for factor in "35")
SIDES = ("--ref=git:HEAD", "--cmp=worktree")

# The checks of what a revision reads need only nvcc's lists of files, so the host compiler makes those, in a moment.
HOST_COMPILER_AS_NVCC = """#!/usr/bin/env python3
import os, subprocess, sys
words = sys.argv[1:]
if words == ["--version"]:
    sys.exit(print("release 13.0, V13.0.0"))
output, source = words[3:5]
if "-M" in words:
    found = [word for pair in zip(words, words[1:]) if pair[0] in ("-I", "-isystem") for word in pair]
    rule = subprocess.check_output([os.environ["CXX"], "-M", "-xc++", source, *found], text=True)
    open(output, "w").write("\\n".join(rule.replace("\\\\", "").split()))
else:
    if "#error" in open(source).read():
        sys.exit(1)
    open(output, "w")
    open(output.removesuffix("so") + "linked", "w").write("side:\\n" + os.environ.get("LINKED", ""))
"""


class Sides(ProgramTest):
    program = "scripted_program"

    def tool(self, *command: str) -> None:
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            self.write(name, text)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "first"]):
            self.tool("git", *words)


class Borrowing(Sides):
    def setUp(self) -> None:
        super().setUp()
        nvcc = self.folder / self.write("nvcc", HOST_COMPILER_AS_NVCC)
        nvcc.chmod(0o755)
        os.environ["CUDACXX"] = str(nvcc)

    def assert_hides_a_change(self, cause: str, *flags: str) -> None:
        self.assert_refused(cause, "ab", "bench.cu", *SIDES, "--sass-only", "--", *flags)

    def test_a_renamed_source(self) -> None:
        self.commit({"bench.cu": "", "old.cu": OLD})
        (self.folder / "old.cu").unlink()
        self.assert_hides_a_change("lacks new.cu, which the flags name", self.write("new.cu", NEW))

    def test_a_header_split_off_beside_another_change(self) -> None:
        self.commit({"old.cuh": OLD, "other.h": "int a;"})
        self.write("bench.cu", '#include "new.cuh"\n#include "other.h"\n')
        for name, text in {"old.cuh": "", "new.cuh": NEW, "other.h": "int b;"}.items():
            self.write(name, text)
        self.assert_hides_a_change("lacks new.cuh, and has old.cuh instead")

    def test_a_benchmark_that_does_not_compile_in_the_revision(self) -> None:
        self.commit({"bench.cu": "#error\n", "kernels.cu": "#error\n" + OLD, "other.h": "int a;"})
        self.write("bench.cu", NEW)
        self.assert_hides_a_change("differs only in bench.cu, and its own does not compile")
        self.write("bench.cu", '#include "new.cuh"\n')
        self.write("new.cuh", "__global__ void other() {}")
        self.assert_hides_a_change("lacks new.cuh, and no other file that it compiles differs")

        self.write("other.h", "int b;")
        self.write("kernels.cu", '#include "other.h"\n' + NEW)
        self.assert_refused("kernels.cu for git:HEAD", "ab", "kernels.cu", *SIDES, "--sass-only")

    def test_a_benchmark_with_kernels_that_the_revision_lacks(self) -> None:
        self.commit({"old.cu": OLD, "other.h": "int a;"})
        self.write("bench.cu", NEW)
        self.assert_hides_a_change("lacks bench.cu, and no other file that it compiles differs")
        (self.folder / "old.cu").unlink()
        self.write("other.h", "int b;")
        self.write("bench.cu", '#include "other.h"\n' + NEW)
        self.assert_hides_a_change("lacks bench.cu, and has old.cu instead")

    def test_a_header_that_any_source_reaches_in_the_working_tree(self) -> None:
        absolute = f'#include "{self.folder}/k.cuh"\n'
        self.commit({"absolute.cu": absolute, "searched.cu": "#include <k.cuh>\n", "k.cuh": OLD})
        self.write("bench.cu", "")
        self.write("k.cuh", NEW)
        cause = "would read the working tree's k.cuh"
        self.assert_hides_a_change(cause, "absolute.cu")
        with mock.patch.dict(os.environ, CPATH=str(self.folder)):
            self.assert_hides_a_change(cause, "searched.cu")
        self.assert_hides_a_change("names a source", "-optf", self.write("options", "-O2 searched.cu"))
        self.write("bench.cu", absolute)
        self.assert_hides_a_change(cause)

    def test_a_library_that_was_built_from_the_working_tree(self) -> None:
        self.commit({"bench.cu": "", "k.cu": OLD, "tracked.a": "old"})
        self.assert_hides_a_change("is not the one in that revision", self.write("tracked.a", "new"))
        self.write("k.cu", NEW)
        self.assert_hides_a_change("may have been built from the working tree's k.cu", self.write("libk.so", ""))
        with mock.patch.dict(os.environ, LINKED=str(self.folder / "libk.so")):
            self.assert_hides_a_change("would link", "-lk")
            with mock.patch.dict(os.environ, LIBRARY_PATH=f"/absent:{self.folder}"):
                self.assert_hides_a_change("would link", "-optf", self.write("options", "-lk"))
        os.utime(self.folder / "libk.so", (0, 0))
        self.assert_hides_a_change("neither a binary", "libk.so")


class Building(Sides):
    def test_odd_paths_and_a_link_that_has_changed(self) -> None:
        self.folder /= "it's a, b (copy)"
        (self.folder / "in,clude").mkdir(parents=True)
        (self.folder / "k.cu").symlink_to("old.cu")
        self.commit({"bench.cu": "", "old.cu": "#include <f.h>\n" + OLD, "new.cu": NEW, "in,clude/f.h": ""})
        (self.folder / "k.cu").unlink()
        (self.folder / "k.cu").symlink_to("new.cu")
        done = self.run_program("ab", "bench.cu", *SIDES, "--sass-only", "--", "-Iin,clude", "k.cu")
        self.assertIn("SASS, by kernel: 1 changed.", done.stdout)

    def test_a_change_in_the_benchmark_beside_one_in_a_header(self) -> None:
        self.commit({"bench.cu": '#define FACTOR 3\n#include "k.cuh"\n', "k.cuh": KERNEL})
        self.write("bench.cu", '#define FACTOR 5\n#include "k.cuh"\n')
        self.write("k.cuh", KERNEL + "// a comment\n")
        text = self.run_program("ab", "bench.cu", *SIDES, "--sass-only", "--format=latex").stdout
        self.assertIn("% SASS, by kernel: 1 changed.", text)
        self.assertIn("is built from its own bench.cu", text)
        self.assertIn("scale(int*) & sm\\_", text)

    def test_shared_libraries(self) -> None:
        self.write("bench.cu", "int answer();\nint kept = answer();\n__global__ void same() {}\n")
        for side, number, kernel in [("a", 1, OLD), ("b", 2, NEW)]:
            (self.folder / side).mkdir()
            source = f"inline int& value() {{ static int n = {number}; return n; }}\nint answer() {{ return value(); }}"
            self.tool(
                os.environ["CUDACXX"], "-c", "-Xcompiler=-fPIC", "-arch=sm_90", self.write("k.cu", kernel + source)
            )
            for name in ("libk.so", f"lib{side}.so"):
                self.tool(os.environ["CXX"], "-shared", "k.o", f"-Wl,-soname,{name}", "-o", f"{side}/{name}")

        same_names = ["ab", "bench.cu", "--ref=flags:-La -lk", "--cmp=flags:-Lb -lk"]
        comment = self.listing(*same_names, "--sass-only")
        self.assertEqual(comment["answer"], ["SASS, by kernel: 1 identical, 1 changed."])
        with mock.patch.dict(os.environ, LD_LIBRARY_PATH=f"{self.folder}/a:{self.folder}/b"):
            self.assert_refused("because one process loads only one libk.so", *same_names)
            self.assert_refused(
                "would share one value()::n", "ab", "bench.cu", "--ref=flags:-La -la", "--cmp=flags:-Lb -lb"
            )


if __name__ == "__main__":
    unittest.main()
