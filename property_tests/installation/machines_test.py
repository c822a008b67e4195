"""What ./run, .ci/run and CMake make of other machines, played by stand-ins for their programs and folders."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
CMAKE = os.environ["CMAKE_COMMAND"]

NVIDIA_SMI = """
case $1 in
  "") echo "| NVIDIA-SMI $DRIVER   Driver Version: $DRIVER   CUDA Version: $CUDA |" && exit ;;
  -L) [ -n "$CARDS" ] && echo "GPU 0: A card" ; exit ;;
esac
number=0
for card in $CARDS; do
  case $1 in
    *=driver_version) echo "$DRIVER" ;;
    *=compute_cap) echo "$card" ;;
    *=uuid) echo "GPU-$number${number}ab" ;;
  esac
  number=$((number + 1))
done
"""


class Machines(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write("bin/nvidia-smi", NVIDIA_SMI)

    def write(self, name: str, script: str = "") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("#!/bin/sh\n" + script)
        path.chmod(0o755)
        return path

    def call(self, *command: str | Path, status: int = 0, **variables: str) -> str:
        machine = {"DRIVER": "580.65.06", "CUDA": "13.0", "CARDS": "8.6"} | variables
        environment = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"} | machine
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr + done.stdout

    def cmake(self, script: str, **variables: str) -> str:
        return self.call(CMAKE, "-P", self.write("script.cmake", script), **variables).strip()

    def test_run_and_cmake_use_only_a_gpu_that_works(self) -> None:
        shutil.copy(SOURCE / "run", self.folder)
        shutil.copytree(SOURCE / "scripts", self.folder / "scripts")
        self.write("scripts/dependencies.sh", "provide_dependencies() { peer_include_dir=; }")
        self.write("bin/cmake")
        self.write("build/bin/build_progress", "cat")
        self.write("build/bin/simulated_check", "echo simulated")
        self.write("build/bin/lockstep", 'echo "$1 $2 on [${CUDA_VISIBLE_DEVICES-all}]"')
        ask = f'include("{SOURCE}/cmake/gpu.cmake")\nlockstep_default_architecture(found)\nmessage(${{found}})'

        for machine, architecture, devices in [
            ({}, "86", "all"),
            ({"CARDS": "7.5"}, "75", "all"),
            ({"DRIVER": "535.161.08"}, "86", "all"),  # with the forward compatibility package
            ({"CARDS": "6.1 12.0"}, "120", "GPU-11ab"),
            ({"CARDS": "9.0 8.0", "CUDA_VISIBLE_DEVICES": "1,0"}, "80", "GPU-11ab"),
            ({"CARDS": "8.0 8.0", "CUDA_VISIBLE_DEVICES": "GPU-11"}, "80", "GPU-11"),
            ({"CUDA_VISIBLE_DEVICES": "MIG-1234"}, "86", "MIG-1234"),
        ]:
            with self.subTest(machine):
                self.assertEqual(self.call("./run", **machine), f"study --quick on [{devices}]\n")
                self.assertEqual(self.cmake(ask, **machine), architecture)

        for machine, architecture, why in [
            ({"CARDS": ""}, "90", "lists no GPU"),
            ({"DRIVER": "570.86.10", "CUDA": "12.8"}, "90", "570.86.10, and CUDA 13 needs 580"),
            ({"CARDS": "7.0"}, "90", "7.0, and CUDA 13 needs 7.5"),
            ({"CARDS": "[N/A]"}, "90", "does not give the GPU's compute capability"),
            ({"CARDS": "6.1 8.9", "CUDA_VISIBLE_DEVICES": "0"}, "89", "6.1, and CUDA 13 needs 7.5"),
            *(({"CUDA_VISIBLE_DEVICES": none}, "86", "hides every GPU") for none in ("", "-1", "1", "GPU-f", "none")),
        ]:
            with self.subTest(machine):
                said = self.call("./run", **machine)
                self.assertRegex(said, f"(?s)without a GPU, because .*{why}.*simulator.*report .* on \\[\\]")
                self.assertEqual(self.cmake(ask, **machine), architecture)

        self.write("build/bin/simulated_check", "echo sum is WRONG; exit 1")
        self.assertTrue(self.call("./run", status=1, CARDS="").endswith("sum is WRONG\n"))

    def test_ci_fails_if_any_stage_does_and_says_which(self) -> None:
        shutil.copytree(SOURCE / ".ci", self.folder / ".ci")
        shutil.copytree(SOURCE / "scripts", self.folder / "scripts")
        self.write("run", 'echo "run $* with $RC_PARAMS[$LOCKSTEP_UNOPTIMISED_STUDIES]"; [ "$1" != "$FAILS" ]')
        self.write("scripts/lint", 'echo "lint [$*]"; [ lint != "$FAILS" ]')
        self.write("bin/git", "echo 000000ff12345")
        self.write("bin/chromium")
        self.write("build/.ninja_log", "0\t61000\t0\tslow.o\t0\n")
        cache = self.write("build/CMakeCache.txt", "LOCKSTEP_UNOPTIMISED_STUDIES:BOOL=ON\n")

        said = self.call(".ci/run")
        self.assertRegex(
            said, r"(?s)61 s  slow.o.*run test -- --exclude-regex .* with seed=255 \[ON\]\nlint \[--since HEAD~1\]"
        )
        self.assertIn("BOOL=OFF", cache.read_text())
        self.assertIn("run test --full -- with seed=255 []\nlint []\n", self.call(".ci/run", "--full"))
        for fails, stage in ("build", "build"), ("test", "tests"), ("lint", "lint"):
            self.assertRegex(self.call(".ci/run", status=1, FAILS=fails), rf"\n{stage} +\d+:\d\d FAILED\n")

    def test_a_compiler_that_clashes_with_glibc_is_passed_over(self) -> None:
        self.write("bin/getconf", 'echo "glibc $GLIBC"')
        self.write("bin/nvcc", '[ "$1" = --version ] && echo "release $NVCC" || [ -n "$PATCHED" ]')
        ask = f'cd "{SOURCE}" && source scripts/dependencies.sh && if suits_glibc nvcc; then echo used; fi'
        for glibc, nvcc, patched, is_used in [
            ("2.41", "13.0", "", True),
            ("2.42", "13.1", "", False),
            ("2.42", "13.1", "yes", True),
            ("2.43", "13.2", "", True),
        ]:
            said = self.call("bash", "-c", ask, GLIBC=glibc, NVCC=nvcc, PATCHED=patched)
            self.assertEqual(said == "used\n", is_used, (glibc, nvcc, patched))

    def test_the_toolkit_is_the_chosen_compilers_and_not_that_on_the_path(self) -> None:
        self.write("bin/nvcc")
        ask = f"""include("{SOURCE}/cmake/toolkit_root.cmake")
                  lockstep_use_toolkit_of_compiler()
                  message("${{CUDAToolkit_ROOT}}")"""
        nvcc = self.write("my cuda/bin/nvcc")
        self.assertEqual(Path(self.cmake(ask, CUDACXX=str(nvcc))), nvcc.parents[1])
        self.assertEqual(self.cmake(ask), "")

    def test_cupti_is_found_where_the_installer_or_the_packages_put_it(self) -> None:
        for toolkit, home in [("installer", "installer/extras/CUPTI"), ("packages", "packages")]:
            root = self.folder / toolkit
            self.write(f"{toolkit}/bin/nvcc")
            header, library = self.write(f"{home}/include/cupti.h"), self.write(f"{home}/lib64/libcupti.so.13")
            said = self.cmake(f"""set(CUDAToolkit_BIN_DIR "{root}/bin")
                                  set(CUDAToolkit_INCLUDE_DIRS "{root}/include")
                                  set(CUDAToolkit_LIBRARY_DIR "{root}/lib64")
                                  include("{SOURCE}/cmake/cupti.cmake")
                                  message("${{LOCKSTEP_CUPTI_INCLUDE_DIR}}\\n${{LOCKSTEP_CUPTI_LIBRARY}}")""")
            self.assertEqual([Path(line).resolve() for line in said.splitlines()], [header.parent, library])


if __name__ == "__main__":
    unittest.main()
