"""Plants bugs in the real kernels and prints as CSV which test catches each: plant_bugs.py FOLDER [BUG...]

FOLDER gets a copy of the last commit. Every bug goes into that copy behind a switch, so that it is built only once, and
the tests then run with no switch on and with each switch alone. The status is 1 if a bug survives.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from planted_bugs import BUGS

# Each file has its own copy of the device's variable, and sets it before main().
SWITCH = """
#if defined(__CUDACC__) && !defined(PLANTED_BUG)
#include <cstdlib>
static const int bug_on_host = std::atoi(std::getenv("PLANTED_BUG"));
static __constant__ int bug_on_device;
static const cudaError_t bug_is_set = cudaMemcpyToSymbol(bug_on_device, &bug_on_host, sizeof(int));
#ifdef __CUDA_ARCH__
#define PLANTED_BUG ::bug_on_device
#else
#define PLANTED_BUG ::bug_on_host
#endif
#elif !defined(PLANTED_BUG)
#define PLANTED_BUG 0
#endif
"""

# Target: its cases for each property, the tests of it that run, and the folders whose bugs it must catch.
PROGRAMS = {
    "reduce": (60, "*", ("common", "reduce")),
    "simulator_test": (0, "reduce_traffic.*", ("reduce",)),
    "segmented_sort": (30, "*", ("segmented_sort", "block", "radix")),
    "top_k": (40, "*", ("top_k",)),
    "sort": (20, "*", ("sort/", "onesweep", "radix", "block", "one_level")),
    "scan": (30, "*", ("scan", "select")),
    "segments": (30, "*", ("segmented/", "histogram", "by_key")),
    "sharing": (0, "*", ("call", "reduce", "scan")),
    "transform": (60, "*", ("transform",)),
}


def plant(tree: Path) -> None:
    headers = tree / "optimized/include/lockstep"
    with (headers / "status.cuh").open("a") as status:
        status.write(SWITCH)
    for number, (name, (file, right, wrong)) in enumerate(BUGS.items(), start=1):
        source = (headers / file).read_text()
        if source.count(right) != 1:
            sys.exit(f"{name}: {file} no longer holds `{right}` exactly once")
        switched = wrong.replace("@", right).replace("BUG", f"(PLANTED_BUG == {number})")
        (headers / file).write_text(source.replace(right, switched))


def build(tree: Path) -> None:
    root = Path(__file__).resolve().parents[2]
    archive = subprocess.run(["git", "-C", root, "archive", "HEAD"], check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-xm", "-C", tree], input=archive, check=True)
    plant(tree)
    configure = ["cmake", "--preset=default", "-DLOCKSTEP_WARNINGS_AS_ERRORS=OFF"]
    subprocess.run(configure, cwd=tree, check=True, stdout=sys.stderr)
    subprocess.run(["cmake", "--build", "build", "--target", *PROGRAMS], cwd=tree, check=True, stdout=sys.stderr)


def first_failure(tree: Path, number: int, programs: list[str]) -> str | None:
    """With the seed and the number of cases that ./run test uses."""
    for program in programs:
        cases, tests, _ = PROGRAMS[program]
        environment = os.environ | {"PLANTED_BUG": str(number), "RC_PARAMS": f"seed=1 max_success={cases} noshrink=1"}
        command = [
            tree / "build/bin" / f"{program.removesuffix('_test')}_test",
            "--gtest_fail_fast",
            f"--gtest_filter={tests}",
        ]
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
        if run.returncode != 0:
            report = re.search(r"lockstep simulator: (.*)", run.stdout + run.stderr)
            test = re.findall(r"\[ RUN +\] (\S+)", run.stdout.split("[  FAILED  ]")[0])[-1]
            return f"{report[1] if report else 'failed check'},{test}"
    return None


def main(folder: str, *wanted: str) -> int:
    tree = Path(folder).resolve()
    tree.mkdir(parents=True, exist_ok=True)
    build(tree)
    print("bug,caught as,by")
    survivors = 0
    for number, name in enumerate(BUGS, start=1):
        if not wanted or name in wanted:
            programs = [each for each, (_, _, folders) in PROGRAMS.items() if BUGS[name][0].startswith(folders)]
            caught = first_failure(tree, number, programs)
            survivors += caught is None
            print(f"{name},{caught or 'SURVIVED,'}", flush=True)
    if failure := first_failure(tree, 0, list(PROGRAMS)):
        sys.exit(f"The tests fail with no bug planted, so the table means nothing: {failure}")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
