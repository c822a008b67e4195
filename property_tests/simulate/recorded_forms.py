"""The instructions that write_recorder.py puts into its program."""

from collections.abc import Iterator
from itertools import product

# An instruction, the type of its result, and those of its operands. "count" is a u32 that is mostly below 70, and
# "divisor_T" a T that is neither 0 nor -1. An instruction may use the registers t and t2, the predicates q and r,
# and the thread's own 16 bytes of zeros at $g in global and at $s in shared memory.
Form = tuple[str, str, tuple[str, ...]]

INTEGERS = ["s16", "u16", "s32", "u32", "s64", "u64"]
ROUNDINGS = ["rn", "rz", "rm", "rp"]
HALVES = ["f16", "f16x2", "bf16", "bf16x2"]


def plain(text: str, inputs: int) -> Form:
    kind = text.rsplit(".", 1)[1]
    return text, kind, (kind,) * inputs


def integer_forms() -> Iterator[Form]:
    for kind in INTEGERS:
        yield from (plain(f"{name}.{kind}", 2) for name in ["sub", "mul.lo", "mul.hi", "min", "max"])
        yield from (plain(f"{name}.{kind}", 3) for name in ["mad.hi", "sad"])
        yield from ((f"{name}.{kind}", kind, (kind, f"divisor_{kind}")) for name in ["div", "rem"])
        yield f"shr.{kind}", kind, (kind, "count")
        yield from ((f"set.{test}.u32.{kind}", "u32", (kind, kind)) for test in ["lt", "ge"])
        yield from ((f"setp.{test}.{kind}", "pred", (kind, kind)) for test in ["ne", "le", "gt"])
    for kind in INTEGERS[:4]:
        wide = f"{kind[0]}{2 * int(kind[1:])}"
        yield f"mad.wide.{kind}", wide, (kind, kind, wide)
    for kind in INTEGERS[2:]:
        yield f"bfe.{kind}", kind, (kind, "count", "count")
        yield from ((f"{name}.{kind}", "u32", (kind,)) for name in ["bfind", "bfind.shiftamt"])
    for kind in ["b32", "b64"]:
        yield from ((f"{name}.{kind}", "u32", (kind,)) for name in ["popc", "clz"])
        yield from (plain(f"{name}.{kind}", 1) for name in ["brev", "cnot"])
        yield f"shl.{kind}", kind, (kind, "count")
        yield f"bfi.{kind}", kind, (kind, kind, "count", "count")
    for kind in ["s32", "u32"]:
        yield from (plain(f"mad24.{part}.{kind}", 3) for part in ["lo", "hi"])
        yield from (plain(f"{name}.{kind}.s32", 3) for name in ["dp4a", "dp2a.lo", "dp2a.hi"])
        yield from ((f"szext.{mode}.{kind}", kind, (kind, "count")) for mode in ["wrap", "clamp"])
    for mode in ["wrap", "clamp"]:
        yield from ((f"shf.{way}.{mode}.b32", "b32", ("b32", "b32", "count")) for way in "lr")
        yield f"bmsk.{mode}.b32", "b32", ("count", "count")
    yield from (
        (f"prmt.b32{mode}", "b32", ("b32",) * 3) for mode in ["", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"]
    )
    yield from (plain(text, 1) for text in ["abs.s16", "abs.s32", "abs.s64", "neg.s32"])
    yield from (
        plain(text, 2)
        for text in ["add.sat.s32", "sub.sat.s32", "add.s16x2", "min.u16x2", "max.relu.s16x2", "min.relu.s32"]
    )
    yield plain("mad.hi.sat.s32", 3)
    yield "lop3.b32 $0, $1, $2, $3, 0x6c", "b32", ("b32",) * 3
    for first, second in [("add.cc", "addc"), ("sub.cc", "subc")]:
        yield from (
            (f"{first}.{kind} $0, $1, $2; {second}.{kind} $0, $0, $3", kind, (kind,) * 3) for kind in ["u32", "u64"]
        )
    yield "mad.lo.cc.u32 $0, $1, $2, $3; madc.hi.u32 $0, $1, $2, $0", "u32", ("u32",) * 3


def float_forms() -> Iterator[Form]:
    inputs = {"add": 2, "mul": 2, "div": 2, "fma": 3, "rcp": 1, "sqrt": 1}
    for (name, count), mode, kind in product(inputs.items(), ROUNDINGS, ["f32", "f64"]):
        yield plain(f"{name}.{mode}.{kind}", count)
    yield from (plain(f"{name}.rn.ftz.f32", count) for name, count in inputs.items())
    yield from (plain(f"{name}.rn.sat.f32", inputs[name]) for name in ["add", "mul", "fma"])
    for kind in ["f32", "f64", *HALVES]:
        yield from (plain(f"{name}.{kind}", 2) for name in ["sub.rn", "min", "max"])
        yield from (plain(f"{name}.{kind}", 1) for name in ["abs", "neg"])
    for kind in HALVES:
        yield from (plain(f"{name}.{kind}", 2) for name in ["add.rn", "mul.rn", "max.NaN"])
        yield from (plain(f"{name}.{kind}", 3) for name in ["fma.rn", "fma.rn.relu"])
    yield from (
        plain(text, 2) for text in ["add.ftz.f16", "mul.sat.f16x2", "min.ftz.f32", "min.NaN.f32", "max.xorsign.abs.f32"]
    )
    for kind in ["f32", "f64"]:
        yield plain(f"copysign.{kind}", 2)
        yield from (
            (f"testp.{test}.{kind}", "pred", (kind,)) for test in ["finite", "normal", "subnormal", "notanumber"]
        )
    for test, kind in product(["eq", "ne", "lt", "geu", "neu", "num"], ["f32", "f64", "f16"]):
        yield f"setp.{test}.{kind}", "pred", (kind, kind)
    yield from ((f"set.gt.{kind}.f16x2", "b32", ("f16x2",) * 2) for kind in ["u32", "f16x2"])
    yield "set.le.ftz.f32.f32", "f32", ("f32", "f32")
    yield "slct.b32.f32", "b32", ("b32", "b32", "f32")
    for name in ["rcp", "sqrt", "rsqrt", "ex2", "lg2", "tanh"]:
        yield plain(f"{name}.approx.f32", 1)
    yield from (
        plain(text, 1)
        for text in ["rcp.approx.ftz.f64", "rsqrt.approx.ftz.f64", "ex2.approx.ftz.f32", "ex2.approx.f16"]
    )
    yield from (plain(f"div.{mode}.f32", 2) for mode in ["approx", "full"])


def conversion_forms() -> Iterator[Form]:
    def conversion(modifiers: str, to: str, source: str) -> Form:
        return f"cvt{modifiers}.{to}.{source}", to, (source,)

    for to, source in product(INTEGERS, ["f16", "f32", "f64"]):
        modes = ROUNDINGS if to == "s32" else ["rz"]
        yield from (conversion(f".{mode}i", to, source) for mode in modes)
        yield from (conversion(f".{mode}", source, to) for mode in (ROUNDINGS if to == "s64" else ["rn"]))
    for mode in ROUNDINGS:
        pairs = [("f32", "f64"), ("f16", "f32"), ("f16", "f64"), ("bf16", "f32")]
        yield from (conversion(f".{mode}", to, source) for to, source in pairs)
        yield from (conversion(f".{mode}i", kind, kind) for kind in ["f16", "f32", "f64"])
    yield from (
        conversion("", to, source) for to, source in [("f32", "f16"), ("f32", "bf16"), ("f64", "f32"), ("f64", "f16")]
    )
    for to, source in [("s16", "s64"), ("u16", "s32"), ("s32", "u32"), ("u32", "s64"), ("u64", "s16"), ("s64", "u64")]:
        yield from (conversion(modifiers, to, source) for modifiers in ["", ".sat"])
    yield from (conversion(modifiers, "f32", "f32") for modifiers in [".sat", ".ftz"])
    yield conversion(".rmi.ftz", "s32", "f32")
    yield conversion(".rna", "tf32", "f32")
    for text in ["rn.f16x2", "rz.relu.f16x2", "rn.satfinite.bf16x2", "rn.satfinite.e4m3x2", "rn.satfinite.e5m2x2"]:
        yield f"cvt.{text}.f32", text.rsplit(".", 1)[1], ("f32", "f32")
    yield from (conversion(".rn", "f16x2", source) for source in ["e4m3x2", "e5m2x2"])
    yield "cvt.pack.sat.s16.s32", "b32", ("s32", "s32")
    yield "cvt.pack.sat.u8.s32.b32", "b32", ("s32", "s32", "b32")


def carry_forms() -> Iterator[Form]:
    for kind in ["u32", "s32", "u64", "s64"]:
        for first, second in [("sub.cc", "addc"), ("add.cc", "subc")]:
            yield f"{first}.{kind} $0, $1, $2; {second}.{kind} $0, $0, $3", kind, (kind,) * 3
    for kind, middle in product(["u32", "u64"], ["addc", "subc"]):
        for first, last in product(["add", "sub"], ["addc", "subc"]):
            steps = [f"{first}.cc.{kind} $0, $1, $2", f"{middle}.cc.{kind} $0, $3, $4", f"{last}.{kind} $0, $0, $1"]
            yield "; ".join(steps), kind, (kind,) * 4
    for kind in ["s32", "u64"]:
        steps = [f"mad.hi.cc.{kind} $0, $1, $2, $3", f"madc.lo.cc.{kind} $0, $0, $2, $4", f"addc.{kind} $0, $0, 0"]
        yield "; ".join(steps), kind, (kind,) * 4


def rare_integer_forms() -> Iterator[Form]:
    yield from (plain(f"mul24.{part}.{kind}", 2) for part, kind in product(["lo", "hi"], ["s32", "u32"]))
    yield plain("mad24.hi.sat.s32", 3)
    yield from (plain(f"{name}.{kind}.u32", 3) for name, kind in product(["dp4a", "dp2a.hi"], ["s32", "u32"]))
    for lanes, kind, ending in product("24", ["s32", "u32"], ["", ".add"]):
        yield f"vabsdiff{lanes}.{kind}.{kind}.{kind}{ending}", "b32", ("b32",) * 3
    yield (
        "and.b32 $0, $2, 31; sub.s32 t, $3, 35; shr.s32 t, t, 2; fns.b32 $0, $1, $0, t",
        "b32",
        ("b32", "b32", "count"),
    )


def comparison_forms() -> Iterator[Form]:
    yield "slct.b32.s32", "b32", ("b32", "b32", "s32")
    yield "slct.ftz.b32.f32", "b32", ("b32", "b32", "f32")
    yield from ((f"testp.{test}.f32", "pred", ("f32",)) for test in ["infinite", "number"])
    for test in ["le", "gt", "ge", "equ", "ltu", "leu", "gtu", "nan"]:
        yield f"setp.{test}.f32", "pred", ("f32", "f32")
    yield from ((f"setp.{test}.u32", "pred", ("u32", "u32")) for test in ["eq", "lo", "ls", "hi", "hs"])
    yield from ((f"setp.{text}", "pred", (text.rsplit(".", 1)[1],) * 2) for text in ["lt.bf16", "eq.ftz.f16"])
    both = "selp.b32 t, 2, 0, r; selp.b32 $0, 1, 0, q; or.b32 $0, $0, t"
    for way in ["and", "or", "xor"]:
        yield f"setp.lt.s32 q, $3, 0; setp.lt.{way}.s32 q|r, $1, $2, !q; {both}", "b32", ("s32",) * 3
    yield from ((f"setp.le.{kind} q|r, $1, $2; {both}", "b32", (kind,) * 2) for kind in ["f16x2", "bf16x2"])
    # No form sets a single f16. In this program ptxas 13.0 makes that give the integer 1, where PTX defines 1.0.
    yield from ((f"set.lt.{to}.{kind}", to, (kind,) * 2) for to, kind in [("bf16x2",) * 2, ("s16", "f16")])


def rare_float_forms() -> Iterator[Form]:
    yield from (plain(text, 1) for text in ["abs.ftz.f32", "neg.ftz.f32", "neg.ftz.f16x2", "abs.ftz.f16"])
    yield from (plain(text, 2) for text in ["min.xorsign.abs.f16x2", "min.NaN.xorsign.abs.bf16", "max.ftz.f16"])
    yield from (plain(text, 2) for text in ["mul.ftz.f16", "mul.rz.ftz.f32", "mul.rp.ftz.f32", "add.sat.f16"])
    yield from (plain(text, 3) for text in ["fma.rn.ftz.f16x2", "fma.rn.sat.f16", "fma.rm.ftz.f32", "mad.rz.f64"])
    yield from (plain(text, 1) for text in ["tanh.approx.f16", "rsqrt.approx.f64", "sqrt.approx.ftz.f32"])
    yield from (plain(text, 1) for text in ["tanh.approx.bf16x2", "ex2.approx.ftz.bf16", "ex2.approx.f16x2"])
    for name in ["sin", "cos"]:
        yield f"cvt.sat.f32.f32 $0, $1; {name}.approx.f32 $0, $0", "f32", ("f32",)


def rare_conversion_forms() -> Iterator[Form]:
    for text in [
        *("rn.tf32.f32", "rz.relu.tf32.f32", "rna.satfinite.tf32.f32", "rn.relu.f16.f32", "rn.satfinite.f16.f32"),
        *("rn.relu.bf16.f32", "rn.sat.f16.f32", "rn.ftz.f16.f32", "rp.ftz.f16.f32", "rp.ftz.bf16.f32"),
        *("ftz.f32.bf16", "ftz.f32.f16", "rn.ftz.f32.f64", "ftz.f64.f32", "sat.f64.f64", "rn.sat.f32.s32"),
        *("rn.bf16.f64", "rn.bf16.f16", "rn.f16.bf16", "f64.bf16", "rn.bf16.s32", "rz.bf16.u64"),
        *("rzi.s32.bf16", "rni.u64.bf16", "rni.bf16.bf16"),
        *("rn.satfinite.e4m3x2.f16x2", "rn.satfinite.relu.e5m2x2.f16x2", "rn.relu.f16x2.e4m3x2"),
    ]:
        to, source = text.split(".")[-2:]
        yield f"cvt.{text}", to, (source,)
    for text in ["rni.s8.f32", "rzi.u8.f32", "rzi.s8.f64", "sat.s8.s32", "sat.u8.s32", "s8.s32", "u8.s32"]:
        yield f"cvt.{text}", "b32", (text.rsplit(".", 1)[1],)
    yield from (
        (f"cvt.{text}", text.split(".")[-2], ("b32",)) for text in ["s32.s8", "u64.s8", "rn.f32.s8", "rn.f32.u8"]
    )
    yield ".reg .b16 h<4>; mov.b64 {h0, h1, h2, h3}, $1; mov.b32 $0, {h3, h1}", "b32", ("b64",)
    yield "cvt.pack.sat.u16.s32", "b32", ("s32", "s32")
    yield from ((f"cvt.pack.sat.{kind}.s32.b32", "b32", ("s32", "s32", "b32")) for kind in ["s8", "s4", "u4"])
    for kind, result in [("s8", "b32"), ("u8", "b32"), ("s16", "b64"), ("s32", "b64"), ("u16", "b64")]:
        yield f"st.global.b64 [$g], $1; ld.global.{kind} $0, [$g+4]", result, ("b64",)


def atomic_forms() -> Iterator[Form]:
    """The result is what the memory holds afterwards, unless the form ends with its atomic."""
    integers = ["add.u32", "add.u64", "min.s32", "max.u32", "max.s64", "min.u64"]
    integers += ["inc.u32", "dec.u32", "and.b32", "or.b64", "xor.b32"]
    sums = ["add.f32", "add.f64", *(f"add.noftz.{kind}" for kind in HALVES)]
    for (space, cell), text in product([("global", "$g"), ("shared", "$s")], [*integers, *sums]):
        kind = text.rsplit(".", 1)[1]
        place = f"{space}.b{width_of(kind)}"
        fill, fetch = f"st.{place} [{cell}], $1", f"ld.{place} $0, [{cell}]"
        yield f"{fill}; atom.{space}.{text} $0, [{cell}], $2; {fetch}", kind, (kind, kind)
        if text in ("add.f32", "add.noftz.f16x2", "dec.u32"):
            yield f"{fill}; red.{space}.{text} [{cell}], $2; {fetch}", kind, (kind, kind)
            yield f"{fill}; atom.{space}.{text} $0, [{cell}], $2", kind, (kind, kind)
    for kind in ["b16", "b32", "b64"]:
        fill, fetch = f"st.global.{kind} [$g], $1", f"ld.global.{kind} $0, [$g]"
        yield f"{fill}; or.{kind} $0, $1, 1; atom.global.cas.{kind} $0, [$g], $0, $2; {fetch}", kind, (kind, kind)
    for text, operands in [("exch", "w"), ("cas", "v, w")]:
        steps = [
            ".reg .b128 v, w; st.global.v2.b64 [$g], {$1, $2}; or.b64 $0, $2, 1",
            f"mov.b128 v, {{$1, $0}}; mov.b128 w, {{$2, $3}}; atom.global.{text}.b128 w, [$g], {operands}",
            "ld.global.b64 $0, [$g+8]",
        ]
        yield "; ".join(steps), "b64", ("b64",) * 3
    for text in ["add.f32", *(f"{name}.noftz.{kind}" for name, kind in product(["add", "min", "max"], HALVES))]:
        operation, kind = text.rsplit(".", 1)
        width = width_of(kind)
        update = f"red.global.{operation}.v2.{kind} [$g], {{$3, $2}}"
        yield (
            f"st.global.b{width} [$g+{width // 8}], $1; {update}; ld.global.b{width} $0, [$g+{width // 8}]",
            kind,
            (kind,) * 3,
        )
    extrema = [f"{name}.{kind}" for name, kind in product(["min", "max"], ["f16", "bf16"])]
    for text in [*integers, "add.f32", "add.f64", "add.noftz.f16", "add.noftz.bf16", *extrema]:
        kind = text.rsplit(".", 1)[1]
        bits = f"b{width_of(kind)}"
        steps = [
            f"st.global.{bits} [$g+8], $1; st.shared.{bits} [$s+8], $2; fence.proxy.async",
            f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{text} [$g], [$s], 16",
            f"cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; ld.global.{bits} $0, [$g+8]",
        ]
        yield "; ".join(steps), kind, (kind, kind)


def collective_forms() -> Iterator[Form]:
    """A form's threads are three whole warps. In some forms the odd and the even lanes are two groups."""
    halves = "mov.u32 t, %%laneid; and.b32 t, t, 1; shl.b32 t, 0x55555555, t"
    for mode in ["up", "down", "bfly", "idx"]:
        yield f"shfl.sync.{mode}.b32 $0, $1, $2, $3, -1", "b32", ("b32", "count", "b32")
        yield f"shfl.sync.{mode}.b32 t|$0, $1, $2, $3, -1", "pred", ("b32", "count", "b32")
        yield f"shfl.sync.{mode}.b32 $0, $1, 3, {0x1800 if mode == 'up' else 0x181F}, -1", "b32", ("b32",)
    for text in ["add.s32", "min.s32", "max.s32", "min.u32", "max.u32", "and.b32", "or.b32", "xor.b32"]:
        yield f"{halves}; redux.sync.{text} $0, $1, t", "b32", ("b32",)
    for mode, vote in product(["all", "any", "uni"], ["q", "!q"]):
        yield f"{halves}; setp.lt.u32 q, $1, 66; vote.sync.{mode}.pred $0, {vote}, t", "pred", ("count",)
    yield f"{halves}; setp.lt.s32 q, $1, 0; vote.sync.ballot.b32 $0, q, t", "b32", ("s32",)
    yield from ((f"match.any.sync.{kind} $0, $1, -1", "b32", (kind,)) for kind in ["b32", "b64"])
    yield f"{halves}; set.lt.u32.u32 $0, $1, 66; match.all.sync.b32 $0, $0, t", "b32", ("count",)
    yield f"{halves}; set.lt.u32.u32 t2, $1, 66; match.all.sync.b32 t2|$0, t2, t", "pred", ("count",)
    yield "elect.sync $0|q, -1; @q add.u32 $0, $0, $1", "b32", ("b32",)
    yield "movmatrix.sync.aligned.m8n8.trans.b16", "b32", ("b32",)
    yield "setp.lt.s32 q, $1, 0; bar.red.popc.u32 $0, 0, !q", "b32", ("s32",)
    for way, limit in product(["and", "or"], [0, 40, 256]):
        yield f"setp.lt.u32 q, $1, {limit}; bar.red.{way}.pred $0, 1, 96, q", "pred", ("count",)
    yield from (
        (f"mov.u32 t, %%lanemask_{name}; xor.b32 $0, t, $1", "b32", ("b32",)) for name in ["eq", "lt", "le", "gt", "ge"]
    )


def width_of(kind: str) -> int:
    if kind in ("f16x2", "bf16x2", "s16x2", "u16x2"):
        return 32
    return 64 if kind.endswith("64") else 16 if kind.endswith(("16", "x2")) else 32


def all_forms() -> list[Form]:
    common = [*integer_forms(), *float_forms(), *conversion_forms(), *carry_forms()]
    rare = [*rare_integer_forms(), *comparison_forms(), *rare_float_forms(), *rare_conversion_forms()]
    return [*common, *rare, *atomic_forms(), *collective_forms()]
