#include <fmt/core.h>

#include <algorithm>

#include "report/latex.hpp"
#include "report/text.hpp"
#include "sass/names.hpp"
#include "sass/render.hpp"

namespace lockstep::detail::sass {
namespace {

constexpr std::size_t most_opcodes = 15;
constexpr std::size_t most_kernels = 100;  // a comment on a pull request has room for about so many

template <class Number>
std::string cell(const std::optional<Number>& value) {
  return value ? std::to_string(*value) : "-";
}

std::string change_text(std::int64_t ref, std::int64_t cmp) { return ref == cmp ? "" : fmt::format("{:+}", cmp - ref); }

std::string section(const table& shown) { return shown.lines.empty() ? "" : "\n" + detail::to_markdown(shown); }

table grade_counts(const comparison& result) {
  table counts{.header = {"Architecture"}};
  counts.header.insert(counts.header.end(), grade_names.begin(), grade_names.end());
  for (auto first = result.pairs.begin(); first != result.pairs.end();) {
    const std::string& architecture = first->newest().architecture;
    std::array<int, grade_names.size()> numbers{};
    for (; first != result.pairs.end() && first->newest().architecture == architecture; ++first) {
      ++numbers[static_cast<std::size_t>(first->result.given)];
    }
    std::vector<std::string>& line = counts.lines.emplace_back(1, architecture);
    for (const int number : numbers) line.push_back(std::to_string(number));
  }
  return counts;
}

table kernel_table(const comparison& result, const render_options& options) {
  static constexpr std::pair<std::string_view, const char*> columns[] = {{"instructions", "Instructions"},
                                                                         {"registers", "Registers"},
                                                                         {"shared_bytes", "Shared"},
                                                                         {"local_bytes", "Local"},
                                                                         {"occupancy_percent", "Occupancy, %"}};
  table kernels{.header = {"Kernel", "Architecture", "Grade"}};
  for (const auto& [key, title] : columns) kernels.header.emplace_back(title);

  std::vector<kernel_pair> listed = result.pairs;
  if (!options.lists_all)
    std::erase_if(listed, [](const kernel_pair& pair) { return pair.result.given == grade::identical; });
  std::stable_sort(listed.begin(), listed.end(), [](const kernel_pair& x, const kernel_pair& y) {
    return std::min(x.result.given, grade::changed) > std::min(y.result.given, grade::changed);
  });

  for (const kernel_pair& pair : listed) {
    std::vector<std::string> line{abbreviated(pair.newest().name), pair.newest().architecture,
                                  name_of(pair.result.given)};
    if (pair.ref && template_name(pair.ref->name) != template_name(pair.newest().name))
      line[0] += ", was " + abbreviated(pair.ref->name);
    const std::vector<figure> before = figures_of(pair.ref ? pair.ref : pair.cmp, options.launch);
    const std::vector<figure> after = figures_of(&pair.newest(), options.launch);
    for (const auto& [key, title] : columns) {
      const auto i = std::ranges::find(before, key, &figure::key) - before.begin();
      const auto ref = before[i].value, cmp = after[i].value;
      line.push_back(ref && cmp && ref != cmp ? fmt::format("{} to {}", *ref, *cmp) : cell(cmp ? cmp : ref));
    }
    kernels.lines.push_back(std::move(line));
  }
  return kernels;
}

std::string kernel_section(const comparison& result, const render_options& options) {
  table kernels = kernel_table(result, options);
  const std::size_t count = kernels.lines.size();
  if (options.lists_all || count <= most_kernels) return section(kernels);
  kernels.lines.resize(most_kernels);
  return fmt::format("{}\nThese are {} of the {} kernels that differ; --all lists every kernel.\n", section(kernels),
                     most_kernels, count);
}

table figure_table(const kernel_pair& pair, const launch_shape& launch) {
  table figures{.header = {"Figure", "Ref", "Cmp", "Change"}};
  const std::vector<figure> before = figures_of(pair.ref, launch), after = figures_of(pair.cmp, launch);
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto ref = before[i].value, cmp = after[i].value;
    if (ref || cmp)
      figures.lines.push_back({before[i].title, cell(ref), cell(cmp), ref && cmp ? change_text(*ref, *cmp) : ""});
  }
  const auto ref = occupancy_of(*pair.ref, launch), cmp = occupancy_of(*pair.cmp, launch);
  if (ref && cmp) figures.lines.push_back({"Occupancy is limited by", ref->limit, cmp->limit, ""});
  return figures;
}

std::string opcode_section(const std::vector<opcode_count>& counts) {
  table opcodes{.header = {"Opcode", "Ref", "Cmp", "Change"}};
  for (const auto& [opcode, ref, cmp] : std::span(counts).first(std::min(counts.size(), most_opcodes))) {
    opcodes.lines.push_back({opcode, std::to_string(ref), std::to_string(cmp), change_text(ref, cmp)});
  }
  if (counts.size() <= most_opcodes) return section(opcodes);
  return fmt::format("{}\nThese are {} of the {} opcodes whose counts differ.\n", section(opcodes), most_opcodes,
                     counts.size());
}

std::string loop_section(const std::vector<loop_difference>& all) {
  table loops{.header = {"Loop", "Depth", "Ref instructions", "Cmp instructions", "State"}};
  for (const loop_difference& loop : all) {
    if (loop.differs == difference::none) continue;
    loops.lines.push_back({loop.source.empty() ? loop.label : fmt::format("{} at {}", loop.label, loop.source),
                           std::to_string(loop.depth), cell(loop.ref_instructions), cell(loop.cmp_instructions),
                           state_of(loop)});
  }
  return all.empty()
             ? ""
             : fmt::format("\nLoops that differ: {} of {}.\n{}", loops.lines.size(), all.size(), section(loops));
}

std::string details(const kernel_pair& pair, const render_options& options) {
  const kernel &ref = *pair.ref, &cmp = *pair.cmp;
  const std::string brief = abbreviated(cmp.name);
  std::string text =
      fmt::format("\n### {}, {}: {}\n\n", markdown_text(brief), cmp.architecture, name_of(pair.result.given));
  const std::size_t heading_end = text.size();
  if (brief != cmp.name) text += fmt::format("- Name: {}\n", markdown_text(cmp.name));
  if (ref.name != cmp.name)
    text += fmt::format("- Paired by {} with: {}\n", name_of(pair.paired_by), markdown_text(ref.name));
  if (!pair.result.reason.empty()) text += fmt::format("- Reason: {}\n", markdown_text(pair.result.reason));
  if (text.size() == heading_end) text.pop_back();

  const differences found = differences_between(ref, cmp);
  if (pair.result.given == grade::changed) {
    text += section(figure_table(pair, options.launch)) + opcode_section(found.opcodes) + loop_section(found.loops);
  }
  // No line of the diff begins with a backtick, so none can end the fence.
  std::string diff;
  for (const std::string& line : unified_diff(pair, found, options.diff_lines)) diff += line + "\n";
  return diff.empty() ? text : fmt::format("{}\n```diff\n{}```\n", text, diff);
}

}  // namespace

