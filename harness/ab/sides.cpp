#include "ab/sides.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "ab/isolation.hpp"
#include "ab/revision.hpp"
#include "building/compiler.hpp"
#include "building/flags.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "timing/loading.hpp"

namespace lockstep::detail::ab {
namespace {

namespace fs = std::filesystem;
using words = std::vector<std::string>;

// Copies the working tree's FILE into the revision's tree, so that its relative includes find the revision's headers.
fs::path place_benchmark(const fs::path& file, const source_tree& tree) {
  if (!tree.is_revision() || !is_within(file, tree.repository)) return file;
  fs::path copy = tree.root / file.lexically_relative(tree.repository);
  if (!is_within(fs::weakly_canonical(copy.parent_path()), tree.root)) {
    throw std::runtime_error(file.parent_path().string() + " is a link to another place in that revision");
  }
  fs::create_directories(copy.parent_path());
  fs::remove(copy);
  fs::copy_file(file, copy);
  return copy;
}

struct side_build {
  source_tree tree;
  nvcc_flags flags;                          // with the tree's paths
  compilation job;                           // of FILE alone, so that it also serves to list the headers of one source
  std::optional<std::string> own_benchmark;  // the text that its tree has for FILE
  bool builds_own_benchmark = false;
};

// Points the flags' paths into the side's tree. The original include folders are searched last, for headers that the
// revision lacks.
void move_into(const source_tree& tree, nvcc_flags& flags) {
  for (fs::path& source : flags.sources) source = source_path(tree.place_of(source));
  std::vector<path_option> last_resorts;
  for (auto& [option, path] : flags.paths) {
    if (option == "-L") continue;
    const fs::path given = std::exchange(path, tree.place_of(path));
    if (fs::is_directory(given) && !fs::equivalent(path, given)) last_resorts.push_back({"-isystem", given});
  }
  flags.paths.insert(flags.paths.end(), last_resorts.begin(), last_resorts.end());
  if (!tree.is_revision()) return;
  for (const fs::path& file : flags.option_files) {
    if (std::ranges::any_of(split_flags(read_file(file)), is_source))
      throw std::runtime_error(file.string() + " names a source, which a revision could not replace. Name it after --");
  }
}

side_build plan_build(const build_request& request, const side& one, const source_tree& tree, const fs::path& output,
                      const std::vector<path_option>& loadable) {
  words given = request.flags;
  given.insert(given.end(), one.flags.begin(), one.flags.end());
  side_build build{.tree = tree, .flags = parse_flags(given)};
  std::vector<path_option>& paths = build.flags.paths;
  // The library may itself be under comparison.
  for (const fs::path& folder : {tree.repository / "optimized/include", tree.repository / "reference/include"}) {
    if (folder.is_absolute() && fs::exists(folder / "lockstep")) paths.push_back({"-I", folder});
  }
  for (const fs::path& folder : lockstep_headers()) paths.push_back({"-isystem", folder});
  move_into(tree, build.flags);
  paths.insert(paths.begin(), loadable.begin(), loadable.end());

  if (tree.is_revision()) {
    paths.push_back({"-isystem", request.file.parent_path()});
    // Give __FILE__ the working tree's path. Otherwise the text of an assertion would differ, and its kernel be graded
    // `changed`.
    build.flags.others.push_back(
        fmt::format(R"(-Xcompiler="-fmacro-prefix-map={}={}")", plain_path(tree.root), plain_path(tree.repository)));
    // Newer glibc's assert uses the built-in, which nvcc does not map.
    build.flags.others.emplace_back("-D__builtin_FILE()=__FILE__");
  }
  const fs::path own = tree.place_of(request.file);
  if (!tree.is_revision() || own != request.file) build.own_benchmark = contents_of(own);
  build.job = {.source = own,
               .output = output,
               .architectures = build.flags.names_architecture ? words{} : request.architectures,
               .flags = build.flags.others,
               .paths = paths};
  return build;
}

fs::path link_rule_of(const side_build& build) { return fs::path(build.job.output).replace_extension("linked"); }

compilation whole_job(const side_build& build) {
  compilation job = build.job;
  job.flags.insert(job.flags.end(), build.flags.sources.begin(), build.flags.sources.end());
  job.flags.insert(job.flags.end(), build.flags.prebuilt.begin(), build.flags.prebuilt.end());
  job.flags.push_back(fmt::format(R"(-Xlinker="--dependency-file={}")", link_rule_of(build).string()));
  return job;
}

std::set<fs::path> compiled_files(const side_build& build, const build_request& request) {
  std::set<fs::path> files = files_compiled_by(build.job, build.flags.sources, was_interrupted);
  const fs::path harness = fs::canonical(request.folder / "harness/lockstep/harness");
  std::erase_if(files, [&](const fs::path& file) {
    return is_within(file, harness) || (is_within(file, request.folder) && !is_within(file, build.tree.root));
  });
  return files;
}

// Whether a flag has the file's name, or asks for it as in -lNAME, -l NAME or -Xlinker=-lNAME.
bool is_named_by(const words& flags, const fs::path& file) {
  const std::string name = file.filename();
  const std::string library = name.starts_with("lib") ? name.substr(3, name.find('.') - 3) : name;
  return std::ranges::any_of(flags, [&](std::string flag) {
    if (contains(flag, name)) return true;
    std::ranges::replace(flag, '=', ',');
    const std::vector<std::string_view> pieces = split(flag, ",");
    return std::ranges::count(pieces, library) + std::ranges::count(pieces, "-l" + library) > 0;
  });
}

// The objects and libraries that the user's flags or environment lead to, and not the compiler's own.
std::set<fs::path> prebuilt_files(const side_build& build, const std::set<fs::path>& linked) {
  std::vector<fs::path> folders;
  for (const auto& [option, path] : build.flags.paths) {
    if (option == "-L") folders.push_back(path);
  }
  const char* searched = std::getenv("LIBRARY_PATH");
  for (const std::string_view folder : split(searched != nullptr ? searched : "", ":")) folders.emplace_back(folder);

  std::set<fs::path> files;
  for (const fs::path& file : build.flags.prebuilt) files.insert(fs::canonical(file));
  for (const fs::path& file : linked) {
    const auto holds_it = [&](const fs::path& folder) {
      return fs::is_directory(folder) && is_within(file, fs::canonical(folder));
    };
    const bool is_toolkits = file.filename().string().starts_with("libcuda");
    if (!is_toolkits && (is_named_by(build.flags.others, file) || std::ranges::any_of(folders, holds_it)))
      files.insert(file);
  }
  return files;
}

// Compiles the sides in parallel, except with --keep: they would then overwrite each other's intermediate files.
std::vector<compiled> compile_all(const std::vector<side_build>& builds) {
  std::vector<compilation> jobs;
  std::ranges::transform(builds, std::back_inserter(jobs), whole_job);
  if (!builds[0].flags.keeps_intermediates) return try_compile(jobs, was_interrupted);
  std::vector<compiled> built;
  built.reserve(jobs.size());
  for (const compilation& job : jobs) built.push_back(try_compile({job}, was_interrupted)[0]);
  return built;
}

// Decides which FILE each side builds. The change under comparison may be in FILE itself: a kernel, a template argument
// or a launch configuration. So if the sides' versions differ, each builds its own. Otherwise both use the working
// tree's.
void choose_benchmarks(std::vector<side_build>& builds, const fs::path& file) {
  const std::optional<std::string>& first = builds[0].own_benchmark;
  const std::optional<std::string> second = builds.size() > 1 ? builds[1].own_benchmark : contents_of(file);
  for (side_build& build : builds) {
    build.builds_own_benchmark = build.tree.is_revision() && first && second && first != second;
    if (!build.builds_own_benchmark) build.job.source = place_benchmark(file, build.tree);
  }
}

void require_success(const compiled& built, const build_request& request, const side& one) {
  for (const std::string_view line : split(built.messages, "\n")) print_note(printable(line));
  if (was_interrupted()) throw std::runtime_error("interrupted");
  if (!built.succeeded)
    throw std::runtime_error(fmt::format("{} for {} does not compile", request.file.filename().string(), one.name));
}

}  // namespace

side parse_side(const std::string& text) {
  const std::string rest = text.substr(text.find(':') + 1);
  if (text == "worktree") return {.name = text};
  if (text.starts_with("git:") && !rest.empty()) return {.name = text, .revision = rest};
  if (text.starts_with("flags:")) return {.name = text, .flags = split_flags(rest)};
  if (text.starts_with("variant:") && !rest.empty()) return {.name = text, .variant = rest};
  throw std::runtime_error(
      fmt::format("\"{}\" is not a side; those are git:REV, worktree, flags:... and variant:NAME", text));
}

fs::path library_of(const fs::path& folder, std::size_t side) {
  return folder / (side_names.at(side) + std::string(".so"));
}

fs::path variant_file_of(const fs::path& folder, std::size_t side) {
  return library_of(folder, side).replace_extension("variant");
}

built_sides build_sides(const build_request& request, std::span<side> sides) {
  const progress bar(sides.size() == 1 ? "Building the benchmark" : "Building both sides");
  const std::vector<path_option> loadable = prepare_loadable_build(request.folder);
  std::optional<fs::path> repository = repository_of(request.file.parent_path());
  if (!repository) repository = repository_of(".");
  std::vector<side_build> builds;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    source_tree tree{repository.value_or(""), repository.value_or("")};
    if (!sides[i].revision.empty()) {
      if (!repository)
        throw std::runtime_error(sides[i].name + " needs git, and a repository that holds FILE or this folder");
      tree.root = request.folder / side_names[i];
      sides[i].name += fmt::format(" ({:.12})", export_revision(*repository, sides[i].revision, tree.root));
    }
    write_atomically(variant_file_of(request.folder, i), sides[i].variant);
    builds.push_back(plan_build(request, sides[i], tree, library_of(request.folder, i), loadable));
  }
  choose_benchmarks(builds, request.file);

