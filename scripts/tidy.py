"""Runs clang-tidy on every file that the build compiles: tidy.py BUILD_DIR [REGEX] [--since REVISION]

The build's commands are for GCC and nvcc, so only what they say about the source is passed on.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Clang's CUDA prelude includes these. CUDA 13 dropped the first, and the second comes only with cuRAND.
ABSENT_HEADERS = ["texture_fetch_functions.h", "curand_mtgp32_kernel.h"]

# The loads and stores with a cache hint, which that prelude lacks.
ABSENT_FUNCTIONS = "".join(
    [f"template <class T> __device__ T __ld{hint}(const T*);\n" for hint in ("ca", "cg", "cs", "cv", "lu")]
    + [f"template <class T> __device__ void __st{hint}(T*, T);\n" for hint in ("cg", "cs", "wb", "wt")]
)


def source_flags(command: str) -> list[str]:
    words = iter(shlex.split(command.replace("-isystem=", "-isystem ")))
    # A template is read where it is used, and not in every file that includes it. That is quicker.
    flags = ["-std=c++20", "-fdelayed-template-parsing", "-Wno-delayed-template-parsing-in-cxx20"]
    for word in words:
        if word in ("-isystem", "-include"):
            flags += [word, next(words)]
        elif word.startswith("-I") and Path(word[2:], "cub/version.cuh").exists():
            flags += ["-isystem", word[2:]]  # the peer's headers, which are then not searched for faults
        elif word.startswith(("-I", "-D", "-U")):
            flags.append(word)
    return flags


@cache
def host_flags() -> list[str]:
    """GCC's own headers come last, for the backtrace.h that the simulator includes."""
    return [
        "-idirafter",
        subprocess.check_output([os.environ.get("CXX", "g++"), "-print-file-name=include"], text=True).strip(),
    ]


def cuda_flags(toolkit: Path, stand_ins: str) -> list[str]:
    return [
        *("-xcuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90", "-nocudalib", f"--cuda-path={toolkit}"),
        *("-isystem", f"{toolkit}/include/cccl", "-isystem", stand_ins, "-include", "absent.h", "-w"),
        *("-D_NV_RSQRT_SPECIFIER=", "-D__CUDA_ARCH_LIST__=900"),  # nvcc would define these
    ]


def sources_in(file: str) -> set[str]:
    """A shared unit is a generated file that includes the sources."""
    if "/Unity/" in file:
        included = re.findall(r'^#include "(.*)"$', Path(file).read_text(), re.MULTILINE)
        return {source for each in included for source in sources_in(each)}
    return {file}


def units_to_check(entries: list[dict[str, str]], pattern: str) -> dict[str, str]:
    """A source that several targets compile is checked once."""
    commands = {}
    covered: set[str] = set()
    for entry in entries:
        wanted = {source for source in sources_in(entry["file"]) if re.search(pattern, source)}
        if not wanted <= covered:
            commands[entry["file"]] = entry["command"]
            covered |= wanted
    return commands


def changed_files(revision: str) -> set[str] | None:
    """Nothing if every file must be read: the revision is unknown, or the checks themselves have changed."""
    done = subprocess.run(
        ["git", "diff", "--name-only", "-z", revision, "--"], cwd=ROOT, capture_output=True, text=True
    )
    names = set(done.stdout.split("\0"))
    return None if done.returncode != 0 or ".clang-tidy" in names else {str(ROOT / name) for name in names}


def files_read(build: str) -> dict[str, set[str]]:
    """The files that each unit includes, and the unit itself, as Ninja recorded them."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    place = cache(lambda line: str(Path(build, line.strip()).resolve()))
    records = [[place(line) for line in record.strip().splitlines()[1:]] for record in listing.split("\n\n")]
    return {files[0]: set(files) for files in records if files}


def units_that_cover(changed: set[str], units: list[str], reads: dict[str, set[str]]) -> list[str]:
    """Few units that between them read every changed file. A unit that was not built is known only by its sources."""
    covers = {unit: changed & (reads.get(str(Path(unit).resolve()), set()) | sources_in(unit)) for unit in units}
    chosen: list[str] = []
    while any(covers.values()):
        chosen.append(max(covers, key=lambda unit: len(covers[unit])))
        covers = {unit: files - covers[chosen[-1]] for unit, files in covers.items()}
    return chosen


def tidy(file: str, flags: list[str]) -> bool:
    started = time.monotonic()
    configuration = ROOT / ".clang-tidy"
    command = ["clang-tidy-22", "--quiet", f"--config-file={configuration}", file, "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    findings = done.stdout + done.stderr if done.returncode != 0 else ""
    print(f"{time.monotonic() - started:5.1f} s  {os.path.relpath(file)}\n{findings}", end="", flush=True)
    return done.returncode == 0


def main(build: str, pattern: str, since: str | None) -> int:
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    settings = (Path(build) / "CMakeCache.txt").read_text()
    toolkit = Path(re.findall(r"^CUDAToolkit_BIN_DIR:\w+=(.*)$", settings, re.MULTILINE)[0]).parent

    units = units_to_check(entries, pattern)
    if not units:
        print(f"No file that the build compiles matches {pattern}")
        return 1
    if since and (changed := changed_files(since)) is not None:
        units = {unit: units[unit] for unit in units_that_cover(changed, list(units), files_read(build))}
        print(f"Units that hold the changes since {since}: {len(units)}")

    with tempfile.TemporaryDirectory() as stand_ins:
        for header in ABSENT_HEADERS:
            Path(stand_ins, header).touch()
        Path(stand_ins, "absent.h").write_text(ABSENT_FUNCTIONS)
        jobs = {
            file: source_flags(command) + (cuda_flags(toolkit, stand_ins) if " -x cu " in command else host_flags())
            for file, command in units.items()
        }
        workers = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
        with ThreadPoolExecutor(workers) as pool:
            passed = list(pool.map(tidy, jobs, jobs.values()))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Runs clang-tidy on the files that the build compiles.")
    parser.add_argument("build", metavar="BUILD_DIR")
    parser.add_argument("pattern", metavar="REGEX", nargs="?", default="", help="only the files that match")
    parser.add_argument("--since", metavar="REVISION", help="only the files that have changed since then")
    sys.exit(main(**vars(parser.parse_args())))
