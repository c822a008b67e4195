"""`lockstep tune FILE` on the scripted GPU, with the host's compiler in place of nvcc."""

import json
import os
import unittest

from program import ProgramTest

# The output is nvcc's fourth word, and the source its fifth.
HOST_COMPILER_AS_NVCC = """#!/bin/sh
if [ "$1" = --version ]; then echo "release 13.0, V13.0.0"; exit; fi
output=$4 source=$5 flags=
for word; do
  case $word in
    -DUS=404*) echo "error: the preprocessor refuses it" >&2; exit 1 ;;
    -D*) flags="$flags $word" ;;
    -M) printf 'a.o : \\\\\\n  %s\\n' "$PWD/tile.hpp" > "$output"; exit ;;
  esac
done
echo "$flags" >> compiled
exec "$CXX" -shared -fPIC -nostdlib $flags -o "$output" -x c++ "$source"
"""
SOURCE = """
#include "tile.hpp"
#define TEXT(word) #word
#define QUOTED(macro) TEXT(macro)
static_assert(US > 0, "it takes some time");
namespace lockstep::harness { void add_scripted_candidate(int us, const char* fault); }
static const bool is_added = (lockstep::harness::add_scripted_candidate(US, QUOTED(FAULT)), true);
extern "C" int lockstep_last_error() { return 0; }
"""
DEFAULTS = "#ifndef US\n#define US 100\n#endif\n"
TUNE = ("tune", "mine.cu", "--variant=tuned")
FILE = "results/mine-tuned.tuning.json"


