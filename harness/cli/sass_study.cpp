#include "cli/sass_study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "building/cache.hpp"
#include "sass/for_studies.hpp"
#include "sass/read.hpp"
#include "storage/overwriting.hpp"
#include "storage/result_files.hpp"
#include "support/configuration.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "timing/provenance.hpp"
#include "timing/registry.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

// Each output also gets a link in the folder, under a name that a person can find.
std::vector<harness::sass::binary> build_and_read(const std::vector<cuda_source>& sources, const fs::path& folder,
                                                  const std::function<bool()>& must_stop) {
  const std::vector<fs::path> outputs = compile_cached(sources, must_stop);
  fs::create_directories(folder);
  std::vector<fs::path> links;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const fs::path link = folder / (sources[i].name + outputs[i].extension().string());
    if (std::ranges::count(links, link) > 0)
      throw std::runtime_error(fmt::format("two sources are named {}", sources[i].name));
    fs::remove(link);
    fs::create_symlink(outputs[i], link);
    links.push_back(link);
  }
  std::vector<harness::sass::binary> binaries;
  for (sass::binary& read : sass::read_binaries(links)) binaries.push_back(sass::for_studies(std::move(read)));
  return binaries;
}

// The result to add to when nothing is timed: the earlier file with --resume, and otherwise a blank one.
result untimed_result(const harness::study& study, const study_arguments& arguments, const std::string& toolkit) {
  const fs::path file = result_path(arguments.out, study.description.name);
  result blank = blank_result(study);
  blank.measured_on = {
      .toolkit = toolkit, .libraries = {{"lockstep", configuration.version}}, .commit = this_build.commit};
  if (!arguments.resume || !fs::exists(file)) return blank;
  result earlier = read_result(file);
  require_resumable(file, [&] { require_compatible(earlier, blank); });
  return earlier;
}

}  // namespace

std::optional<result> run_sass_study(const harness::study& study, const row_indices& rows,
                                     const study_arguments& arguments, moment deadline) {
  const auto must_stop = [=] { return was_interrupted() || std::chrono::steady_clock::now() >= deadline; };
  if (must_stop()) return std::nullopt;
  const std::string& name = study.description.name;
  const std::string toolkit = nvcc_version();
  const std::optional<std::string> gpu = gpu_architecture();
  const bool is_timed = gpu && !study.description.variants.empty();
  std::optional<result> found;
  if (!is_timed) found = untimed_result(study, arguments, toolkit);

  harness::sass::request request{.has_every_row = rows.size() == study.rows.size(),
                                 .architectures = {"sm_90", "sm_100", "sm_120"},
                                 .timed_architecture = is_timed ? *gpu : "",
                                 .compile = [&](const std::vector<cuda_source>& sources) {
                                   return build_and_read(sources, fs::path(arguments.out) / (name + ".builds"),
                                                         must_stop);
                                 }};
  if (arguments.quick) request.architectures = {gpu.value_or("sm_90")};
  if (is_timed && std::ranges::count(request.architectures, *gpu) == 0) request.architectures.push_back(*gpu);
  for (const std::size_t row : rows) request.rows.push_back(study.rows[row].description);

  progress bar(fmt::format("{}: reading machine code for {}", name, join(request.architectures, ", ")),
               is_timed ? 2 : 1);
  bar.begin_part();
  code_report code;
  try {
    const harness::sass::findings read = study.read_sass(request);
    code = {.answer = read.answer, .tables = read.tables};
  } catch (const stopped_while_compiling&) {
    return std::nullopt;
  }
  code.made = fmt::format("Compiled with {}, {}, at commit {}.", toolkit, utc_now().substr(0, 10), this_build.commit);

  validate({.study = study.description, .code = code});

  bar.begin_part();
  if (is_timed) found = time_study(study, rows, arguments, deadline);
  if (!found) return std::nullopt;
  merge_into(found->code, code);
  // After resuming or timing, `found` includes all that the file has, so the file need not be kept.
  (is_timed || arguments.resume ? write_result : write_keeping_earlier)(result_path(arguments.out, name), *found);
  return found;
}

}  // namespace lockstep::detail
