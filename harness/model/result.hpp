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

inline constexpr std::array verdict_names{"FAST", "SAME", "SLOW", "UNSURE"};

constexpr const char* name_of(harness::verdict said) { return verdict_names.at(static_cast<std::size_t>(said)); }

inline constexpr std::array arithmetic_names{"F32", "F64", "F16", "TF32 tensor", "F16 tensor", "F8 tensor"};

constexpr const char* name_of(harness::arithmetic kind) { return arithmetic_names.at(static_cast<std::size_t>(kind)); }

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
  std::map<std::string, double> peak_flops;  // a second, by the name of the arithmetic

  bool operator==(const platform&) const = default;
};

// One process.
struct run {
  std::string started;  // UTC, ISO 8601
  std::string gpu_uuid;
  std::uint32_t seed = 0;
  std::size_t repeat = 0;
  double seconds = 0;  // from its start to its end

  bool operator==(const run&) const = default;
};

enum class outcome { timed, unavailable, failed, wrong };

struct variant_samples {
  outcome result = outcome::timed;
  std::string reason;        // why there is no time
  std::int64_t host_ns = 0;  // the median time that the call kept the host
  // By the flush's name. Within a measurement, the samples at one index come from one round.
  std::map<std::string, std::vector<std::int64_t>> ns;
  std::int64_t scratch_bytes = 0;

  bool operator==(const variant_samples&) const = default;
};

// The samples from one set-up of a row, in one process.
struct measurement {
  std::size_t run = 0;  // index into the result's runs
  std::string skipped;  // when not empty, why the row did not run
  std::map<std::string, variant_samples> variants;
  std::int64_t clock_mhz = 0;    // the median over the rounds that were kept; 0 when unknown
  std::int64_t clock_drops = 0;  // rounds that were thrown away because the clock had dropped

  bool operator==(const measurement&) const = default;
};

// The CUDA calls that a variant made during its launch function.
struct call_counts {
  std::int64_t allocations = 0;  // from the driver, which includes a pool's growth
  std::int64_t frees = 0;
  std::int64_t synchronisations = 0;
  std::int64_t pool_requests = 0;
  std::vector<std::string> functions;  // the API functions that the first three counts came from

  bool operator==(const call_counts&) const = default;
};

struct variant_audit {
  std::string skipped;  // when not empty, why there are no counts
  call_counts first;
  call_counts steady;  // summed over the launches after the first
  std::int64_t steady_launches = 0;

  bool operator==(const variant_audit&) const = default;
};

struct row_result {
  harness::row_description description;
  std::vector<measurement> measurements;
  std::map<std::string, variant_audit> audits;
  std::vector<measurement> alone;  // each of one variant, in a process that timed no other

  bool operator==(const row_result&) const = default;
};

using harness::table;

// What a study found in machine code.
struct code_report {
  std::string made;  // when, and with what; empty for a study that reads none
  std::vector<std::string> answer;
  std::vector<table> tables;

  bool operator==(const code_report&) const = default;
};

// It lists every row of the study, measured or not, so that a partial result can be resumed or merged.
struct result {
  harness::study_description study;
  platform measured_on;
  std::vector<run> runs;
  std::vector<row_result> rows;
  code_report code;

  bool operator==(const result&) const = default;
};

// "study/Axis=value/...", which is what filters match.
std::string row_name(const harness::study_description& study, const harness::row_description& row);

bool selects(const harness::selection& where, const harness::study_description& study,
             const harness::row_description& row);

// The number of different processes that have measured or skipped the row.
std::size_t runs_of(const row_result& row);
std::size_t runs_of(const result& contents, const row_result& row, std::size_t repeat);

// The cache modes that have samples, or NVBench's if none has. Tables and answers use the first.
std::vector<flush> flushes_in(const result& contents);
inline flush main_flush(const result& contents) { return flushes_in(contents).front(); }

// Throws std::invalid_argument, which a reader of files reports with the file's name.
void require(bool holds, const std::string& otherwise);

// Throws std::invalid_argument when a name, index or number in it makes no sense.
void validate(const result& contents);

// Throws std::invalid_argument, naming the first difference, unless both have one study, rows and platform.
void require_compatible(const result& first, const result& second);

// Adds a compatible part's measurements. What both already hold counts once.
void merge_into(result& whole, const result& part);
void merge_into(code_report& whole, const code_report& part);

}  // namespace lockstep::detail
