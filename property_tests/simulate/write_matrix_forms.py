"""Writes the tensor cores' instructions for layout_recorder.cu: write_matrix_forms.py OUTPUT.inc

Each form is PTX for one warp. %0, %1 and %2 are the matrices A, B and C in global memory, and %3 is the result.
%4 to %7 are the lane's own 64 bytes of each. %8 is the lane's row of a tile in shared memory.
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

# An instruction, the types of the items of A, B and C, and its code.
Form = tuple[str, tuple[str, str, str], str]

WIDTHS = {"s4": 4, "u4": 4, "s8": 8, "u8": 8, "e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16, "f64": 64}


class Fragment:
    def __init__(self, name: str, kind: str, items: int) -> None:
        self.name, self.width = name, 64 if kind == "f64" else 32
        self.count = items * WIDTHS.get(kind, 32) // 32 // self.width

    def __str__(self) -> str:
        return "{" + ", ".join(f"{self.name}{i}" for i in range(self.count)) + "}"

    def declare(self) -> str:
        return f".reg .b{self.width} {self.name}<{self.count}>;"

    def load(self, place: str) -> str:
        loads = (f"ld.b{self.width} {self.name}{i}, [{place}+{8 * i}];" for i in range(self.count))
        return self.declare() + " ".join(loads)

    def store(self) -> str:
        return " ".join(f"st.b{self.width} [%7+{8 * i}], {self.name}{i};" for i in range(self.count))


def product_forms() -> Iterator[Form]:
    halves = [("f16", "f16", "f16"), ("f16", "f16", "f32"), ("bf16", "bf16", "f32")]
    eights = [("s8", "s8", "s32"), ("u8", "s8", "s32"), ("u8", "u8", "s32")]
    fours = [("s4", "s4", "s32"), ("s4", "u4", "s32")]
    small_floats = [("e4m3", "e4m3", "f32"), ("e4m3", "e5m2", "f32"), ("e5m2", "e5m2", "f16")]
    for shapes, kinds in [
        ([(16, 8), (16, 16)], halves),
        ([(16, 4), (16, 8)], [("tf32", "tf32", "f32")]),
        ([(8, 4), (16, 4), (16, 8), (16, 16)], [("f64", "f64", "f64")]),
        ([(8, 16), (16, 16), (16, 32)], eights),
        ([(8, 32), (16, 32), (16, 64)], fours),
        ([(16, 32)], small_floats),
    ]:
        for (m, k), (left, right, sums) in product(shapes, kinds):
            a, b = Fragment("a", left, m * k), Fragment("b", right, k * 8)
            c, d = Fragment("c", sums, m * 8), Fragment("d", sums, m * 8)
            for limit in ["", ".satfinite"] if sums == "s32" else [""]:
                text = f"mma.sync.aligned.m{m}n8k{k}.row.col{limit}.{sums}.{left}.{right}.{sums}"
                loads = a.load("%4") + b.load("%5") + c.load("%6") + d.declare()
                yield text, (left, right, sums), f"{loads} {text} {d}, {a}, {b}, {c}; {d.store()}"


def wmma_forms() -> Iterator[Form]:
    usual = [(16, 16, 16), (32, 8, 16), (8, 32, 16)]
    for shapes, kind, sums in [
        (usual, "f16", "f16"),
        (usual, "f16", "f32"),
        (usual, "bf16", "f32"),
        (usual, "s8", "s32"),
        (usual[:1], "u8", "s32"),
        ([(8, 8, 32)], "s4", "s32"),
        ([(8, 8, 32)], "u4", "s32"),
        ([(16, 16, 8)], "tf32", "f32"),
        ([(8, 8, 4)], "f64", "f64"),
    ]:
        layouts = [("row", "col")] if kind in ("s4", "u4") else [("row", "col"), ("col", "row")]
        for (m, n, k), (one, other) in product(shapes, layouts):
            shape = f"m{m}n{n}k{k}"
            a = Fragment("a", kind, 512 if kind == "f16" else m * k)
            b = Fragment("b", kind, 512 if kind == "f16" else k * n)
            c, d = Fragment("c", sums, m * n), Fragment("d", sums, m * n)
            types = f"{sums}.{sums}" if kind == "f16" else f"{sums}.{kind}.{kind}.{sums}"
            text = f"wmma.mma.sync.aligned.{one}.{other}.{shape}.{types}"
            load_sums = f"wmma.load.c.sync.aligned.{one}.{shape}.{sums}"
            steps = [
                *(each.declare() for each in (a, b, c, d)),
                f"wmma.load.a.sync.aligned.{one}.{shape}.{kind} {a}, [%0], {max(32, 2 * k)};",
                f"wmma.load.b.sync.aligned.{other}.{shape}.{kind} {b}, [%1];",
                f"{load_sums} {c}, [%2];",
                f"{text} {d}, {a}, {b}, {c};",
                f"wmma.store.d.sync.aligned.{other}.{shape}.{sums} [%3], {d}, 32;",
            ]
            yield text, (kind, kind, sums), " ".join(steps)
            # PTX leaves an accumulator's layout open, but programs count on it.
            if kind not in ("bf16", "u8", "u4"):
                yield load_sums, (kind, kind, sums), f"{c.declare()} {load_sums} {c}, [%2]; {c.store()}"


def row_forms() -> Iterator[Form]:
    for count, turn in product([1, 2, 4], ["", ".trans"]):
        rows, ending = Fragment("a", "s32", 32 * count), f"sync.aligned.m8n8.x{count}{turn}.shared.b16"
        yield f"ldmatrix.{ending}", ("s8",) * 3, f"{rows.declare()} ldmatrix.{ending} {rows}, [%8]; {rows.store()}"
        yield f"stmatrix.{ending}", ("s8",) * 3, f"{rows.load('%5')} stmatrix.{ending} [%8], {rows};"


def main(output: str) -> None:
    forms = [*product_forms(), *wmma_forms(), *row_forms()]
    lines = (
        f'FORM({number}, "{text}", {", ".join(kinds)}, "{{ {code} }}")\n'
        for number, (text, kinds, code) in enumerate(forms)
    )
    Path(output).write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
