"""Runs the tutorial's commands in a copy of examples/softmax, and looks for the output that it quotes.

The argument is the prefix of an installed lockstep. The steps that compile most run only with --full.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pages import ROOT, Page


@dataclass
class Step:
    status: int = 0
    is_dear: bool = False
    # For quoted timings: the command that prints them from the recorded files, and what the step prints without a GPU.
    recorded: str = ""
    simulated: str = ""


# By the start of their commands, in the page's order.
STEPS = {
    "cmake -B build": Step(),
    "cp softmax.cuh right.cuh": Step(status=8),
    "sed '/before the next call/d'": Step(status=8, is_dear=True),
    "mv right.cuh softmax.cuh": Step(),
    "build/softmax_benchmark --simulate": Step(),
    "build/softmax_benchmark": Step(
        is_dear=True,
        recorded="lockstep report recorded/softmax.result.json --out page.html",
        simulated="4 rows: 4 right.",
    ),
    "lockstep ab": Step(is_dear=True),
    "lockstep tune": Step(
        status=1,
        is_dear=True,
        recorded="lockstep tune --show recorded/softmax-online.tuning.json",
        simulated="18 rows: 10 right, 4 WRONG, 4 failed.",
    ),
    "lockstep plot": Step(),
}


def run(script: str, folder: Path) -> tuple[int, str]:
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return done.returncode, done.stdout


def require_quoted(lines: list[str], output: str) -> None:
    """The lines come in this order. Three dots stand for anything, and the width of a gap does not count."""
    rest = " ".join(output.split())
    for line in lines:
        pattern = ".*?".join(re.escape(" ".join(piece.split())) for piece in line.split("..."))
        found = re.search(pattern, rest)
        if found is None:
            sys.exit(f"The tutorial quotes\n{line}\nbut the output is\n{output}")
        rest = rest[found.end() :]


def main(prefix: str, is_full: bool) -> None:
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # so that no step's status depends on a time
    blocks = Page("tutorial.md", (ROOT / "docs/tutorial.md").read_text()).blocks
    scripts = [index for index, block in enumerate(blocks) if block.language == "sh"]
    with tempfile.TemporaryDirectory() as outside:
        folder = Path(shutil.copytree(ROOT / "examples/softmax", Path(outside, "softmax")))
        for index, (start, step) in zip(scripts, STEPS.items(), strict=True):
            script = "\n".join(blocks[index].lines)
            if not script.startswith(start):
                sys.exit(f"The test expects the next step to start with {start}, but it is\n{script}")
            quoted = [line for block in blocks[index + 1 : index + 2] if block.language == "" for line in block.lines]
            if step.recorded:
                require_quoted(quoted, run(step.recorded, folder)[1])
            if step.is_dear and not is_full:
                continue
            status, output = run(script, folder)
            if status != step.status:
                sys.exit(f"{script}\nexits with {status}, not {step.status}:\n{output}")
            require_quoted([step.simulated] if step.recorded else quoted, output)
        if not (folder / "softmax.pdf").read_bytes().startswith(b"%PDF"):
            sys.exit("The figure is not a PDF")


if __name__ == "__main__":
    main(sys.argv[1], "--full" in sys.argv)
