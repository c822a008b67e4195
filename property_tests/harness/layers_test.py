"""Each layer of the harness uses only the layers below it: layers_test.py NM LAYER=ARCHIVE=USED,USED..."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

HARNESS = Path(__file__).resolve().parents[2] / "harness"
NM = sys.argv[1]
ARCHIVES: dict[str, str] = {}
ALLOWED: dict[str, set[str]] = {}
for argument in sys.argv[2:]:
    name, _, rest = argument.partition("=")
    ARCHIVES[name], _, used = rest.rpartition("=")
    ALLOWED[name] = {name}.union(*(ALLOWED[lower] for lower in used.split(",") if lower))


def symbols(layer: str, kinds: str) -> set[str]:
    listing = subprocess.check_output([NM, "--demangle", ARCHIVES[layer]], text=True)
    return set(re.findall(rf"^[0-9a-f ]{{16}} [{kinds}] (.*lockstep::.*)$", listing, re.MULTILINE))


class Layers(unittest.TestCase):
    def test_no_file_includes_a_header_of_a_layer_that_its_own_does_not_use(self) -> None:
        includes = [
            (layer, file, header)
            for layer in ALLOWED
            for file in (HARNESS / layer).rglob("*.*")
            for header in re.findall(r'^#include [<"](?:\.\./)*(\w+/.*)[>"]', file.read_text(), re.MULTILINE)
            if header.split("/")[0] in ALLOWED
        ]
        self.assertEqual({layer for layer, _, _ in includes}, set(ALLOWED))
        wrong = [f"{file}: {header}" for layer, file, header in includes if header.split("/")[0] not in ALLOWED[layer]]
        self.assertEqual(wrong, [])

    def test_no_layer_calls_a_function_of_one_that_it_does_not_use(self) -> None:
        """The public headers declare functions of several layers, so the includes do not show this."""
        homes = {symbol: layer for layer in ALLOWED for symbol in symbols(layer, "BDRT")}
        calls = [(layer, symbol) for layer in ALLOWED for symbol in symbols(layer, "U") if symbol in homes]
        self.assertEqual({homes[symbol] for _, symbol in calls}, set(ALLOWED))
        wrong = [f"{layer} needs {symbol}" for layer, symbol in calls if homes[symbol] not in ALLOWED[layer]]
        self.assertEqual(wrong, [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
