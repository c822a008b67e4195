// A sort with its types erased. Each set of kernels is then compiled in one file, and every test of it is plain C++.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/reference/sort.hpp>
#include <lockstep/status.cuh>

namespace lockstep::testing {

using bytes = std::vector<unsigned char>;
using reference::bit_range;
using reference::sort_options;

struct item_shape {
  std::size_t size = 0;
  std::size_t alignment = 1;
};

struct key_member {
  std::size_t offset = 0;
  std::size_t size = 0;
  int fraction_bits = 0;  // 0 unless it is a float
  bool is_bool = false;
};

using narrow_count = deferred<const std::int32_t*, std::int64_t, short*>;
using wide_count = deferred<const std::uint64_t*, std::int64_t>;

struct sort_call {
  // Input and output, or the two halves. argsort reads keys[0], and its indices are values[1].
  std::array<void*, 2> keys{};
  std::array<void*, 2> values{};
  bool double_buffers = false;
  int key_selector = 0;  // the call updates these two
  int value_selector = 0;
  sort_options options;
  std::variant<std::int64_t, narrow_count, wide_count> n = std::int64_t{0};
  env<cudaStream_t, detail::scratch_choice> bundle{cudaStream_t{}, detail::scratch_choice{}};

  void give(scratch storage, cudaStream_t stream = nullptr) { bundle = env{stream, detail::scratch_choice{storage}}; }
  void ask(query_scratch query) { bundle = env{cudaStream_t{}, detail::scratch_choice{std::nullopt, query}}; }
};

enum class sort_entry : std::uint8_t { keys, pairs, argsort };

struct subject {
  std::string name;
  sort_entry entry = sort_entry::keys;
  item_shape key;
  item_shape value;                 // argsort's index; empty for keys alone
  std::vector<key_member> members;  // all that is not padding
  int key_bits = 0;                 // of the members that count
  bool reads_backwards = false;     // inputs are iterators, which run down from the address given
  bool has_floats = false;
  std::int64_t most_items = INT64_MAX;  // that argsort's index can number
  int tuned_threads = 0;                // these two are 0 where the policy leaves them open
  int tuned_items = 0;
  bool is_tuned = false;
  status (*call)(sort_call&) = nullptr;
  std::vector<std::int64_t> (*reference_order)(const bytes& keys, const sort_options&) = nullptr;

  [[nodiscard]] bool takes_double_buffers() const { return entry != sort_entry::argsort && !reads_backwards; }
};

// In order of name.
const std::vector<subject>& all_subjects();
const subject& subject_named(const std::string& name);
bool register_subject(const char* name, subject described);

// What query_scratch reports for this call.
std::size_t scratch_needed(const subject& sort, sort_call call);

// The most items that one block sorts on the current device.
std::int64_t tile_of(const subject& sort);

}  // namespace lockstep::testing
