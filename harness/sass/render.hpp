// A comparison as Markdown, JSON, CSV or LaTeX. Names stay text in all of them.
#pragma once

#include <string>

#include "sass/compare.hpp"
#include "sass/differences.hpp"
#include "sass/occupancy.hpp"

namespace lockstep::detail::sass {

struct render_options {
  launch_shape launch;
  bool lists_all = false;       // otherwise Markdown lists the worst 100 kernels that differ
  std::size_t details = 5;      // how many kernels get a diff
  std::size_t diff_lines = 60;  // of each
};

std::string to_markdown(const comparison& result, const render_options& options = {});
std::string to_json(const comparison& result, const render_options& options = {});
std::string to_csv(const comparison& result, const render_options& options = {});
std::string to_latex(const comparison& result, const render_options& options = {});  // without the diffs

// What the formats share.

struct figure {
  const char* key;
  const char* title;
  std::optional<std::int64_t> value;
};

// Instructions, resources, spills and occupancy. All are without a value for a kernel that is not there.
std::vector<figure> figures_of(const kernel* function, const launch_shape& launch);

// What the inputs did not allow to be compared.
std::vector<std::string> notes_on(const comparison& result);

// The pairs that get a diff: the worst grades, and within a grade the greatest changes in size.
std::vector<const kernel_pair*> pairs_to_detail(const comparison& result, std::size_t most);

// The lines around the most serious kind of difference, and around the instruction at which the proof failed. Each
// begins with '-', '+', '~', ' ' or '@'.
std::vector<std::string> unified_diff(const kernel_pair& pair, const differences& found, std::size_t most_lines);

// "same", "scheduling", "registers", "changed", "added" or "removed".
const char* state_of(const loop_difference& loop);

}  // namespace lockstep::detail::sass
