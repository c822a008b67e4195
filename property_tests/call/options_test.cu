// Options, scratch and refusals, which all primitives share. sum stands for them.
#include <new>
#include <thread>

#include <lockstep/reduce.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {
namespace {

constexpr int items = 100'003;

struct ones {
  buffer<int> input{repeated<int>({1}, items)}, output;

  template <class N, class... Options>
  status sum(N n, Options&&... options) const {
    return lockstep::sum(input.data(), output.data(), n, std::forward<Options>(options)...);
  }

  template <class N, class... Options>
  [[nodiscard]] std::size_t scratch_for(N n, const Options&... options) const {
    std::size_t bytes = 0;
    check(sum(n, options..., query_scratch{&bytes}));
    return bytes;
  }

  // The result, leaving poison for the next call.
  [[nodiscard]] int take() const {
    const int result = output.value();
    output.fill(poison);
    return result;
  }

  void require_untouched() const { REQUIRE(take() == poisoned<int>()); }
};

// First in the file: the default pool is then made during the capture.
CASE(first_call, may_be_captured) {
  const ones given;
  const owned_stream stream;
  const captured_graph graph(stream, [&] { check(given.sum(items, stream)); });
  given.require_untouched();
  REQUIRE(graph.nodes() == 3);  // allocate, sum, free
  for (int replay = 0; replay < 2; ++replay) {
    graph.replay();
    check(given.sum(0, stream));
    graph.replay();
    REQUIRE(given.take() == items);
  }
}

// CTest also runs this one alone, from cold.
CASE(first_calls, may_come_from_four_threads) {
  const buffer<int> input(repeated<int>({1}, items)), outputs(4 * 6);
  status results[4 * 6];
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      const owned_stream stream;
      for (int call = thread * 6; call < thread * 6 + 6; ++call) {
        results[call] = lockstep::sum(input.data(), outputs.data() + call, call % 2 == 0 ? items - call : call, stream);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const status& result : results) check(result);
  int call = 0;
  for (const int total : outputs.download()) REQUIRE(total == (call % 2 == 0 ? items - call : call)), ++call;
}

CASE(count, is_any_integer_type) {
  const ones given;
  const auto check_count = [&](auto n) {
    check(given.sum(n));
    REQUIRE(given.take() == static_cast<int>(n));
  };
  check_count(std::int8_t{100});
  check_count(std::uint16_t{65'535});
  check_count(std::size_t{items});
  check_count(__int128_t{9});
}

CASE(count, is_clamped_whatever_its_type) {
  const ones given;
  const auto check_clamped = [&]<class T>(T stored, int expected) {
    const buffer<T> count(std::vector{stored});
    const buffer<std::uint64_t> flag;
    check(given.sum(deferred{count.data(), std::uint8_t{200}, flag.data()}));
    REQUIRE(given.take() == expected && flag.value() == 1);
  };
  check_clamped(UINT32_MAX, 200);
  check_clamped(UINT64_MAX, 200);
  check_clamped(std::int64_t{1} << 32, 200);
  check_clamped(INT64_MIN, 0);

  const buffer<int> negative(std::vector{-5});
  check(given.sum(deferred{negative.data()}));
  REQUIRE(given.take() == 0);
}

CASE(refusals, name_their_cause_and_write_nothing) {
  const ones given;
  const buffer<int> count(std::vector{5}), flag;
  const buffer<char> storage(1 << 16);
  int* const null = nullptr;
  int* const input = given.input.data();
  check_refused(given.sum(-1), "n is negative");
  check_refused(given.sum(SIZE_MAX), "n is too large");
  check_refused(given.sum(deferred{count.data(), -1}), "capacity is negative");
  check_refused(given.sum(deferred{null}), "deferred count is a null");
  check_refused(given.sum(deferred{given.output.data()}), "overlaps the deferred count");
  check_refused(given.sum(deferred{count.data(), 9, given.output.data()}), "overflow flag overlaps");
  check_refused(given.sum(deferred{count.data(), 9, input + 8}), "overflow flag overlaps");
  check_refused(given.sum(1, query_scratch{nullptr}), "null");
  check_refused(lockstep::sum(null, given.output.data(), 1), "input is a null");
  check_refused(lockstep::sum(input, null, 0), "output is a null");
  check_refused(lockstep::sum(input, input, 1), "overlaps the input");
  check_refused(lockstep::sum(input, input + 8, 9), "overlaps the input");
  check_refused(lockstep::sum(input, input, deferred{count.data()}), "overlaps the input");
  check_refused(lockstep::sum(input, input + 8, deferred{count.data(), 9, flag.data()}), "overlaps the input");
  check_refused(given.sum(items, scratch{storage.data(), given.scratch_for(items) - 1}), "too small");
  check_refused(given.sum(1, scratch{storage.data(), 0}), "too small");
  check_refused(given.sum(items, scratch{nullptr, 1 << 16}), "scratch is a null");
  check_refused(given.sum(items, scratch{input + 100, 1 << 16}), "scratch overlaps");
  given.require_untouched();
  REQUIRE(flag.value() == poisoned<int>() && given.input.download() == repeated<int>({1}, items));
  check(cudaGetLastError());
}

CASE(refusals, spare_what_is_not_provably_wrong) {
  const ones given;
  const buffer<int> count(std::vector{5});
  int* const input = given.input.data();
  check(lockstep::sum(static_cast<int*>(nullptr), given.output.data(), 0));
  REQUIRE(given.take() == 0);
  check(lockstep::sum(input, input + 9, 9));
  check(lockstep::sum(input, input + 5, deferred{count.data()}));
  REQUIRE(given.input.download()[9] == 9 && given.input.download()[5] == 5);
}

PROPERTY(scratch, size_is_positive_and_serves_every_smaller_count) {
  const std::int64_t n = draw("n", 0, std::int64_t{1} << draw("bits", 0, 40));
  const auto bytes_for = [](auto count) {
    std::size_t bytes = 0;
    check(lockstep::sum(static_cast<int*>(nullptr), static_cast<int*>(nullptr), count, query_scratch{&bytes}));
    return bytes;
  };
  const std::int64_t* const nowhere = nullptr;
  REQUIRE(bytes_for(n) > 0 && bytes_for(draw("smaller n", 0, n)) <= bytes_for(n));
  REQUIRE(bytes_for(n) == bytes_for(deferred{nowhere, n}) && bytes_for(n) <= bytes_for(deferred{nowhere}));
}

struct counting_resource {
  int allocations = 0, live = 0;
  cudaStream_t last_stream = nullptr;

  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t /*alignment*/) {
    void* pointer = nullptr;
    check(cudaMallocAsync(&pointer, bytes, stream));
    ++allocations, ++live, last_stream = stream;
    return pointer;
  }

  void deallocate(cudaStream_t stream, void* pointer, std::size_t /*bytes*/, std::size_t /*alignment*/) {
    if (cudaFreeAsync(pointer, stream) == cudaSuccess) --live;
  }
};

struct exhausted_resource {
  bool throws;

  [[nodiscard]] void* allocate_async(std::size_t /*bytes*/, std::size_t /*alignment*/, cudaStream_t /*stream*/) const {
    if (throws) throw std::bad_alloc();
    return nullptr;
  }

  void deallocate_async(void* /*pointer*/, std::size_t /*bytes*/, std::size_t /*alignment*/,
                        cudaStream_t /*stream*/) const {}
};

CASE(memory, comes_from_the_resource_in_stream_order) {
  const ones given;
  const owned_stream stream;
  counting_resource resource;
  check(given.sum(items, memory(resource), stream));
  REQUIRE(given.take() == items && resource.allocations == 1 && resource.live == 0 && resource.last_stream == stream);
  check(given.sum(3, memory(resource)));
  REQUIRE(given.take() == 3 && resource.allocations == 1);

  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(given.sum(items, memory(pool)));
  REQUIRE(given.take() == items);
}

CASE(memory, running_out_is_an_error_that_passes) {
  const ones given;
  for (const bool throws : {false, true}) {
    REQUIRE(given.sum(items, memory(exhausted_resource{throws})).code() == cudaErrorMemoryAllocation);
  }
  given.require_untouched();
  check(given.sum(items));
  REQUIRE(given.take() == items);
}

struct stream_holder {
  cudaStream_t stream;
  [[nodiscard]] cudaStream_t get() const { return stream; }
};

CASE(env, is_overridden_by_later_bundles_and_direct_options) {
  const ones given;
  const owned_stream first, second;
  const buffer<char> storage(1 << 16);
  counting_resource resource;
  const env base{first, memory(resource)};
  const auto stream_of = [&](const auto&... options) {
    check(given.sum(items, options...));
    REQUIRE(given.take() == items);
    return resource.last_stream;
  };
  REQUIRE(stream_of(base) == first);
  REQUIRE(stream_of(second, base) == second);
  REQUIRE(stream_of(env{base}) == first);
  REQUIRE(stream_of(base, stream_holder{second}) == second);
  REQUIRE(stream_of(base, nullptr) == nullptr);
  REQUIRE(stream_of(env{second, base}) == second);
  REQUIRE(stream_of(env{second}, base) == first);
  REQUIRE(resource.allocations == 7);

  const scratch own{storage.data(), storage.bytes()};
  stream_of(own, base);
  stream_of(own, memory(resource));
  REQUIRE(resource.allocations == 7);
  stream_of(memory(resource), env{scratch{nullptr, 0}});
  REQUIRE(resource.allocations == 8);
}

struct other_policy {
  int threads = 1;
};

CASE(tune, reaches_the_call_from_an_env_or_a_selector) {
  const ones given;
  constexpr reduce_policy fewer{.blocks_per_multiprocessor = 1};
  constexpr auto selector = [](int compute_capability) {
    return reduce_policy{.blocks_per_multiprocessor = compute_capability >= 80 ? 1 : 2};
  };
  const deferred n{static_cast<int*>(nullptr)};
  const std::size_t usual = given.scratch_for(n), tuned = given.scratch_for(n, tune<fewer>);
  REQUIRE(tuned < usual);
  REQUIRE(given.scratch_for(n, tune<selector>) == tuned);
  REQUIRE(given.scratch_for(n, env{tune<fewer>, tune<other_policy{}>}) == tuned);
  REQUIRE(given.scratch_for(n, env{tune<other_policy{}>}) == usual);
  REQUIRE(given.scratch_for(n, tune<reduce_policy{}>, env{tune<fewer>}) == usual);
}

}  // namespace
}  // namespace lockstep::testing
