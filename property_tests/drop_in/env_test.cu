// CCCL's own streams, memory resources, requirements and deferred arguments. It needs CCCL 3.5.
#include <cuda/execution.determinism.h>
#include <cuda/execution.require.h>
#include <cuda/argument>
#include <cuda/std/span>
#include <new>

#include <lockstep/testing.hpp>

#include "drop_in/trial.cuh"

namespace lockstep::testing {

struct ledger {
  int allocations = 0, live = 0;
  cudaStream_t stream = nullptr;
  bool is_exhausted = false;
};

struct recording_resource {
  ledger* record;

  void* allocate(cuda::stream_ref stream, std::size_t bytes, std::size_t /*alignment*/) const {
    if (record->is_exhausted) throw std::bad_alloc();
    void* pointer = nullptr;
    check(cudaMallocAsync(&pointer, bytes, stream.get()));
    ++record->allocations, ++record->live, record->stream = stream.get();
    return pointer;
  }
  void deallocate(cuda::stream_ref stream, void* pointer, std::size_t /*bytes*/, std::size_t /*alignment*/) const {
    if (cudaFreeAsync(pointer, stream.get()) == cudaSuccess) --record->live;
  }
  static void* allocate_sync(std::size_t /*bytes*/, std::size_t /*alignment*/) { throw std::bad_alloc(); }
  static void deallocate_sync(void* /*pointer*/, std::size_t /*bytes*/, std::size_t /*alignment*/) {}
  bool operator==(const recording_resource&) const = default;
};

namespace {

namespace execution = cuda::execution;
using cuda::std::execution::prop;

constexpr int items = 40'003;

struct stream_owner {
  cudaStream_t held;
  [[nodiscard]] cudaStream_t stream() const noexcept { return held; }
};

// An environment that is none of CCCL's types.
struct own_environment {
  cudaStream_t stream;
  ledger* record;
  [[nodiscard]] cuda::stream_ref query(cuda::get_stream_t /*tag*/) const noexcept { return cuda::stream_ref(stream); }
  [[nodiscard]] recording_resource query(cuda::mr::get_memory_resource_t /*tag*/) const noexcept { return {record}; }
};

// Only the env form takes these, so the tests run each library once.
template <class Test>
void through_each_env_form(Test test) {
  through_each(1, [&](auto library, const cub_form& form) {
    if (!form.has_two_phases()) test(library);
  });
}

CASE(env, every_spelling_of_a_stream) {
  const buffer<float> input(repeated<float>({1}, items));
  through_each_env_form([&]<class Cub>(Cub) {
    const owned_stream owned;
    const cudaStream_t stream = owned;
    const auto require_on_stream = [&](const auto& given) {
      const buffer<float> total;
      const captured_graph graph(stream,
                                 [&] { check(Cub::DeviceReduce::Sum(input.data(), total.data(), items, given)); });
      require_same_bits(total.value(), poisoned<float>(), "the sum before the replay");
      graph.replay();
      REQUIRE(total.value() == items);
    };
    const cuda::stream_ref reference(stream);
    require_on_stream(reference);
    require_on_stream(stream_owner{stream});
    require_on_stream(prop{cuda::get_stream, reference});
    require_on_stream(cuda::std::execution::env{execution::require(execution::determinism::run_to_run), reference});
  });
}

CASE(env, a_memory_resource_serves_in_stream_order_and_may_run_out) {
  const buffer<float> input(repeated<float>({1}, items));
  through_each_env_form([&]<class Cub>(Cub) {
    const owned_stream owned;
    const cudaStream_t stream = owned;
    const auto require_used = [&](cudaStream_t expected, auto make_env) {
      ledger record{.is_exhausted = true};
      const buffer<float> total;
      const auto sum = [&] { return Cub::DeviceReduce::Sum(input.data(), total.data(), items, make_env(&record)); };
      REQUIRE(sum() == cudaErrorMemoryAllocation);
      require_same_bits(total.value(), poisoned<float>(), "the sum");
      record.is_exhausted = false;
      check(sum());
      REQUIRE(total.value() == items && record.allocations == 1 && record.live == 0 && record.stream == expected);
    };
    require_used(nullptr, [](ledger* record) { return recording_resource{record}; });
    require_used(stream, [&](ledger* record) { return own_environment{stream, record}; });
    require_used(stream, [&](ledger* record) {
      return cuda::std::execution::env{prop{cuda::mr::get_memory_resource, recording_resource{record}},
                                       cuda::stream_ref(stream)};
    });
  });
}

CASE(env, a_deferred_count_is_read_in_stream_order) {
  const buffer<float> input(repeated<float>({1}, items));
  through_each(1, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> count(std::vector{items - 3});
    const buffer<float> total;
    CALL_ON_STREAM(DeviceReduce::Sum, input.data(), total.data(), cuda::args::deferred{count.data()});
    REQUIRE(total.value() == items - 3);
    count.upload({0});
    CALL(DeviceReduce::Sum, input.data(), total.data(),
         (cuda::args::deferred{cuda::std::span<int, 1>(count.data(), 1), cuda::args::bounds<0, items>()}));
    REQUIRE(total.value() == 0);
    CALL(DeviceReduce::Sum, input.data(), total.data(), cuda::args::immediate{5});
    REQUIRE(total.value() == 5);
    CALL(DeviceReduce::Sum, input.data(), total.data(), cuda::args::constant<6>{});
    REQUIRE(total.value() == 6);
  });
}

// CUB gives 0 for the first, and 1003 for the second.
CASE(env, a_required_level_reaches_the_sum_without_the_faults_of_cub) {
  using lockstep_cub::DeviceReduce;
  const buffer<float> cancelling(std::vector{1e30F, 1.0F, -1e30F}), total;
  check(DeviceReduce::Sum(cancelling.data(), total.data(), 3, execution::require(execution::determinism::gpu_to_gpu)));
  REQUIRE(total.value() == 1);

  const buffer<double> input(std::vector{1.0, 2.0}), output(std::vector{1000.0});
  check(DeviceReduce::Reduce(input.data(), output.data(), 2, cuda::std::plus<>{}, 0,
                             execution::require(execution::determinism::not_guaranteed)));
  REQUIRE(output.value() == 3);
}

#ifdef LOCKSTEP_FULL
CASE(env, every_level_sums_alike_where_nothing_rounds) {
  const buffer<float> input(repeated<float>({1}, items));
  through_each_env_form([&]<class Cub>(Cub) {
    const auto sum_at = [&](auto level) {
      const buffer<float> total;
      check(Cub::DeviceReduce::Sum(input.data(), total.data(), items, execution::require(level)));
      return total.value();
    };
    REQUIRE(sum_at(execution::determinism::not_guaranteed) == items);
    REQUIRE(sum_at(execution::determinism::gpu_to_gpu) == items);
  });
}

CASE(env, InclusiveScanInit_reads_a_deferred_init) {
  const buffer<int> input(std::vector{1, 2, 3}), init(std::vector{10});
  through_each(3, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> output(3);
    CALL_ON_STREAM(DeviceScan::InclusiveScanInit, input.data(), output.data(), cuda::std::plus<>{},
                   cuda::args::deferred{init.data()}, 3);
    REQUIRE(output.download() == std::vector{11, 13, 16});
  });
}

CASE(env, is_told_from_an_equality) {
  through_each(3, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> data(std::vector{4, 4, 5}), count;
    CALL(DeviceSelect::Unique, data.data(), count.data(), 3, cuda::std::execution::env<>{});
    REQUIRE(count.value() == 2 && data.download()[1] == 5);
  });
}
#endif

CASE(deferred_count, of_zero_needs_no_input) {
  const buffer<int> none(std::vector{0});
  const int* const null = nullptr;
  through_each(0, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> output;
    CALL(DeviceReduce::Reduce, null, output.data(), cuda::args::deferred{none.data()}, cuda::std::plus<>{}, 42);
    REQUIRE(output.value() == 42);
  });
}

}  // namespace
}  // namespace lockstep::testing
