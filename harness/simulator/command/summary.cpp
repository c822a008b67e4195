#include "simulator/command/summary.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <set>
#include <sstream>

#include "simulator/interpreter/finding_kinds.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::simulation {
namespace {

using ordered = nlohmann::ordered_json;

struct source_place {
  std::string file;
  int line = 0;
  bool is_caller = false;
};

// A report has a line "at FILE:LINE" for each access, and below it one "in FILE:LINE" for each call that leads there.
std::vector<source_place> places_in(const std::string& details) {
  std::vector<source_place> places;
  std::istringstream lines(details);
  for (std::string text; std::getline(lines, text);) {
    const std::size_t colon = text.rfind(':'), start = std::string_view("      at ").size();
    source_place place{.is_caller = text.starts_with("      in ")};
    if ((!place.is_caller && !text.starts_with("      at ")) || colon == std::string::npos) continue;
    if (std::from_chars(&text[colon + 1], text.data() + text.size(), place.line).ec != std::errc{}) continue;
    place.file = text.substr(start, colon - start);
    places.push_back(place);
  }
  return places;
}

std::string kernel_in(const std::string& details) {
  const std::string_view label = "  kernel ";
  const std::size_t start = details.find(label);
  return start == std::string::npos
             ? ""
             : details.substr(start + label.size(), details.find(", grid (", start) - start - label.size());
}

// Each once, though several runs have met it.
template <class Visit>
void for_each_record(const std::vector<run>& runs, std::string_view type, Visit visit) {
  std::set<std::string> seen;
  for (const run& each : runs) {
    for (const record& found : each.records) {
      if (found.type != type) continue;
      std::set<std::string> lines;
      for (const source_place& place : places_in(found.details))
        lines.insert(fmt::format("{}:{}", place.file, place.line));
      std::string key = found.title;
      for (const std::string& line : lines) key += line;
      if (seen.insert(key).second) visit(each, found);
    }
  }
}

// " at FILE:LINE" for a record's first place outside of CUDA's own headers, or else for its first. Empty if it has
// none.
std::string main_place(const record& found) {
  const std::vector<source_place> places = places_in(found.details);
  if (places.empty()) return "";
  const auto own = std::ranges::find_if(places, [](const source_place& each) {
    return each.file.find("-linux/include/") == std::string::npos && each.file.find("/cccl/") == std::string::npos &&
           !each.file.ends_with("/cuda_runtime.h");
  });
  const source_place& chosen = own != places.end() ? *own : places.front();
  return fmt::format(" at {}:{}", chosen.file, chosen.line);
}

std::string note_text(const record& found) {
  const std::string place = main_place(found);
  return found.title + (place.empty() ? "" : "," + place);
}

std::vector<std::string> notes_on(const std::vector<run>& runs, int status) {
  std::vector<std::string> notes;
  for_each_record(runs, ptx::note_record, [&](const run&, const record& found) { notes.push_back(note_text(found)); });
  std::size_t unchecked = 0;
  for_each_record(runs, ptx::unchosen_record, [&](const run&, const record&) { ++unchecked; });
  if (unchecked != 0)
    notes.push_back(
        fmt::format("{} of the kernels did not match --kernel, and had only their bounds checked", unchecked));
  for (const run& each : runs) {
    if (each.ending.empty() || each.has(ptx::finding_record) || each.has(ptx::error_record)) continue;
    notes.push_back(
        fmt::format("{}{} under seed {}", each.build == "debug" ? "built with -G, " : "", each.ending, each.seed));
  }
  const auto some_run_has = [&](std::string_view type) {
    return std::ranges::any_of(runs, [&](const run& each) { return each.has(type); });
  };
  if (status == 0 && some_run_has(ptx::launched_record) && !some_run_has(ptx::ended_record)) {
    notes.emplace_back("the program ended without its exit handlers, so any work still queued has not been checked");
  } else if (status == 0 && !some_run_has(ptx::kernel_record)) {
    notes.emplace_back("the program ran no kernel");
  }
  return notes;
}

std::string printable_lines(const std::string& text) {
  std::string cleaned;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) cleaned += printable(line) + "\n";
  return cleaned;
}

