// Sums with the same bits on every GPU: our exact one against CUB's binned one.
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/workloads.hpp>
#include <lockstep/reference/exact_sum.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <span>

#include "sums/oracles.hpp"
#include "sums/sums.hpp"

namespace lockstep::experiments::exact_sum_study {
namespace {

const std::string cub = "CUB";
const std::string ours = "lockstep";

// Fills the input, and returns a bound on its magnitudes.
template <class T>
double fill(const std::string& data, T* items, std::int64_t count, cudaStream_t stream) {
  using limits = std::numeric_limits<T>;
  if (data == "normal") {
    harness::fill_normal(items, count, count, stream);
    return 16;
  }
  // Wide data starts at the least subnormal. It ends where a float sum cannot overflow, and for double short of 2^864,
  // from where CUB's sum is wrong.
  const int lowest = data == "narrow" ? -2 : limits::min_exponent - limits::digits;
  const int highest = data == "narrow" ? 1 : (sizeof(T) == 4 ? 100 : 800);
  harness::fill_exponents(items, count, lowest, highest, count, stream);
  return std::ldexp(1.0, highest + 1);
}

template <class T>
T exact_sum(harness::workspace& memory, const T* items, std::int64_t count) {
  const auto add = [](const auto& terms) { return reference::exact_sum<T>(std::span(terms)); };
  return count <= most_items_on_host ? add(memory.download(items, count)) : add(exact_terms(memory, items, count));
}

// Demmel, Ahrens and Nguyen's bound for a sum in three bins, which CUB makes 13 bits wide for float and 40 for double.
template <class T>
double binned_error_bound(std::int64_t count, double largest, T exact) {
  const int bin_bits = sizeof(T) == 4 ? 13 : 40;
  return static_cast<double>(count) * std::ldexp(largest, -2 * bin_bits) +
         7 * double{std::numeric_limits<T>::epsilon()} * std::abs(exact);
}

template <class T>
harness::trial set_up(harness::workspace& memory, sum_problem problem, const std::string& data) {
  T* input = memory.buffer<T>("input", problem.items);
  T* output = memory.buffer<T>("output", 1);
  problem.input = input;
  problem.output = output;
  const double largest = fill(data, input, problem.items, memory.stream());
  const T exact = exact_sum(memory, input, problem.items);

  harness::variant our_sum = lockstep_sum(ours, problem, count_on::host);
  our_sum.check = [=, &memory]() -> std::optional<std::string> {
    const T got = memory.download(output, 1)[0];
    if (got == exact && std::signbit(got) == std::signbit(exact)) return std::nullopt;
    return fmt::format("{:a} is not the exact sum, {:a}", got, exact);
  };
  harness::variant their_sum = cub_sum(cub, problem, count_on::host);
  their_sum.check = [=, &memory]() -> std::optional<std::string> {
    const double got = memory.download(output, 1)[0];
    const double bound = binned_error_bound(problem.items, largest, exact);
    if (std::abs(got - exact) <= bound) return std::nullopt;
    return fmt::format("{} is further than {} from the exact sum, {}", got, bound, exact);
  };
  const auto make_nan = [=](cudaStream_t stream) {
    harness::throw_on_error(cudaMemsetAsync(output, 0xff, sizeof(T), stream));
  };
  return {.variants = {their_sum, our_sum}, .reset = make_nan};
}

template <class T>
void add_rows(const std::string& type, std::vector<harness::row>& rows) {
  for (const std::string data : {"narrow", "normal", "wide"}) {
    for (const int power : {8, 12, 16, 20, 24, 28}) {
      const sum_problem problem{
          .type = type, .items = std::int64_t{1} << power, .level = determinism_level::gpu_to_gpu};
      rows.push_back({.description = {.values = {type, data, fmt::format("2^{}", power)},
                                      .items = problem.items,
                                      .bytes = problem.items * std::int64_t{sizeof(T)}},
                      .set_up = [=](harness::workspace& memory) { return set_up<T>(memory, problem, data); },
                      .quick = power % 8 == 4});
    }
  }
}

harness::target at_2_28(const std::string& type, const std::string& data, double ratio) {
  return {.name = fmt::format("{}, {}, 2^28", type, data),
          .baseline = cub,
          .contender = ours,
          .where = {{"Type", {type}}, {"Data", {data}}, {"Items", {"2^28"}}},
          .mean = ratio};
}

harness::study make_study() {
  harness::study study{.libraries = {{"CUB", cub_version()}}};
  study.description = {
      .name = "exact-sum",
      .question = "Is an exact, correctly rounded sum faster than CUB's gpu_to_gpu sum, which is only reproducible?",
      .notes = {"Narrow data has exponents from -2 to 1. Wide data has them from the least subnormal to 100 for F32, "
                "and to 800 for F64. Signs are random. The targets were set for an H200.",
                "lockstep's sum must have the bits of the exact one. CUB's must be within its method's error bound."},
      .axes = {"Type", "Data", "Items"},
      .variants = {cub, ours},
      .comparisons = {{"speed-up", cub, ours}},
      .answer_by = "Type",
      .targets = {at_2_28("F32", "narrow", 1.25), at_2_28("F32", "normal", 1.25), at_2_28("F32", "wide", 1.25),
                  at_2_28("F64", "normal", 1.1)},
      .figures = {
          {.title = "Speed-up over CUB", .shows = harness::quantity::ratio, .panels = {"Type"}, .colour = "Data"},
          {.title = "Time of a gpu_to_gpu sum", .panels = {"Type", "Data"}}}};
  add_rows<float>("F32", study.rows);
  add_rows<double>("F64", study.rows);
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::exact_sum_study
