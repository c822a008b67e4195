"""How many warp instructions `lockstep simulate` executes in a second, with all checks on: measure.py LOCKSTEP

The time is the CPU time of the whole command on a built program, start-up and page faults included. Each seed picks
other schedules. Save the output as recorded.md.
"""

import json
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SEEDS = 7
KERNELS = {"add": "vector add, 2^22 floats, four times", "multiply": "matrix product in tiles of 16, 384 by 384"}


def processor() -> str:
    return str(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0])


def seconds_so_far() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def rate_of(lockstep: str, program: Path, kernel: str, seed: int) -> float:
    start = seconds_so_far()
    command = [lockstep, "simulate", str(program), "--seed", str(seed), "--format", "json", "--", kernel]
    summary = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return float(summary["runs"][0]["warp_instructions"]) / (seconds_so_far() - start) / 1e6


def main(lockstep: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program, source = Path(scratch, "kernels"), Path(__file__).with_name("kernels.cu")
        subprocess.run(
            ["nvcc", "-cudart=shared", "-arch=compute_90", "-lineinfo", "-O2", source, "-o", program], check=True
        )
        print(
            "Millions of warp instructions a second of CPU time, with all checks on and start-up included, "
            f"over {SEEDS} seeds on one core of {processor()}.\n\n| Kernel | Median | Range |\n|---|--:|--:|"
        )
        for kernel, title in KERNELS.items():
            rates = [rate_of(lockstep, program, kernel, seed) for seed in range(1, SEEDS + 1)]
            print(f"| {title} | {statistics.median(rates):.1f} | {min(rates):.1f} to {max(rates):.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