std::string report_text(const run& in, const record& found) {
  std::string text = "lockstep simulator: " + found.title + "\n" + found.details;
  if (found.type == ptx::error_record) {
    if (in.build == "debug") text += "  This is in the build with -G, which --build optimised leaves out.\n";
    return text;
  }
  const std::string kind = ptx::kind_of_title(found.title);
  if (std::ranges::count(ptx::acceptable_kinds, kind) != 0)
    text += fmt::format("  to accept it, pass --accept {} or --accept FILE:LINE\n", kind);
  if (found.suggests(engine::remedy::blocks_in_order)) {
    text +=
        "  if blocks wait for those of a lower index, which CUDA does not promise to start first, pass "
        "--blocks-in-order\n";
  }
  if (found.suggests(engine::remedy::more_multiprocessors))
    text += "  if the blocks are meant for a GPU that holds them all at once, raise --multiprocessors\n";
  if (found.suggests(engine::remedy::higher_step_limit)) text += "  if the loop does end, raise --step-limit\n";
  return text + fmt::format("  to replay, pass --seed {}{}\n", in.seed, in.build == "debug" ? " --build debug" : "");
}

ordered finding_json(const run& in, const record& found) {
  ordered places = ordered::array();
  for (const source_place& place : places_in(found.details)) {
    const ordered line{{"file", place.file}, {"line", place.line}};
    if (place.is_caller && !places.empty()) {
      places.back()["callers"].push_back(line);
    } else {
      places.emplace_back(line)["callers"] = ordered::array();
    }
  }
  return {{"kind", ptx::kind_of_title(found.title)},
          {"title", found.title},
          {"kernel", kernel_in(found.details)},
          {"places", places},
          {"build", in.build},
          {"seed", in.seed},
          {"details", found.details}};
}

ordered run_json(const run& each) {
  std::uint64_t instructions = 0;
  ordered kernels = ordered::array();
  for (const record& found : each.records) {
    if (found.type == ptx::instructions_record) instructions += std::stoull(found.title);
    // Under -G the accesses are not those of the real program.
    if (found.type != ptx::kernel_record || each.build == "debug") continue;
    ordered& counters = kernels.emplace_back(ordered{{"kernel", found.title}});
    std::istringstream fields(found.details);
    std::string name;
    for (std::uint64_t value = 0; fields >> name >> value;) counters[name] = value;
  }
  return {{"build", each.build},
          {"seed", each.seed},
          {"exit_status", each.exit_status},
          {"seconds", each.seconds},
          {"warp_instructions", instructions},
          {"kernels", kernels}};
}

}  // namespace

std::string summary_text(const std::vector<run>& runs, int status) {
  std::string text;
  for (const std::string_view type : {ptx::finding_record, ptx::error_record}) {
    for_each_record(runs, type, [&](const run& in, const record& found) { text += report_text(in, found); });
  }
  for_each_record(runs, ptx::accepted_record, [&](const run&, const record& found) {
    text += "lockstep simulate: accepted: " + found.title + main_place(found) + "\n";
  });
  for (const std::string& note : notes_on(runs, status)) text += "lockstep simulate: " + note + "\n";
  if (status == 0)
    text += fmt::format("lockstep simulate: no finding in {} run{}\n", runs.size(), runs.size() == 1 ? "" : "s");
  return printable_lines(text);
}

std::string summary_json(const std::vector<run>& runs, int status) {
  ordered summary{{"status", status}};
  for (const auto& [name, type] : {std::pair{"findings", ptx::finding_record},
                                   {"accepted", ptx::accepted_record},
                                   {"errors", ptx::error_record}}) {
    ordered list = ordered::array();
    for_each_record(runs, type, [&](const run& in, const record& found) {
      list.push_back(finding_json(in, found));
      if (found.type == ptx::error_record) list.back().erase("kind");
    });
    summary[name] = list;
  }
  summary["notes"] = notes_on(runs, status);
  for (const run& each : runs) summary["runs"].push_back(run_json(each));
  return summary.dump(2, ' ', false, ordered::error_handler_t::replace) + "\n";
}

}  // namespace lockstep::detail::simulation
