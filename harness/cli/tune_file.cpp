// lockstep tune FILE: builds a user's benchmark for each combination of some macros, and searches those builds.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <stdexcept>

#include "building/compiler.hpp"
#include "building/flags.hpp"
#include "cli/checking.hpp"
#include "cli/commands.hpp"
#include "cli/tuning_session.hpp"
#include "report/listing.hpp"
#include "simulator/command/programs.hpp"
#include "support/architecture.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/name_filter.hpp"
#include "support/parallel.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "timing/loading.hpp"
#include "timing/registry.hpp"
#include "tuning/macro_uses.hpp"
#include "tuning/macros.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

bool has_identifier(std::string_view text, const std::string& name) {
  const auto is_inside_one = [&](std::size_t at) { return at < text.size() && is_word_character(text[at]); };
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if (!is_inside_one(at - 1) && !is_inside_one(at + name.size())) return true;
  }
  return false;
}

// The candidates' libraries, in a temporary folder.
class candidate_builder {
 public:
  candidate_builder(const tune_arguments& arguments, bool is_simulated)
      : arguments_(arguments), candidates_(macro_candidates(arguments.varied)), flags_(parse_flags(arguments.flags)) {
    if (flags_.keeps_intermediates)
      throw std::runtime_error("leave out --keep: the candidates are compiled at once, and would share those files");
    common_ = {.source = arguments.subject, .flags = flags_.others, .paths = prepare_loadable_build(folder())};
    common_.paths.insert(common_.paths.end(), flags_.paths.begin(), flags_.paths.end());
    if (is_simulated) {
      // This process only reads the benchmarks' descriptions, but it cannot load their library without a libcudart.
      const shared_library runtime(simulation::provide_runtime(folder()));
      common_.paths.push_back({"-L", folder()});
      common_.flags.insert(common_.flags.end(), {"-cudart=shared", "--no-compress", "-lineinfo", "-Xcompiler=-g1"});
      if (!flags_.names_architecture) common_.flags.emplace_back("-arch=compute_90");
    } else if (!flags_.names_architecture) {
      const std::string& given = arguments.architecture;
      common_.architectures = {given.empty() ? gpu_architecture().value_or("sm_90") : given};
      require_architecture(common_.architectures[0]);
    }
    for (const std::string& flag : macro_flags(candidates_.back()))
      macros_.push_back(flag.substr(2, flag.find('=') - 2));
  }

  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }
  [[nodiscard]] const policy_names& candidates() const { return candidates_; }

  // Those that do not compile, each with nvcc's first error.
  [[nodiscard]] const std::map<std::string, std::string>& rejected() const { return rejected_; }

  // A digest of the sources, the flags and the candidates, by which --resume knows the same search.
  [[nodiscard]] const std::string& digest() const { return digest_; }

  [[nodiscard]] const std::string& first_built() const {
    return *std::ranges::find_if(candidates_, [&](const std::string& one) { return !rejected_.contains(one); });
  }

  // Throws if no candidate compiles, or if a macro would make no difference.
  void build() {
    // Listing the headers is quick, so a mistyped macro is refused before anything is compiled.
    const bool has_read_sources = try_read_sources(candidates_.back()) || try_read_sources(candidates_[1]);
    std::vector<compiled> results(candidates_.size());
    {
      progress bar(fmt::format("Compiling {} candidates", candidates_.size()), static_cast<double>(candidates_.size()));
      const auto build_one = [&](std::size_t i) {
        results[i] = try_compile({job_for(candidates_[i])}, was_interrupted)[0];
        require_no_redefinition(results[i].messages);
        bar.advance();
      };
      in_parallel(candidates_.size(), build_one);
    }
    if (was_interrupted()) throw std::runtime_error("interrupted");
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].succeeded) rejected_[candidates_[i]] = "it does not compile: " + first_error(results[i].messages);
    }
    if (std::ranges::none_of(results.begin() + 1, results.end(), &compiled::succeeded)) {
      for (const std::string& line : pieces_of(results[1].messages, '\n')) print_note(printable(line));
      throw std::runtime_error(fmt::format("no candidate compiles. The messages above are for {}", candidates_[1]));
    }
    if (!has_read_sources) read_sources(sources_of(first_built()));
  }

 private:
  [[nodiscard]] compilation job_for(const std::string& candidate, bool links = true) const {
    compilation job = common_;
    job.output = candidate_library(folder(), candidate);
    std::ranges::move(macro_flags(candidate), std::back_inserter(job.flags));
    if (!links) return job;
    job.flags.insert(job.flags.end(), flags_.sources.begin(), flags_.sources.end());
    job.flags.insert(job.flags.end(), flags_.prebuilt.begin(), flags_.prebuilt.end());
    return job;
  }

  // If the file defines a varied macro itself, the compiler only warns, and every candidate gets the file's value.
  void require_no_redefinition(const std::string& messages) const {
    for (const std::string& line : pieces_of(messages, '\n')) {
      const std::size_t warning = line.find(": warning: ");
      if (warning == std::string::npos || line.find(" redefined") == std::string::npos) continue;
      for (const std::string& macro : macros_) {
        if (!has_identifier(std::string_view(line).substr(warning), macro)) continue;
        throw std::runtime_error(
            fmt::format("{0}: {1} is defined there too. To give it a default, put that between "
                        "#ifndef {1} and #endif",
                        line.substr(0, warning), macro));
      }
    }
  }

  [[nodiscard]] std::set<fs::path> sources_of(const std::string& candidate) const {
    return files_compiled_by(job_for(candidate, false), flags_.sources, was_interrupted);
  }

  // Returns false if the preprocessor rejects the candidate, as an #error may do for some values.
  bool try_read_sources(const std::string& candidate) {
    std::set<fs::path> files;
    try {
      files = sources_of(candidate);
    } catch (const std::runtime_error&) {
      return false;
    }
    read_sources(std::move(files));
    return true;
  }

  void require_use(const std::string& macro, const std::vector<std::string>& texts) const {
    macro_uses uses;
    for (const std::string& text : texts) count_uses(macro, text, uses);
    if (uses.of_value > 0) return;
    if (uses.tests <= uses.definitions) {
      throw std::runtime_error(fmt::format("--vary {}: neither {} nor its headers use that macro{}", macro,
                                           arguments_.subject,
                                           uses.definitions > 0 ? ", though it has a default" : ""));
    }
    const auto definition_in = [&](const std::string& candidate) {
      return macro_flags(candidate)[std::ranges::find(macros_, macro) - macros_.begin()];
    };
    if (definition_in(candidates_[1]) == definition_in(candidates_.back())) return;
    throw std::runtime_error(fmt::format(
        "--vary {0}: the code asks only whether that is defined, so all its values are alike. Test it with #if {0}",
        macro));
  }

  // Computes the digest, and refuses a macro that would make no difference.
  void read_sources(std::set<fs::path> files) {
    files.insert(flags_.prebuilt.begin(), flags_.prebuilt.end());
    std::vector<std::string> texts = arguments_.flags;
    for (const fs::path& file : files) texts.push_back(contents_of(file));
    for (const std::string& macro : macros_) require_use(macro, texts);
    // The order of the files depends on the temporary folder's name.
    std::sort(texts.begin() + std::ssize(arguments_.flags), texts.end());
    texts.insert(texts.end(), candidates_.begin(), candidates_.end());
    digest_ = hex_digest(join(texts, "\n"));
  }

  const tune_arguments& arguments_;
  policy_names candidates_;
  nvcc_flags flags_;
  temporary_folder folder_;
  compilation common_;
  std::vector<std::string> macros_;
  std::map<std::string, std::string> rejected_;
  std::string digest_;
};

