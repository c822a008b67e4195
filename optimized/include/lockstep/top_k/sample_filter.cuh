// The top-k of an array or of a few rows, by a threshold from a random sample, as in Floyd and Rivest's selection.
//   1. sample_segments_kernel draws groups of keys, and keeps the least of each group (sample.cuh).
//   2. filter_segments_kernel takes a group minimum as its threshold, and lists the keys that are within it.
//   3. rank_filtered_kernel sorts that list by comparing each candidate with all the others, on the whole GPU.
// The threshold's rank is one that the k least keys almost never reach. Every key is drawn by itself, so that holds for
// any input. If they do reach it, or the list overflows, step 3 declines, and top_k_kernel selects without the filter.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/segmented_sort/extent.cuh>
#include <lockstep/top_k/key_tile.cuh>
#include <lockstep/top_k/radix_select.cuh>
#include <lockstep/top_k/sample.cuh>

namespace lockstep::detail {

// In scratch, for each segment.
template <class Job>
struct filtered_lists {
  using candidate = candidate_for<typename Job::radix_key>;
  // The candidates that a block ranks in one reading of their list, and holds in 32 registers.
  static constexpr int ranked_at_once = 128 / sizeof(candidate);

  candidate* group_minima = nullptr;
  candidate* candidates = nullptr;
  std::uint32_t capacity = 0;  // of each list
};

template <class Candidate>
struct filter_shared {
  alignas(16) std::uint32_t bins[1 << top_k_shape::bin_bits];
  Candidate group_minima[top_k_sample::groups];
  block::radix_select_storage<Candidate> select;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// It also clears the job's state.
template <class Job, class View>
__global__ void __launch_bounds__(top_k_shape::threads)
    sample_segments_kernel(Job job, filtered_lists<Job> lists, View view, unsigned state_vectors, std::uint32_t seed) {
  simt::let_next_kernel_start();
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned i = thread; i < state_vectors; i += gridDim.x * blockDim.x)
    reinterpret_cast<uint4*>(job.state)[i] = uint4{};
  const std::uint32_t number = thread / top_k_sample::lanes, lane = thread % top_k_sample::lanes;
  const segment own = view[number];
  if (number >= view.count.read() || !top_k_sample::suits(own.size(), job.shape.k)) return;
  const auto least =
      top_k_sample(static_cast<std::uint32_t>(own.size()), job.shape.k).draw(lane, seed, [&](std::uint32_t position) {
        return make_candidate(job.key_of(job.keys[own.begin + position]), position);
      });
  if (lane % top_k_sample::group_lanes == 0) lists.group_minima[thread / top_k_sample::group_lanes] = least;
}

// Each segment has `blocks` blocks, which take its tiles in turn.
template <class Job, class View>
__global__ void __launch_bounds__(top_k_shape::threads,
                                  resident_blocks_bound(top_k_shape::threads, top_k_shape::resident_blocks))
    filter_segments_kernel(Job job, filtered_lists<Job> lists, View view, std::uint32_t blocks) {
  using tile = block::key_tile<typename Job::radix_key>;
  using candidate = candidate_for<typename Job::radix_key>;
  simt::let_next_kernel_start();
  const std::uint32_t number = blockIdx.x / blocks, first = blockIdx.x % blocks * tile::items;
  const segment own = view[number];
  if (number >= view.count.read() || !top_k_sample::suits(own.size(), job.shape.k) || first >= own.size())
    return simt::wait_for_previous_kernel();
  const auto size = static_cast<std::uint32_t>(own.size());
  prefetch_items(job.keys, own.begin + first, static_cast<int>(smaller<std::uint32_t>(size - first, tile::items)));
  const std::uint32_t rank = top_k_sample(size, job.shape.k).threshold_rank(job.shape.k);

  auto& shared = simt::shared<filter_shared<candidate>>();
  simt::wait_for_previous_kernel();
#pragma unroll
  for (int row = 0; row < top_k_sample::groups; row += top_k_shape::threads)
    shared.group_minima[row + threadIdx.x] = lists.group_minima[number * top_k_sample::groups + row + threadIdx.x];
  const candidate threshold =
      block::radix_select(shared.group_minima, top_k_sample::groups, rank, rank / 32, shared.select, shared.bins);

  candidate* list = lists.candidates + std::size_t{number} * lists.capacity;
#pragma unroll 1
  for (std::uint32_t next = first; next < size; next += blocks * tile::items) {
    tile keys(next, size);
    keys.load([&](std::int64_t position) { return job.key_of(job.keys[own.begin + position]); });
    keys.append(threshold, list, job.state->list_lengths[number], lists.capacity);
  }
}

// Writes the outputs, unless some list is too short or has overflowed.
template <class Job, class View>
__global__ void __launch_bounds__(top_k_shape::threads)
    rank_filtered_kernel(Job job, filtered_lists<Job> lists, View view) {
  using candidate = candidate_for<typename Job::radix_key>;
  constexpr int threads = top_k_shape::threads, owned = filtered_lists<Job>::ranked_at_once, batch = 8;
  simt::let_next_kernel_start();
  const auto segments = static_cast<std::uint32_t>(view.count.read());
  simt::wait_for_previous_kernel();
  const std::uint32_t own_length = job.state->list_lengths[warp::lane() % larger(segments, 1U)];
  if (segments == 0 || __any_sync(all_lanes, own_length < job.shape.k || own_length > lists.capacity)) return;
  if (blockIdx.x == 0 && threadIdx.x == 0) job.state->is_ranked = true;

  // A block takes a few candidates at a time, and its threads share the list that it compares them with.
  auto& of_warps = simt::shared<std::uint32_t[top_k_shape::warps][owned]>();
  const std::uint32_t all_work = divide_up<std::uint32_t>(~warp::reduce_min_word(~own_length), owned) * segments;
#pragma unroll 1
  for (std::uint32_t work = blockIdx.x; work < all_work; work += gridDim.x) {
    const std::uint32_t number = work % segments, first = work / segments * owned;
    const std::uint32_t length = __shfl_sync(all_lanes, own_length, static_cast<int>(number));
    if (first >= length) continue;
    const candidate* list = lists.candidates + std::size_t{number} * lists.capacity;
    candidate own[owned];
    std::uint32_t ranks[owned]{};
#pragma unroll
    for (int i = 0; i < owned; ++i) own[i] = list[smaller(first + i, length - 1)];
    const bool stores = threadIdx.x < owned && first + threadIdx.x < length;
    std::uint32_t position = 0;
    typename Job::key key{};
    if (stores)
      position = static_cast<std::uint32_t>(list[first + threadIdx.x]), key = job.keys[view[number].begin + position];
#pragma unroll 1
    for (auto next = threadIdx.x; next < length; next += batch * threads) {
      candidate others[batch];
#pragma unroll
      for (int j = 0; j < batch; ++j)
        others[j] = next + j * threads < length ? list[next + j * threads] : ~candidate{0};
#pragma unroll
      for (int j = 0; j < batch; ++j) {
        if (j % 2 == 0 && next + j * threads >= length) break;
#pragma unroll
        for (int i = 0; i < owned; ++i) add_if(others[j] < own[i], ranks[i], 1);
      }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < owned; ++i) {
      const std::uint32_t of_warp = warp::sum(ranks[i]);
      if (warp::lane() == 0) of_warps[warp::index()][i] = of_warp;
    }
    __syncthreads();
    if (!stores) continue;
    std::uint32_t rank = 0;
#pragma unroll
    for (const auto& each : of_warps) rank += each[threadIdx.x];
    if (rank < job.shape.k) job.outputs.store(number, rank, key, position);
  }
}

template <class Job, class View>
status launch_sample_filter(const Job& job, const filtered_lists<Job>& lists, View& view, std::size_t states,
                            const device_info& device, cudaStream_t stream) {
  constexpr unsigned threads = top_k_shape::threads;
  const auto segments = static_cast<unsigned>(view.count.capacity);
  LOCKSTEP_DETAIL_TRY(
      simt::launch(sample_segments_kernel<Job, View>,
                   {.grid = segments * top_k_sample::lanes / threads, .block = threads, .stream = stream}, job, lists,
                   view, static_cast<unsigned>(states * sizeof(*job.state) / sizeof(uint4)), next_sample_seed()));
  // That kernel reports an overflow, and may still be running when the later ones read the count.
  if constexpr (segment_view<View>) {
    view.count.flag_bytes = 0;
  } else {
    view.items.flag_bytes = 0;
  }
  const auto blocks = static_cast<std::uint32_t>(smaller<std::int64_t>(
      divide_up<std::int64_t>(longest_in(view), job.shape.tile),
      divide_up(top_k_shape::resident_blocks * device.multiprocessors, static_cast<int>(segments))));
  LOCKSTEP_DETAIL_TRY(simt::launch(filter_segments_kernel<Job, View>,
                                   {.grid = segments * blocks,
                                    .block = threads,
                                    .shared_bytes = sizeof(filter_shared<candidate_for<typename Job::radix_key>>),
                                    .stream = stream,
                                    .dependent = true},
                                   job, lists, view, blocks));
  const std::uint32_t expected = segments * lists.capacity / 2 / filtered_lists<Job>::ranked_at_once;
  return simt::launch(rank_filtered_kernel<Job, View>,
                      {.grid = smaller<unsigned>(expected, top_k_shape::resident_blocks * device.multiprocessors),
                       .block = threads,
                       .shared_bytes = top_k_shape::warps * filtered_lists<Job>::ranked_at_once * sizeof(std::uint32_t),
                       .stream = stream,
                       .dependent = true},
                      job, lists, view);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
