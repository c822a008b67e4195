// The ways in which a reduction's blocks can join their totals, alone on the GPU and beside another stream.
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/workloads.hpp>

#include <chrono>

#include "common/rows.hpp"
#include "reduce-finish/finishes.hpp"

namespace lockstep::experiments::reduce_finish_study {
namespace {

constexpr std::chrono::nanoseconds neighbour_kernel{50'000};

// Enough kernels to outlast a sum that the neighbour slows to 1 TB/s.
std::function<void(cudaStream_t)> neighbour(double share, std::int64_t bytes) {
  const int kernels = 6 + static_cast<int>(bytes / (1000 * neighbour_kernel.count()));
  return [=, calls = std::int64_t{0}](cudaStream_t stream) mutable {
    harness::occupy_gpu(share, kernels, neighbour_kernel, stream);
    // The sum should start at varying points in a neighbour's kernel. Golden-ratio steps spread them evenly.
    const auto arrival = std::chrono::steady_clock::now() + neighbour_kernel * (++calls * 618 % 1000) / 1000;
    while (std::chrono::steady_clock::now() < arrival) {
    }
  };
}

struct problem : sum_problem {
  double neighbour_share = 0;  // of each multiprocessor's threads
};

harness::trial set_up(harness::workspace& memory, problem& row) {
  harness::trial trial = set_up_sum(memory, row);
  if (row.neighbour_share > 0)
    trial.neighbour = neighbour(row.neighbour_share, static_cast<std::int64_t>(row.work().bytes.value));
  return trial;
}

const std::string one_launch = "one launch", two_launches = "two launches", atomic = "atomic";
const harness::variant_list<problem> variants{{one_launch, finished_sum, reduce_finish::one_launch},
                                              {two_launches, finished_sum, reduce_finish::two_launches},
                                              {atomic, finished_sum, reduce_finish::atomic}};

harness::study make_study() {
  harness::study_of<problem> study{.variants = variants, .set_up = set_up};
  study.description = {
      .name = "reduce-finish",
      .question = "Which way of finishing a deferred sum is fastest, and does that hold while the GPU is shared?",
      .notes =
          {"In one launch, the last block to start collects the totals. "
           "Every sum is not_guaranteed, which floating-point atomics need.",
           "The neighbour is another stream's kernels, 50 us each and back to back. They hold a quarter, a half or "
           "three quarters of each multiprocessor's threads, and touch no memory."},
      .axes = {"Neighbour", "Type", "Items"},
      .comparisons = {{"one launch over two", two_launches, one_launch},
                      {"one launch over atomic", atomic, one_launch}},
      .answer_by = "Neighbour",
      .figures = {{.title = "Time of a deferred sum, by type and neighbour", .panels = {"Type", "Neighbour"}}}};

  for (const auto& [busy, share] : {std::pair{"none", 0.0}, {"25%", 0.25}, {"50%", 0.5}, {"75%", 0.75}}) {
    for (const std::string type : {"I32", "F64"}) {
      for (int power = 4; power <= 28; power += 4) {
        const sum_problem sum{
            .type = type, .items = std::int64_t{1} << power, .level = determinism_level::not_guaranteed};
        study.rows.push_back({.values = {busy, type, power_of_two(power)},
                              .work = sum.work(),
                              .problem = {sum, share},
                              .quick = type == "I32"});
      }
    }
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::reduce_finish_study
