// Enters a warp's accesses in the shadow memory, and judges the races that it finds.
#pragma once

#include "interpreter/memory.hpp"

namespace lockstep::detail::ptx {

// Checks lanes in ascending order for as long as barriers alone settle their accesses. Returns those that remain.
lane_mask check_quickly(executor& x, const access_shape& shape, const places& found);

// One lane's access to `bytes` at `place`. A store passes what it is about to write.
void check_fully(executor& x, access_kind kind, const places& found, unsigned lane, std::size_t skipped,
                 std::size_t bytes, const void* stored = nullptr, const void* site = nullptr);

// A volatile store may be a flag, so the shadow has it as an atomic. But if it is overwritten before anything has read
// it, or itself overwrites such a write, it is data. This comes before check_fully(), for an op that `is_data_write`.
void check_data_write(executor& x, const op& write, const places& found, unsigned lane, std::size_t bytes);

void check_all(executor& x, const access_shape& shape, const places& found);

// A plain read that races with atomics is harmless if it only gives a compare-and-swap its first guess, and benign if
// it only tests whether an atomic is needed. What the reading thread does next tells, so the verdict waits for the
// kernel's end. It is neither if the thread stores what it has read.
enum class read_purpose : std::uint8_t { test, first_guess };
void remember_load(executor& x, const places& found);
void note_purpose_of_loads(executor& x, const places& found, read_purpose purpose);
void judge_deferred_races(const task& launch);

}  // namespace lockstep::detail::ptx
