// Seeds, schedules, the settable device and the records of launches.
#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "simulated.cuh"

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// log[0] counts, and each thread adds its place in the grid behind it.
__global__ void sign_in(int* log) {
  log[1 + atomicAdd(log, 1)] = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

std::vector<int> order_of_arrival(unsigned grid, unsigned block, std::uint64_t seed) {
  sim::set_seed(seed);
  std::vector<int> log = result_of(sign_in, {grid, block}, grid * block + 1);
  log.erase(log.begin());
  return log;
}

std::vector<int> ascending(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

using schedules = simulated;

TEST_F(schedules, one_seed_gives_one_order_whatever_ran_before) {
  std::set<std::vector<int>> orders;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const std::vector first = order_of_arrival(20, 96, seed);
    order_of_arrival(3 + static_cast<unsigned>(seed), 500, 99);
    EXPECT_EQ(order_of_arrival(20, 96, seed), first);
    orders.insert(first);
  }
  EXPECT_EQ(orders.size(), 12U);
}

TEST_F(schedules, atomics_of_lanes_and_blocks_come_in_the_order_asked_for) {
  sim::set_device({.multiprocessors = 1, .blocks_per_multiprocessor = 1});
  for (const auto& [grid, block] : {std::pair(32U, 1U), std::pair(1U, 32U)}) {
    std::vector expected = ascending(32);
    sim::set_schedule(sim::schedule::in_order);
    EXPECT_EQ(order_of_arrival(grid, block, 1), expected);
    sim::set_schedule(sim::schedule::shuffled);
    EXPECT_NE(order_of_arrival(grid, block, 1), expected);
    EXPECT_THAT(order_of_arrival(grid, block, 1), testing::UnorderedElementsAreArray(expected));
    sim::set_schedule(sim::schedule::reversed);
    std::ranges::reverse(expected);
    EXPECT_EQ(order_of_arrival(grid, block, 1), expected);
  }
}

// Leaves the most blocks that signed in while one block was between its first and last step.
__global__ void count_overtakers(int* words) {
  const int before = atomicAdd(&words[1], 1);
  for (int step = 0; step < 100; ++step) atomicAdd(&words[2], 1);
  atomicMax(&words[0], simt::atomic_load(&words[1]) - before);
}

TEST_F(schedules, a_starved_block_is_overtaken_by_many) {
  const auto overtakers = [](sim::schedule order) {
    sim::set_schedule(order);
    int most = 0;
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      sim::set_seed(seed);
      most = std::max(most, result_of(count_overtakers, {.grid = 400}, 3).front());
    }
    return most;
  };
  EXPECT_GT(overtakers(sim::schedule::starved), 300);
  EXPECT_LT(overtakers(sim::schedule::shuffled), 300);
}

// Leaves the most blocks that were ever running at once.
__global__ void count_residents(int* words) {
  if (threadIdx.x == 0) atomicMax(&words[0], atomicAdd(&words[1], 1) + 1);
  for (int step = 0; step < 200 && threadIdx.x == 0; ++step) __nanosleep(1);
  if (threadIdx.x == 0) atomicSub(&words[1], 1);
}

