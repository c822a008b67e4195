// The step with many threads.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <future>
#include <stdexcept>
#include <utility>

#include "abuse/checked_stream.hpp"
#include "abuse/steps.hpp"

namespace lockstep::abuse {
namespace {

struct progress {
  std::atomic<std::int64_t> started = 0, checked = 0;
  std::atomic<bool> is_over = false;
};

template <class T>
const T& any_of(const std::vector<T>& choices, random_engine& random) {
  return choices[random() % choices.size()];
}

// A thread waits for one of its streams while the others still have work.
void make_calls(const problem_set& problems, const stress_settings& settings, std::uint64_t seed, progress& shared) {
  random_engine random(seed);
  std::deque<checked_stream> streams;
  for (int i = 0; i < settings.streams; ++i) streams.emplace_back(problems.all);
  std::vector<int> pending(streams.size());
  const auto finish = [&](std::size_t which) {
    streams[which].finish();
    shared.checked += std::exchange(pending[which], 0);
  };

  for (std::int64_t index = 0; !shared.is_over && (index = shared.started++) < settings.calls;) {
    const problem* given = any_of(index % 3 == 0 ? problems.large : problems.small, random);
    const planned_call call{given, &any_of(given->what().variants, random), random() % 2 == 0, random() % 4 == 0,
                            random() % 32};
    const std::size_t which = random() % streams.size();
    if (const status result = streams[which].submit(call); !result.ok()) {
      throw std::runtime_error(std::string(result.message()) + ": " + call.description());
    }
    if (++pending[which] == checked_stream::most_pending) finish(which);
  }
  for (std::size_t which = 0; which < streams.size(); ++which) finish(which);
}

// Short kernels of changing shapes, one after another, so that the calls' blocks find any part of the device taken.
void keep_busy(std::uint64_t seed, const progress& shared) {
  random_engine random(seed);
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  while (!shared.is_over) {
    for (int i = 0; i < 32; ++i) {
      occupy(1 + static_cast<unsigned>(random() % static_cast<unsigned>(multiprocessors)), 32U << random() % 6,
             random() % 2 * 48 * 1024, 10'000 + static_cast<long long>(random() % 90'000), stream);
    }
    check(cudaStreamSynchronize(stream));
  }
  check(cudaStreamDestroy(stream));
}

// A thread that waits for a hung kernel cannot be joined.
void wait_for(const std::future<void>& worker, const stress_settings& settings, const progress& shared) {
  using namespace std::chrono_literals;
  int idle_seconds = 0;
  for (std::int64_t seen = -1, seconds = 1; worker.wait_for(1s) != std::future_status::ready; ++seconds) {
    const std::int64_t now = shared.checked;
    idle_seconds = now == std::exchange(seen, now) ? idle_seconds + 1 : 0;
    if (seconds % 5 == 0) std::fprintf(stderr, "%lld calls checked\n", static_cast<long long>(now));
    if (idle_seconds >= settings.patience_seconds) {
      std::fprintf(stderr, "abuse: no call has finished for %d seconds\n", idle_seconds);
      std::_Exit(1);
    }
  }
}

}  // namespace

void stress(const problem_set& problems, const stress_settings& settings) {
  progress shared;
  const auto start = [&](auto work) {
    return std::async(std::launch::async, [&shared, work] {
      try {
        work();
      } catch (...) {
        shared.is_over = true;
        throw;
      }
    });
  };
  random_engine seeds(settings.seed);
  std::future<void> neighbour = start([&, seed = seeds()] { keep_busy(seed, shared); });
  std::vector<std::future<void>> workers;
  for (int i = 0; i < settings.threads; ++i) {
    workers.push_back(start([&, seed = seeds()] { make_calls(problems, settings, seed, shared); }));
  }
  for (const auto& worker : workers) wait_for(worker, settings, shared);
  shared.is_over = true;
  for (auto& worker : workers) worker.get();
  neighbour.get();
}

}  // namespace lockstep::abuse