std::string to_markdown(const comparison& result, const render_options& options) {
  std::string text =
      fmt::format("## SASS of {} against {}\n\nKernels that are identical: {} of {}.\n", markdown_text(result.cmp_name),
                  markdown_text(result.ref_name), result.count(grade::identical), result.pairs.size());
  for (const std::string& note : notes_on(result)) text += "\n" + markdown_text(note) + "\n";
  text += section(grade_counts(result)) + kernel_section(result, options);

  const std::vector<const kernel_pair*> differing = pairs_to_detail(result, SIZE_MAX);
  const std::size_t shown = std::min(differing.size(), options.details);
  for (std::size_t i = 0; i < shown; ++i) text += details(*differing[i], options);
  if (shown > 0 && shown < differing.size()) {
    text += fmt::format("\nThese are {} of the {} pairs that differ; --details shows more.\n", shown, differing.size());
  }
  return text;
}

std::string to_latex(const comparison& result, const render_options& options) {
  std::string text = latex_comment(fmt::format("SASS of {} against {}", result.cmp_name, result.ref_name));
  for (const std::string& note : notes_on(result)) text += latex_comment(note);
  return text + detail::to_latex(grade_counts(result)) + detail::to_latex(kernel_table(result, options));
}

}  // namespace lockstep::detail::sass
