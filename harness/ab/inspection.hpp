// Before any timing, one process runs both sides on each row, compares their outputs and records the kernels that they
// launch. It times nothing, because the fixed order in which it loads the kernels would bias the times.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::detail::ab {

enum class agreement {
  same_bits,  // in every buffer of the workspace
  by_checks,  // each output passes the checks, though its bits differ or are not in the workspace
  apart,      // the set-ups differ, so each side has its own buffers and only its own check
  differ,
  unknown,  // a side did not run, or failed its own check
};

struct kernel_launch {
  std::string symbol;
  std::string shape;

  auto operator<=>(const kernel_launch&) const = default;
};

// Of one pair of variants on one row.
struct inspection {
  std::string study;
  std::size_t row = 0;
  std::size_t pair = 0;
  agreement outputs = agreement::unknown;
  std::string why;
  std::array<std::vector<kernel_launch>, 2> launches;  // empty when a graph cannot capture them
};

struct inspections {
  std::vector<inspection> paired;
  // The names of the cases that only ref can run, and only cmp: the other side lacks, skips or does not offer them.
  std::array<std::vector<std::string>, 2> unpaired;
};

// Writes what it finds into the folder of the sides. Without a GPU it writes nothing.
void inspect_sides(const std::filesystem::path& folder, const std::string& filter);

std::optional<inspections> read_inspections(const std::filesystem::path& folder);

}  // namespace lockstep::detail::ab
