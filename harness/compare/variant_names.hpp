// Finds the measured variants that a table's figures are about.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/against.hpp"

namespace lockstep::detail {

using variant_place = std::optional<std::size_t>;

class variant_names {
 public:
  // Throws std::runtime_error if the options name variants that are not different ones of the measurement.
  variant_names(const measured_set& measured, const against_options& options);

  [[nodiscard]] variant_place find(const std::string& theirs) const;

  // The only variant whose words a table's heading has, or else nothing.
  [[nodiscard]] std::string named_in(const std::string& heading) const;

  // The variant's place in order of preference. Those named by --variants come first.
  [[nodiscard]] variant_place rank(const std::string& theirs) const;

  // The measured variants that a row's two figures are about. Nothing if the row names other variants. `has_two` is
  // whether its table has no third variant.
  [[nodiscard]] std::optional<variant_pair> pair_for(const published_row& row, bool has_two) const;

  // The variants that a single figure may be about: one if it is known, and otherwise all or none.
  [[nodiscard]] std::vector<std::size_t> candidates_for(const std::string& name, bool is_only_name) const;

  [[nodiscard]] std::string why_unknown(const published_row& row) const;

 private:
  [[noreturn]] void refuse() const;

  const measured_set& measured_;
  const matching& names_;
  const char* option_;
  std::vector<std::size_t> chosen_;
  std::optional<variant_pair> usual_;
};

}  // namespace lockstep::detail
