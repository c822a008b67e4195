// Follows the headings and the prose of a text, to know what each table in it is about.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace lockstep::detail {

// What the text around a table says about it. Each is empty if it says nothing.
struct table_context {
  std::string heading;
  bool is_benchmark = false;  // whether NVBench printed the heading, so that it is a benchmark's name
  std::string gpu;
  std::string caption;  // or the line of prose before the table
  std::string caption_below;
  std::string side;  // such as "Before", where two runs have a table each
};

// Such as "Table 2: ..." or "Times are in ms."
bool may_be_caption_below(std::string_view line);

class context_reader {
 public:
  // For each line that is no part of a table, in order.
  void take_prose(std::string_view line);

  table_context for_next_table();

 private:
  [[nodiscard]] bool is_only_a_section(const std::string& words, std::size_t level) const;
  void take_gpu(const std::string& name, std::size_t level);

  table_context now_;
  std::string may_be_heading_;
  std::string label_;                            // in the last line of prose
  std::map<std::size_t, std::string> headings_;  // the last of each level
  std::size_t heading_level_ = 0;
  std::size_t gpu_level_ = 0;
  bool follows_table_ = false;
};

}  // namespace lockstep::detail
