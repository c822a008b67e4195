#include "cli/examination.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/process.hpp"
#include "results/files.hpp"
#include "results/words.hpp"
#include "timing/provenance.hpp"
#include "timing/registry.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

struct stopped_while_compiling : std::exception {};

// An output gets its name only once it is whole.
void build_lacking(std::vector<compilation> jobs, const std::function<bool()>& must_stop) {
  std::erase_if(jobs, [](const compilation& job) { return fs::exists(job.output); });
  for (compilation& job : jobs) job.output += ".part";
  const std::vector<compiled> built = try_compile(jobs, must_stop);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (built[i].succeeded) fs::rename(jobs[i].output, fs::path(jobs[i].output).replace_extension());
  }
  const auto failed = std::ranges::find(built, false, &compiled::succeeded);
  if (failed == built.end()) return;
  if (must_stop()) throw stopped_while_compiling();
  throw std::runtime_error(
      fmt::format("{} does not compile: {}", jobs[failed - built.begin()].source.string(), failed->messages));
}

fs::path folder_of_builds(const std::string& study, const study_arguments& arguments, const std::string& toolkit) {
  fs::path folder = fs::absolute(arguments.out) / (study + ".builds");
  const fs::path label = folder / "made-with";
  const std::string made_with = fmt::format("{}, commit {}\n", toolkit, this_build.commit);
  if (!arguments.resume || !fs::exists(label) || read_file(label) != made_with) fs::remove_all(folder);
  fs::create_directories(folder);
  write_atomically(label, made_with);
  return folder;
}

// What a resumed command keeps, when it times nothing.
result untimed_result(const harness::study& study, const study_arguments& arguments, const std::string& toolkit) {
  const fs::path file = result_path(arguments.out, study.description.name);
  result blank = blank_result(study);
  blank.measured_on = {.toolkit = toolkit, .commit = this_build.commit};
  if (!arguments.resume || !fs::exists(file)) return blank;
  result earlier = read_result(file);
  try {
    require_compatible(earlier, blank);
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("{}: cannot be resumed, because {}", file.string(), error.what()));
  }
  return earlier;
}

}  // namespace

std::map<std::string, examiner>& examiners() {
  static std::map<std::string, examiner> all;
  return all;
}

std::optional<result> run_examination(const harness::study& study, const row_indices& rows,
                                      const study_arguments& arguments, moment deadline) {
  const auto must_stop = [=] { return was_interrupted() || std::chrono::steady_clock::now() >= deadline; };
  if (must_stop()) return std::nullopt;
  const std::string& name = study.description.name;
  const std::string toolkit = nvcc_version();
  const std::optional<std::string> gpu = gpu_architecture();
  const bool is_timed = gpu && !study.description.variants.empty();
  std::optional<result> found;
  if (!is_timed) found = untimed_result(study, arguments, toolkit);

  examination_request request{.is_whole = rows.size() == study.rows.size(),
                              .architectures = {"sm_90", "sm_100", "sm_120"},
                              .timed_on = is_timed ? *gpu : "",
                              .folder = folder_of_builds(name, arguments, toolkit),
                              .build = [&](const std::vector<compilation>& jobs) { build_lacking(jobs, must_stop); }};
  if (arguments.quick) request.architectures = {gpu.value_or("sm_90")};
  if (is_timed && std::ranges::count(request.architectures, *gpu) == 0) request.architectures.push_back(*gpu);
  for (const std::size_t row : rows) request.rows.push_back(study.rows[row].description);

  fmt::print(stderr, "{}: compiling for {}\n", name, join(request.architectures, ", "));
  code_report code;
  try {
    code = examiners().at(name)(request);
  } catch (const stopped_while_compiling&) {
    return std::nullopt;
  }
  code.made = fmt::format("Compiled with {}, {}, at commit {}.", toolkit, utc_now().substr(0, 10), this_build.commit);

  if (is_timed) found = run_campaign(study, rows, arguments, deadline);
  if (!found) return std::nullopt;
  merge_into(found->code, code);
  write_result(result_path(arguments.out, name), *found);
  return found;
}

}  // namespace lockstep::detail
