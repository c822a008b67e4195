// Sums with the same bits on every GPU: our exact one against CUB's binned one.
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/workloads.hpp>
#include <lockstep/reference/exact_sum.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <span>

#include "common/peer.hpp"
#include "common/rows.hpp"
#include "common/sums/oracles.hpp"
#include "common/sums/sums.hpp"
#include "common/types.hpp"
#include "common/untimed.hpp"

namespace lockstep::experiments::exact_sum_study {
namespace {

struct problem {
  sum_problem sum;
  std::string data;  // narrow, normal or wide

  // From the set-up. A double holds an F32 sum exactly.
  double exact = 0;
  double binned_error = 0;  // the most by which CUB's sum may be off
};

// Fills the input, and returns a bound on its magnitudes.
template <class T>
double fill(const std::string& data, T* items, std::int64_t count, cudaStream_t stream) {
  using limits = std::numeric_limits<T>;
  if (data == "normal") {
    harness::fill_normal(items, count, count, stream);
    return 16;
  }
  // Wide data starts at the least subnormal. It stops before a sum of floats could overflow. Doubles stop short of
  // 2^864, above which CUB's sum is wrong.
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

harness::trial set_up(harness::workspace& memory, problem& row) {
  return with_named_type<float, double>(row.sum.type, [&]<class T>(T) {
    const std::int64_t items = row.sum.items;
    T* input = memory.buffer<T>("input", items);
    T* output = memory.buffer<T>("output", 1);
    row.sum.input = input;
    row.sum.output = output;
    const double largest = fill(row.data, input, items, memory.stream());
    const T exact = exact_sum(memory, input, items);
    row.exact = exact;
    row.binned_error = binned_error_bound(items, largest, exact);
    return harness::trial{.reset = [=](cudaStream_t stream) { poison(output, 0xff, sizeof(T), stream); }};
  });
}

double output_of(const problem& row, harness::workspace& memory) {
  return with_named_type<float, double>(
      row.sum.type, [&]<class T>(T) -> double { return memory.download(static_cast<const T*>(row.sum.output), 1)[0]; });
}

harness::variant binned_sum(const std::string& name, const problem& row, harness::workspace& memory) {
  harness::variant made = cub_sum(name, row.sum, count_on::host);
  made.check = [row, &memory]() -> std::optional<std::string> {
    const double got = output_of(row, memory);
    if (std::abs(got - row.exact) <= row.binned_error) return std::nullopt;
    return fmt::format("{} is further than {} from the exact sum, {}", got, row.binned_error, row.exact);
  };
  return made;
}

harness::variant correctly_rounded_sum(const std::string& name, const problem& row, harness::workspace& memory) {
  harness::variant made = lockstep_sum(name, row.sum, count_on::host);
  made.check = [row, &memory]() -> std::optional<std::string> {
    const double got = output_of(row, memory);
    if (got == row.exact && std::signbit(got) == std::signbit(row.exact)) return std::nullopt;
    return fmt::format("{:a} is not the exact sum, {:a}", got, row.exact);
  };
  return made;
}

const std::string cub = "CUB", ours = "lockstep";
const harness::variant_list<problem> variants{{cub, binned_sum}, {ours, correctly_rounded_sum}};

harness::target at_2_28(const std::string& type, const std::string& data, double ratio) {
  return {.name = fmt::format("{}, {}, 2^28", type, data),
          .baseline = cub,
          .contender = ours,
          .where = {{"Type", {type}}, {"Data", {data}}, {"Items", {"2^28"}}},
          .mean = ratio};
}

harness::study make_study() {
  harness::study_of<problem> study{.variants = variants, .set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  study.description = {
      .name = "exact-sum",
      .question = "Is an exact, correctly rounded sum faster than CUB's gpu_to_gpu sum, which is only reproducible?",
      .notes = {"Narrow data has exponents from -2 to 1. Wide data has them from the least subnormal to 100 for F32, "
                "and to 800 for F64. Signs are random. The targets were set for an H200.",
                "lockstep's sum must have the bits of the exact one. CUB's must be within its method's error bound."},
      .axes = {"Type", "Data", "Items"},
      .comparisons = {{"speed-up", cub, ours}},
      .answer_by = "Type",
      .targets = {at_2_28("F32", "narrow", 1.25), at_2_28("F32", "normal", 1.25), at_2_28("F32", "wide", 1.25),
                  at_2_28("F64", "normal", 1.1)},
      .figures = {
          {.title = "Speed-up over CUB", .shows = harness::quantity::ratio, .panels = {"Type"}, .colour = "Data"},
          {.title = "Time of a gpu_to_gpu sum", .panels = {"Type", "Data"}}}};
  for (const std::string type : {"F32", "F64"}) {
    for (const std::string data : {"narrow", "normal", "wide"}) {
      for (const int power : {8, 12, 16, 20, 24, 28}) {
        const sum_problem sum{.type = type, .items = std::int64_t{1} << power, .level = determinism_level::gpu_to_gpu};
        study.rows.push_back({.values = {type, data, power_of_two(power)},
                              .work = sum.work(),
                              .problem = {sum, data},
                              .quick = power % 8 == 4});
      }
    }
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::exact_sum_study
