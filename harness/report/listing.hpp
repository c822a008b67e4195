// What `compare` and `table` print: tables for people, and the same rows as records for programs.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "report/tables.hpp"

namespace lockstep::detail {

struct axis_value {
  std::string name;
  std::string text;

  bool operator==(const axis_value&) const = default;
};
using axis_values = std::vector<axis_value>;

using cell = std::variant<std::optional<double>, std::string, axis_values>;

struct listing {
  std::string format;  // its name in JSON
  std::vector<std::string> notes;
  std::vector<table> tables;
  std::vector<std::string> fields;
  std::vector<std::vector<cell>> records;
  std::vector<std::pair<std::string, std::size_t>> counts;
  bool flagged = false;

  // Adds a line to the last table, or to a new one if the title or the columns differ. The axes come first.
  void add_line(const std::string& title, const axis_values& axes, const axis_values& figures);
  void count(const std::string& name, std::size_t more = 1);
};

axis_values axes_of(const harness::study_description& study, const harness::row_description& row);

// "Type=I32 Items=2^20"
std::string axes_text(const axis_values& axes);

// The format is markdown, json, csv or latex.
std::string to_text(const listing& shown, const std::string& format);

// A table that stands alone, such as a list of studies. In JSON it is an array with an object for each line.
std::string to_text(const table& shown, const std::string& format);

}  // namespace lockstep::detail
