"""Writes the program that records what arithmetic instructions give: write_recorder.py OUTPUT.cu

The program runs each instruction on edge and random operands, and prints one line for it: its text, its result's type
and the results. On a GPU that is the recording. In the simulator it is what arithmetic_test.py holds against it.
"""

import sys
from pathlib import Path

from recorded_forms import Form, all_forms, width_of


def source_of(kind: str) -> str:
    """Which of the program's generators draws an operand."""
    if kind == "count" or kind in ("f32", "f64"):
        return kind
    if kind.startswith(("f16", "bf16")):
        return kind.removesuffix("x2")
    return f"{'divisor' if kind.startswith('divisor') else 'integer'}{width_of(kind)}"


def case_of(number: int, form: Form) -> str:
    text, result, operands = form
    if "$" not in text:
        text += " " + ", ".join(f"${i}" for i in range(len(operands) + 1))
    code = text.replace("$g", f"%{len(operands) + 1}").replace("$s", f"%{len(operands) + 2}").replace("$", "%")
    if result == "pred":
        code = "{ .reg .pred p; " + code.replace("%0", "p") + "; selp.b32 %0, 1, 0, p; }"
    letters = {16: "h", 32: "r", 64: "l"}
    inputs = ", ".join(
        f'"{letters[width_of(kind)]}"(uint{width_of(kind)}_t(in[{i}]))' for i, kind in enumerate(operands)
    )
    inputs += ', "l"(global), "r"(shared)'
    # Through a register of its own, since the result may be written before all operands are read.
    width, ending = width_of(result), "" if result == "pred" else ";"
    registers = f".reg .b{width} d; .reg .b32 t, t2; .reg .pred q, r;"
    code = f"{{ {registers} {code.replace('%0', 'd')}{ending} mov.b{width} %0, d; }}"
    statement = f'asm volatile("{code}" : "={letters[width]}"(out) : {inputs} : "memory");'
    return f"    case {number}: {{ uint{width}_t out; {statement} return out; }}\n"


def row_of(form: Form) -> str:
    text, result, operands = form
    draws = ", ".join(f"draw::{source_of(kind)}" for kind in operands)
    return f'    {{"{text.replace(" ", "")}", "{result}", {{{draws}}}}},\n'


def main(output: str) -> None:
    forms = all_forms()
    cases = "".join(case_of(number, form) for number, form in enumerate(forms))
    rows = "".join(map(row_of, forms))
    template = Path(__file__).with_name("recorder.cu.in").read_text()
    Path(output).write_text(template.replace("@cases@\n", cases).replace("@rows@\n", rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
