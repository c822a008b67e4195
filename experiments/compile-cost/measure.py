"""What does one call cost to compile, beside CUB's? Prints the CPU time of each of nvcc's steps. It needs no GPU.

recorded.md is its output, which the manual quotes. The exit status is 1 for a missed target with --judge-targets, and 2
on an error.
"""

import argparse
import os
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARY = HERE.parents[1] / "optimized" / "include"

# The most that our time may be, over CUB's.
TARGETS = {"sum": 1.0, "sort_pairs": 1.5}
STEPS = ("preprocessor", "cudafe++", "cicc", "ptxas", "host compiler", "other")


def step_of(command: str) -> str:
    words = shlex.split(command)
    if (program := Path(words[0]).name) in STEPS:
        return program
    return "preprocessor" if "-E" in words else "host compiler" if "-c" in words else "other"


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compile_once(nvcc: list[str]) -> dict[str, float]:
    """Runs the commands that nvcc would, one by one. Its own --time gives wall time, which a busy machine distorts."""
    seconds: dict[str, float] = defaultdict(float)
    with tempfile.TemporaryDirectory() as folder:
        plan = subprocess.run([*nvcc, "--dryrun", "--keep"], cwd=folder, check=True, capture_output=True, text=True)
        environment = {}
        for line in (line[3:] for line in plan.stderr.splitlines() if line.startswith("#$ ")):
            name, is_setting, value = line.partition("=")
            if is_setting and name.isidentifier():
                environment[name] = value
                continue
            before = seconds_of_children()
            subprocess.run(line, shell=True, cwd=folder, env=environment, check=True, capture_output=True, text=True)
            seconds[step_of(line)] += seconds_of_children() - before
    return seconds


def total(seconds: dict[str, float]) -> float:
    return sum(seconds.values())


def conditions(nvcc: list[str], rounds: int, cccl: Path | None) -> str:
    """A sentence on what is measured, and where."""

    def find(pattern: str, text: str) -> str:
        return found[1] if (found := re.search(pattern, text)) else "unknown"

    version = find(r"project\(lockstep VERSION (\S+)", (HERE.parents[1] / "CMakeLists.txt").read_text())
    compiler = find(r", V(\S+)", subprocess.run([nvcc[0], "--version"], capture_output=True, text=True).stdout)
    processor = find(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peer = "the toolkit's CUB"
    if cccl:
        number = int(find(r"#define CUB_VERSION (\d+)", (cccl / "cub" / "version.cuh").read_text()))
        peer = f"CUB {number // 100000}.{number // 100 % 1000}.{number % 100}"
    flags = " ".join(flag for flag in nvcc[1:] if not flag.startswith("-I"))
    return (
        f"lockstep {version} and {peer}, by nvcc {compiler} with `{flags}`, on {os.cpu_count()} cores of {processor}. "
        f"A time is the median of {rounds} rounds, and a ratio the median of the rounds' own ratios."
    )


def measure(nvcc: list[str], source: str, rounds: int, judges_target: bool) -> bool:
    """Prints a row for each library, from its run with the median total. The libraries take turns."""
    sides = {"CUB": "-DWITH_CUB", "lockstep": f"-I{LIBRARY}"}
    runs = [[compile_once([*nvcc, flag, str(HERE / f"{source}.cu")]) for flag in sides.values()] for _ in range(rounds)]
    middles = [sorted(own, key=total)[rounds // 2] for own in zip(*runs, strict=True)]
    ratio = statistics.median(total(ours) / total(theirs) for theirs, ours in runs)
    is_met = ratio <= TARGETS[source] or not judges_target
    target = f", {'within' if is_met else 'above'} {TARGETS[source]}" if judges_target else ""
    verdicts = ("", f"{ratio:.2f}{target}")
    for side, seconds, verdict in zip(sides, middles, verdicts, strict=True):
        steps = " | ".join(f"{seconds[step]:.1f}" for step in STEPS)
        print(f"| {source} | {side} | {steps} | {total(seconds):.1f} | {verdict} |", flush=True)
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cccl", type=Path, help="the include folder of the CCCL for both sides; else the toolkit's")
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--judge-targets", action="store_true", help="exit with 1 if a ratio is above its target")
    given = parser.parse_args()
    if given.rounds < 1:
        parser.error("--rounds is at least 1")
    nvcc = [given.nvcc, "-std=c++20", "-O3", f"-arch={given.arch}", "-c"]
    if given.cccl:
        if not (given.cccl / "cub" / "version.cuh").is_file():
            parser.error(f"{given.cccl} has no cub/version.cuh")
        nvcc.append(f"-I{given.cccl.resolve()}")

    try:
        print(conditions(nvcc, given.rounds, given.cccl), end="\n\n")
        print(f"| Call | Library | {' | '.join(STEPS)} | CPU seconds | Ours over CUB's |")
        print("|---|---|" + "--:|" * (len(STEPS) + 1) + "---|")
        results = [measure(nvcc, source, given.rounds, given.judge_targets) for source in TARGETS]
    except subprocess.CalledProcessError as error:
        parser.exit(2, f"The compiler failed:\n{error.stderr}")
    except OSError as error:
        parser.exit(2, f"The compiler cannot be run: {error}\n")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
