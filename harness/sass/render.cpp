#include "sass/render.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/text.hpp"
#include "sass/names.hpp"
#include "support/architecture.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

constexpr std::size_t context_lines = 3;

std::string control_text(std::uint32_t bits) {
  constexpr std::uint32_t no_scoreboard = 7;
  std::string text = fmt::format("stall {}", bits & 15);
  if ((bits >> 4 & 1) == 0) text += ", yield";
  if ((bits >> 5 & 7) != no_scoreboard) text += fmt::format(", write {}", bits >> 5 & 7);
  if ((bits >> 8 & 7) != no_scoreboard) text += fmt::format(", read {}", bits >> 8 & 7);
  if ((bits >> 11 & 63) != 0) text += fmt::format(", wait {:06b}", bits >> 11 & 63);
  if (bits >> 17 != 0) text += fmt::format(", reuse {:04b}", bits >> 17);
  return text;
}

class diff_writer {
 public:
  diff_writer(const kernel_pair& pair, difference shown) : pair_(pair), shown_(shown) {}

  void begin_hunk(const aligned_line& first) {
    const code_line& line = first.cmp.text.empty() ? first.ref : first.cmp;
    if (!lines.empty() || (line.source != nullptr && line.source->address > 0)) lines.emplace_back("@@");
    last_sources_ = {};
  }

  bool is_marked(const aligned_line& line) const {
    const bool is_unproven = line.ref.source != nullptr && line.ref.source == pair_.result.failed_at;
    return line.differs == shown_ || is_unproven;
  }

  void add(const aligned_line& line) {
    const bool is_shown_twice = is_marked(line) && line.differs >= std::min(shown_, difference::registers);
    if (!is_shown_twice && !line.cmp.text.empty()) {
      add(line.differs == difference::registers ? '~' : ' ', *pair_.cmp, line.cmp, "");
    } else if (is_shown_twice) {
      if (!line.ref.text.empty()) add('-', *pair_.ref, line.ref, unseen(line, line.ref));
      if (!line.cmp.text.empty()) add('+', *pair_.cmp, line.cmp, unseen(line, line.cmp));
    }
  }

  std::vector<std::string> lines;

 private:
  // What tells two lines apart when their text does not.
  static std::string unseen(const aligned_line& both, const code_line& line) {
    if (line.source == nullptr) return "";
    if (both.differs == difference::control_bits) return control_text(line.source->control());
    return both.ref.text == both.cmp.text ? fmt::format("{:016x} {:016x}", line.source->high, line.source->low) : "";
  }

  void add(char mark, const kernel& function, const code_line& line, std::string remark) {
    if (line.source == nullptr) return lines.push_back(fmt::format("{} {}", mark, line.text));
    const std::string source = source_of(function, *line.source);
    std::string& last_source = last_sources_[mark == '-'];
    if (!source.empty() && source != last_source) remark += (remark.empty() ? "" : "; ") + source;
    last_source = source;
    const std::string code = fmt::format("{}   {:04x}  {}", mark, line.source->address, line.text);
    lines.push_back(printable(remark.empty() ? code : fmt::format("{:<64} // {}", code, remark)));
  }

  const kernel_pair& pair_;
  difference shown_;
  std::array<std::string, 2> last_sources_;  // of cmp and of ref
};

}  // namespace

std::vector<figure> figures_of(const kernel* function, const launch_shape& launch) {
  const auto field = [](const auto& whole, auto member) -> std::optional<std::int64_t> {
    if (!whole) return std::nullopt;
    return (*whole).*member;
  };
  const resources* usage = function && function->usage ? &*function->usage : nullptr;
  const spills* spilled = function && function->spilled ? &*function->spilled : nullptr;
  const auto resident = function ? occupancy_of(*function, launch) : std::nullopt;
  return {
      {"instructions", "Instructions", function ? std::optional(std::ssize(function->code)) : std::nullopt},
      {"registers", "Registers", field(usage, &resources::registers)},
      {"shared_bytes", "Static shared memory, bytes", field(usage, &resources::shared_bytes)},
      {"local_bytes", "Local memory and stack, bytes", field(usage, &resources::local_bytes)},
      {"spill_store_bytes", "Spill stores, bytes", field(spilled, &spills::stored_bytes)},
      {"spill_load_bytes", "Spill loads, bytes", field(spilled, &spills::loaded_bytes)},
      {"block_size", "Threads in a block", field(resident, &occupancy::block_size)},
      {"resident_blocks", "Blocks on a multiprocessor", field(resident, &occupancy::blocks)},
      {"occupancy_percent", "Occupancy, %",
       resident ? std::optional<std::int64_t>((200 * resident->warps / resident->most_warps + 1) / 2) : std::nullopt}};
}

