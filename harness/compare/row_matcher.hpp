// Finds the measured row that a published one is about.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compare/measured.hpp"
#include "compare/published.hpp"

namespace lockstep::detail {

struct row_match {
  std::span<const std::size_t> rows;  // places in the measurement
  std::string why_none;               // empty if the row is one that was simply not measured
};

// A published row matches only if every one of its axes is accounted for: the measurement has it with that value, or
// --where says which value was measured, or --map leaves it out.
class row_matcher {
 public:
  // Throws std::runtime_error for a --where that no measured row meets.
  row_matcher(std::span<const published_row> published, const measured_set& measured, const matching& names);

  // Takes about constant time. The result is valid as long as the matcher is.
  row_match find(const published_row& row);

  // The first measured row that --where keeps. There must be measured rows.
  [[nodiscard]] const measured_row& first_chosen() const;

 private:
  using places = std::vector<std::size_t>;

  // The measured rows by their values on some of the axes, alone and with their GPU.
  struct index {
    std::map<std::string, places> rows;
    std::vector<std::string> lacking;  // the axes that are missing, if no row has them all
  };

  // The measured rows that a heading allows.
  struct scope {
    places rows;
    std::string why_none;
    axis_catalogue axes;
    std::map<std::vector<std::string>, index> indices;  // by the names of the table's axes
  };

  scope& scope_of(const published_row& row);
  [[nodiscard]] places rows_with_words(const std::vector<std::string>& words) const;
  [[nodiscard]] index make_index(const scope& within, const std::vector<std::string>& axes) const;

  const measured_set& measured_;
  const matching& names_;
  axis_values stated_;                     // of --where, on axes that only the table has
  std::vector<bool> is_chosen_;            // by the rest of --where
  std::map<std::string, places> by_name_;  // of its benchmark, or of any of its values
  std::map<std::string, places> by_word_;  // of those
  bool uses_headings_ = false;
  std::map<std::pair<std::string, bool>, scope> scopes_;
};

}  // namespace lockstep::detail
