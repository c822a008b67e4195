// A checked sort in the simulator, and the record of its launches.
#pragma once

#include <lockstep/simulator.hpp>

#include "sort/keys.hpp"
#include "sort/trial.hpp"

namespace lockstep::testing {

inline std::vector<simulator::launch_record> launches_of(const subject& sort, bytes keys,
                                                         const trial_settings& settings, bool is_deferred = false) {
  tidy_keys(sort, keys);
  const auto n = static_cast<std::int32_t>(keys.size() / sort.key.size);
  const sort_trial trial(sort, keys, settings);
  const buffer<std::int32_t> count(std::vector{n});
  sort_call call = trial.call();
  if (is_deferred) call.n = narrow_count{count.data(), n + settings.spare_capacity};
  simulator::take_launches();
  check(sort.call(call));
  auto launches = simulator::take_launches();
  trial.require_sorted(call);
  return launches;
}

inline bytes random_keys(const subject& sort, std::int64_t n) {
  random_bits random(1);
  return random_bytes(static_cast<std::size_t>(n) * sort.key.size, random);
}

}  // namespace lockstep::testing
