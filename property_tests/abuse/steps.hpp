// The program's steps. Each throws at a failure.
#pragma once

#include <cstdint>
#include <vector>

#include "abuse/problem.hpp"

namespace lockstep::abuse {

struct problem_set {
  std::vector<const problem*> small, large, all;
};

struct stress_settings {
  std::int64_t calls = 1'000'000;
  int threads = 8, streams = 2;
  int patience_seconds = 20;
  std::uint64_t seed = 1;
};

// Makes every problem's call under every policy, with the caller's scratch. That also loads the kernels.
void call_each_once(const problem_set& problems);

// Requires that a call which does nothing is found out.
void require_checks_can_fail(const problem_set& problems);

// Takes all the device's memory while the library's pool is cold. Returns how many calls then failed as they should.
int run_out_of_memory(const problem_set& problems);

// Random calls from several threads, while another keeps the device busy. Ends the process if they stop finishing.
void stress(const problem_set& problems, const stress_settings& settings);

}  // namespace lockstep::abuse
