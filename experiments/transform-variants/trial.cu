// A row's data, and the check of every item of its output by a kernel that shares no code with those under test.
#include <lockstep/harness/workloads.hpp>

#include "common/untimed.hpp"
#include "transform-variants/workloads.cuh"

namespace lockstep::experiments {
namespace {

constexpr int poison_byte = 0x5b;

template <class Work, class... Inputs>
__global__ void check_transform(const typename Work::output* output, std::int64_t n, unsigned long long* wrong,
                                const Inputs*... inputs) {
  for (std::int64_t i = blockIdx.x * threads + threadIdx.x; i < n; i += blocks * threads) {
    typename Work::output expected = Work{}(inputs[i]...);
    if constexpr (Work::has_predicate) {
      if (!typename Work::predicate{}(inputs[i]...)) memset(&expected, poison_byte, sizeof expected);
    }
    if (output[i] != expected) atomicAdd(wrong, 1);
  }
}

template <class Work, std::size_t... Index>
void launch_check(auto inputs, const typename Work::output* output, std::int64_t n, unsigned long long* wrong,
                  cudaStream_t stream, std::index_sequence<Index...>) {
  check_transform<Work><<<blocks, threads, 0, stream>>>(output, n, wrong, cuda::std::get<Index>(inputs)...);
}

// Floats are small whole numbers, so it does not matter which operations a compiler fuses.
template <class T>
const T* make_input(harness::workspace& memory, int number, std::size_t size, std::uint64_t seed) {
  T* items = memory.buffer<T>("input " + std::to_string(number), size);
  if constexpr (std::is_floating_point_v<T>) {
    harness::fill_whole_numbers(items, size, 1000, seed + number, memory.stream());
  } else {
    harness::fill_random_bits(items, size * sizeof(T), seed + number, memory.stream());
  }
  return items;
}

template <class Work>
harness::trial set_up(harness::workspace& memory, transform_problem& problem) {
  using output_type = typename Work::output;
  const std::int64_t n = problem.items;
  const auto size = static_cast<std::size_t>(n);
  for (int i = 0; i < Work::arity; ++i) {
    problem.inputs[i] = make_input<typename Work::input>(memory, i, size + 1, problem.seed) + problem.input_offset;
  }
  output_type* output = memory.buffer<output_type>("output", size + 1) + problem.output_offset;
  problem.output = output;
  const auto originals = Work::inputs_of(problem);
  if (Work::is_in_place) problem.inputs[0] = output;

  const auto reset = [=](cudaStream_t stream) {
    const std::size_t bytes = size * sizeof(output_type);
    if (!Work::is_in_place) return poison(output, poison_byte, bytes, stream);
    harness::throw_on_error(cudaMemcpyAsync(output, cuda::std::get<0>(originals), bytes, cudaMemcpyDefault, stream));
  };
  const auto check = [=, &memory] {
    return count_wrong_items(memory, [&](unsigned long long* wrong) {
      launch_check<Work>(originals, output, n, wrong, memory.stream(), std::make_index_sequence<Work::arity>{});
    });
  };
  return {.reset = reset, .check = check};
}

}  // namespace

harness::trial set_up_transform(harness::workspace& memory, transform_problem& problem) {
  const auto visit = [&]<class Work>(Work) { return set_up<Work>(memory, problem); };
  return is_babelstream(problem.function) ? with_babelstream(problem, visit) : with_workload(problem, visit);
}

}  // namespace lockstep::experiments
