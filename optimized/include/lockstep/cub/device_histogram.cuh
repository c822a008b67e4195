// cub::DeviceHistogram for one channel, on histogram.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/segments.cuh>
#include <lockstep/cub/forms.cuh>
#include <lockstep/histogram.cuh>

namespace lockstep::detail::drop_in {

// The items of padded rows, one after another.
template <class Samples>
struct without_padding {
  using value_type = value_t<Samples>;
  Samples samples;
  std::int64_t length, stride;

  __device__ value_type operator[](std::int64_t index) {
    return read_item(samples, index / length * stride + index % length);
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Samples, class Counter, class N, class Layout, class Env>
cudaError_t count_samples(Samples samples, Counter* counts, N n, const Layout& layout, const Env& given) {
  return drop_in::run(given, [&](const auto& options) {
    return detail::histogram(unwrap_input(samples), counts, n, layout, accept_options(options));
  });
}

template <class Samples, class Counter, class Count, class Layout, class Env>
cudaError_t count_rows(Samples samples, Counter* counts, const rows<Count>& image, const Layout& layout,
                       const Env& given) {
  const auto view = make_segments(image);
  if (const status checked = view.check_size(); !checked.ok()) return checked.code();
  const std::int64_t n = saturate(__int128_t{view.count.capacity} * view.length);
  if (view.stride == view.length || view.count.capacity <= 1) return count_samples(samples, counts, n, layout, given);
  return count_samples(without_padding<Samples>{samples, view.length, view.stride}, counts, n, layout, given);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DeviceHistogram {
  // There is one more level than there are bins.
  template <detail::range Samples, class Counter, class Level, class N, detail::environment Env = detail::empty_env>
  static cudaError_t HistogramEven(Samples samples, Counter* counts, int levels, Level low, Level high, N n,
                                   const Env& env = {}) {
    return detail::count_samples(samples, counts, n, lockstep::even_bins(levels - std::int64_t{1}, low, high), env);
  }

  template <detail::range Samples, class Counter, class Level, class N, detail::environment Env = detail::empty_env>
  static cudaError_t HistogramEven(void* storage, std::size_t& bytes, Samples samples, Counter* counts, int levels,
                                   Level low, Level high, N n, const Env& env = {}) {
    return HistogramEven(samples, counts, levels, low, high, n, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Samples, class Counter, class Level, class N, detail::environment Env = detail::empty_env>
  static cudaError_t HistogramEven(Samples samples, Counter* counts, int levels, Level low, Level high, N row_length,
                                   N rows, std::size_t stride_bytes, const Env& env = {}) {
    return detail::count_rows(
        samples, counts, lockstep::rows(rows, row_length, stride_bytes / sizeof(lockstep::detail::value_t<Samples>)),
        lockstep::even_bins(levels - std::int64_t{1}, low, high), env);
  }

  template <detail::range Samples, class Counter, class Level, class N, detail::environment Env = detail::empty_env>
  static cudaError_t HistogramEven(void* storage, std::size_t& bytes, Samples samples, Counter* counts, int levels,
                                   Level low, Level high, N row_length, N rows, std::size_t stride_bytes,
                                   const Env& env = {}) {
    return HistogramEven(samples, counts, levels, low, high, row_length, rows, stride_bytes,
                         detail::two_phase(storage, bytes, env));
  }

  template <detail::range Samples, class Counter, class Level, class N, detail::environment Env = detail::empty_env>
  static cudaError_t HistogramRange(Samples samples, Counter* counts, int levels, const Level* edges, N n,
                                    const Env& env = {}) {
    return detail::count_samples(samples, counts, n, lockstep::bin_edges(edges, levels - std::int64_t{1}), env);
  }

  template <detail::range Samples, class Counter, class Level, class N, detail::environment Env = detail::empty_env>
  static cudaError_t HistogramRange(void* storage, std::size_t& bytes, Samples samples, Counter* counts, int levels,
                                    const Level* edges, N n, const Env& env = {}) {
    return HistogramRange(samples, counts, levels, edges, n, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Samples, class Counter, class Level, class N, detail::environment Env = detail::empty_env>
  static cudaError_t HistogramRange(Samples samples, Counter* counts, int levels, const Level* edges, N row_length,
                                    N rows, std::size_t stride_bytes, const Env& env = {}) {
    return detail::count_rows(
        samples, counts, lockstep::rows(rows, row_length, stride_bytes / sizeof(lockstep::detail::value_t<Samples>)),
        lockstep::bin_edges(edges, levels - std::int64_t{1}), env);
  }

  template <detail::range Samples, class Counter, class Level, class N, detail::environment Env = detail::empty_env>
  static cudaError_t HistogramRange(void* storage, std::size_t& bytes, Samples samples, Counter* counts, int levels,
                                    const Level* edges, N row_length, N rows, std::size_t stride_bytes,
                                    const Env& env = {}) {
    return HistogramRange(samples, counts, levels, edges, row_length, rows, stride_bytes,
                          detail::two_phase(storage, bytes, env));
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
