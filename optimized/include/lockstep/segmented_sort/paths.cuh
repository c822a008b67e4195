// Which way a segmented sort takes: the items themselves are sorted, or if they are wide, their indices.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/segmented_sort/by_index.cuh>
#include <lockstep/segmented_sort/launch.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, bool HasHalves, class Job, class View>
status sort_segments(const Job& job, const View& view, std::uint32_t wanted, segmented_run& run) {
  if constexpr (fits_sample_sort<Job>) {
    return sort_narrow_segments<Policy, HasHalves>(presorted_job_for(job), input_of(job), spare_of(job), view, wanted,
                                                   run);
  } else {
    return sort_segments_by_index<Policy>(job, view, run);
  }
}

// It has the members of sort_paths.
template <sort_policy Policy, class Job, bool HasHalves, class View>
class segmented_sort_paths {
 public:
  segmented_sort_paths(const Job& job, const View& view, const device_info& device)
      : job_(job), view_(view), device_(device) {}

  status plan() {
    LOCKSTEP_DETAIL_TRY(check_disjoint(view_));
    segmented_run query{{nullptr}, device_};
    const status planned = sort_segments<Policy, HasHalves>(job_, view_, UINT32_MAX, query);
    scratch_bytes_ = query.scratch.used;
    return planned;
  }

  // So the items of no segment stay in the current half.
  [[nodiscard]] static bool ends_in_alternate() { return false; }
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }

  status launch(const Job& job, unsigned char* scratch, cudaStream_t stream) const {
    segmented_run run{{scratch}, device_, stream, true};
    return sort_segments<Policy, HasHalves>(job, view_, UINT32_MAX, run);
  }

 private:
  const Job& job_;
  const View& view_;
  const device_info& device_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