std::vector<std::string> notes_on(const comparison& result) {
  std::vector<std::string> notes;
  const auto add_notes = [&](const std::string& name, const kernel* kernel_pair::* side,
                             const kernel* kernel_pair::* other) {
    bool has_data = true, has_usage = true;
    std::set<std::string, by_generation> lacking;
    for (const kernel_pair& pair : result.pairs) {
      if (pair.*other != nullptr) lacking.insert((pair.*other)->architecture);
    }
    for (const kernel_pair& pair : result.pairs) {
      const kernel* function = pair.*side;
      if (function == nullptr) continue;
      has_data &= function->has_data;
      has_usage &= function->usage.has_value() || !function->is_entry;
      lacking.erase(function->architecture);
    }
    if (!has_data) notes.push_back(fmt::format("Constant data was not compared: {} was listed without -elf.", name));
    if (!has_usage)
      notes.push_back(fmt::format("Resources were not compared: {} was listed without -res-usage.", name));
    if (!lacking.empty())
      notes.push_back(fmt::format("There is no kernel for {} in {}.", comma_separated(lacking), name));
  };
  add_notes(result.ref_name, &kernel_pair::ref, &kernel_pair::cmp);
  if (result.cmp_name != result.ref_name) add_notes(result.cmp_name, &kernel_pair::cmp, &kernel_pair::ref);

  std::set<std::string> reading, differing, unlisted;
  for (const kernel* function : result.reading_unlisted_data()) reading.insert(abbreviated(function->name));
  for (const uncompiled_code& code : result.uncompiled_differences) {
    (code.digest ? differing : unlisted)
        .insert(code.name.empty() ? code.target : fmt::format("{} for {}", abbreviated(code.name), code.target));
  }
  const auto add_note = [&](const char* start, const std::set<std::string>& names) {
    if (names.empty()) return;
    notes.push_back(fmt::format("{}: {}{}.", start, *names.begin(),
                                names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
  };
  add_note("Identical code may still compute something else, since it reads constant data that was not listed",
           reading);
  add_note("The files differ in parts that are only PTX or LTO IR, which get no grade", differing);
  add_note("A listing lacks code that is only PTX or LTO IR; give the binary, or list it with -ptx", unlisted);
  return notes;
}

std::vector<const kernel_pair*> pairs_to_detail(const comparison& result, std::size_t most) {
  std::vector<const kernel_pair*> chosen;
  for (const kernel_pair& pair : result.pairs) {
    if (pair.ref != nullptr && pair.cmp != nullptr && pair.result.given != grade::identical) chosen.push_back(&pair);
  }
  const auto weight = [](const kernel_pair* pair) {
    return std::pair(pair->result.given, std::abs(std::ssize(pair->cmp->code) - std::ssize(pair->ref->code)));
  };
  std::stable_sort(chosen.begin(), chosen.end(), [&](auto* x, auto* y) { return weight(x) > weight(y); });
  chosen.resize(std::min(chosen.size(), most));
  return chosen;
}

std::vector<std::string> unified_diff(const kernel_pair& pair, const differences& found, std::size_t most_lines) {
  const difference greatest = std::ranges::max_element(found.lines, {}, &aligned_line::differs)->differs;
  if (greatest == difference::none || most_lines == 0) return {};
  diff_writer writer(pair, greatest);
  std::vector<bool> is_shown(found.lines.size());
  for (std::size_t i = 0; i < found.lines.size(); ++i) {
    if (!writer.is_marked(found.lines[i])) continue;
    const std::size_t end = std::min(i + context_lines + 1, found.lines.size());
    for (std::size_t k = i - std::min(i, context_lines); k < end; ++k) is_shown[k] = true;
  }

  for (std::size_t i = 0; i < found.lines.size(); ++i) {
    if (is_shown[i] && (i == 0 || !is_shown[i - 1])) writer.begin_hunk(found.lines[i]);
    if (is_shown[i]) writer.add(found.lines[i]);
  }
  if (const std::size_t count = writer.lines.size(); count > most_lines) {
    writer.lines.resize(most_lines);
    writer.lines.push_back(fmt::format("@@ {} of {} lines; --diff-lines shows more", most_lines, count));
  }
  return std::move(writer.lines);
}

const char* state_of(const loop_difference& loop) {
  if (!loop.ref_instructions) return "added";
  if (!loop.cmp_instructions) return "removed";
  return std::array{"same", "scheduling", "registers", "changed"}[static_cast<std::size_t>(loop.differs)];
}

std::string to_csv(const comparison& result, const render_options& options) {
  std::string text = "architecture,grade,ref,cmp,paired_by,reason";
  for (const figure& column : figures_of(nullptr, {})) text += fmt::format(",ref_{0},cmp_{0}", column.key);
  for (const kernel_pair& pair : result.pairs) {
    text += fmt::format("\n{},{},{},{},{},{}", pair.newest().architecture, name_of(pair.result.given),
                        csv_field(pair.ref ? pair.ref->name : ""), csv_field(pair.cmp ? pair.cmp->name : ""),
                        name_of(pair.paired_by), csv_field(pair.result.reason));
    const std::vector<figure> before = figures_of(pair.ref, options.launch),
                              after = figures_of(pair.cmp, options.launch);
    for (std::size_t i = 0; i < before.size(); ++i) {
      for (const auto& value : {before[i].value, after[i].value}) text += value ? fmt::format(",{}", *value) : ",";
    }
  }
  return text + "\n";
}

}  // namespace lockstep::detail::sass