  if (!builds[0].tree.is_revision() && !builds.back().tree.is_revision() && sides[0].flags == sides.back().flags) {
    require_success(try_compile({whole_job(builds[0])}, was_interrupted)[0], request, sides[0]);
    if (sides.size() > 1) fs::copy_file(library_of(request.folder, 0), library_of(request.folder, 1));
    return {};
  }
  std::vector<compiled> built = compile_all(builds);
  std::array<std::set<fs::path>, 2> linked;
  words notes;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    side_build& build = builds[i];
    const bool has_broken_benchmark = build.builds_own_benchmark && !built[i].succeeded;
    if (has_broken_benchmark && !has_device_code(build.own_benchmark.value_or(""))) {
      build.builds_own_benchmark = false;
      build.job.source = place_benchmark(request.file, build.tree);
      built[i] = compile_all({build})[0];
    }
    require_success(built[i], request, sides[i]);
    linked[i] = prerequisites_in(link_rule_of(build));
    if (!build.tree.is_revision()) continue;
    const bool is_only_difference = sides.size() > 1 && sides[1 - i].flags.empty() && sides[1 - i].variant.empty();
    revision_build revision{.name = sides[i].name,
                            .tree = build.tree,
                            .other_root = is_only_difference ? builds[1 - i].tree.root : "",
                            .benchmark = request.file,
                            .own_benchmark = build.own_benchmark,
                            .built_from = build.builds_own_benchmark ? benchmark_origin::revision
                                          : has_broken_benchmark     ? benchmark_origin::stand_in
                                                                     : benchmark_origin::working_tree,
                            .compiled = compiled_files(build, request),
                            .prebuilt = prebuilt_files(build, linked[i])};
    for (const fs::path& source : build.flags.sources) revision.sources.insert(fs::canonical(source));
    std::ranges::move(check_isolation(revision), std::back_inserter(notes));
  }
  return {notes, libraries_of_one_side(linked)};
}

}  // namespace lockstep::detail::ab
