// What the studies of sorts share. Types are named at run time here, so that each library's kernels are compiled once.
#pragma once

#include <lockstep/harness/description.hpp>
#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace lockstep::experiments {

enum class key_kind { signed_integer, unsigned_integer, floating };

struct key_type {
  key_kind kind = key_kind::signed_integer;
  std::size_t bytes = 0;

  bool operator==(const key_type&) const = default;
};

// From a name such as I8, U32 or F64.
key_type key_type_named(const std::string& name);

enum class key_data {
  random_bits,  // the AND of as many random words as the entropy asks for
  normal,
  cub_benchmark,  // a uniform double, scaled to the type's range
};

// An ascending sort that leaves its inputs as they are.
struct sort_problem {
  key_type key;
  std::size_t value_bytes = 0;  // 0 for keys only; otherwise a multiple of 4
  std::int32_t items = 0;
  std::int32_t capacity = items;  // of every range, and of a deferred count
  std::optional<int> end_bit;     // no key has a bit set from here up, and both libraries are told so
  bool is_argsort = false;        // the sorted values are then 4-byte indices, and lockstep writes no keys
  key_data data = key_data::random_bits;
  double entropy = 1;
  std::uint64_t seed = 0;  // of the data

  // From the set-up.
  const void* keys = nullptr;
  void* sorted_keys = nullptr;
  const void* values = nullptr;
  void* sorted_values = nullptr;
  const std::int32_t* device_count = nullptr;

  // Each key and value is read once and written once.
  [[nodiscard]] harness::work work() const { return {.items = items, .bytes = 2 * (key.bytes + value_bytes) * items}; }
};

// How lockstep is called: as by default, with the count on the device, or forced to use Onesweep.
enum class sort_form { plain, deferred, onesweep };

// These three throw skip_row for types that this build leaves out.
harness::variant cub_sort(const std::string& name, const sort_problem& problem);
harness::variant lockstep_sort(const std::string& name, const sort_problem& problem, sort_form form);
// Call it before the set-up, which may allocate gigabytes.
void skip_unless_built(const sort_problem& problem);

// Whether every build has these types.
bool is_always_built(const sort_problem& problem);

// Allocates and fills the problem's buffers. The check accepts only the stable sort's result.
harness::trial set_up_sort(harness::workspace& memory, sort_problem& problem);

// For inputs whose values each start with their own index, in 32 bits.
harness::output_check make_sort_check(harness::workspace& memory, const sort_problem& problem);

}  // namespace lockstep::experiments