class TuneFile(ProgramTest):
    program = "scripted_program"

    def setUp(self) -> None:
        super().setUp()
        nvcc = self.folder / self.write("nvcc", HOST_COMPILER_AS_NVCC)
        nvcc.chmod(0o755)
        os.environ["CUDACXX"] = str(nvcc)
        self.write("mine.cu", SOURCE)
        self.write("tile.hpp", DEFAULTS)

    def winners(self, listing: dict) -> set[str]:
        return {row["policy"] for row in listing["rows"] if row["wins"]}

    def test_confirms_the_fastest_of_each_variant_in_fresh_processes(self) -> None:
        shown = self.run_program("tune", "mine.cu", "--vary", "US=120,90,0,80,82,150").stdout
        self.assertRegex(shown, r"Build with -DUS=80\. That runs at 1\.2[45]\d times the speed of the file's defaults")
        self.assertRegex(shown, r"variant a/b, in mine.cu\n\nKeep the file's defaults\.")
        self.assertRegex(shown, r"it does not compile: error: static.*takes some time \| US=0")
        self.assertRegex(shown, r"Items=30 \| it is too large")
        self.assertEqual(self.run_program("tune", "--show", FILE, FILE.replace("tuned.", "a-b.")).stdout, shown)
        self.assertIn("\\begin{tabular}", self.run_program("tune", "--show", FILE, "--format=latex").stdout)

        held = json.loads((self.folder / FILE).read_text())
        self.assertEqual(len({run["seed"] for run in held["search"]["runs"] + held["confirmation"]["runs"]}), 4)
        batches = [batch for row in held["search"]["rows"] for batch in row["measurements"]]
        self.assertEqual(max(len(batch["variants"]) for batch in batches), 3)
        samples = {row["policy"]: row["samples"] for row in self.listing("tune", "--show", FILE)["rows"]}
        self.assertEqual((samples["US=80"], samples["US=150"]), (4 + 8 + 16 + 32, 4))

    def test_no_faulty_candidate_wins_however_fast(self) -> None:
        causes = {
            "wrong": "its output is wrong",
            "refused": "it does not run: invalid configuration",
            "faults": "its kernel faulted",
            "skips": "it is too large",
            "throws": "its set-up failed: no such tile",
            "exits": "it ended the process with status 0",
            "crashes": "it crashed with signal 9",
            "hangs": "a launch took over 2 s",
        }
        self.write("tile.hpp", "#ifdef FAULT\n#define US 10\n#else\n#define US 100\n#endif\n")
        listing = self.listing(*TUNE, "--launch-limit=2", "--vary", "FAULT=" + ",".join(causes), status=1)
        dropped = {row["policy"]: row["dropped"] for row in listing["rows"]}
        for fault, cause in causes.items():
            self.assertIn(f"at Items=20, {cause}", dropped[f"FAULT={fault}"])
        self.assertEqual(self.winners(listing), {"default"})

    def test_needs_no_defaults_nor_a_right_first_candidate(self) -> None:
        self.write("tile.hpp", "")
        listing = self.listing(*TUNE, "--vary", "FAULT=wrong,none", "--vary", "US=50,70", status=1)
        self.assertEqual(self.winners(listing), {"FAULT=none US=50"})
        self.assertIn("Build with -DFAULT=none -DUS=50. The best other candidate", listing["notes"][0])

        shown = self.run_program(*TUNE, "--vary", "FAULT=wrong", "--vary", "US=50", status=1).stdout
        self.assertIn("There is no winner: every candidate was dropped.", shown)
        self.assertEqual(self.winners(self.listing("tune", "--show", FILE, status=1)), set())

    def test_resumes_only_the_same_search(self) -> None:
        arguments = (*TUNE, "--vary=US=80", "--axis=Items=10,15", "--resume")
        self.assert_refused("add --resume", *arguments, "--time-limit=0.001")
        self.assertEqual({row["axes"]["Items"] for row in self.listing(*arguments)["rows"]}, {"10", "15"})
        before = (self.folder / FILE).read_bytes()
        self.assert_refused("the candidates or the rows differ", *arguments, "--filter=15")
        self.write("tile.hpp", DEFAULTS.replace("100", "60"))
        self.assert_refused("the sources, nvcc's flags", *arguments)
        self.assertEqual((self.folder / FILE).read_bytes(), before)

    def test_names_a_mistyped_macro_before_it_compiles_anything(self) -> None:
        cause = "--vary U: neither mine.cu nor its headers use that macro"
        self.assert_refused(cause, *TUNE, "--vary=U=80,90")
        self.assert_refused(cause, *TUNE, "--vary=US=80,404", "--vary=U=1")
        self.assertFalse((self.folder / "compiled").exists())
        # If the preprocessor refuses the first and the last candidate, the headers are listed after compiling.
        self.assert_refused(cause, *TUNE, "--vary=U=1,2", "--vary=US=404,80,4040")

    def test_refuses_a_macro_that_changes_no_code(self) -> None:
        for text, cause in [
            ('// U\n/* U\n U */ const char* name = "\\"U";\n', "nor its headers use that macro"),
            ("#if !defined(U)\n#define U 4\n#endif\n", "use that macro, though it has a default"),
            ("#ifdef U\nint u;\n#endif\n", "all its values are alike. Test it with #if U"),
        ]:
            with self.subTest(text):
                self.write("tile.hpp", DEFAULTS + text)
                self.assert_refused(cause, *TUNE, "--vary=U=0,1")
        self.run_program(*TUNE, "--vary=U=1", "--compile-only")
        self.write("tile.hpp", DEFAULTS + "auto a = \"//\"; char b = '\"'; int c = 1'000 * U;\n")
        self.run_program(*TUNE, "--vary=U=0,1", "--compile-only")

    def test_names_the_cause_of_a_search_that_could_tell_nothing(self) -> None:
        for arguments, cause in [
            ([], "name the macros to search"),
            (["--vary=US"], "write a name, = and a value"),
            (["--vary=US=1,,2"], 'US cannot be ""'),
            (["--vary=US=2^4"], 'US cannot be "2^4"'),
            (["--vary=9S=1"], "not the name of a macro"),
            (["--vary=US=0"], "no candidate compiles"),
            (["--vary=US=80", "--variant=other"], 'no variant "other", only tuned, a/b'),
            (["--vary=US=80", "--filter=none"], "no row matches"),
            (["--vary=US=80", "--type=I32"], "are for a primitive"),
            (["--vary=FAULT=unchecked"], "has no check of its output"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(cause, *TUNE, *arguments)
        self.assert_refused("there is no such file", "tune", "other.cu", "--vary=US=80")
        self.write("tile.hpp", "#define US 100\n")
        self.assert_refused("tile.hpp:1: US is defined there too", *TUNE, "--vary=US=80")


if __name__ == "__main__":
    unittest.main()
