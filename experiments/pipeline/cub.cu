// CUB's two chains. Its sort and transform need their count on the host.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>

#include <algorithm>
#include <memory>

#include "pipeline/chains.hpp"

namespace lockstep::experiments {
namespace {

using harness::throw_on_error;

// With no scratch, these two only return how much they need.
std::size_t select(const chain_buffers& b, harness::launch_context at) {
  throw_on_error(
      cub::DeviceSelect::If(at.scratch, at.scratch_bytes, b.keys, b.kept, b.count, b.items, is_kept{}, at.stream));
  return at.scratch_bytes;
}

std::size_t sort_and_sum(const chain_buffers& b, std::int32_t n, const harness::launch_context& at) {
  std::size_t for_sort = at.scratch_bytes, for_sum = at.scratch_bytes;
  throw_on_error(cub::DeviceRadixSort::SortPairs(at.scratch, for_sort, b.kept, b.sorted_keys, b.weights,
                                                 b.sorted_weights, n, 0, 32, at.stream));
  if (at.scratch != nullptr) {
    const cuda::std::tuple pairs{b.sorted_keys, b.sorted_weights};
    throw_on_error(cub::DeviceTransform::Transform(pairs, b.products, n, weigh{}, at.stream));
  }
  throw_on_error(cub::DeviceReduce::Sum(at.scratch, for_sum, b.products, b.total, n, at.stream));
  return std::max(for_sort, for_sum);
}

std::size_t scratch_bytes(const chain_buffers& b) { return std::max(select(b, {}), sort_and_sum(b, b.items, {})); }

}  // namespace

chain cub_synchronising_chain(const chain_buffers& buffers) {
  std::int32_t* pinned = nullptr;
  throw_on_error(cudaMallocHost(&pinned, sizeof *pinned));
  const std::shared_ptr<std::int32_t> count(pinned, cudaFreeHost);
  return {
      scratch_bytes(buffers), [=](const harness::launch_context& context) {
        select(buffers, context);
        throw_on_error(cudaMemcpyAsync(count.get(), buffers.count, sizeof *count, cudaMemcpyDefault, context.stream));
        throw_on_error(cudaStreamSynchronize(context.stream));
        sort_and_sum(buffers, *count, context);
      }};
}

chain cub_padded_chain(const chain_buffers& buffers) {
  return {scratch_bytes(buffers), [=](const harness::launch_context& context) {
            throw_on_error(cudaMemsetAsync(buffers.kept, 0xff, buffers.items * sizeof *buffers.kept, context.stream));
            select(buffers, context);
            sort_and_sum(buffers, buffers.items, context);
          }};
}

}  // namespace lockstep::experiments
