"""Holds the simulator's arithmetic against a GPU's: arithmetic_test.py LOCKSTEP RECORDER RECORDING

Where PTX defines a result, the bits must be the same. It leaves open the payload of most NaNs, and the last bits of the
approximate instructions.
"""

import math
import struct
import subprocess
import sys
from pathlib import Path


def rows_of(text):
    return {words[0]: words[1:] for words in map(str.split, text.splitlines()) if words[0] != "#"}


def values_of(bits, kind):
    if kind in ("f16x2", "bf16x2"):
        return values_of(bits & 0xFFFF, kind[:-2]) + values_of(bits >> 16, kind[:-2])
    if kind == "bf16":
        return values_of(bits << 16, "f32")
    letter = {"f16": "e", "f32": "f", "tf32": "f", "f64": "d"}.get(kind)
    return [struct.unpack_from("<" + letter, bits.to_bytes(8, "little"))[0]] if letter else [bits]


def agrees(text, kind, operands, ours, theirs):
    if ours == theirs:
        return True
    if text.startswith("div.approx") and abs(values_of(operands[1], "f32")[0]) > 2.0**126:
        return True  # beyond the range that PTX gives it
    is_approximate = ".approx" in text or ".full" in text
    element = kind.removesuffix("x2")
    relative = {"bf16": 2.0**-7, "f16": 2.0**-9}.get(element, 2.0**-9 if text.startswith("tanh") else 2.0**-19)
    absolute = {"f16": 2.0**-23, "f32": 2.0**-147}.get(element, 0)
    absolute = 2.0**-22 if text.startswith("lg2") else 2.0**-20 if "sin.approx" in text else absolute
    return all(
        (math.isnan(a) and math.isnan(b))
        or (a == b and math.copysign(1, a) == math.copysign(1, b))
        or (is_approximate and math.isclose(a, b, rel_tol=relative, abs_tol=absolute))
        for a, b in zip(values_of(ours, kind), values_of(theirs, kind), strict=True)
    )


def main(lockstep, recorder, recording):
    def simulated(*arguments):
        command = [lockstep, "simulate", recorder, "--", *arguments]
        return rows_of(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)

    ours, operands = simulated(), simulated("operands")
    theirs = rows_of(Path(recording).read_text())
    wrong = [f"{text} is not in the recording" for text in ours if text not in theirs]
    for text in sorted(ours.keys() & theirs.keys()):
        for inputs, one, other in zip(operands[text][1:], ours[text][1:], theirs[text][1:], strict=True):
            if not agrees(
                text, ours[text][0], [int(each, 16) for each in inputs.split(",")], int(one, 16), int(other, 16)
            ):
                wrong.append(f"{text} of {inputs} gives {one}, and on the GPU {other}")
    print(*wrong, f"{len(ours)} instructions, {len(wrong)} differences", sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
