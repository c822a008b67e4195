// The counters, against Nsight Compute's; and each primitive, held to its memory traffic.
#include "probes.cuh"
#include "simulated.cuh"

namespace {

namespace ls = lockstep;

using traffic = simulated;

struct measurement {
  const char* kernel;
  double load_requests, sectors_read, store_requests, sectors_written, bank_conflicts;
};

// From traffic_probe_gpu on an H200, by the command in docs/simulator.md.
constexpr measurement on_gpu[] = {
    {"probes::coalesced", 2048, 10240, 2048, 8192, 0},
    {"probes::strided", 2048, 65536, 2048, 24576, 0},
    {"probes::scattering", 2048, 8192, 2048, 46336, 0},
    {"probes::transposing", 2048, 8192, 2048, 8192, 14336},
};
constexpr measurement sum_in_two_launches[] = {{"", 32768, 524288, 792, 792, 0}, {"", 9, 264, 1, 1, 0}};

void expect_global_traffic(const sim::counters& counted, const measurement& measured, double tolerance) {
  EXPECT_NEAR(counted.global_load_requests, measured.load_requests, tolerance * measured.load_requests);
  EXPECT_NEAR(counted.sectors_read, measured.sectors_read, tolerance * measured.sectors_read);
  EXPECT_NEAR(counted.global_store_requests, measured.store_requests, tolerance * measured.store_requests);
  EXPECT_NEAR(counted.sectors_written, measured.sectors_written, tolerance * measured.sectors_written);
}

TEST_F(traffic, agrees_with_nsight_compute) {
  sim::set_device({.multiprocessors = 132});
  sim::set_schedule(sim::schedule::in_order);
  sim::set_seed(1);
  const buffer<int> in(probes::summed_items), out(probes::summed_items);
  require(probes::run(in.get(), out.get()));
  const std::vector launches = sim::take_launches();
  ASSERT_EQ(launches.size(), std::size(on_gpu) + 2);
  for (std::size_t i = 0; i < std::size(on_gpu); ++i) {
    SCOPED_TRACE(on_gpu[i].kernel);
    EXPECT_EQ(launches[i].kernel, on_gpu[i].kernel);
    expect_global_traffic(launches[i].counted, on_gpu[i], 0);
    EXPECT_EQ(launches[i].counted.bank_conflicts, on_gpu[i].bank_conflicts);
  }
  expect_global_traffic(launches[4].counted, sum_in_two_launches[0], 0);
  expect_global_traffic(launches[5].counted, sum_in_two_launches[1], 0);
}

__global__ void known_counts(int* words) {
  auto& shared = simt::shared<long long[128]>();
  const unsigned self = threadIdx.x;
  shared[2 * self] = 0;  // two lanes of each half warp to a pair of banks
  __syncthreads();
  atomicAdd(reinterpret_cast<int*>(&shared[2]), static_cast<int>(shared[0]));  // a broadcast
  __syncthreads();
  words[1 + self] = __popc(__ballot_sync(all_lanes, words[65]));  // 128 bytes a warp, 4 past a sector's start
  if (self < 3) atomicAdd(words, 1);
}

TEST_F(traffic, of_a_small_kernel_is_as_worked_out) {
  result_of(known_counts, {.block = 64, .shared_bytes = 1024}, 66);
  EXPECT_EQ(sim::total(sim::take_launches()), (sim::counters{.global_load_requests = 2,
                                                             .global_store_requests = 2,
                                                             .sectors_read = 2,
                                                             .sectors_written = 10,
                                                             .sectors_partly_written = 4,
                                                             .shared_requests = 4,
                                                             .bank_conflicts = 4,
                                                             .global_atomics = 3,
                                                             .shared_atomics = 64,
                                                             .barriers = 2,
                                                             .warp_collectives = 2}));
}

constexpr std::size_t reduced_bytes = std::size_t{1} << 20;

// A reduction reads its input once, 16 bytes to a lane. Beside that its blocks may wait for each other's totals.
void expect_one_pass(ls::status status, std::size_t bytes, std::size_t launch_count, double sectors_per_request = 16) {
  require(status);
  const std::vector launches = sim::take_launches();
  EXPECT_EQ(launches.size(), launch_count);
  const sim::counters counted = sim::total(launches);
  const double requests = static_cast<double>(bytes) / 512;
  constexpr double waiting = 400;
  EXPECT_GE(counted.sectors_read, bytes / 32);
  EXPECT_LE(counted.sectors_read, requests * sectors_per_request + 2 * waiting);
  EXPECT_LE(counted.global_load_requests, requests + waiting);
  EXPECT_LE(counted.sectors_written, 100U);
  EXPECT_LE(counted.barriers, 8U * launches.back().grid.x);
}

class reduce_traffic : public simulated {
 protected:
  // How long blocks poll for each other depends on the schedule.
  reduce_traffic() { sim::set_seed(1); }

  template <class T>
  [[nodiscard]] T* input() const {
    return reinterpret_cast<T*>(input_.get());
  }
  template <class T>
  [[nodiscard]] T* output(std::size_t index = 0) const {
    return reinterpret_cast<T*>(outputs_.get() + index);
  }

 private:
  buffer<char> input_{reduced_bytes};
  buffer<std::int64_t> outputs_{2};
};

TEST_F(reduce_traffic, sum_is_one_launch_of_vector_loads) {
  expect_one_pass(ls::sum(input<int>(), output<int>(), reduced_bytes / 4), reduced_bytes, 1);
  expect_one_pass(ls::sum(input<std::uint8_t>(), output<int>(), reduced_bytes), reduced_bytes, 1);
  expect_one_pass(ls::sum(input<double>(), output<double>(), reduced_bytes / 8), reduced_bytes, 1);
}

TEST_F(reduce_traffic, misaligned_integers_keep_their_vector_loads) {
  expect_one_pass(ls::sum(input<int>() + 1, output<int>(), reduced_bytes / 4 - 1), reduced_bytes, 1, 17);
}

TEST_F(reduce_traffic, a_deferred_sum_reads_its_count_and_not_its_capacity) {
  const std::int64_t count = reduced_bytes / 8;
  require(cudaMemcpy(output<std::int64_t>(1), &count, sizeof(count), cudaMemcpyHostToDevice));
  const ls::deferred n{output<std::int64_t>(1), reduced_bytes / 4};
  expect_one_pass(ls::sum(input<int>(), output<int>(), n), reduced_bytes / 2, 1);
}

TEST_F(reduce_traffic, arg_min_reads_its_input_once) {
  expect_one_pass(ls::arg_min(input<float>(), output<float>(), output<std::int64_t>(1), reduced_bytes / 4),
                  reduced_bytes, 1);
}

TEST_F(reduce_traffic, an_exact_sum_reads_its_input_once) {
  expect_one_pass(ls::sum(input<float>(), output<float>(), reduced_bytes / 4, ls::determinism::gpu_to_gpu),
                  reduced_bytes, 2);
}

TEST_F(reduce_traffic, a_small_sum_is_one_block_that_writes_only_its_result) {
  require(ls::sum(input<int>(), output<int>(), 1000));
  const std::vector launches = sim::take_launches();
  ASSERT_EQ(launches.size(), 1U);
  EXPECT_EQ(launches[0].grid.x, 1U);
  EXPECT_EQ(launches[0].counted.sectors_read, 125U);
  EXPECT_EQ(launches[0].counted.sectors_written, 1U);
  EXPECT_EQ(launches[0].counted.global_atomics + launches[0].counted.bank_conflicts, 0U);
}

}  // namespace
