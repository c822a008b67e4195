// lockstep ab: one benchmark, built twice. Its machine code, its outputs and its times.
#include <fmt/core.h>

#include <algorithm>

#include "ab/comment.hpp"
#include "ab/pairing.hpp"
#include "building/compiler.hpp"
#include "cli/ab.hpp"
#include "cli/side_timing.hpp"
#include "report/tables.hpp"
#include "sass/read.hpp"
#include "statistics/paired.hpp"
#include "support/architecture.hpp"
#include "support/files.hpp"
#include "support/name_filter.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> architectures_for(const ab_arguments& arguments) {
  std::vector<std::string> names = arguments.architectures;
  for (const std::string& name : names) require_architecture(name);
  const std::optional<std::string> own = gpu_architecture();
  const bool is_named = own && std::ranges::count(names, architecture_number(*own), architecture_number) > 0;
  if (names.empty() || (own && !is_named && !arguments.sass_only)) names.push_back(own.value_or("sm_90"));
  return names;
}

// A shared library that only one side links is part of what is compared.
void read_code(const fs::path& folder, const ab::own_libraries& libraries, bool must_have_it, ab::observations& found) {
  std::vector<fs::path> files;
  std::vector<std::size_t> owners;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const fs::path& library : libraries[side]) {
      if (sass::device_images(contents_of(library)).empty()) continue;
      files.push_back(library);
      owners.push_back(side);
    }
  }
  const auto add_code = [&](std::vector<sass::binary> binaries, const std::vector<std::size_t>& sides) {
    for (std::size_t i = 0; i < binaries.size(); ++i) {
      std::ranges::move(binaries[i].kernels, std::back_inserter(found.code[sides[i]].kernels));
      found.code[sides[i]].uncompiled.merge(binaries[i].uncompiled);
    }
  };
  try {
    add_code(sass::read_binaries(files), owners);
    add_code(sass::read_binaries({ab::library_of(folder, 0), ab::library_of(folder, 1)}), {0, 1});
  } catch (const std::runtime_error& error) {
    if (must_have_it && found.code[0].kernels.empty() && found.code[1].kernels.empty()) throw;
    // Such as a benchmark that has no kernel outside a shared library.
    found.notes.push_back(fmt::format("Some machine code could not be read. {}.", error.what()));
  }
  for (std::size_t side = 0; side < 2; ++side) found.code[side].name = found.sides[side].name;
}

bool has_verdict(const result& timed) {
  return std::ranges::any_of(timed.study.comparisons, [&](const harness::comparison& sides) {
    return std::ranges::any_of(paired_verdicts(timed, sides, main_flush(timed)),
                               &std::optional<row_verdict>::has_value);
  });
}

}  // namespace

int run_ab(const ab_arguments& arguments) {
  if (!arguments.timing.sides.empty()) {
    ab::inspect_sides(arguments.timing.sides, arguments.timing.filter);
    return exit_nothing_to_flag;
  }
  ab::observations found{.file = arguments.file,
                         .sides = {ab::parse_side(arguments.ref), ab::parse_side(arguments.cmp)}};
  if (!fs::is_regular_file(arguments.file)) throw std::runtime_error(arguments.file + ": there is no such file");
  const name_filter checked_before_the_build(arguments.timing.filter);
  const std::vector<std::string> architectures = architectures_for(arguments);
  const std::string toolkit = nvcc_version();

  require_place_for_timings(arguments.timing);

  catch_interruptions();
  const temporary_folder folder;
  const ab::built_sides built =
      ab::build_sides({fs::canonical(arguments.file), arguments.flags, architectures, folder.path()}, found.sides);
  found.notes = built.notes;
  found.notes.insert(
      found.notes.begin(),
      fmt::format("Built with {}{}{}.", toolkit, arguments.flags.empty() ? "" : " and ", join(arguments.flags, " ")));

  if (!arguments.sass_only) inspect_in_a_process(folder.path(), built, arguments.timing.filter);
  const auto inspections = ab::read_inspections(folder.path());
  read_code(folder.path(), built.libraries, !inspections, found);
  side_timings timed;
  if (inspections) {
    found.inspections = *inspections;
    timed = time_sides(folder.path(), found.sides, arguments.timing, toolkit);
    found.timings = timed.results;
    if (!timed.stopped_by.empty()) found.notes.insert(found.notes.begin(), note_on_stop(timed));
  } else {
    if (!found.sides[0].variant.empty() || !found.sides[1].variant.empty())
      ab::load_sides(folder.path());  // checks the names
    found.notes.push_back(fmt::format("Outputs and times were not compared: {}.",
                                      arguments.sass_only ? "--sass-only was given" : "there is no GPU"));
  }

  print_output(ab::comment_on(found, arguments.timing.format, arguments.shown));
  if (!timed.stopped_by.empty()) throw std::runtime_error(timed.stopped_by);
  const auto is_flagged = [](const result& contents) { return flagged(contents); };
  if (std::ranges::any_of(found.timings, is_flagged) || !found.inspections.unpaired[0].empty()) return exit_flagged;
  if (inspections && std::ranges::none_of(found.timings, has_verdict))
    throw std::runtime_error("no row was timed on both sides");
  return exit_nothing_to_flag;
}

}  // namespace lockstep::detail
