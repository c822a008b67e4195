"""python3 -m lockstep_plots SUMMARY PAGE [--figures DIR]"""

import argparse
import sys
from pathlib import Path

try:
    from .figures import standalone_figures
    from .report import make_page
    from .style import render
    from .summary import Study, read_summary
except ImportError as missing:
    print(
        f"lockstep_plots: it needs matplotlib and Jinja2: {missing}. Run: pip install matplotlib jinja2",
        file=sys.stderr,
    )
    sys.exit(2)


def _write_atomically(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(path.name + ".tmp")
    try:
        temporary.write_bytes(contents)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _write_figures(studies: list[Study], folder: Path) -> None:
    for study in studies:
        for number, figure in enumerate(standalone_figures(study), start=1):
            _write_atomically(folder / f"{Path(study['name']).name}-{number}.png", render(figure, "png", dpi=130))


def main() -> int:
    parser = argparse.ArgumentParser(prog="lockstep_plots", description="Makes lockstep's report.")
    parser.add_argument("summary", type=Path, help="what `lockstep report --format json` prints")
    parser.add_argument("page", type=Path, help="the HTML file to write")
    parser.add_argument("--figures", type=Path, metavar="DIR", help="also write each figure there, as PNG")
    arguments = parser.parse_args()
    try:
        studies = read_summary(arguments.summary)
        _write_atomically(arguments.page, make_page(studies).encode())
        if arguments.figures:
            _write_figures(studies, arguments.figures)
    except KeyError as error:
        print(
            f"lockstep_plots: {arguments.summary}: it lacks {error}; run `lockstep report` again",
            file=sys.stderr,
        )
        return 2
    except (OSError, ValueError) as error:
        print(f"lockstep_plots: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
