// The counters that the library keeps on the device: no two kernels that run at once may share them.
#include <array>
#include <deque>
#include <future>

#include <lockstep/reduce.cuh>
#include <lockstep/scan.cuh>
#include <lockstep/testing.hpp>

#include "sharing/default_calls.hpp"

namespace lockstep::testing {
namespace {

constexpr int at_once = 3;

// Each has another size, so that a shared counter would go wrong.
std::deque<default_calls> calls_in_one_wave() {
  std::deque<default_calls> all;
  for (int i = 1; i <= at_once; ++i) all.emplace_back(sizes_for_each_kernel()[1] * (1 + i) / 2);
  return all;
}

CASE(counters, serve_streams_that_are_destroyed_while_their_calls_run) {
  const auto all = calls_in_one_wave();
  for (const default_calls& calls : all) calls.enqueue(owned_stream{});
  for (const default_calls& calls : all) calls.require_right();
}

// All threads name their streams by the same handle.
CASE(counters, serve_the_default_stream_of_each_thread) {
  const auto all = calls_in_one_wave();
  std::vector<std::future<void>> threads;
  for (const default_calls& calls : all) {
    threads.push_back(std::async(std::launch::async, [&calls] {
      for (int round = 0; round < 2; ++round) calls.enqueue(cudaStreamPerThread);
    }));
  }
  for (auto& thread : threads) thread.get();
  for (const default_calls& calls : all) calls.require_right();
}

CASE(counters, serve_graphs_of_one_stream_that_are_replayed_in_others) {
  const auto all = calls_in_one_wave();
  const std::array<owned_stream, at_once> streams;
  std::deque<captured_graph> graphs;
  for (int i = 1; i < at_once; ++i) graphs.emplace_back(streams[0], [&] { all[i].enqueue(streams[0]); });
  for (int round = 0; round < 2; ++round) {
    all[0].enqueue(streams[0]);
    for (int i = 1; i < at_once; ++i) graphs[i - 1].replay_in(streams[i]);
    for (const default_calls& calls : all) calls.require_right();
  }
}

// It uses up the process's slots, so calls after it make two launches.
CASE(counters, running_out_costs_one_more_launch) {
  constexpr int n = 20'000;
  const buffer<int> items(std::vector(n, 1)), sums(n), total;
  const auto nodes_of_calls = [&](cudaStream_t stream) {
    const buffer<char> room(1 << 16);
    const scratch given{room.data(), room.bytes()};
    const captured_graph graph(stream, [&] {
      check(lockstep::sum(items.data(), total.data(), n, stream, given));
      check(lockstep::inclusive_sum(items.data(), sums.data(), 10'000, stream, given));
    });
    total.fill(poison), sums.fill(poison);
    graph.replay();
    REQUIRE(total.value() == n && sums.download()[9'999] == 10'000);
    return graph.nodes();
  };
  const owned_stream early;
  int first_slot = detail::no_slot, slot = 0;
  check(detail::find_counter_slot(early, first_slot));
  REQUIRE(first_slot != detail::no_slot && nodes_of_calls(early) == 2);

  for (int i = 0; i < detail::counter_slots; ++i) check(detail::find_counter_slot(owned_stream{}, slot));
  REQUIRE(slot == detail::no_slot && nodes_of_calls(early) == 2);
  check(detail::find_counter_slot(early, slot));
  REQUIRE(slot == first_slot);

  const captured_graph wasteful(early, [&] {
    for (int i = 0; i < detail::counter_slots; ++i) check(detail::find_counter_slot(early, slot));
  });
  REQUIRE(nodes_of_calls(early) == 4);
  const default_calls calls(sizes_for_each_kernel()[1]);
  calls.enqueue(owned_stream{});
  calls.require_right();
}

}  // namespace
}  // namespace lockstep::testing
