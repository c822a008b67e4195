// One of the ways to make the same call: where the count lives, where scratch comes from, and how the work is queued.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/status.cuh>

#include <lockstep/testing/device.hpp>

namespace lockstep::testing {

class call_form {
 public:
  // Draws a form for a call over `n` items. Its spare capacity is small, or `n`, or `much_spare`.
  explicit call_form(std::int64_t n, std::int64_t much_spare = most_bytes() / 32);

  // The items that each range must hold. Those past `n` must stay untouched.
  [[nodiscard]] std::int64_t capacity() const { return capacity_; }

  // Makes call(n, options) in this form, waits for it, and checks the overflow flag and the scratch's guards. The call
  // may first run with another count: reset() then puts back what it changed.
  template <bool NeedsCapacity = false, class Call>
  void run(Call call, const std::function<void()>& reset) const {
    const auto with_options = [&](const arguments& given, auto n) { return call(n, env{given.stream, given.scratch}); };
    run_erased(
        [&](const arguments& given) {
          if (count_ == count_kind::immediate) return with_options(given, n_);
          const auto* wide = static_cast<const std::uint64_t*>(given.count);
          if (count_ != count_kind::wide) {
            return with_options(given, deferred{static_cast<const std::int32_t*>(given.count), capacity_, given.flag});
          }
          if constexpr (NeedsCapacity) {
            return with_options(given, deferred{wide, capacity_});
          } else {
            return with_options(given, deferred{wide});
          }
        },
        reset);
  }

 private:
  // `clamped` is a 32-bit count outside [0, capacity].
  enum class count_kind : std::uint8_t { immediate, narrow, wide, clamped };

  struct arguments {
    cudaStream_t stream = nullptr;
    const void* count = nullptr;
    short* flag = nullptr;
    detail::scratch_choice scratch = {};
  };

  void run_erased(const std::function<status(const arguments&)>& call, const std::function<void()>& reset) const;

  std::int64_t n_;
  count_kind count_;
  std::int64_t capacity_;
  std::int64_t stored_count_;
};

}  // namespace lockstep::testing
