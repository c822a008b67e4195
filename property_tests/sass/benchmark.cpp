// How long 1,000 kernels take once they are disassembled: parsing both listings, pairing, grading and rendering.
#include <benchmark/benchmark.h>

#include "mutations.hpp"
#include "sass/listing.hpp"
#include "sass/render.hpp"

namespace lockstep::testing {
namespace {

enum class edit { none, registers, order_and_names, instructions_and_names };

sass::kernel edited(sass::kernel function, edit way, std::uint64_t seed) {
  if (way == edit::none) return function;
  function = with_registers_renamed(function, seed);
  if (way == edit::registers) return function;
  function.symbol = "new_" + std::to_string(seed * 7919 % 1000);
  const std::vector<std::size_t> places = arithmetic_neighbours(function);
  for (std::size_t k = 0; k < places.size(); k += 8) {
    const std::size_t i = places[k];
    if (way == edit::instructions_and_names) function.code[i].text = "POPC R0, R0";
    if (are_unrelated(function.code[i], function.code[i + 1])) exchange(function, i, i + 1);
  }
  return function;
}

void thousand_kernels(benchmark::State& state, edit way) {
  std::vector<const sass::kernel*> models;
  for (const sass::kernel& function : real_kernels()) {
    if (function.architecture == "sm_90") models.push_back(&function);
  }
  std::string before, after;
  for (std::size_t i = 0; i < 1000; ++i) {
    sass::kernel function = *models.at(i % models.size());
    function.symbol = "kernel_" + std::to_string(i);
    before += listing_of(function);
    after += listing_of(edited(function, way, i));
    state.counters["instructions"] += static_cast<double>(function.code.size());
  }

  for (auto _ : state) {
    const sass::binary ref{"ref", sass::parse_listing(before)}, cmp{"cmp", sass::parse_listing(after)};
    const sass::comparison result = sass::compare(ref, cmp);
    benchmark::DoNotOptimize(sass::to_markdown(result));
    for (const sass::kernel_pair& pair : result.pairs) state.counters[name_of(pair.result.given)] += 1;
  }
}

void once_in_seconds(benchmark::internal::Benchmark* row) {
  row->Iterations(1)->Unit(benchmark::kSecond)->MeasureProcessCPUTime();
}

BENCHMARK_CAPTURE(thousand_kernels, identical, edit::none)->Apply(once_in_seconds);
BENCHMARK_CAPTURE(thousand_kernels, renamed, edit::registers)->Apply(once_in_seconds);
BENCHMARK_CAPTURE(thousand_kernels, reordered_with_new_names, edit::order_and_names)->Apply(once_in_seconds);
BENCHMARK_CAPTURE(thousand_kernels, changed_with_new_names, edit::instructions_and_names)->Apply(once_in_seconds);

}  // namespace
}  // namespace lockstep::testing

BENCHMARK_MAIN();
