#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "report/answer.hpp"
#include "report/findings.hpp"
#include "report/rates.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// One enormous cell is not padded for in every line.
constexpr std::size_t widest_padding = 120;

bool is_alphanumeric(unsigned char c) { return std::isalnum(c) != 0; }

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789.-") == std::string_view::npos;
}

std::string markdown_study(const result& contents, const report_options& options) {
  std::string page = fmt::format("## {}\n\n{}\n\n{}\n\n", markdown_text(contents.study.name),
                                 markdown_paragraph(contents.study.question), markdown_text(where_and_when(contents)));
  for (const std::string& note : notes(contents)) page += markdown_paragraph(note) + "\n\n";
  for (const table& shown : tables(contents, options))
    page += fmt::format("### {}\n\n{}\n", markdown_text(shown.title), to_markdown(shown));
  page += "### Answer\n\n";
  for (const std::string& sentence : answer(contents, options)) page += "- " + markdown_paragraph(sentence) + "\n";
  return page;
}

// By cache mode and comparison, then by row.
using all_verdicts = std::map<std::pair<flush, std::string>, std::vector<std::optional<row_verdict>>>;

std::string csv_lines(const result& contents, std::size_t index, const std::vector<flush>& modes,
                      const all_verdicts& row_verdicts) {
  const harness::study_description& study = contents.study;
  const row_result& row = contents.rows[index];
  const std::string name = csv_field(row_name(study, row.description));
  std::string lines;
  const auto add = [&](const std::string& subject, const char* figure, const char* mode, std::optional<double> value,
                       const std::string& note = "") {
    if (!value && note.empty()) return;
    lines += fmt::format("{},{},{},{},{},{},{},{}\n", csv_field(study.name), name, row.description.items,
                         csv_field(subject), figure, mode, value ? fmt::format("{:.4f}", *value) : "", csv_field(note));
  };
  for (const auto& [variant, time] : row.description.published_us) add(variant, "published_us", "", time);
  for (const std::string& variant : study.variants) add(variant, "host_us", "", host_us(row, variant));
  for (const flush mode : modes) {
    for (const std::string& variant : study.variants) {
      add(variant, "median_us", name_of(mode), median_us(row, variant, mode), why_no_time(row, variant));
      const rates reached = study.shows_rates ? rates_of(row, variant, mode) : rates{};
      add(variant, "bytes_per_second", name_of(mode), reached.bytes_per_second);
      add(variant, "flops_per_second", name_of(mode), reached.flops_per_second);
    }
    for (const harness::comparison& pair : study.comparisons) {
      add(pair.name, "ratio", name_of(mode), median_ratio(paired_medians(row, pair.baseline, pair.contender, mode)));
      if (const std::optional<row_verdict>& given = row_verdicts.at({mode, pair.name})[index]) {
        add(pair.name, "ratio_low", name_of(mode), 1 / given->high);
        add(pair.name, "ratio_high", name_of(mode), 1 / given->low);
        add(pair.name, "verdict", name_of(mode), std::nullopt, verdict_and_why(*given));
      }
    }
  }
  if (clock_drops(row) > 0) add("", "clock_drops", "", clock_drops(row));
  return lines;
}

}  // namespace

std::string markdown_text(std::string_view text) {
  constexpr std::string_view markup = "\\`*_[]<>&|~#$@";
  const std::string plain = printable(text);
  std::string escaped;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    // An underscore within a word is not emphasis, and names such as run_to_run should read well in a terminal.
    const bool within_word = i > 0 && is_alphanumeric(plain[i - 1]) && is_alphanumeric(plain[i + 1]);
    if (markup.find(plain[i]) != std::string_view::npos && !(plain[i] == '_' && within_word)) escaped += '\\';
    escaped += plain[i];
  }
  return escaped;
}

std::string markdown_paragraph(std::string_view text) {
  std::string escaped = markdown_text(text);
  escaped.erase(0, escaped.find_first_not_of(' '));
  const std::size_t mark = escaped.find_first_not_of("0123456789");
  if (mark != std::string::npos &&
      std::string_view(mark == 0 ? "-+=" : ".)").find(escaped[mark]) != std::string::npos) {
    escaped.insert(mark, "\\");
  }
  return escaped;
}

std::string csv_field(std::string_view text) {
  std::string field = printable(text);
  // A spreadsheet would run these as formulas.
  const std::size_t first = field.find_first_not_of(' ');
  if (first != std::string::npos && field.find_first_of("=+-@") == first) field.insert(0, 1, '\'');
  if (field.find_first_of(",;\"") == std::string::npos) return field;

  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string to_markdown(const table& shown) {
  std::vector<std::string> lines(shown.lines.size() + 2, "|");
  for (std::size_t column = 0; column < shown.header.size(); ++column) {
    std::vector<std::string> cells{markdown_text(shown.header[column]), "---"};
    for (const auto& line : shown.lines) cells.push_back(markdown_text(line.at(column)));

    const bool numeric = std::all_of(cells.begin() + 2, cells.end(), is_number);
    const std::size_t width = std::min(std::ranges::max(cells, {}, &std::string::size).size(), widest_padding);
    cells[1] = std::string(width - 1, '-') + (numeric ? ':' : '-');
    for (std::size_t i = 0; i < cells.size(); ++i) {
      lines[i] += numeric ? fmt::format(" {:>{}} |", cells[i], width) : fmt::format(" {:<{}} |", cells[i], width);
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

std::string to_markdown(std::span<const result> results, const report_options& options) {
  std::string text;
  for (const result& contents : results) text += (text.empty() ? "" : "\n") + markdown_study(contents, options);
  return text;
}

std::string to_csv(std::span<const result> results) {
  std::string text = "study,row,items,subject,figure,flush,value,note\n";
  for (const result& contents : results) {
    const std::vector<flush> modes = flushes_in(contents);
    all_verdicts row_verdicts;
    for (const flush mode : modes) {
      for (const auto& pair : contents.study.comparisons)
        row_verdicts[{mode, pair.name}] = paired_verdicts(contents, pair, mode);
    }
    for (std::size_t row = 0; row < contents.rows.size(); ++row) {
      if (!contents.rows[row].measurements.empty()) text += csv_lines(contents, row, modes, row_verdicts);
    }
    for (const table& shown : contents.code.tables) {
      for (std::size_t line = 0; line < shown.lines.size(); ++line) {
        for (std::size_t column = 0; column < shown.header.size(); ++column) {
          text += fmt::format("{},{},,{},{},,,{}\n", csv_field(contents.study.name), line + 1, csv_field(shown.title),
                              csv_field(shown.header[column]), csv_field(shown.lines[line][column]));
        }
      }
    }
  }
  return text;
}

}  // namespace lockstep::detail
