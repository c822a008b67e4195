// Times the two kernels against each other. Without a GPU, it checks them in the simulator.
#include <lockstep/harness/benchmark.hpp>
#include <lockstep/harness/workloads.hpp>

#include "reference.hpp"
#include "softmax.cuh"

namespace harness = lockstep::harness;

struct matrix {
  const float* input;
  float* output;
  int rows;
  int columns;
};

harness::trial set_up(harness::workspace& memory, const harness::point& at, matrix& m) {
  m.rows = static_cast<int>(at.number("Rows"));
  m.columns = static_cast<int>(at.number("Columns"));
  const std::size_t items = static_cast<std::size_t>(m.rows) * m.columns;
  auto* input = memory.buffer<float>("input", items);
  harness::fill_normal(input, items, 1, memory.stream());
  m.input = input;
  m.output = memory.buffer<float>("output", items);
  return harness::expecting(memory, m.output, softmax_on_host(memory.download(input, items), m.columns),
                            {.relative = 1e-5});
}

// At the least, an item is read and written once, and is compared, subtracted, exponentiated, added and scaled.
harness::work work_of(const harness::point& at) {
  const std::int64_t items = at.number("Rows") * at.number("Columns");
  return {.items = items, .bytes = 8 * items, .flops = 5 * items};
}

template <auto Kernel>
void launch(const matrix& m, const harness::launch_context& on) {
  Kernel<<<m.rows, BLOCK, 0, on.stream>>>(m.input, m.output, m.columns);
}

const harness::benchmark_registration registration{
    {.name = "softmax",
     .question = "Is it worth saving one of the three reads of a row?",
     .axes = {{"Rows", {"256"}}, harness::powers_of_two("Columns", 10, 16, 2)},
     .work = work_of},
    set_up,
    {{"three-pass", launch<softmax_three_pass>}, {"online", launch<softmax_online>}}};