// Each with only the rows and the variants that were asked for.
std::vector<harness::study> benchmarks_to_tune(const fs::path& library, const tune_arguments& arguments) {
  std::vector<harness::study> studies = load_benchmarks(library);
  if (studies.empty()) throw std::runtime_error(arguments.subject + " has no harness::benchmark_registration");
  set_axes(studies, arguments.checking.axes);

  std::vector<std::string> offered;
  for (const harness::study& study : studies)
    std::ranges::copy(study.description.variants, std::back_inserter(offered));
  for (const std::string& variant : arguments.variants) {
    if (std::ranges::count(offered, variant) > 0) continue;
    throw std::runtime_error(fmt::format("there is no variant \"{}\", only {}", variant, join(offered, ", ")));
  }
  const name_filter filter(arguments.filter);
  for (harness::study& study : studies) {
    std::erase_if(study.rows,
                  [&](const auto& row) { return !filter.matches(row_name(study.description, row.description)); });
    std::erase_if(study.description.variants, [&](const std::string& variant) {
      return !arguments.variants.empty() && std::ranges::count(arguments.variants, variant) == 0;
    });
  }
  std::erase_if(studies, [](const auto& study) { return study.rows.empty() || study.description.variants.empty(); });
  if (studies.empty()) throw std::runtime_error("no row matches --filter " + arguments.filter);
  return studies;
}

