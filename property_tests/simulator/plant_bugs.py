"""Plants bugs in the real kernels and says which test catches each: plant_bugs.py FOLDER [BUG...]

FOLDER gets a copy of the last commit. Every bug goes into that copy behind a switch, so that it is built only once, and
the tests then run with no switch on and with each switch alone. The status is 1 if a bug survives.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

KERNEL, INPUT, EXACT, BLOCK = "reduce/kernel.cuh", "reduce/input.cuh", "reduce/exact_sum.cuh", "common/block.cuh"

# Name: file, the text to find, and what replaces it. In that, @ is the text itself and BUG is the switch.
BUGS = {
    "dropped_barrier": (BLOCK, "__syncthreads();\n  if (warp::index() > 0)", "if (!BUG) @"),
    "half_mask": (BLOCK, "all_lanes, mine.word[i]", "BUG ? 0xffffU : @"),
    "idle_lane_combined": (BLOCK, "lane() + distance < valid", "@ + BUG"),
    "unwritten_total_read": (BLOCK, "warp::lane() < valid_warps", "@ + BUG"),
    "tail_one_too_long": (INPUT, "(n - head_) % pack_size", "@ + BUG"),
    "last_pack_dropped": (INPUT, "first < packs_", "first + BUG < packs_"),
    "load_past_tile": (INPUT, "< left) loaded[i].set", "< left + BUG) loaded[i].set"),
    "alignment_not_checked": (INPUT, "alignof(item) == 16", "BUG || @"),
    "lost_vector_load": (
        INPUT,
        "pack<item>{vectors[i]}",
        "BUG ? pack<item>{{vectors[i].x, vectors[i].y, vectors[i].z, vectors[i].w}} : @",
    ),
    "total_not_cleared": (KERNEL, "clear_sectors<int>(totals + block", "if (!BUG) @"),
    "clearing_not_released": (
        KERNEL,
        "simt::atomic_add<simt::order::acq_rel>(&counters.arrivals, 1)",
        "(BUG ? simt::atomic_add(&counters.arrivals, 1) : @)",
    ),
    "arrivals_not_reset": (KERNEL, "if (is_last) simt::atomic_store", "if (!BUG) @"),
    "first_block_collects": (KERNEL, "!block::any(is_last)", "!block::any(BUG ? block == 0 : is_last)"),
    "streams_share_counters": ("call/counters.cuh", "try_emplace(id, next)", "try_emplace(BUG ? 0 : id, next)"),
    "graphs_share_counters": ("call/counters.cuh", "used->next_captured++", "(BUG ? used->next_captured : @)"),
    "collector_does_not_wait": (KERNEL, "if (stage == reduce_stage::collect) simt::wait", "if (!BUG) @"),
    "added_before_init": (KERNEL, "if (thread != 0) return;", "@ if (!BUG)"),
    "bins_read_too_soon": (EXACT, "__syncthreads();\n    for (int bin", "if (!BUG) @"),
    "accumulator_not_cleared": (EXACT, "i < fixed_accumulator::places", "@ - BUG"),
    "global_sum_not_awaited": (EXACT, "simt::wait_for_previous_kernel();", "if (!BUG) @"),
    "relaxed_arrival": (
        EXACT,
        "simt::atomic_add<simt::order::acq_rel>(&global_sum->arrivals, 1)",
        "(BUG ? simt::atomic_add(&global_sum->arrivals, 1) : @)",
    ),
    "relaxed_report": (
        "onesweep/work_list.cuh",
        "simt::atomic_add<simt::order::release>(&counters_.done, unreported_)",
        "BUG ? simt::atomic_add(&counters_.done, unreported_) : @",
    ),
    "step_not_awaited": ("onesweep/kernel.cuh", "if (step > 0)", "if (step > 0 && !BUG)"),
    "ring_not_cleared": ("onesweep/kernel.cuh", "ring_.record[slot][threadIdx.x] = 0;", "if (!BUG) @"),
    "slot_not_awaited": ("onesweep/look_back.cuh", "tile_ < Slots", "BUG || @"),
    "slot_released_late": (
        "onesweep/kernel.cuh",
        "mover.release_slot();\n    __syncthreads();",
        "mover.release_slot(); if (!BUG) __syncthreads();",
    ),
    "wave_outgrows_ring": ("onesweep/launch.cuh", "int{slots}", "BUG ? 1024 : @"),
    "lanes_trusted": ("onesweep/ranking.cuh", "Method != sort_ranking::ballot", "!BUG && @"),
    "placed_before_layout": ("onesweep/ranking.cuh", "__syncthreads();\n    return start;", "if (!BUG) @"),
    "final_copy_forgotten": ("onesweep/route.cuh", "|| first_writes_input", "|| (!BUG && first_writes_input)"),
    "keys_not_fenced": ("onesweep/tile.cuh", "fence_shared_for_copies();  // the staged keys", "if (!BUG) @"),
    "tile_order_trusted": ("radix/sort_tiles.cuh", "checks_order && !is_stable", "!BUG && @"),
    "tile_not_fenced": ("radix/sort_tiles.cuh", "fence_shared_for_copies();", "if (!BUG) @"),
    "padding_not_matched": ("radix/sort_tiles.cuh", "mine.warp_is_full() ? method", "BUG || @"),
    "bucket_order_trusted": ("block/radix_sort.cuh", "!any(is_wrong)", "BUG || @"),
    "ties_not_repaired": ("block/radix_sort.cuh", "now.items.store(place, item);", "if (!BUG) @"),
    "starts_not_cleared": ("radix/choose_splitters.cuh", "tables_.starts[row + bucket] = 0;", "if (!BUG) @"),
    "two_keys_taken_for_one": ("radix/choose_splitters.cuh", "- least == 1", "- least - 1 <= unsigned{BUG}"),
    "chunks_merged_unstably": ("radix/finish_bucket.cuh", "other < own)", "(other < own) != BUG)"),
    "last_bucket_dropped": ("radix/list_buckets.cuh", "next < 32;", "next < 32 - BUG;"),
    "reversed_ties_not_mirrored": ("radix/presorted.cuh", "is_reversed && job_.needs_stability", "!BUG && @"),
    "warp_ties_trusted": (
        "segmented_sort/warp_sort.cuh",
        "pass == 0 && is_sorted(filled)",
        "pass == 0 && (BUG || is_sorted(filled))",
    ),
    "one_round_too_few": ("block/sorting_networks.cuh", "rounds < longest;", "rounds + 2 * BUG < longest;"),
    "last_tile_not_counted": (
        "segmented_sort/launch.cuh",
        "size / job.shape.tile + 1)",
        "size / job.shape.tile + !BUG)",
    ),
    "origins_not_cleared": ("segmented_sort/by_index.cuh", "pass.launches && items > 0", "!BUG && @"),
    "index_counts_from_array": ("radix/tables.cuh", "(*this)[index - first]", "(*this)[BUG ? index : index - first]"),
    "early_tie_dropped": (
        "top_k/block_select.cuh",
        "rows_up_to(position, first) |",
        "(BUG ? 0 : rows_up_to(position, first)) |",
    ),
    "tile_collected_twice": ("top_k/block_select.cuh", "overflows ? first : size", "!BUG && @"),
    "guess_trusted": (
        "top_k/block_select.cuh",
        "count < smaller(shape_.k, size)",
        "count < smaller(BUG ? 1 : shape_.k, size)",
    ),
    "candidates_not_released": (
        "top_k/kernel.cuh",
        "simt::atomic_add<simt::order::acq_rel>(arrivals, 1)",
        "(BUG ? simt::atomic_add(arrivals, 1) : @)",
    ),
    "counters_not_awaited": ("top_k/kernel.cuh", "simt::wait_for_previous_kernel();  // which", "if (!BUG) @"),
    "bucket_ids_not_awaited": ("one_level/kernel.cuh", "simt::wait_for_previous_kernel();", "if (!BUG) @"),
    "histogram_not_awaited": ("sort/counting.cuh", "simt::wait_for_previous_kernel();  // which", "if (!BUG) @"),
    "equal_keys_not_ordered": ("sort/rank_sort.cuh", "is_earlier ? bits : bits + 1", "BUG || @"),
    "group_folded_twice": ("scan/look_back.cuh", "if (left >= 32)", "if (left >= 32 - BUG)"),
    "total_not_awaited": ("scan/look_back.cuh", "is_any_missing(wanted, read);", "!BUG && @"),
    "reads_not_released": ("scan/look_back.cuh", "if (orders_reads_) simt::fence();", "if (!BUG) @"),
    "records_not_cleared": ("scan/tile_state.cuh", "records * record_bytes", "(records - 4 * BUG) * record_bytes"),
    "clearing_not_awaited": ("scan/one_wave.cuh", "!= next_kernel)", "!= next_kernel && !BUG)"),
    "tile_by_block_index": ("scan/one_wave.cuh", "ticket.tile(), 0)", "BUG ? int(blockIdx.x) : @"),
    "count_read_late": ("scan/launch.cuh", "!may_overwrite_count(job, count)", "(BUG || @)"),
    "leader_not_awaited": (
        "scan/kernel.cuh",
        "leader_steps, step + 1)) __nanosleep",
        "leader_steps, step + !BUG)) __nanosleep",
    ),
    "buffer_not_cleared": ("scan/register_buffer.cuh", "i < Bytes / 16", "@ - BUG"),
    "neighbour_overwritten": ("select/job.cuh", "left_out = 1", "left_out = !BUG"),
    "buffer_reused_too_soon": ("transform/bulk.cuh", "__syncthreads();\n    }", "if (!BUG) @"),
    "margin_forgotten": ("transform/alignment.cuh", "head() < shift_margin", "!BUG && @"),
}

SWITCH = """
#include <cstdlib>
inline const int planted_bug = std::atoi(std::getenv("PLANTED_BUG"));
"""

# Program: its cases for each property, the tests of it that run, and the folders whose bugs it must catch.
PROGRAMS = {
    "reduce_simulated": (60, "*", ("common", "reduce")),
    "simulator_test": (0, "reduce_traffic.*", ("reduce",)),
    "segmented_sort_simulated": (30, "*", ("segmented_sort", "block", "radix")),
    "top_k_simulated": (40, "*", ("top_k",)),
    "sort_simulated": (20, "*", ("sort", "onesweep", "radix", "block", "one_level")),
    "scan_simulated": (30, "*", ("scan", "select")),
    "sharing_simulated": (0, "*", ("call", "reduce", "scan")),
    "transform_simulated": (60, "*", ("transform",)),
}


def plant(tree: Path) -> None:
    headers = tree / "optimized/include/lockstep"
    with (headers / "status.cuh").open("a") as status:
        status.write(SWITCH)
    for number, (name, (file, right, wrong)) in enumerate(BUGS.items(), start=1):
        source = (headers / file).read_text()
        if source.count(right) != 1:
            sys.exit(f"{name}: {file} no longer holds `{right}` exactly once")
        switched = wrong.replace("@", right).replace("BUG", f"(::planted_bug == {number})")
        (headers / file).write_text(source.replace(right, switched))


def build(tree: Path) -> None:
    root = Path(__file__).resolve().parents[2]
    archive = subprocess.run(["git", "-C", root, "archive", "HEAD"], check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-xm", "-C", tree], input=archive, check=True)
    plant(tree)
    configure = ["cmake", "--preset=default", "-DLOCKSTEP_WARNINGS_AS_ERRORS=OFF"]
    subprocess.run(configure, cwd=tree, check=True, stdout=sys.stderr)
    subprocess.run(["cmake", "--build", "build", "--target", *PROGRAMS], cwd=tree, check=True, stdout=sys.stderr)


def first_failure(tree: Path, number: int, programs: list[str]) -> str | None:
    """With the seed and the number of cases that ./run test uses."""
    for program in programs:
        cases, tests, _ = PROGRAMS[program]
        environment = os.environ | {"PLANTED_BUG": str(number), "RC_PARAMS": f"seed=1 max_success={cases} noshrink=1"}
        command = [tree / "build/bin" / program, "--gtest_fail_fast", f"--gtest_filter={tests}"]
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
        if run.returncode != 0:
            report = re.search(r"lockstep simulator: (.*)", run.stdout + run.stderr)
            test = re.findall(r"\[ RUN +\] (\S+)", run.stdout.split("[  FAILED  ]")[0])[-1]
            return f"{report[1] if report else 'failed check'} | `{test}`"
    return None


def main(folder: str, *wanted: str) -> int:
    tree = Path(folder).resolve()
    tree.mkdir(parents=True, exist_ok=True)
    build(tree)
    print("| Bug | Caught as | By |\n|---|---|---|")
    survivors = 0
    for number, name in enumerate(BUGS, start=1):
        if not wanted or name in wanted:
            programs = [each for each, (_, _, folders) in PROGRAMS.items() if BUGS[name][0].startswith(folders)]
            caught = first_failure(tree, number, programs)
            survivors += caught is None
            print(f"| `{name}` | {caught or 'SURVIVED | '} |", flush=True)
    if failure := first_failure(tree, 0, list(PROGRAMS)):
        sys.exit(f"The tests fail with no bug planted, so the table means nothing: {failure}")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