TEST_F(schedules, blocks_threads_and_shared_memory_each_cap_residency) {
  sim::set_device({.multiprocessors = 2, .blocks_per_multiprocessor = 5});
  for (const auto& [threads, bytes, resident] : {std::tuple(32, 0U, 5), {650, 0U, 3}, {32, 100'000U, 2}}) {
    EXPECT_EQ(result_of(count_residents, {40, static_cast<unsigned>(threads), bytes}, 2).front(), 2 * resident);
    int promised = 0;
    require(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&promised, count_residents, threads, bytes));
    EXPECT_EQ(promised, resident);
  }
}

// Block 0 sends an atomic word and then a flag. Block 1 waits for the flag, and leaves the word that it then reads.
template <simt::order Store, simt::order Load>
__global__ void send_atomic_word(int* words) {
  if (blockIdx.x == 0) {
    simt::atomic_store(&words[1], 42);
    simt::atomic_store<Store>(&words[2], 1);
  } else {
    while (simt::atomic_load<Load>(&words[2]) == 0) simt::pause();
    words[0] = simt::atomic_load(&words[1]);
    for (int again = 0; again < 8 && words[0] == 42; ++again) words[3] += simt::atomic_load(&words[1]) != 42 ? 1 : 0;
  }
}

TEST_F(schedules, a_relaxed_load_is_stale_only_without_release_and_acquire) {
  const auto words_read = [](void (*kernel)(int*)) {
    std::set<int> seen;
    for (int time = 0; time < 50; ++time) {
      const std::vector words = result_of(kernel, {.grid = 2}, 4);
      seen.insert(words[0]);
      EXPECT_EQ(words[3], 0) << "a thread went back to an older value";
    }
    return seen;
  };
  using enum simt::order;
  EXPECT_THAT(words_read(send_atomic_word<release, acquire>), ElementsAre(42));
  EXPECT_THAT(words_read(send_atomic_word<relaxed, acquire>), ElementsAre(0, 42));
  EXPECT_THAT(words_read(send_atomic_word<release, relaxed>), ElementsAre(0, 42));
}

using settings = simulated;

TEST_F(settings, the_runtime_describes_the_device_that_was_set) {
  sim::set_device(
      {.multiprocessors = 7, .compute_capability = 86, .shared_bytes_per_block = 60'000, .cooperative_launch = false});
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, 0));
  EXPECT_THAT((std::vector{properties.multiProcessorCount, properties.major, properties.minor}), ElementsAre(7, 8, 6));
  int bytes = 0;
  require(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  EXPECT_EQ(bytes, 60'000);
  testing::internal::CaptureStderr();
  EXPECT_EQ(simt::launch(sign_in, {.shared_bytes = 60'001}, nullptr).code(), cudaErrorInvalidConfiguration);
  EXPECT_EQ(simt::launch(sign_in, {.grid = 0}, nullptr).code(), cudaErrorInvalidConfiguration);
  EXPECT_EQ(simt::launch(sign_in, {.cooperative = true}, nullptr).code(), cudaErrorNotSupported);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("invalid launch"));
  EXPECT_TRUE(sim::take_launches().empty());
}

TEST_F(settings, an_impossible_device_is_refused) {
  EXPECT_THROW(sim::set_device({.multiprocessors = 0}), std::invalid_argument);
  EXPECT_THROW(sim::set_device({.threads_per_multiprocessor = 512}), std::invalid_argument);
  EXPECT_THROW(sim::set_device({.shared_bytes_per_multiprocessor = 1}), std::invalid_argument);
  EXPECT_EQ(sim::current_device(), sim::device{});
}

TEST_F(settings, memory_runs_out_and_comes_back) {
  std::size_t free = 0, total = 0;
  require(cudaMemGetInfo(&free, &total));
  sim::set_device({.memory_bytes = total - free + 1000});
  void *first = nullptr, *second = nullptr;
  require(cudaMalloc(&first, 600));
  require(cudaMemGetInfo(&free, &total));
  EXPECT_EQ(free, 400U);
  EXPECT_EQ(cudaMalloc(&second, 600), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMallocAsync(&second, 600, nullptr), cudaErrorMemoryAllocation);
  require(cudaFree(first));
  require(cudaMalloc(&second, 1000));
  require(cudaFree(second));
}

TEST_F(settings, fresh_memory_is_poisoned_even_when_reused) {
  for (int round = 0; round < 100; ++round) {
    unsigned char* bytes = nullptr;
    require(cudaMallocManaged(&bytes, 100));
    ASSERT_THAT(std::vector(bytes, bytes + 100), Each(0xf7));
    std::fill_n(bytes, 100, 0);
    require(cudaFree(bytes));
  }
}

TEST_F(settings, a_launch_returns_before_its_kernel_runs) {
  int* log = nullptr;
  require(cudaMallocManaged(&log, 2 * sizeof(int)));
  log[0] = 0;
  require(simt::launch(sign_in, {}, log));
  EXPECT_EQ(log[0], 0);
  while (*static_cast<volatile int*>(log) == 0) {
  }
  require(cudaFree(log));
}

template <int Number>
__global__ void numbered(float /*unused*/) {}

TEST_F(settings, launches_are_recorded_once) {
  require(simt::launch(numbered<7>, {.grid = {2, 3}, .block = 40, .shared_bytes = 12, .cooperative = true}, 0));
  require(simt::launch(numbered<8>, {.dependent = true}, 0));
  const std::vector launches = sim::take_launches();
  ASSERT_EQ(launches.size(), 2U);
  const sim::launch_record& first = launches[0];
  EXPECT_EQ(first.kernel, "(anonymous namespace)::numbered<7>");
  EXPECT_THAT((std::vector<std::size_t>{first.grid.x, first.grid.y, first.block.x, first.shared_bytes}),
              ElementsAre(2, 3, 40, 12));
  EXPECT_TRUE(first.cooperative && !first.dependent && launches[1].dependent && !launches[1].cooperative);
  EXPECT_TRUE(sim::take_launches().empty());
}

}  // namespace
