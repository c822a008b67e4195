// The contents of a result file: a study's description, the processes that ran it, and their raw samples.
#pragma once

#include <lockstep/harness/description.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lockstep::detail {

using flush = harness::cache;

inline constexpr std::array every_flush{flush::nvbench, flush::clean, flush::hot};

constexpr const char* name_of(flush mode) { return std::array{"nvbench", "clean", "hot"}[static_cast<int>(mode)]; }

constexpr const char* name_of(harness::verdict said) {
  return std::array{"FAST", "SAME", "SLOW", "UNSURE"}[static_cast<int>(said)];
}

// Throws std::invalid_argument for any other name.
flush flush_named(const std::string& name);

// What must agree for two runs to belong in one result.
struct platform {
  std::string gpu;
  std::string compute_capability;
  int multiprocessors = 0;
  std::int64_t l2_bytes = 0;
  std::int64_t peak_bytes_per_second = 0;
  std::string driver;
  std::string toolkit;
  std::string host_compiler;
  std::string architectures;
  std::map<std::string, std::string> libraries;
  std::string commit;

  bool operator==(const platform&) const = default;
};

// One process.
struct run {
  std::string started;  // UTC, ISO 8601
  std::string gpu_uuid;
  std::uint32_t seed = 0;

  bool operator==(const run&) const = default;
};

enum class outcome { timed, unavailable, failed, wrong };

struct variant_samples {
  outcome result = outcome::timed;
  std::string reason;        // why there is no time
  std::int64_t host_ns = 0;  // the median time that the call kept the host
  // By the flush's name. Within a measurement, the samples at one index come from one round.
  std::map<std::string, std::vector<std::int64_t>> ns;

  bool operator==(const variant_samples&) const = default;
};

// One set-up of a row, and all that was timed on it.
struct measurement {
  std::size_t run = 0;  // index into the result's runs
  std::string skipped;  // when not empty, why the row did not run
  std::map<std::string, variant_samples> variants;

  bool operator==(const measurement&) const = default;
};

struct row_result {
  harness::row_description description;
  std::vector<measurement> measurements;

  bool operator==(const row_result&) const = default;
};

// It has every row of the study, measured or not, so a part knows what it lacks.
struct result {
  harness::study_description study;
  platform measured_on;
  std::vector<run> runs;
  std::vector<row_result> rows;

  bool operator==(const result&) const = default;
};

// "study/Axis=value/...", which is what filters match.
std::string row_name(const harness::study_description& study, const harness::row_description& row);

bool selects(const harness::selection& where, const harness::study_description& study,
             const harness::row_description& row);

// The number of different processes that have measured or skipped the row.
std::size_t runs_of(const row_result& row);

// The cache modes that have samples, or NVBench's when none has. Tables and answers speak of the first.
std::vector<flush> flushes_in(const result& contents);
inline flush main_flush(const result& contents) { return flushes_in(contents).front(); }

// Throws std::invalid_argument when a name, index or number in it makes no sense.
void validate(const result& contents);

// Throws std::invalid_argument, naming the first difference, unless both have one study, rows and platform.
void require_compatible(const result& first, const result& second);

// Adds a compatible part's measurements. What both already hold counts once.
void merge_into(result& whole, const result& part);

}  // namespace lockstep::detail
