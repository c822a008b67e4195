// cub::DeviceRunLengthEncode, on run_length_encode and on a job of its own for the scan's kernels.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/by_key.cuh>
#include <lockstep/cub/forms.cuh>
#include <lockstep/reduce/dispatch.cuh>

namespace lockstep::detail::drop_in {

// The job of NonTrivialRuns. Each run head writes the previous run, if that has two items or more.
template <int Items, class Input, class OffsetsOutput, class LengthsOutput, class CountOutput, class Equal>
struct long_runs_job : run_measuring_job<Items, Input, LengthsOutput, CountOutput, Equal> {
  using base = run_measuring_job<Items, Input, LengthsOutput, CountOutput, Equal>;
  using typename base::carry, typename base::prefix, typename base::length;
  using offset = scan_result_t<OffsetsOutput, std::int64_t>;
  static constexpr int buffer_bytes = larger(warp_tile_bytes<Items, value_t<Input>>,
                                             larger(warp_tile_bytes<Items, length>, warp_tile_bytes<Items, offset>));
  OffsetsOutput offsets_output;

  __device__ thread_aggregate<carry> reduce_items(const scan_warp_tile<Items>& warp_tile) {
    const item_flags starts = this->find_starts(warp_tile, this->input, warp_tile.read(this->input));
    bool follows_start = __shfl_up_sync(all_lanes, starts, 1) >> (Items - 1) != 0;
    if (warp::lane() == 0) {
      follows_start = warp_tile.first < 2 || !this->find_starts.equal(read_item(this->input, warp_tile.first - 2),
                                                                      read_item(this->input, warp_tile.first - 1));
    }
    return {words_of<carry>::from(count_runs(count_selected(after_long_runs(starts, follows_start)), starts, Items)),
            starts};
  }

  __device__ void store(const scan_warp_tile<Items>& warp_tile, item_flags starts, const maybe<prefix>& earlier) {
    const prefix before = earlier.exists ? earlier.value() : prefix{};
    const compaction_offsets<Items> offsets(warp_tile, after_long_runs(starts, before.open_length() < 2), before.runs);
    const std::int64_t own_first = warp_tile.first + warp_tile.own_first();
    const auto write = [&]<class Item>(std::type_identity<Item>, auto& output, auto describe) {
      warp_tile.template store_some<Item>(output, offsets.first, offsets.count, offsets.own, [&](auto& cursor) {
        const flag_tests selected(offsets.bits);
        base::for_each_item(flag_tests(starts), before, [&](int i, auto items) {
          cursor.put_if(selected[i], [&] { return as_item<Item>(describe(i, items)); });
        });
      });
    };
    if (offsets.count > 0) {
      write(std::type_identity<offset>{}, offsets_output, [&](int i, auto items) { return own_first + i - items; });
      write(std::type_identity<length>{}, this->lengths_output, [](int /*i*/, auto items) { return items; });
    }
    if (warp_tile.owns_last_item()) {
      std::int64_t runs = offsets.first + offsets.count;
      if (const std::int64_t items = this->length_of_last_run(warp_tile, starts, before); items > 1) {
        write_item(offsets_output, runs, warp_tile.all_items - items);
        write_item(this->lengths_output, runs++, items);
      }
      write_result(this->count_output, runs);
    }
  }

  __device__ static item_flags after_long_runs(item_flags starts, bool follows_start) {
    return starts & ~(starts << 1 | (follows_start ? 1 : 0));
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Input, class OffsetsOutput, class LengthsOutput, class CountOutput, class N, class Env>
cudaError_t find_long_runs(Input input, OffsetsOutput offsets_output, LengthsOutput lengths_output,
                           CountOutput count_output, N n, const Env& given) {
  using offset = scan_result_t<decltype(unwrap(offsets_output)), std::int64_t>;
  return drop_in::run(given, [&](const auto& options) -> status {
    LOCKSTEP_DETAIL_TRY(check_index_type<offset>(saturate(n)));
    // One item makes no run of two, so CUB does not read it, and its input may be null.
    return measure_runs<long_runs_job, offset>(unwrap_input(input), unwrap(offsets_output), unwrap(lengths_output),
                                               unwrap(count_output), n == 1 ? N{0} : n, are_equal{},
                                               accept_options(options));
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DeviceRunLengthEncode {
  template <detail::range Input, detail::range ValuesOutput, detail::range LengthsOutput, detail::range CountOutput,
            class N, detail::environment Env = detail::empty_env>
  static cudaError_t Encode(Input input, ValuesOutput values_output, LengthsOutput lengths_output,
                            CountOutput count_output, N n, const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::run_length_encode(input, values_output, lengths_output, count_output, n, options);
    });
  }

  template <detail::range Input, detail::range ValuesOutput, detail::range LengthsOutput, detail::range CountOutput,
            class N>
  static cudaError_t Encode(void* storage, std::size_t& bytes, Input input, ValuesOutput values_output,
                            LengthsOutput lengths_output, CountOutput count_output, N n,
                            cudaStream_t stream = nullptr) {
    return Encode(input, values_output, lengths_output, count_output, n, detail::two_phase(storage, bytes, stream));
  }

  // Where each run of two or more items starts, and its length.
  template <detail::range Input, detail::range OffsetsOutput, detail::range LengthsOutput, detail::range CountOutput,
            class N, detail::environment Env = detail::empty_env>
  static cudaError_t NonTrivialRuns(Input input, OffsetsOutput offsets_output, LengthsOutput lengths_output,
                                    CountOutput count_output, N n, const Env& env = {}) {
    return detail::find_long_runs(input, offsets_output, lengths_output, count_output, n, env);
  }

  template <detail::range Input, detail::range OffsetsOutput, detail::range LengthsOutput, detail::range CountOutput,
            class N>
  static cudaError_t NonTrivialRuns(void* storage, std::size_t& bytes, Input input, OffsetsOutput offsets_output,
                                    LengthsOutput lengths_output, CountOutput count_output, N n,
                                    cudaStream_t stream = nullptr) {
    return NonTrivialRuns(input, offsets_output, lengths_output, count_output, n,
                          detail::two_phase(storage, bytes, stream));
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
