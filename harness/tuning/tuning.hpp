// The contents of a tuning file: one primitive with one choice of its settings, or one variant of a user's benchmark,
// and every sample so far. docs/tuning.md describes the format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"
#include "tuning/tuner.hpp"

namespace lockstep::detail {

struct dropped_policy {
  std::string reason;
  bool is_fault = false;  // a wrong output or a kernel's fault, which no policy may cause

  bool operator==(const dropped_policy&) const = default;
};

struct tuned_file {
  std::string file;
  std::string benchmark;
  std::string variant;
  std::string digest;  // of the sources, the flags, the candidates and the rows

  bool operator==(const tuned_file&) const = default;
};

struct tuning {
  std::string primitive;  // empty for a file
  choices chosen;
  flush cache = flush::nvbench;
  std::int64_t most_scratch = -1;  // in bytes; negative for no limit
  std::map<std::string, dropped_policy> dropped;
  // Both have the policies as variants, the baseline first, and the sizes as rows. A measurement is called a batch.
  result search;        // a row's batches are its stages, in order. For a file, a stage takes several
  result confirmation;  // from other processes
  std::optional<tuned_file> source;
  std::map<std::string, std::string> rows_left_out;  // why no candidate of a file could run them, by row_words

  bool operator==(const tuning&) const = default;
};

// With nothing measured. `chosen` has every setting.
tuning blank_tuning(const tuner& subject, const choices& chosen, const std::vector<policy_names>& groups,
                    const std::vector<std::int64_t>& sizes);

// Such as "sort-I32-values-4": the primitive, the type, and the settings that are not at their defaults.
std::string tuning_name(const tuner& subject, const choices& chosen);

// The same for a primitive. For a file, the benchmark and the variant, as far as they fit in a file's name.
std::string name_of(const tuning& contents);

// The policy that every batch times the others against. It is the default, unless a file's default has been dropped.
inline const std::string& baseline_of(const tuning& contents) { return contents.search.study.variants.front(); }

// Such as "2^20 items", or "Rows=64 Columns=1000" for a file.
std::string row_words(const tuning& contents, std::size_t row);

// That of its GPU, as a selector is given it: 90 for 9.0.
int capability_of(const tuning& contents);

std::string to_json(const tuning& contents);

// Both throw std::invalid_argument, naming the cause.
tuning tuning_from_json(std::string_view text);
void require_same_request(const tuning& held, const tuning& wanted);

}  // namespace lockstep::detail
