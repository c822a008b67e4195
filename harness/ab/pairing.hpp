// The benchmarks of two built sides, loaded into this process and joined into studies that time one against the other.
#pragma once

#include <lockstep/harness/study.hpp>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::detail::ab {

template <class T>
using both = std::array<T, 2>;  // ref's, then cmp's

struct paired_benchmark {
  // Its rows are those that both sides have, and have no set-ups. Comparison i is of variants[i].
  harness::study study;
  std::vector<both<harness::row>> rows;
  std::vector<both<std::string>> variants;  // as the sides name them
};

struct unpaired_case {
  std::string row;  // its name
  std::string variant;
};

struct paired_sides {
  std::vector<paired_benchmark> benchmarks;
  both<std::vector<unpaired_case>> unpaired;  // what only that side has
};

// Throws std::runtime_error when the sides have nothing to compare.
paired_sides load_sides(const std::filesystem::path& folder);

// Ready to be timed, in the way that the folder's inspection asks for. If the folder has ref alone, they are ref's own.
std::vector<harness::study> paired_studies(const std::filesystem::path& folder);

// Those of ref's benchmarks, whether or not the sides run them.
std::vector<std::string> all_variants(const std::filesystem::path& folder);

struct requested_row {
  std::string benchmark;
  std::vector<std::string> values;  // of its axes; any further ones are ignored
};

// From now on, in every process, the folder's sides have these rows in place of those that they list.
void request_rows(const std::filesystem::path& folder, const std::vector<requested_row>& rows);

}  // namespace lockstep::detail::ab
