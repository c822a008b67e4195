"""plots/update_manual [--check] [--program FILE]"""

import argparse
import difflib
import sys
from pathlib import Path

from .pages import pages_of, readme_picture
from .picture import draw
from .recordings import Recordings, read_recordings

ROOT = Path(__file__).resolve().parents[2]
PICTURE = "docs/workloads.png"


def _contents(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def differences(recordings: Recordings, root: Path) -> list[str]:
    """Lines that say how the pages and the picture differ from the recordings."""
    lines: list[str] = []
    for name, text in pages_of(recordings, root).items():
        old, new = _contents(root / name).decode().splitlines(), text.splitlines()
        lines += difflib.unified_diff(old, new, name, f"{name}, from the results", n=0, lineterm="")
    if readme_picture(recordings).description().encode() not in _contents(root / PICTURE):
        lines.append(f"{PICTURE} shows other results")
    return lines


def update(recordings: Recordings, root: Path) -> None:
    files = {name: text.encode() for name, text in pages_of(recordings, root).items()}
    files[PICTURE] = draw(readme_picture(recordings))
    for name, contents in files.items():
        if contents != _contents(root / name):
            (root / name).write_bytes(contents)
            print(f"Wrote {name}")


def main() -> int:
    parser = argparse.ArgumentParser("plots/update_manual", description="Writes the manual's measured figures.")
    parser.add_argument("--check", action="store_true", help="write nothing; print what differs, and exit with 1")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/lockstep", metavar="FILE")
    arguments = parser.parse_args()
    try:
        recordings = read_recordings(arguments.program, ROOT)
        if not arguments.check:
            update(recordings, ROOT)
        elif lines := differences(recordings, ROOT):
            print(*lines, sep="\n")
            return 1
    except (OSError, ValueError) as error:
        print(f"plots/update_manual: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
