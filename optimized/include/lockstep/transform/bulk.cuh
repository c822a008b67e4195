// The bulk-copy variant of transform. A block loads a tile of each input into shared memory (by TMA on Hopper), applies
// the function there, and stores the results in vectors. Each tile keeps its global offset within 16 bytes, so global
// memory sees only aligned vectors, whatever the ranges' alignments and item sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/tuple>

#include <lockstep/common/staging.cuh>
#include <lockstep/transform/plain.cuh>

namespace lockstep::detail {

template <class Range>
constexpr int staged_item_bytes() {
  if constexpr (movable_range<Range>) {
    return sizeof(value_t<Range>);
  } else {
    return 0;
  }
}

// The offsets of the ranges' buffers in shared memory. Each is rounded up to whole 128-byte lines.
template <class Ranges, int TileSize>
struct tile_buffers;

template <class... Ranges, int TileSize>
struct tile_buffers<cuda::std::tuple<Ranges...>, TileSize> {
  template <std::size_t End>
  static constexpr int offset = [] {
    int sum = 0, left = End;
    for (const int each : {staged_item_bytes<Ranges>()..., 0}) {
      if (left-- > 0 && each > 0) sum += divide_up(each * TileSize + staging_slack, 128) * 128;
    }
    return sum;
  }();
  static constexpr int bytes = offset<sizeof...(Ranges)>;
};

template <int Threads, int Items, class Job>
struct alignas(16) bulk_shared {
  using inputs = tile_buffers<typename Job::inputs_type, Threads * Items>;
  using outputs = tile_buffers<typename Job::outputs_type, Threads * Items>;

  // With a predicate, rejected items must not be written. Results then go straight to global memory, and outputs need
  // no buffers.
  unsigned char buffers[larger(inputs::bytes + (Job::writes_all ? outputs::bytes : 0), 16)];
  copy_barrier copying[Threads / 32];
};

template <int Threads, int Items, class Job>
class bulk_tile {
  using shared_type = bulk_shared<Threads, Items, Job>;

 public:
  __device__ bulk_tile(Job& job, std::int64_t first, int size)
      : job_(job), shared_(simt::shared<shared_type>()), first_(first), size_(size) {}

  __device__ void run() {
    // Each input is fetched by a warp of its own, so that the copies overlap.
    for_each_range(typename Job::each_input{}, [&](auto which) { fetch(which, job_.input(which)); });
    __syncthreads();

    // A warp works on consecutive items, so it can write them out without waiting for the others.
    const int begin = smaller(warp::index() * 32 * Items, size_), end = smaller(begin + 32 * Items, size_);
#pragma unroll 4
    for (int i = begin + warp::lane(); i < end; i += 32) {
      job_.apply([&](auto which) { return read(which, job_.input(which), i); },
                 [&](auto which, const auto& result) { write(which, job_.output(which), i, result); });
    }
    __syncwarp();
    for_each_range(typename Job::each_output{}, [&](auto which) { flush(which, job_.output(which), begin, end); });
  }

 private:
  template <std::size_t Index>
  __device__ static constexpr bool stages() {
    return Job::writes_all && Job::template stores_bytes<Index>();
  }

  template <class Range>
  __device__ auto* staged(Range range, int offset) const {
    return staged_tile<stored_t<value_t<Range>>>(range, first_, shared_.buffers + offset);
  }

  template <std::size_t Index>
  static constexpr int input_at = shared_type::inputs::template offset<Index>;
  template <std::size_t Index>
  static constexpr int output_at = shared_type::inputs::bytes + shared_type::outputs::template offset<Index>;

  template <std::size_t Index, class Input>
  __device__ void fetch(range_index<Index> /*which*/, Input& input) const {
    if constexpr (movable_range<Input>) {
      if (warp::index() != static_cast<int>(Index % (Threads / 32))) return;
      stage(reinterpret_cast<const stored_t<value_t<Input>>*>(input), first_, 0, size_, staged(input, input_at<Index>),
            shared_.copying[warp::index()]);
    }
  }

  template <std::size_t Index, class Input>
  __device__ value_t<Input> read(range_index<Index> /*which*/, Input& input, int i) const {
    if constexpr (movable_range<Input>) {
      return from_bits<value_t<Input>>(staged(input, input_at<Index>)[i]);
    } else {
      return read_item(input, first_ + i);
    }
  }

  template <std::size_t Index, class Output, class Result>
  __device__ void write(range_index<Index> /*which*/, Output& output, int i, const Result& result) const {
    if constexpr (stages<Index>()) {
      staged(output, output_at<Index>)[i] = from_bits<stored_t<value_t<Output>>>(as_item<value_t<Output>>(result));
    } else {
      write_item(output, first_ + i, result);
    }
  }

  template <std::size_t Index, class Output>
  __device__ void flush(range_index<Index> /*which*/, Output& output, int begin, int end) const {
    if constexpr (stages<Index>()) {
      unstage<value_t<Output>>(staged(output, output_at<Index>) + begin, end - begin, output, first_ + begin);
    }
  }

  Job& job_;
  shared_type& shared_;
  std::int64_t first_;
  int size_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <int Threads, int Items, class Job, class Count>
__global__ void __launch_bounds__(Threads) bulk_transform_kernel(Job job, Count count) {
  // Only the warps that fetch an input initialise an mbarrier, since compute-sanitizer can track only a few.
  if (warp::index() < static_cast<int>(cuda::std::tuple_size_v<typename Job::inputs_type>))
    bulk_copy::prepare(simt::shared<bulk_shared<Threads, Items, Job>>().copying[warp::index()]);
  bool is_first = true;
  for_each_tile(read_when_ready(count), Threads * Items, [&](std::int64_t first, int size) {
    if (!is_first) {
      fence_shared_for_copies();
      __syncthreads();
    }
    is_first = false;
    bulk_tile<Threads, Items, Job>(job, first, size).run();
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
