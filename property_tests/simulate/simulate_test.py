"""`lockstep simulate`, as a user runs it: simulate_test.py LOCKSTEP FOLDER_OF_PROGRAMS [unittest's arguments]"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOCKSTEP, PROGRAMS = sys.argv[1], Path(sys.argv[2])
CASES = PROGRAMS / "simulate_cases"
WATCHING_HOST = os.environ | {"LOCKSTEP_SIM_WATCH_HOST": "1"}  # as in the run with -G

FAULTS = {
    "unawaited_overrun": "out-of-bounds",
    "next_array": "out-of-bounds",
    "device_variable": "out-of-bounds",
    "constant_variable": "out-of-bounds",
    "host_memory": "out-of-bounds",
    "dynamic_shared": "out-of-bounds",
    "local_array": "out-of-bounds",
    "after_free": "use-after-free",
    "misaligned": "misaligned-access",
    "host_reads_device": "device-memory-used-by-the-host",
    "large_block": "invalid-launch",
    "variable_race": "race-between-blocks",
    "tile_reused": "shared-memory-race",
    "racing_choice": "shared-memory-race",
    "same_value": "same-value",
    "test_then_atomic": "test-then-atomic",
    "read_among_atomics": "global-memory-race",
    "volatile_sum": "shared-memory-race",
    "unfenced_flag": "race-between-blocks",
    "last_block_by_l1": "race-between-blocks",
    "copy_not_landed": "race-between-streams",
    "pool_memory_freed": "race-between-streams",
    "absent_lane": "value-from-an-absent-lane",
    "uncleared_counter": "unwritten-global-memory",
    "unwritten_copy": "unwritten-global-memory",
    "unwritten_shared": "unwritten-shared-memory",
    "unawaited_copy": "unfinished-copy",
    "unawaited_half": "unfinished-copy",
    "divergent_barrier": "divergent-barrier",
    "wrong_mask": "wrong-mask",
    "deadlock": "deadlock",
    "assertion": "failed-assertion",
    "managed_after_free": "use-after-free",
    "byte_beyond": "out-of-bounds",
    "plain_within_block": "global-memory-race",
    "unsettled_vote": "unwritten-global-memory",
    "unsettled_block_vote": "unwritten-global-memory",
    "unset_field": "unwritten-global-memory",
    "unwritten_struct": "unwritten-global-memory",
    "next_parameter": "out-of-bounds",
    "previous_parameter": "out-of-bounds",
    "dead_stream": "invalid-launch",
    "launch_beside_capture": "invalid-launch",
    "odd_stride": "misaligned-access",
    "divergent_matrix": "wrong-mask",
    "early_reset": "race-between-blocks",
}

OPTIMISED_FAULTS = {
    "lock_without_acquire": "race-between-blocks",
    "lock_without_release": "race-between-blocks",
    "kept_before_exchange": "race-between-blocks",
    "kept_before_swap": "race-between-blocks",
    "volatile_data_in_branch": "race-between-blocks",
}

DEBUG_FAULTS = {
    "uncleared_bits": "unwritten-global-memory",
    "unset_scalar": "unwritten-local-variable",
    "unset_array": "unwritten-local-variable",
}

RESULTS = {
    "two_arrays": "23",
    "widened_load": "6",
    "long_symbol_copy": "cudaErrorInvalidValue",
    "chosen_load": "6",
    "swap_loop": "300",
    "fenced_flag": "42",
    "last_block": "200",
    "lock": "80",
    "byte_differences": "523",
    "absent_lane_dropped": "16",
    "padding": "8",
    "wide_padding": "6",
    "vector_casts": "43",
    "awaited_copy": "9",
    "large_float": "2147483647",
    "double_nan": "-2147483648",
    "last_byte": "9",
    "volatile_within_block": "31",
    "volatile_in_turn": "0",
    "unlock_by_store": "8",
    "unset_fields": "17",
    "set_array": "2",
    "settled_vote": "13",
    "settled_block_vote": "13",
    "unset_and_unused": "45",
    "last_of_parameter": "4",
    "padded_matrix": "2",
    "counter_reset": "15",
    "default_heap": "16",
    "small_heap": "6",
}

ASYNCHRONOUS_FAULTS = {
    "unfenced_store": "bulk-copy-without-a-fence",
    "fence_of_other_space": "bulk-copy-without-a-fence",
    "fence_too_early": "bulk-copy-without-a-fence",
    "fence_too_late": "bulk-copy-without-a-fence",
    "unfenced_target": "bulk-copy-without-a-fence",
    "unfenced_source": "bulk-copy-without-a-fence",
    "source_overwritten": "unfinished-copy",
    "unawaited_box": "unfinished-copy",
    "misaligned_box": "misaligned-access",
    "tensor_beyond_allocation": "out-of-bounds",
    "missing_edge": "race-between-streams",
    "host_reads_early": "race-with-the-host",
    "host_writes_late": "race-with-the-host",
    "variable_read_early": "race-with-the-host",
    "pinned_read_early": "race-with-the-host",
    "file_read_early": "race-with-the-host",
    "unawaited_store": "unfinished-copy",
}

# The digests of boxes are those that the program has printed on a GPU.
ASYNCHRONOUS_RESULTS = {
    "fenced_by_writers": "7",
    "fenced_by_copier": "7",
    "fenced_by_another": "7",
    "fenced_load": "9",
    "box_over_edges": "-1011866552",
    "box_with_nans": "-1170375821",
    "box_of_every_third_row": "-314277198",
    "multicast_box": "-314277198",  # the same box, sent only to its own block
    "swizzled_boxes": "1931049766",
    "graph": "1234",
    "updated_graph": str(7564 % 256),
    "host_waits": "42",
    "host_beside_kernel": "95",
    "host_raises_flag": "6",
    "file_beside_copy": "9217",
    "sent_in_cluster": "708",
    "added_in_bulk": "60",
}


def simulate(*words, text="", **more):
    return subprocess.run([LOCKSTEP, "simulate", *map(str, words)], capture_output=True, text=True, input=text, **more)


def summary_of(*words, **more):
    done = simulate("--format", "json", *words, **more)
    summary = json.loads(done.stdout)
    assert summary["status"] == done.returncode
    return summary


def marked_lines(source, name):
    lines = (HERE / source).read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if name in line.partition("// fault:")[2].split()}


def lines_of(finding, source):
    places = [each for place in finding["places"] for each in [place, *place["callers"]]]
    return {place["line"] for place in places if Path(place["file"]).name == source}


class Findings(unittest.TestCase):
    def test_each_fault_is_reported_by_kind_and_line_in_both_builds(self):
        for program, more in ((CASES, OPTIMISED_FAULTS), (PROGRAMS / "simulate_cases_debug", DEBUG_FAULTS)):
            for seed, (name, kind) in enumerate((FAULTS | more).items()):
                with self.subTest(program=program.name, name=name):
                    summary = summary_of(program, "--seed", seed, "--", name)
                    self.assertEqual((summary["status"], [each["kind"] for each in summary["findings"]]), (1, [kind]))
                    self.assertLessEqual(marked_lines("cases.cu", name), lines_of(summary["findings"][0], "cases.cu"))

    def test_each_correct_case_gives_its_result_in_both_builds(self):
        for program in (CASES, PROGRAMS / "simulate_cases_debug"):
            for name, result in RESULTS.items():
                with self.subTest(program=program.name, name=name):
                    done = simulate(program, "--seeds", 4, "--", name)
                    self.assertEqual((done.returncode, done.stdout.split()), (0, [result] * 4), done.stderr)

    def test_a_race_that_lacks_only_the_second_fence_says_so(self):
        self.assertIn("The reader must too", simulate(CASES, "--", "last_block_by_l1").stderr)
        self.assertIn("The second must too", simulate(CASES, "--", "lock_without_acquire").stderr)
        self.assertNotIn("has fenced", simulate(CASES, "--", "lock_without_release").stderr)

    def test_a_copy_that_has_not_landed_is_a_race_under_every_seed(self):
        for seed in range(8):
            (finding,) = summary_of(CASES, "--seed", seed, "--", "first_copy_not_landed")["findings"]
            self.assertEqual(finding["kind"], "race-between-streams")

    def test_a_report_uses_the_programs_own_terms(self):
        self.assertIn("__activemask() gives only some", simulate(CASES, "--seeds", 12, "--", "split_warp").stderr)
        self.assertIn("makes a volatile write", simulate(CASES, "--", "volatile_data_in_branch").stderr)
        self.assertIn("waits in a matrix's load or store", simulate(CASES, "--", "divergent_matrix").stderr)

    def test_a_race_on_a_stored_value_is_not_left_to_the_second_build(self):
        done = simulate(CASES, "--", "kept_before_exchange", env=os.environ | {"LOCKSTEP_SIM_CONFIRMS": "1"})
        self.assertIn("lockstep simulator: race between blocks", done.stderr)

    def test_work_that_never_runs_is_noted(self):
        for name, said in (
            ("copy_in_dead_stream", "cudaErrorInvalidResourceHandle for a copy, because its stream is destroyed"),
            ("quick_exit", "any work still queued has not been checked"),
            ("default_heap", "malloc gave null, on a heap of 8388608 bytes"),
        ):
            self.assertIn(said, summary_of(CASES, "--", name)["notes"][0])

    def test_a_long_loop_is_no_deadlock(self):
        self.assertEqual(simulate(CASES, "--", "long_loop").stdout, "6000\n")
        self.assertIn(
            "raise --step-limit",
            simulate(PROGRAMS / "simulate_cases_debug", "--step-limit", 1, "--", "long_loop").stderr,
        )

    def test_a_loop_that_polls_is_deadlocked_only_if_it_computes_nothing(self):
        self.assertEqual(simulate(CASES, "--", "long_search").stdout, "60000\n")
        self.assertIn("every thread waits", simulate(CASES, "--step-limit", 5, "--", "counted_naps").stderr)

    def test_a_host_function_runs_while_the_host_awaits_it(self):
        self.assertEqual(simulate(CASES, "--", "host_awaits_function", timeout=120).stdout, "5\n")

    def test_a_call_that_fails_unchecked_is_noted_with_its_cause_and_line(self):
        causes = [
            "cudaErrorInvalidValue for a copy to 1024 bytes at offset 4 of an allocation of 1024 bytes",
            "cudaErrorInvalidValue for a copy to an address that is not device memory",
            "cudaErrorInvalidValue for a copy of 16 bytes at offset 0 of a variable of 12 bytes",
            "cudaErrorInvalidValue for a free of what is not allocated, or is free already",
            "cudaErrorMemoryAllocation for 4294967296 bytes, where the simulated device has 2147483648 in all",
        ]
        lines = sorted(marked_lines("cases.cu", "failed_calls"))
        wanted = [f"{cause}, at cases.cu:{line}" for cause, line in zip(causes, lines, strict=True)]
        notes = summary_of(CASES, "--", "failed_calls")["notes"]
        self.assertEqual([re.sub(", at .*/", ", at ", note) for note in notes], wanted)

    def test_debug_code_tells_two_barriers_of_one_line_apart(self):
        self.assertIn(
            "divergent barrier", simulate(PROGRAMS / "simulate_cases_debug", "--", "barriers_in_one_line").stderr
        )

    def test_a_kernel_runs_while_the_host_polls(self):
        self.assertEqual(simulate(CASES, "--", "host_polls", timeout=120, env=WATCHING_HOST).stdout, "5\n")

    def test_lanes_are_together_under_some_seeds_only(self):
        counts = set(simulate(CASES, "--seeds", 12, "--", "active_lanes").stdout.split())
        self.assertIn("75", counts)
        self.assertGreater(len(counts), 1)

    def test_blocks_start_in_order_only_on_request(self):
        said = simulate(CASES, "--seeds", 8, "--multiprocessors", 3, "--", "chain_of_blocks").stderr
        self.assertRegex(said, "pass --blocks-in-order\n.*raise --multiprocessors")
        done = simulate(CASES, "--seeds", 8, "--multiprocessors", 3, "--blocks-in-order", "--", "chain_of_blocks")
        self.assertEqual(done.stdout, "60\n" * 8)

    def test_a_grid_that_must_be_resident_is_reported_only_if_an_h200_cannot_hold_it(self):
        for name, blocks in (("fixed_grid", "600"), ("fixed_cooperative_grid", "32")):
            done = simulate(CASES, "--seeds", 2, "--", name)
            self.assertEqual((done.returncode, done.stdout.split()[-2:]), (0, [blocks] * 2), done.stderr)
            self.assertIn("again on a device as large as an H200", done.stderr)
        self.assertIn(
            "528 are resident and 132 cannot start\n", simulate(CASES, "--seeds", 2, "--", "grid_beyond_device").stderr
        )

    def test_a_report_names_the_variable_and_how_to_replay(self):
        said = simulate(CASES, "--seed", 7, "--", "next_array").stderr
        self.assertRegex(said, r"^lockstep simulator: out of bounds\n  kernel fill_both, grid \(1, 1, 1\)")
        self.assertIn("offset 256 of the shared variable first, of 256 bytes", said)
        self.assertIn("--seed 7", said)
        self.assertIn("of the shared variable tile, of 256 bytes", simulate(CASES, "--", "tile_reused").stderr)

    def test_a_benign_race_is_accepted_by_kind_or_line_and_nothing_else_is(self):
        for name, result in (("same_value", "7\n"), ("test_then_atomic", "-47\n")):
            (line,) = marked_lines("cases.cu", name)
            for accepted in (FAULTS[name], "benign", f"cases.cu:{line}", f"{HERE}/cases.cu:{line}"):
                done = simulate(CASES, "--accept", accepted, "--", name)
                self.assertEqual((done.returncode, done.stdout), (0, result), accepted)
                self.assertRegex(done.stderr, f"accepted: benign race.*cases.cu:{line}\n")
            for accepted in ("global-memory-race", f"cases.cu:{line}0", f"ases.cu:{line}"):
                self.assertEqual(simulate(CASES, "--accept", accepted, "--", name).returncode, 1, accepted)
        for name in ("variable_race", "read_among_atomics"):
            self.assertEqual(simulate(CASES, "--accept", "benign", "--", name).returncode, 1, name)


class Asynchronous(unittest.TestCase):
    program = PROGRAMS / "simulate_asynchronous"

    def test_each_fault_is_reported_by_kind_and_line(self):
        for seed, (name, kind) in enumerate(ASYNCHRONOUS_FAULTS.items()):
            with self.subTest(name=name):
                findings = summary_of(self.program, "--seed", seed, "--", name, env=WATCHING_HOST)["findings"]
                self.assertEqual([each["kind"] for each in findings], [kind])
                source = "asynchronous_cases.cu"
                self.assertLessEqual(marked_lines(source, name), lines_of(findings[0], source))

    def test_each_correct_case_gives_its_result(self):
        for name, result in ASYNCHRONOUS_RESULTS.items():
            with self.subTest(name=name):
                done = simulate(self.program, "--seeds", 4, "--", name, env=WATCHING_HOST)
                self.assertEqual((done.returncode, done.stdout.split()), (0, [result] * 4), done.stderr)

    def test_a_refill_without_a_fence_after_the_load_is_noted(self):
        (line,) = marked_lines("asynchronous_cases.cu", "unfenced_refill")
        done = simulate(self.program, "--", "unfenced_refill")
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr, f"may overtake this load.*asynchronous_cases.cu:{line}\n")
        self.assertEqual(summary_of(self.program, "--", "fenced_refill")["notes"], [])

    def test_the_run_with_debug_code_watches_the_host(self):
        flags = ("--nvcc", "-lcuda", "--build", "debug")
        (finding,) = summary_of(HERE / "asynchronous_cases.cu", *flags, "--", "host_reads_early")["findings"]
        self.assertEqual(finding["kind"], "race-with-the-host")


class Command(unittest.TestCase):
    def assert_error(self, done, text):
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn(text, done.stderr)

    def test_the_features_of_cuda_need_no_edit(self):
        done = simulate(PROGRAMS / "simulate_features", "--seeds", 4)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(done.stdout.count(": right\n"), 4 * 22)
        self.assertIn("printed  2.50|-1 |1099511627776|z|ff%\n", done.stdout)

    def test_thrust_runs_and_only_the_users_race_is_reported(self):
        done = simulate(PROGRAMS / "simulate_thrust", "--seeds", 4)
        self.assertEqual((done.returncode, done.stdout), (0, "22500\n" * 4), done.stderr)
        (finding,) = summary_of(PROGRAMS / "simulate_thrust", "--", "race")["findings"]
        self.assertTrue(finding["places"][0]["file"].endswith("with_thrust.cu"), finding)

    def test_two_builds_find_a_hidden_race_and_drop_an_invented_one(self):
        source, flags = HERE / "two_builds.cu", ("--nvcc", "-D'ANSWER=3 + 4' -gencode arch=compute_80,code=sm_80")
        (finding,) = summary_of(source, *flags, "--", "hidden", text="y")["findings"]
        self.assertEqual((finding["kind"], finding["build"]), ("shared-memory-race", "debug"))
        self.assertLessEqual(lines_of(finding, source.name), marked_lines(source.name, "hidden"))
        done = simulate(source, *flags, "--", "invented", text="y")
        self.assertEqual(
            (done.returncode, done.stdout, done.stderr), (0, "7\n", "lockstep simulate: no finding in 2 runs\n")
        )

    def test_counters_are_those_of_a_gpu(self):
        (kernel,) = summary_of(CASES, "--", "repeated")["runs"][0]["kernels"]
        wanted = {"kernel": "double_each", "launches": 10, "global_load_requests": 10, "sectors_written": 40}
        self.assertEqual({key: kernel[key] for key in wanted}, wanted)

    def test_limits_leave_work_out_and_say_so(self):
        done = simulate(CASES, "--repeats", 3, "--", "repeated")
        self.assertEqual((done.returncode, done.stdout), (0, "8\n"))
        self.assertIn("left out further launches of double_each", done.stderr)
        summary = summary_of(CASES, "--launches", 4, "--", "repeated")
        self.assertEqual(
            (summary["notes"], summary["runs"][0]["kernels"][0]["launches"]),
            (["stopped the program after 4 launches"], 4),
        )
        self.assertEqual(simulate(CASES, "--kernel", "^add_to", "--", "variable_race").returncode, 1)
        self.assert_error(
            simulate(CASES, "--kernel", "other", "--", "variable_race"), "no kernel that the program launches"
        )
        self.assertIn("out of bounds", simulate(CASES, "--kernel", "other", "--", "next_array").stderr)

    def test_a_program_that_fails_is_flagged(self):
        done = simulate(CASES, "--", "fails")
        self.assertEqual(
            (done.returncode, done.stderr), (1, "lockstep simulate: the program exited with status 3 under seed 1\n")
        )

    def test_what_is_not_simulated_is_named(self):
        self.assert_error(simulate(CASES, "--", "texture"), "not simulated: textures (the instruction tex.1d")
        self.assert_error(simulate(CASES, "--", "conditional_node"), "not simulated: the call cudaGraphConditional")
        self.assert_error(simulate(LOCKSTEP), "Build it with -cudart shared")

    def test_bad_input_gets_a_clear_error(self):
        self.assert_error(simulate("absent.cu"), "absent.cu: there is no such file")
        self.assert_error(simulate(__file__), "is neither a source file")
        self.assert_error(simulate(CASES, "--accept", "anything"), "expected FILE:LINE or a kind")
        self.assert_error(simulate(CASES, "--kernel", "("), "is not a regular expression")
        self.assert_error(simulate(HERE / "two_builds.cu", "--nvcc", "--no-such-flag"), "two_builds.cu does not build")
        self.assert_error(simulate(HERE / "two_builds.cu", "--nvcc", "-o prog"), "leave out -o")
        self.assert_error(simulate(CASES, "--seed", -1), "a seed cannot be negative")
        whole = (PROGRAMS / "simulate_cases_debug").read_bytes()
        damages = {
            "is damaged": whole[:3000],
            "malformed: line": re.sub(rb"\.address_size 64", b".address_size (4", whole),
            "malformed: a fat binary does not start": whole.replace(b"\x50\xed\x55\xba", b"\x50\xed\x55\x00"),
        }
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "damaged")
            for complaint, damaged in damages.items():
                program.write_bytes(damaged)
                program.chmod(0o700)
                self.assert_error(simulate(program, "--", "two_arrays"), complaint)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
