"""Gets lockstep as its users do, and builds on it outside the checkout. CMakeLists.txt sets the environment."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
BUILD = Path(os.environ["LOCKSTEP_BUILD"])
CMAKE = Path(os.environ["CMAKE_COMMAND"])
HAS_GPU = subprocess.run(SOURCE / "scripts/find_gpu.sh", capture_output=True).returncode == 0

NOTHING_BUT_CUDA = [
    f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON"
    for package in ("benchmark", "Boost", "CLI11", "Eigen3", "fmt", "GTest", "nlohmann_json", "Python3", "rapidcheck")
]

# The end of what each example prints.
EXAMPLES = {
    "from_cub": "sum 500500\n",
    "median_and_sum": "largest 20001, median 10001, sum 100020001\n",
    "bin_splats": "45000 pairs overflow the capacity of 30000\n",
}

PROPERTY_PAGE = (SOURCE / "docs/properties.md").read_text()
PROPERTY_SAMPLE = PROPERTY_PAGE.split("```cuda\n")[1].split("```")[0]

ASKING = """
cmake_minimum_required(VERSION 3.25)
project(asking LANGUAGES NONE)
find_package(lockstep 0.1 QUIET COMPONENTS lockstep)
message(STATUS "older minor: ${lockstep_FOUND}")
find_package(lockstep QUIET COMPONENTS lockstep OPTIONAL_COMPONENTS reference harness)
message(STATUS "all: ${lockstep_FOUND}, lockstep: ${lockstep_lockstep_FOUND}, reference: ${lockstep_reference_FOUND}, \\
harness: ${lockstep_harness_FOUND}")
find_package(lockstep QUIET COMPONENTS harness)
message(STATUS "required harness: ${lockstep_FOUND}")
"""


def files_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


class Installation(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.prefix = self.folder / "my prefix"

    def call(self, *command: str | Path, statuses: tuple[int, ...] = (0,), **variables: str) -> str:
        environment = os.environ | variables
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertIn(done.returncode, statuses, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def publish(self) -> str:
        """Commits the working tree to a new repository. Returns the setting that makes the consumer fetch that."""
        repository = self.folder / "lockstep.git"
        self.call("git", "init", "--bare", "--initial-branch=main", repository)
        git = ["git", "-C", str(SOURCE), f"--git-dir={repository}", "--work-tree=."]
        self.call(*git, "add", "CMakeLists.txt", "cmake", "harness", "optimized", "plots", "reference")
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        self.call(*git, *author, "commit", "--message=Snapshot", GIT_CONFIG_GLOBAL=os.devnull)
        return f"-Dlockstep_url={repository.as_uri()}"

    def without_optimising(self) -> str:
        """The setting for a build whose simulator is never run. It overrides the simulator's own -O2."""
        launcher = self.folder / "unoptimised"
        launcher.write_text('#!/bin/sh\nexec "$@" -O0\n')
        launcher.chmod(0o755)
        return f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}"

    def configure_consumer(self, *settings: str, with_examples: bool = False) -> None:
        project = shutil.copytree(HERE / "consumer", self.folder / "project", dirs_exist_ok=True)
        for example in (*EXAMPLES, "compare_kernels") if with_examples else ():
            shutil.copy(SOURCE / "examples" / f"{example}.cu", project)
        if with_examples:
            (project / "pairs_test.cu").write_text(PROPERTY_SAMPLE)
        self.call(CMAKE, "--fresh", "-S", project, "-B", "consumer", *settings)

    def output_of(self, program: str, *arguments: str) -> str:
        self.call(CMAKE, "--build", "consumer", "--target", program)
        return self.call(self.folder / "consumer" / program, *arguments)

    def require_examples(self, *examples: str) -> None:
        for example in examples:
            for program in [f"{example}_simulated", example] if HAS_GPU else [f"{example}_simulated"]:
                self.assertRegex(self.output_of(program), re.escape(EXAMPLES[example]) + "$", program)
        self.assertIn("Block=512/Items=2^22", self.output_of("compare_kernels", "roots", "--list"))
        self.require_property()

    def require_property(self) -> None:
        self.call(CMAKE, "--build", "consumer", "--target", "pairs_test")
        ctest = [CMAKE.with_name("ctest"), "--test-dir", "consumer", "--output-on-failure"]
        said = self.call(*ctest, "-R", "pairs_test.simulated", statuses=(8,))
        for line in ("  n = 2\n", "lockstep simulator: shared-memory race\n", "pairs_test.cu:8\n"):
            self.assertIn(line, said)
            self.assertIn(line, PROPERTY_PAGE)

    def require_program(self) -> None:
        # In place of the manual's `pip install --target`.
        python = self.prefix / "share/lockstep/python"
        for entry in (BUILD / "share/lockstep/python").iterdir():
            if entry.name != "lockstep_plots":
                (python / entry.name).symlink_to(entry)

        program = self.prefix / "bin/lockstep"
        study = ["study", "deferred-reduce", "--quick"]
        row = self.call(program, *study, "--list").splitlines()[0]
        study += ["--filter", re.escape(row) + "$"]
        self.assertEqual(self.call(program, *study, "--list"), row + "\n")
        if HAS_GPU:
            command = [*study, "--out", "results"]
        else:
            shutil.copytree(SOURCE / "experiments/pipeline", self.folder / "results")
            command = ["report", "results"]
        self.call(program, *command, statuses=(0, 1))  # 1 is about the timings
        self.assertIn("<img", (self.folder / "results/report.html").read_text())

    def require_versions_and_components(self) -> None:
        (self.folder / "asking").mkdir()
        (self.folder / "asking/CMakeLists.txt").write_text(ASKING)
        said = self.call(CMAKE, "-S", "asking", "-B", "asked", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("-- older minor: 0\n-- all: 1, lockstep: TRUE, reference: TRUE, harness: FALSE\n", said)
        self.assertIn("-- required harness: 0\n", said)

    def test_library_installed_alone(self) -> None:
        parts = ["-DLOCKSTEP_BUILD_PROGRAM=OFF", "-DLOCKSTEP_BUILD_TESTS=OFF"]
        self.call(CMAKE, "-S", SOURCE, "-B", "package", *parts, *NOTHING_BUT_CUDA, self.without_optimising())
        self.call(CMAKE, "--build", "package")
        self.call(CMAKE, "--install", "package", "--prefix", self.prefix)
        self.require_versions_and_components()
        self.configure_consumer(f"-DCMAKE_PREFIX_PATH={self.prefix}", *NOTHING_BUT_CUDA)
        self.output_of("consumer")

    def test_library_fetched_alone(self) -> None:
        self.configure_consumer(self.publish(), *NOTHING_BUT_CUDA)
        self.output_of("consumer")

    def test_beside_own_copies(self) -> None:
        fetched, installed = self.publish(), f"-DCMAKE_PREFIX_PATH={self.prefix}"
        self.call(CMAKE, "--install", BUILD, "--prefix", self.prefix)
        self.configure_consumer(fetched, "-Down_copies=before")
        self.configure_consumer(fetched, "-Down_copies=after")
        self.configure_consumer(installed, "-Down_copies=before")
        self.configure_consumer(installed, "-Down_copies=after", "-Dcomponents=lockstep;reference")

    def test_release_simulator(self) -> None:
        self.call(CMAKE, "--install", BUILD, "--prefix", self.prefix)
        self.call(CMAKE, "-S", HERE / "release_simulator", "-B", "consumer", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertEqual(self.output_of("rotate"), "8000 sectors\nsum 2016000 in 2 blocks\nsum 2016000 in 4 blocks\n")
        racing = subprocess.run([self.folder / "consumer/rotate", "races"], capture_output=True, text=True)
        self.assertEqual(racing.returncode, 1)
        self.assertRegex(racing.stderr, r"(?s)^lockstep simulator: .*shared.memory.*rotate\.cpp:18")

    def test_archive(self) -> None:
        self.call(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
        [archive] = self.folder.glob("packed/lockstep-*.tar.gz")
        self.call(CMAKE, "-E", "tar", "xf", archive)
        (self.folder / archive.name.removesuffix(".tar.gz")).rename(self.prefix)

        self.call(CMAKE, "--install", BUILD, "--prefix", "installed")
        self.assertEqual(files_in(self.prefix), files_in(self.folder / "installed"))
        for script in self.prefix.rglob("*.cmake"):
            for folder in (SOURCE, BUILD):
                self.assertNotRegex(script.read_text(), rf"(?<![\w}}]){re.escape(str(folder))}/", script)

        self.configure_consumer(f"-DCMAKE_PREFIX_PATH={self.prefix}", with_examples=True)
        self.require_examples("from_cub")
        self.require_program()

    def test_all_examples_installed(self) -> None:
        self.call(CMAKE, "--install", BUILD, "--prefix", self.prefix)
        self.configure_consumer(f"-DCMAKE_PREFIX_PATH={self.prefix}", with_examples=True)
        self.require_examples(*EXAMPLES)
        self.require_program()

    def test_all_examples_fetched(self) -> None:
        self.configure_consumer(self.publish(), with_examples=True)
        self.require_examples(*EXAMPLES)


if __name__ == "__main__":
    unittest.main()
