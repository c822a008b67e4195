"""The manual's Markdown pages, split into prose and fenced blocks."""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

FENCE = re.compile(r"(\s*)(?:```|~~~)\s*(.*)")


@dataclass
class Block:
    language: str
    start: int  # the number of the line with its opening fence
    lines: list[str] = field(default_factory=list)


class Page:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.prose: list[str] = []
        self.blocks: list[Block] = []
        indent = None  # of the block that is open
        for number, line in enumerate(text.splitlines(), 1):
            fence = FENCE.fullmatch(line)
            if indent is None and fence:
                indent = fence[1]
                self.blocks.append(Block(fence[2], number))
            elif indent is None:
                self.prose.append(line)
            elif fence and not fence[2]:
                indent = None
            else:
                self.blocks[-1].lines.append(line.removeprefix(indent))
        if indent is not None:
            raise ValueError(f"{name}:{self.blocks[-1].start}: this block is never closed")


def manual() -> list[Page]:
    paths = [
        ROOT / "README.md",
        ROOT / "CHANGELOG.md",
        ROOT / "CONTRIBUTING.md",
        *sorted((ROOT / "docs").rglob("*.md")),
    ]
    return [Page(str(path.relative_to(ROOT)), path.read_text()) for path in paths]