std::vector<tuning> blank_tunings(const std::vector<harness::study>& studies, const candidate_builder& builder,
                                  const tune_arguments& arguments) {
  std::vector<tuning> blanks;
  std::set<std::string> names;
  for (const harness::study& study : studies) {
    result blank = blank_result(study);
    std::string request = builder.digest();
    for (row_result& row : blank.rows) {
      row.description.published_us.clear();
      request += row_name(study.description, row.description);
    }
    blank.study = {.name = study.description.name,
                   .question = "Which candidate is fastest?",
                   .axes = study.description.axes,
                   .variants = builder.candidates(),
                   .margin = study.description.margin};
    for (const std::string& variant : study.description.variants) {
      blanks.push_back({.cache = study.sampling.caches.empty() ? flush::nvbench : study.sampling.caches[0],
                        .search = blank,
                        .confirmation = blank,
                        .source = tuned_file{arguments.subject, study.description.name, variant, hex_digest(request)}});
      if (names.insert(name_of(blanks.back())).second) continue;
      throw std::runtime_error(
          fmt::format("two variants would share {}.tuning.json; tune them one by one with "
                      "--variant and --out",
                      name_of(blanks.back())));
    }
  }
  return blanks;
}

// Without times there is no winner, but the wrong candidates can be found.
int check_candidates(const std::vector<harness::study>& studies, const candidate_builder& builder,
                     const tune_arguments& arguments, const std::string& why) {
  std::vector<build_to_check> builds;
  for (const std::string& candidate : builder.candidates()) {
    builds.push_back({candidate, candidate_library(builder.folder(), candidate),
                      builder.rejected().contains(candidate) ? builder.rejected().at(candidate) : ""});
  }
  return check_in_simulator(studies, builds, arguments.checking, why, arguments.format);
}

}  // namespace

int run_tune_file(const tune_arguments& arguments) {
  catch_interruptions();
  if (!arguments.tuning_files.empty()) {
    const macro_builds code(arguments.libraries);
    tuning_session(arguments).measure(std::vector<const policy_code*>(arguments.tuning_files.size(), &code));
    return exit_nothing_to_flag;
  }
  if (!fs::is_regular_file(arguments.subject)) throw std::runtime_error(arguments.subject + ": there is no such file");
  if (!arguments.types.empty() || !arguments.items.empty() || !arguments.settings.empty())
    throw std::runtime_error(
        "--type, --items and --set are for a primitive. A file's rows go with --filter and --axis");
  if (arguments.list) {
    table listed{.header = {"Candidate", "Flags"}};
    for (const std::string& one : macro_candidates(arguments.varied))
      listed.lines.push_back({one, join(macro_flags(one), " ")});
    print_output(to_text(listed, arguments.format));
    return exit_nothing_to_flag;
  }
  const name_filter checked_before_the_build(arguments.filter);

  const std::string why_simulated = arguments.compiles_only ? "" : reason_to_simulate(arguments.checking);
  candidate_builder builder(arguments, !why_simulated.empty());
  builder.build();
  if (arguments.compiles_only) {
    for (const auto& [candidate, reason] : builder.rejected()) print_note(candidate + ": " + printable(reason));
    return exit_nothing_to_flag;
  }
  const std::vector<harness::study> studies =
      benchmarks_to_tune(candidate_library(builder.folder(), builder.first_built()), arguments);
  if (!why_simulated.empty()) return check_candidates(studies, builder, arguments, why_simulated);

  const auto drop_rejected = [&](std::vector<tuning>& tunings) {
    for (tuning& contents : tunings) {
      for (const auto& [candidate, reason] : builder.rejected()) drop(contents, candidate, {reason});
    }
  };
  // The time limit starts here, since nothing of the builds would be kept for --resume.
  return tuning_session(arguments).run(blank_tunings(studies, builder, arguments), drop_rejected,
                                       {"--libraries=" + builder.folder().string(), "--", arguments.subject});
}

}  // namespace lockstep::detail
