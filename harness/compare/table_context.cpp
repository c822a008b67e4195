#include "compare/table_context.hpp"

#include "compare/cells.hpp"
#include "compare/names.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// Such as the comment "# Source: ..." at the top of a CSV file.
bool is_about_the_file(const std::string& words) {
  const std::vector<std::string> all = words_of(words);
  return all.size() > 1 && (is_one_of(all[0], {"generated", "exported", "created", "copyright"}) ||
                            (words[all[0].size()] == ':' && is_one_of(all[0], {"source", "date", "author", "host",
                                                                               "commit", "license", "unit", "units"})));
}

// A line that is all bold, one name before a colon as Triton prints it, or PyTorch's "4 threads:" is a heading too.
bool is_a_label(view line, const std::string& words) {
  const bool is_bold = line.starts_with("**") && trimmed(line, ":").ends_with("**");
  return (is_bold || contains(words, " threads: -") || (words.ends_with(':') && !contains(words, " "))) &&
         !distinctive_words(words).empty();
}

}  // namespace

bool may_be_caption_below(view line) {
  const std::vector<std::string> words = words_of(line);
  if (words.size() < 2 || trimmed(line, " \t*_,;").ends_with(':') || trimmed(line).starts_with('#')) return false;
  if (words[0] == "table") return contains(line, words[1] + ":") || contains(line, words[1] + ". ");
  return is_one_of(words[words[0] == "all" ? 1 : 0], {"times", "timings", "unit", "units"});
}

void context_reader::take_prose(view line) {
  line = trimmed(line, " \t,;");
  if (line.starts_with("```") || line.starts_with("~~~")) return;
  // PyTorch's benchmark module prints its title as "[---- name ----]".
  if (line.starts_with("[-") && line.ends_with("-]")) return take_prose("# " + std::string(trimmed(line, "[]- ")));
  const std::size_t level = std::min(line.find_first_not_of('#'), line.size());
  const std::string words = cell_text(
      replaced(line.substr(level), {{"<details>", ""}, {"</details>", ""}, {"<summary>", ""}, {"</summary>", ""}}));
  const std::size_t close = words.find_first_not_of("0123456789", 1);
  if (words.starts_with('[') && close > 1 && close != nowhere && words.substr(close, 2) == "] ") {
    return take_gpu(cell_text(words.substr(close + 1)), level);
  }
  // NVBench names the benchmark and the GPU above each of its tables, so neither holds for what comes after one.
  if (follows_table_ && now_.is_benchmark) now_ = {.side = now_.side};
  if (follows_table_ || (level > 0 && level <= gpu_level_) || gpu_level_ == 0) now_.gpu.clear();
  // Words such as "And with unrolling:" bring in another run than that of the table before them.
  if (follows_table_ && level == 0 && words.ends_with(':') && !is_a_label(line, words)) now_.side.clear();
  follows_table_ = false;
  label_.clear();
  // CUB's benchmarks are all called "base".
  if (words != "base" && (names_the_reference(words) || names_the_compared(words))) {
    now_.side = trimmed(words, " :*");
  } else if (level == 0 && is_a_label(line, words)) {
    label_ = trimmed(words, " :*-");
  } else if (level > 0 && !is_only_a_section(words, level) && !is_about_the_file(words)) {
    now_ = {.heading = words, .gpu = now_.gpu, .side = now_.side};
    heading_level_ = level;
    headings_[level] = words;
  }
  // A long line that stops within a sentence was wrapped.
  const bool goes_on = level == 0 && may_be_heading_.size() >= 60 && is_lower(may_be_heading_.back());
  if (!words.empty()) now_.caption = goes_on ? may_be_heading_ + " " + words : words;
  may_be_heading_ = level == 0 ? words : "";
}

table_context context_reader::for_next_table() {
  follows_table_ = true;
  may_be_heading_.clear();
  table_context context = now_;
  if (!label_.empty() && !context.is_benchmark) {
    context.heading = distinctive_words(context.heading).empty() ? label_ : context.heading + ": " + label_;
  }
  return context;
}

// Such as "Results" below the benchmark's heading, or the heading for the machine that CCCL's script puts there.
bool context_reader::is_only_a_section(const std::string& words, std::size_t level) const {
  if (level <= heading_level_ || now_.heading.empty()) return false;
  if (now_.heading.starts_with("cub.bench.")) return true;
  const bool follows_a_name = !contains(now_.heading, " ") && !distinctive_words(now_.heading).empty();
  return follows_a_name && words != "base" && distinctive_words(words).empty();
}

// "## [0] GPU" follows "# benchmark". A copy from a rendered page has lost the marks of both.
void context_reader::take_gpu(const std::string& name, std::size_t level) {
  if (level == 0 && !may_be_heading_.empty()) now_.heading = may_be_heading_;
  // Remarks that were put between the two as deeper headings are not the benchmark's name.
  if (level > 0 && heading_level_ > level && headings_.contains(level - 1))
    now_.heading = headings_[heading_level_ = level - 1];
  const bool is_as_nvbench_prints = level == heading_level_ + 1 && now_.caption == now_.heading;
  now_.is_benchmark = !now_.heading.empty() && (is_as_nvbench_prints || !contains(now_.heading, " "));
  now_.gpu = name;
  label_.clear();
  gpu_level_ = level;
  follows_table_ = false;
  may_be_heading_.clear();
}

}  // namespace lockstep::detail
