// Chooses a segmented sort's algorithm: it sorts the items themselves or, if they are wide, their indices.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/segmented_sort/by_index.cuh>
#include <lockstep/segmented_sort/launch.cuh>
#include <lockstep/segmented_sort/merge.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, bool HasDoubleBuffers, class Job, class View>
status sort_segments(const Job& job, const View& view, dispatch_pass& pass) {
  if constexpr (fits_sample_sort<Job>) {
    const auto base = presorted_job_for(job);
    const auto input = with_offsets(input_of(job));
    if (needs_windows(base, view, pass))
      return sort_and_merge_pieces<Policy, HasDoubleBuffers>(base, input, alternate_of(job), view, pass);
    return sort_narrow_segments<Policy, HasDoubleBuffers>(base, input, alternate_of(job), view, UINT32_MAX, pass);
  } else {
    return sort_segments_by_index<Policy>(job, view, pass);
  }
}

// It has the same interface as sort_paths.
template <sort_policy Policy, class Job, bool HasDoubleBuffers, class View>
class segmented_sort_paths {
 public:
  segmented_sort_paths(const Job& job, const View& view, const device_info& device)
      : job_(job), view_(view), device_(device) {}

  status plan() {
    LOCKSTEP_DETAIL_TRY(check_disjoint(view_));
    dispatch_pass query{{nullptr}, device_};
    const status planned = sort_segments<Policy, HasDoubleBuffers>(job_, view_, query);
    scratch_bytes_ = query.scratch.used;
    return planned;
  }

  // The result stays in a double buffer's current array, since that is where the items outside all segments are.
  [[nodiscard]] static bool flips_selector() { return false; }
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }

  status launch(const Job& job, unsigned char* scratch, cudaStream_t stream) const {
    dispatch_pass pass{{scratch}, device_, stream, true};
    return sort_segments<Policy, HasDoubleBuffers>(job, view_, pass);
  }

 private:
  const Job& job_;
  const View& view_;
  const device_info& device_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
