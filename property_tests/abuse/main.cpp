// Holds the library to the reference under load: when memory runs out, and over very many random calls at once.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <future>
#include <optional>
#include <thread>

#include "abuse/steps.hpp"

namespace lockstep::abuse {
namespace {

struct problem_settings {
  std::size_t count = 1200;
  // A tile lies in one multiprocessor's shared memory or registers, so it is at most half of this.
  std::size_t large_bytes = std::size_t{513} << 10;
};

std::vector<operation> all_operations() {
  std::vector<operation> all;
  for (const auto group : {reductions, transforms, scans, selections, segmented_calls, key_sorts, wide_key_sorts,
                           pair_sorts, segmented_sorts}) {
    for (const operation& each : group()) all.push_back(each);
  }
  return all;
}

// The operations take turns, with a large problem each and then two small ones each.
bool is_large(std::size_t index, std::size_t operations) { return index / operations % 3 == 0; }

// Of any magnitude. Most large ones stay within four times the least, and a few reach 48 times.
std::size_t draw_bytes(bool large, std::size_t large_bytes, random_engine& random) {
  const auto up_to = [&](double most) { return std::pow(most, std::uniform_real_distribution<>()(random)); };
  const auto boundary = static_cast<double>(large_bytes);
  return static_cast<std::size_t>(large ? boundary * up_to(random() % 16 == 0 ? 48 : 4) : up_to(boundary) - 1);
}

std::vector<std::optional<problem>> solve_problems(const std::vector<operation>& operations,
                                                   const problem_settings& settings, std::uint64_t seed) {
  std::vector<std::optional<problem>> problems(std::max(settings.count, 2 * operations.size()));
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> solvers;
  while (solvers.size() < std::max(std::thread::hardware_concurrency(), 1U)) {
    solvers.push_back(std::async(std::launch::async, [&] {
      for (std::size_t index = 0; (index = next++) < problems.size();) {
        random_engine random(seed << 32 | index);
        const std::size_t bytes = draw_bytes(is_large(index, operations.size()), settings.large_bytes, random);
        problems[index].emplace(operations[index % operations.size()], bytes, random);
      }
    }));
  }
  for (auto& solver : solvers) solver.get();
  check(cudaDeviceSynchronize());
  return problems;
}

// Running out of memory may fail and leave the device usable, so the random calls still follow.
bool run(const problem_settings& sizes, const stress_settings& settings, bool spares_memory) {
  const auto report = [start = std::chrono::steady_clock::now()](const std::string& done) {
    const std::chrono::duration<double> since = std::chrono::steady_clock::now() - start;
    std::printf("%6.1f s  %s\n", since.count(), done.c_str());
    std::fflush(stdout);
  };
  const std::vector<operation> operations = all_operations();
  const auto solved = solve_problems(operations, sizes, settings.seed);
  problem_set problems;
  for (const auto& each : solved) {
    (is_large(problems.all.size(), operations.size()) ? problems.large : problems.small).push_back(&*each);
    problems.all.push_back(&*each);
  }
  report("the reference solved " + std::to_string(solved.size()) + " problems");

  require_checks_can_fail(problems);
  call_each_once(problems);
  report("each is right under each policy");

  bool survives_exhaustion = true;
  try {
    if (!spares_memory) {
      report(std::to_string(run_out_of_memory(problems)) +
             " calls ran out of memory, wrote nothing, and worked afterwards");
    }
  } catch (const std::runtime_error& failure) {
    report(std::string("FAILED when memory ran out: ") + failure.what());
    survives_exhaustion = false;
  }

  stress(problems, settings);
  for (const problem* each : problems.all) {
    if (!each->input_is_intact()) throw std::runtime_error("an input was changed: " + each->description());
  }
  report(std::to_string(settings.calls) + " random calls are right, " + std::to_string((settings.calls + 2) / 3) +
         " of them large, and all inputs are intact");
  return survives_exhaustion;
}

}  // namespace
}  // namespace lockstep::abuse

int main(int argc, char** argv) {
  lockstep::abuse::problem_settings sizes;
  lockstep::abuse::stress_settings settings;
  bool spares_memory = false;
  CLI::App app("Random calls from several threads on a busy GPU, each checked against the reference.");
  app.option_defaults()->always_capture_default();
  app.add_option("--calls", settings.calls, "How many random calls")->check(CLI::PositiveNumber);
  app.add_option("--threads", settings.threads, "Host threads that make them")->check(CLI::Range(1, 256));
  app.add_option("--streams", settings.streams, "Streams of each thread")->check(CLI::Range(1, 64));
  app.add_option("--problems", sizes.count, "Inputs that the calls draw from")->check(CLI::Range(1, 100'000));
  app.add_option("--large-bytes", sizes.large_bytes, "Every third call reads at least this much")
      ->check(CLI::Range(16, 1 << 24));
  app.add_option("--patience", settings.patience_seconds, "Seconds without progress that count as a hang")
      ->check(CLI::PositiveNumber);
  app.add_option("--seed", settings.seed, "Picks the inputs, and each thread's calls");
  app.add_flag("--spare-memory", spares_memory, "Never take all the GPU's memory, since others use it too");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess) {
    std::puts("Skipped: there is no GPU to run on");
    return 77;
  }
  try {
    return lockstep::abuse::run(sizes, settings, spares_memory) ? 0 : 1;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "abuse: %s\n", failure.what());
    return 1;
  }
}
