// What the studies of sorts share. Types are named at run time here, so that each library's kernels are compiled once.
#pragma once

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

// Ascending, from inputs that stay as they are.
struct sort_problem {
  key_type key;
  std::size_t value_bytes = 0;  // 0 for keys alone; otherwise a multiple of 4
  std::int32_t items = 0;
  std::int32_t capacity = 0;   // of every range, and of a deferred count
  std::optional<int> end_bit;  // no key has a bit set from here up, and both libraries are told so
  const void* keys = nullptr;
  void* sorted_keys = nullptr;
  const void* values = nullptr;
  void* sorted_values = nullptr;
  const std::int32_t* device_count = nullptr;
  std::uint64_t seed = 0;  // of the data
};

enum class our_call { plain, deferred, stable };

// These throw skip_row for types that this build leaves out.
harness::variant cub_sort_keys(const std::string& name, const sort_problem& problem);
harness::variant cub_sort_pairs(const std::string& name, const sort_problem& problem);
harness::variant lockstep_sort_keys(const std::string& name, const sort_problem& problem, our_call how);
harness::variant lockstep_sort_pairs(const std::string& name, const sort_problem& problem, our_call how);

// The indices are the sorted values, and have 4 bytes.
harness::variant cub_argsort(const std::string& name, const sort_problem& problem);
harness::variant lockstep_argsort(const std::string& name, const sort_problem& problem, our_call how);

// Whether every build has these types.
inline bool is_always_built(key_type key, std::size_t value_bytes) {
  return key.bytes == 4 &&
         (key.kind == key_kind::signed_integer ? value_bytes <= 4 : key.kind == key_kind::floating && value_bytes == 0);
}

enum class key_data {
  random_bits,  // the AND of some random words
  normal,
  cub_benchmark,  // a uniform double, scaled to the type's range
};

// Allocates and fills the problem's buffers. The trial has no variants yet, and accepts only the stable sort's result.
harness::trial set_up_sort(harness::workspace& memory, sort_problem& problem, key_data data, double entropy);

// For inputs whose values each start with their own index, in 32 bits.
harness::output_check make_sort_check(harness::workspace& memory, const sort_problem& problem);

}  // namespace lockstep::experiments
