"""lockstep sass, as a user runs it: program_test.py LOCKSTEP FIRST_OBJECT SECOND_OBJECT NVCC CXX"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from functools import cache
from pathlib import Path

from remembering_tools import remembering_tools

LOCKSTEP, FIRST, SECOND, NVCC, CXX = sys.argv[1:6]
HERE = Path(__file__).parent
WORK = tempfile.TemporaryDirectory()
ARCHITECTURES = ["sm_80", "sm_90", "sm_100", "sm_120"]

GRADES = {
    "identical": ["untouched", "reads_moved_constant", "prints_the_same", "new_name"],
    "scheduling": ["stalls"],
    "renamed": ["other_registers"],
    "reordered": ["other_order"],
    "changed": [
        *("other_immediate", "other_operand_order", "other_addend", "other_store_order", "other_nan", "other_double"),
        *("reads_constant", "indexes_constant", "points_at_constant", "reads_initialised", "reads_other_variable"),
        *("prints", "more_shared", "second_loop", "library::v2::versioned", "reads_other_version"),
        *("counts_in_other_static", "reads_managed"),
    ],
    "added": ["fresh"],
    "removed": ["dropped"],
}
EXPECTED = {name: grade for grade, names in GRADES.items() for name in names}


def work(name: str, contents: bytes | None = None) -> Path:
    path = Path(WORK.name, name)
    if contents is not None:
        path.write_bytes(contents)
    return path


def tool(*command: object) -> subprocess.CompletedProcess:
    return subprocess.run([str(word) for word in command], cwd=WORK.name, capture_output=True, check=True)


def sass(*arguments: object, **environment: str) -> subprocess.CompletedProcess:
    command = [LOCKSTEP, "sass", *map(str, arguments)]
    environment.setdefault("LOCKSTEP_DISASSEMBLER_DIR", str(disassembler_folder()))
    return subprocess.run(command, cwd=WORK.name, capture_output=True, text=True, env=os.environ | environment)


@cache
def report(*arguments: object) -> dict:
    done = sass(*arguments, "--format", "json", "--details", 1000)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def kernels(document: dict, architecture: str = "sm_90") -> dict[str, dict]:
    chosen = [entry for entry in document["kernels"] if entry["architecture"] == architecture]
    return {(entry["cmp"] or entry["ref"])["name"].split("(")[0]: entry for entry in chosen}


def grades(document: dict, architecture: str = "sm_90") -> dict[str, str]:
    return {name: entry["grade"] for name, entry in kernels(document, architecture).items()}


def cuobjdump() -> str:
    pinned = HERE.parent.parent / "build/deps/disassembler/nvidia/cu13/bin"
    folders = [os.environ.get("LOCKSTEP_DISASSEMBLER_DIR", pinned), os.environ["PATH"], Path(NVCC).parent]
    return shutil.which("cuobjdump", path=":".join(map(str, folders)))


@cache
def disassembler_folder() -> Path:
    return remembering_tools(Path(cuobjdump()).absolute(), work("disassembler"))


@cache
def listing(binary: object, *options: str) -> bytes:
    return tool(cuobjdump(), "-sass", "-arch", "sm_90", *options, binary).stdout


@cache
def compiled(name: str, source: str, *options: str) -> Path:
    tool(NVCC, "-arch=sm_90", *options, work("source.cu", source.encode()), "-o", name)
    return work(name)


class Grades(unittest.TestCase):
    def test_each_pair_on_each_architecture(self) -> None:
        for architecture in ARCHITECTURES:
            self.assertEqual(grades(report(FIRST, SECOND), architecture), EXPECTED, architecture)

    def test_pairing_and_reasons(self) -> None:
        found = kernels(report(FIRST, SECOND))
        self.assertEqual(found["new_name"]["paired_by"], "body")
        self.assertEqual(found["library::v2::versioned"]["paired_by"], "name without versions")
        self.assertEqual(found["reads_constant"]["reason"], "data differs: weights")
        self.assertRegex(found["other_addend"]["reason"], "FFMA .*: an operand may hold another value")

    def test_a_changed_loop_is_named_with_its_line(self) -> None:
        entry = kernels(report(FIRST, SECOND))["second_loop"]
        lines = (HERE / "pairs.cu").read_text().splitlines()
        source = next(f"pairs.cu:{n}" for n, line in enumerate(lines, 1) if "the loop that changes" in line)
        self.assertEqual([loop["state"] == "changed" for loop in entry["loops"]], [False, True])
        self.assertEqual(entry["loops"][1]["source"], source)
        self.assertIn({"opcode": "MUFU.SIN", "ref": 0, "cmp": 1}, entry["opcodes"])
        self.assertRegex("\n".join(entry["diff"]), r"(?m)^\+ +[0-9a-f]{4}  MUFU.SIN")
        self.assertRegex("\n".join(entry["diff"]), f"BRA {entry['loops'][1]['label']}")

    def test_occupancy_follows_shared_memory_and_the_launch(self) -> None:
        def figures(*options: object) -> list:
            entry = kernels(report(FIRST, SECOND, *options))["more_shared"]
            keys = ["shared_bytes", "block_size", "resident_blocks", "occupancy_percent"]
            return [[entry[side][key] for key in keys] for side in ("ref", "cmp")]

        self.assertEqual(figures(), [[4096, 128, 16, 100], [40960, 128, 5, 31]])
        options = ("--arch", "sm_90", "--block-size", 64, "--dynamic-shared", 60000)
        self.assertEqual(figures(*options), [[4096, 64, 3, 9], [40960, 64, 2, 6]])

    def test_resources_are_those_that_ptxas_reports(self) -> None:
        log = tool(NVCC, "-arch=sm_90", "-cubin", "-Xptxas=-v", HERE / "opcodes.cu", "-o", "verbose.cubin").stderr
        found = {entry["ref"]["symbol"]: entry["ref"] for entry in report("verbose.cubin", "verbose.cubin")["kernels"]}
        self.assertGreater(found["_Z8spillingPfi"]["spill_store_bytes"], 0)
        phrases = {"registers": "registers", "shared_bytes": "bytes smem", "local_bytes": "bytes stack frame"}
        phrases |= {"spill_store_bytes": "bytes spill stores", "spill_load_bytes": "bytes spill loads"}
        for part in log.decode().split("Compiling entry function '")[1:]:
            figures = found.pop(part.split("'")[0])
            for key, phrase in phrases.items():
                self.assertEqual(figures[key], int([*re.findall(rf"(\d+) {phrase}", part), 0][0]), (key, part))
        self.assertEqual(found, {})


class Inputs(unittest.TestCase):
    def test_every_kind_of_binary_holds_the_same(self) -> None:
        tool(CXX, "-shared", FIRST, "-o", "libfirst.so")
        main = work("main.cpp", b"int main() {}")
        tool(CXX, "-c", main, "-o", "host.o")
        tool(CXX, "host.o", FIRST, "-Wl,--unresolved-symbols=ignore-all", "-o", "program")
        tool("ar", "qc", "libfirst.a", "host.o", FIRST, FIRST)
        tool(NVCC, "-arch=sm_90", "-cubin", HERE / "pairs.cu", "-o", "first.cubin")
        for name in ["libfirst.so", "program", "libfirst.a", "first.cubin"]:
            document = report(name, SECOND, "--arch", "sm_90")
            self.assertEqual((grades(document), len(document["kernels"])), (EXPECTED, len(EXPECTED)), name)
        self.assertIn("host.o: it holds no device code", sass("host.o", "host.o").stderr)

    def test_objects_from_sources_of_one_name_are_all_read(self) -> None:
        tool("ar", "qc", "both.a", FIRST, SECOND)
        found = [entry["grade"] for entry in report("both.a", SECOND, "--arch", "sm_90")["kernels"]]
        self.assertEqual(found.count("identical"), len(EXPECTED) - 1)
        self.assertEqual(set(found), {"identical", "removed"})

    def test_a_full_listing_is_as_good_as_the_binary(self) -> None:
        saved = work("full.txt", b"\xef\xbb\xbf" + listing(FIRST, "-elf", "-res-usage").replace(b"\n", b"\r\n"))
        self.assertEqual(sass(saved, FIRST, "--arch", "sm_90").returncode, 0)
        document = report(saved, SECOND, "--arch", "sm_90")
        self.assertEqual((grades(document), document["notes"]), (EXPECTED, []))

    def test_a_plain_listing_says_what_it_lacks(self) -> None:
        document = report(work("plain.txt", listing(FIRST)).name, FIRST)
        self.assertEqual(set(grades(document).values()), {"identical"})
        self.assertEqual(set(grades(document, "sm_80").values()), {"added"})
        notes = [
            "Constant data was not compared: plain.txt was listed without -elf.",
            "Resources were not compared: plain.txt was listed without -res-usage.",
            "There is no kernel for sm_80, sm_100, sm_120 in plain.txt.",
        ]
        self.assertEqual(document["notes"][:3], notes)
        # Only the contents of the constant differ.
        done = sass("plain.txt", SECOND, "--arch", "sm_90", "--filter", "^reads_constant")
        self.assertEqual(done.returncode, 1)
        self.assertIn("reads constant data that was not listed", done.stdout)

    def test_relocations_count_in_separately_compiled_code(self) -> None:
        source = """__device__ int left, right;
                    __device__ __noinline__ int helper(int x) { return x * NUMBER; }
                    __global__ void calls(int* p) { *p = helper(*p); }
                    __global__ void reads(int* p) { *p = VARIABLE; }"""
        one = compiled("one.cubin", source, "-cubin", "-rdc=true", "-DNUMBER=3", "-DVARIABLE=left")
        two = compiled("two.cubin", source, "-cubin", "-rdc=true", "-DNUMBER=5", "-DVARIABLE=right")
        for ref in [one, work("one.txt", listing(one, "-elf", "-res-usage"))]:
            self.assertEqual(set(grades(report(ref, one)).values()), {"identical"})
            self.assertEqual(grades(report(ref, two)), {"helper": "changed", "calls": "identical", "reads": "changed"})
            self.assertEqual(grades(report(ref, two, "--filter=calls")), {"helper": "changed", "calls": "identical"})
            self.assertEqual(grades(report(ref, two, "--filter=reads")), {"reads": "changed"})

    def test_other_objects_of_a_library_count(self) -> None:
        user = "extern __constant__ int a; extern __device__ int b, c; __global__ void k(int* p) { *p = a + b + c; }"
        compiled("user.o", user, "-cubin", "-rdc=true")
        for side in "12":
            data = f"__constant__ int a = {side}; __device__ int b = {side} - 1, c = 7, unused = {side};"
            tool("ar", "qc", f"data{side}.a", "user.o", compiled(f"data{side}.o", data, "-cubin", "-rdc=true"))
            only_ptx = ("-fatbin", "-code=compute_90", "-arch=compute_90")
            ptx = compiled(f"ptx{side}.o", f"__global__ void other(int* p) {{ *p = {side}; }}", *only_ptx)
            tool("ar", "qc", f"ptx{side}.a", "user.o", ptx)
        self.assertEqual(kernels(report("data1.a", "data2.a"))["k"]["reason"], "data differs: a, b")
        done = sass("ptx1.a", "ptx2.a")
        self.assertEqual(done.returncode, 1)
        self.assertIn("differ in parts that are only PTX", done.stdout)
        self.assertEqual([sass(name, name).returncode for name in ("data1.a", "ptx1.a")], [0, 0])

    def test_a_listing_from_a_web_page_that_powershell_saved(self) -> None:
        text = listing(FIRST)
        wide = work("wide.txt", text.decode().replace("\n", "\r\n").replace("  ", "\u00a0 ").encode("utf-16"))
        self.assertEqual(set(grades(report(work("narrow.txt", text), wide)).values()), {"identical"})

    def test_errors(self) -> None:
        text = listing(FIRST)
        middle = text.index(b"/*0020*/")
        tool("ar", "qcT", "thin.a", FIRST)
        archive = (
            b"!<arch>\n" + b"first.o/".ljust(48) + b"%-10d`\n" % Path(FIRST).stat().st_size + Path(FIRST).read_bytes()
        )
        self.assertEqual(sass(work("whole.a", archive), FIRST, "--filter=second_loop", "--arch=sm_90").returncode, 0)
        cases = [
            ("absent", "absent: No such file"),
            (".", "Is a directory"),
            (work("empty", b""), "neither a binary"),
            (work("short.o", Path(FIRST).read_bytes()[:3000]), "cut short"),
            ("thin.a", "thin archive"),
            (
                compiled("ptx.fatbin", "__global__ void k() {}", "-fatbin", "-code=compute_90", "-arch=compute_90"),
                "PTX",
            ),
            (work("cut.txt", text[:middle]), r"line \d+: .* is cut short"),
            (work("gap.txt", text.replace(b"/*0020*/", b"/*0030*/")), r"line \d+: the instruction at 0020 is missing"),
            (work("bare.txt", re.sub(rb"/\* 0x\w+ \*/", b"", text)), "lacks its encoding"),
            (work("short.a", archive[:-100]), "cut short"),
            (work("header.a", archive + archive[8:40]), "cut short"),
        ]
        runs = [((name, name), message) for name, message in cases] + [
            ((FIRST, SECOND, "--arch", "sm_90,sm_89"), "no kernel for sm_89, only for sm_80, sm_90, sm_100, sm_120"),
            ((FIRST, SECOND, "--arch", "hopper"), "not an architecture"),
            ((FIRST, SECOND, "--filter", "("), "--filter"),
            ((work("90.txt", text), "90.txt", "--filter", "nothing"), "no kernel matches"),
            (("90.txt", work("89.txt", text.replace(b"sm_90", b"sm_89"))), "no architecture in common"),
        ]
        for arguments, message in runs:
            done = sass(*arguments)
            self.assertEqual((done.returncode, done.stdout), (2, ""), arguments)
            self.assertRegex(done.stderr, message)
        self.assertIn("lacks cuobjdump", sass(FIRST, FIRST, LOCKSTEP_DISASSEMBLER_DIR=WORK.name).stderr)


class NothingIsOverlooked(unittest.TestCase):
    def test_launch_attributes_and_kinds_of_variable(self) -> None:
        source = """struct block { int items[N]; };
                    __global__ void __launch_bounds__(32 * N) bounded() {}
                    __global__ void __launch_bounds__(64, 1, N) ranked() {}
                    __global__ void __cluster_dims__(N, 1, 1) clustered() {}
                    __global__ void takes(block) {}
                    __global__ void __launch_bounds__(64) __cluster_dims__(2) alike(int) {}
                    __device__ int table[N];
                    __global__ void sized(int i) { table[i] = 1; }
                    #if N == 2
                    __device__ int flag = 1;
                    __global__ void marked() {}
                    #else
                    __managed__ int flag = 1;
                    __global__ void __cluster_dims__() marked() {}
                    #endif
                    __global__ void raises() { flag = 2; }"""
        two, four = (compiled(f"launch{n}.cubin", source, "-cubin", f"-DN={n}") for n in (2, 4))
        for ref in [two, work("launch.txt", listing(two, "-elf", "-res-usage"))]:
            reasons = {name: entry["reason"] for name, entry in kernels(report(ref, four)).items()}
            expected = {
                "bounded": "the launch differs: launch bounds 64x1x1 to 128x1x1",
                "ranked": "the launch differs: largest cluster 2 to 4",
                "clustered": "the launch differs: cluster size 2x1x1 to 4x1x1",
                "takes": "the launch differs: size of the parameters 8 to 16",
                "marked": "the launch differs: need for clusters none to set",
                "sized": "data differs: table",
                "raises": "data differs: flag",
                "alike": "",
            }
            self.assertEqual(reasons, expected)
        self.assertEqual([sass("launch.txt", cmp).returncode for cmp in (two, four)], [0, 1])
        self.assertEqual(sass(four, work("launch4.txt", listing(four, "-elf", "-res-usage"))).returncode, 0)

    def test_ptx_that_has_no_machine_code(self) -> None:
        source = """#if __CUDA_ARCH__ < 900
                    #undef V
                    #define V 7
                    #endif
                    namespace { __global__ void newer(int* p) { *p = V; } }
                    __global__ void steady(int* p) { *p = 1; }
                    void launch() { newer<<<1, 1>>>(nullptr); }"""
        targets = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90", "-lineinfo"]
        for name, value, lines in [("two", 2, 0), ("moved", 2, 3), ("four", 4, 0)]:
            file = work(f"{name}.cu", b"\n" * lines + source.encode())
            tool(NVCC, "-fatbin", *targets, f"-DV={value}", file, "-o", name)
            work(f"{name}.txt", tool(cuobjdump(), "-sass", "-ptx", name).stdout)
            work(f"{name}.sass", tool(cuobjdump(), "-sass", name).stdout)
        for value in (2, 4):
            tool(
                NVCC,
                "-fatbin",
                "-gencode=arch=compute_80,code=sm_90",
                targets[1],
                f"-DV={value}",
                file,
                "-o",
                f"by{value}",
            )
            work(f"by{value}.txt", tool(cuobjdump(), "-sass", "-ptx", f"by{value}").stdout)

        for arguments, status, note in [
            (("two", "four"), 1, "only PTX or LTO IR, which get no grade: (anonymous namespace)::newer"),
            (("two.txt", "four.txt"), 1, "only PTX"),
            (("two.sass", "four.sass"), 1, "list it with -ptx"),
            (("by2", "by4"), 1, "only PTX"),
            (("by2.txt", "by4.txt"), 1, "only PTX"),
            (("by2", "by2.txt"), 0, ""),
            (("by2", "by4", "--arch", "sm_90"), 0, ""),
            (("two", "moved"), 0, ""),
            (("two", "moved.txt"), 0, ""),
            (("two", "four", "--filter", "steady"), 0, ""),
            (("two", "four", "--arch", "sm_80"), 0, ""),
        ]:
            done = sass(*arguments, "--format", "json")
            self.assertEqual(done.returncode, status, arguments)
            self.assertIn(note, done.stdout)

    def test_equal_code_pairs_before_the_number_of_a_lambda(self) -> None:
        source = """template <class F> __global__ void apply(float* p, F f) { *p = f(*p); }
                    void go(float* p) {
                    #if EXTRA
                      apply<<<1, 32>>>(p, [] __device__(float x) { return x + 12.f; });
                    #endif
                      apply<<<1, 32>>>(p, [] __device__(float x) { return x + 11.f; });
                    }"""
        files = [compiled(f"lambda{n}.cubin", source, "-cubin", "--extended-lambda", f"-DEXTRA={n}") for n in (0, 1)]
        self.assertEqual([entry["grade"] for entry in report(*files)["kernels"]], ["added", "identical"])
        self.assertEqual([entry["grade"] for entry in report(*files, "--filter", "#2")["kernels"]], ["identical"])

    def test_a_kernel_of_the_same_name_that_changes_into_a_copy_of_another(self) -> None:
        tool("ar", "qc", "mostly_first.a", FIRST, FIRST, SECOND)
        tool("ar", "qc", "mostly_second.a", FIRST, SECOND, SECOND)
        document = report("mostly_first.a", "mostly_second.a", "--arch", "sm_90", "--filter", "other_immediate")
        self.assertEqual(sorted(entry["grade"] for entry in document["kernels"]), ["changed", "identical", "identical"])

    def test_code_among_a_programs_constants_or_in_an_inner_archive(self) -> None:
        source = "__global__ void loaded(int* p) { *p = 3; }"
        for kind in ("cubin", "fatbin"):
            code = compiled(f"loaded.{kind}", source, f"-{kind}").read_bytes()
            numbers = ",".join(map(str, b"\x7fELF\x50\xed\x55\xba" + code + b"more"))
            tool(CXX, "-c", work("array.cpp", b"extern const unsigned char code[] = {%s};" % numbers.encode()))
            tool("ar", "qc", f"inner_{kind}.a", "array.o")
            tool("ar", "qc", f"outer_{kind}.a", FIRST, f"inner_{kind}.a")
            self.assertEqual(grades(report(FIRST, f"outer_{kind}.a", "--filter", "loaded")), {"loaded": "added"})

    def test_a_filter_disassembles_only_what_it_needs(self) -> None:
        tools = work("tools")
        tools.mkdir()
        real = Path(cuobjdump())
        (tools / "nvdisasm").symlink_to(real.with_name("nvdisasm"))
        (tools / "cuobjdump").write_text(f'#!/bin/sh\n"{real}" "$@" | /usr/bin/tee "{tools}/log$$"\n')
        (tools / "cuobjdump").chmod(0o755)
        done = sass(FIRST, SECOND, "--arch=sm_90", "--filter=^stalls", LOCKSTEP_DISASSEMBLER_DIR=str(tools))
        self.assertIn("scheduling", done.stdout)
        with_code = re.findall(
            r"Function : (\S+)\n(?:.*headerflags.*\n)+ */\*", "".join(map(Path.read_text, tools.glob("log*")))
        )
        self.assertEqual(with_code, ["_Z6stallsPi"] * 2)

        for name in ("new_name", "fresh", "dropped", "library::v2::versioned", "prints"):
            document = report(FIRST, SECOND, "--arch=sm_90", f"--filter=^{name}[(]")
            self.assertEqual(grades(document), {name: EXPECTED[name]})


class Output(unittest.TestCase):
    def test_status_is_1_for_anything_but_identical(self) -> None:
        ref, cmp = work("ref.txt", listing(FIRST)), work("cmp.txt", listing(SECOND))
        for name, status in [("untouched", 0), ("old_name", 0), ("stalls", 1), ("fresh", 1), ("dropped", 1)]:
            self.assertEqual(sass(ref, cmp, "--filter", name).returncode, status, name)

    def test_markdown_keeps_to_its_limits(self) -> None:
        page = sass(FIRST, SECOND, "--arch", "sm_90", "--details", 2, "--diff-lines", 3).stdout
        self.assertRegex(
            page, r"\| more_shared.* \| sm_90 +\| changed +\| +\d+ +\| +\d+ +\| 4096 to 40960 .* 100 to 31"
        )
        self.assertNotIn("untouched", page)
        self.assertEqual([block.count("\n") for block in re.findall(r"(?s)```diff\n(.*?)```", page)], [4, 4])
        self.assertIn("untouched", sass(FIRST, FIRST, "--arch", "sm_90", "--all").stdout)

    def test_a_long_table_keeps_the_worst_grades(self) -> None:
        def copies(binary: str, symbol: bytes, count: int) -> bytes:
            code = re.search(rb"(?s)Function : " + symbol + rb".*?\.{10}\n", listing(binary))[0]
            return b"code for sm_90\n" + b"".join(code.replace(symbol, b"k%d%s" % (n, symbol)) for n in range(count))

        files = [
            work(name, copies(binary, b"_Z6stallsPi", 110) + copies(binary, b"_Z9other_nanPf", 20))
            for name, binary in [("many_ref.txt", FIRST), ("many_cmp.txt", SECOND)]
        ]
        for options, counts in [((), [20, 80]), (("--all",), [20, 110])]:
            page = sass(*files, *options).stdout
            self.assertEqual([page.count(f"| sm_90        | {grade}") for grade in ("changed", "scheduling")], counts)

    def test_names_stay_text(self) -> None:
        name = '=1|<b>`*"x'
        files = [
            work(f"-$(touch x) <{side}>", listing(binary).replace(b"_Z6stallsPi", name.encode() + b"\x1b"))
            for side, binary in [("i", FIRST), ("u", SECOND)]
        ]
        page = sass(*files, "--filter", "^=").stdout
        self.assertIn(r'| =1\|\<b\>\`\*"x ', page)
        self.assertNotRegex(page, "\x1b|<[biu]>")
        rows = list(csv.DictReader(sass(*files, "--filter", "^=", "--format", "csv").stdout.splitlines()))
        self.assertEqual([(row["ref"], row["grade"]) for row in rows], [(f"'{name} ", "scheduling")])


if __name__ == "__main__":
    with WORK:
        unittest.main(argv=sys.argv[:1] + sys.argv[6:])
