#include "ab/sides.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "ab/revision.hpp"
#include "building/compiler.hpp"
#include "results/files.hpp"
#include "results/text.hpp"
#include "results/words.hpp"
#include "sass/words.hpp"
#include "tools/process.hpp"

namespace lockstep::detail::ab {
namespace {

namespace fs = std::filesystem;
using words = std::vector<std::string>;

// A side has a CUDA runtime of its own, so only it knows that a launch of its failed.
constexpr std::string_view entry_point = R"(#include <cuda_runtime_api.h>
extern "C" __attribute__((weak)) cudaError_t lockstep_last_error() { return cudaGetLastError(); }
)";

// At spaces, but not within quotes.
words split_flags(std::string_view text) {
  words found(1);
  char quote = 0;
  for (const char c : text) {
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      found.emplace_back();
    } else {
      found.back() += c;
    }
  }
  if (quote != 0) throw std::runtime_error(fmt::format("flags:{} has a quote that is not closed", text));
  std::erase(found, "");
  return found;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

bool is_source(const std::string& word) {
  return !word.starts_with('-') &&
         (word.ends_with(".cu") || word.ends_with(".cpp") || word.ends_with(".cc") || word.ends_with(".cxx"));
}

bool names_architecture(const std::string& word) {
  return word.starts_with("-arch") || word.starts_with("-gencode") || word.starts_with("--gpu-architecture") ||
         word.starts_with("--generate-code");
}

// Where one side finds the repository's files.
struct source_tree {
  fs::path repository;  // empty if there is none
  fs::path root;        // the same, for the working tree

  // What the revision lacks, such as generated headers, stays where it is. In the repository a path becomes absolute,
  // so that __FILE__ can be the same on both sides.
  [[nodiscard]] fs::path place_of(const fs::path& given) const {
    const fs::path path = fs::weakly_canonical(fs::absolute(given));
    if (repository.empty() || !is_within(path, repository)) return given;
    const fs::path moved = path == repository ? root : root / path.lexically_relative(repository);
    return fs::exists(moved) ? moved : path;
  }

  // The folders that move are searched again at the end, in the working tree, for the headers that the revision lacks.
  [[nodiscard]] words moved(words flags) const {
    static const words take_paths{"-I", "-isystem", "-include", "--include-path", "--system-include", "--pre-include"};
    words last_resorts;
    const auto places_of = [&](std::string_view list) {
      words places;
      for (const std::string_view path : sass::split(list, ",")) {
        places.push_back(place_of(path));
        if (fs::is_directory(path) && !fs::equivalent(places.back(), path))
          last_resorts.insert(last_resorts.end(), {"-isystem", std::string(path)});
      }
      return join(places, ",");
    };
    for (std::size_t i = 0; i < flags.size(); ++i) {
      std::string& word = flags[i];
      const std::string option = word.starts_with("-I") ? "-I" : word.substr(0, word.find('='));
      if (is_source(word)) {
        word = place_of(word);
      } else if (std::ranges::count(take_paths, option) == 0) {
        continue;
      } else if (word != option) {
        const std::size_t start = option.size() + (word[option.size()] == '=' ? 1 : 0);
        word = word.substr(0, start) + places_of(word.substr(start));
      } else if (++i < flags.size()) {
        flags[i] = places_of(flags[i]);
      }
    }
    flags.insert(flags.end(), last_resorts.begin(), last_resorts.end());
    return flags;
  }
};

// The working tree's FILE, in its place among the revision's files.
fs::path place_benchmark(const fs::path& file, const source_tree& tree) {
  if (tree.root == tree.repository || !is_within(file, tree.repository)) return file;
  fs::path copy = tree.root / file.lexically_relative(tree.repository);
  if (!is_within(fs::weakly_canonical(copy.parent_path()), tree.root)) {
    throw std::runtime_error(file.parent_path().string() + " is a link to another place in that revision");
  }
  fs::create_directories(copy.parent_path());
  fs::remove(copy);
  fs::copy_file(file, copy);
  return copy;
}

compilation job_for(const build_request& request, const side& one, const source_tree& tree, const fs::path& output) {
  words given = request.flags;
  given.insert(given.end(), one.flags.begin(), one.flags.end());
  // The library may itself be under comparison.
  for (const fs::path& folder : {tree.repository / "optimized/include", tree.repository / "reference/include"}) {
    if (folder.is_absolute() && fs::exists(folder / "lockstep")) given.push_back("-I" + folder.string());
  }
  for (const fs::path& folder : lockstep_headers()) given.insert(given.end(), {"-isystem", folder});

  words flags = tree.moved(given);
  flags.insert(flags.begin(), {"-I", request.folder / "harness", "-include", request.folder / "entry.hpp"});
  if (tree.root != tree.repository) {
    flags.insert(flags.end(), {"-isystem", request.file.parent_path()});
    // Or the text of an assertion would make its kernel `changed`.
    flags.push_back(
        fmt::format(R"(-Xcompiler="-fmacro-prefix-map={}={}")", tree.root.string(), tree.repository.string()));
  }
  return {.source = place_benchmark(request.file, tree),
          .output = output,
          .architectures = std::ranges::any_of(given, names_architecture) ? words{} : request.architectures,
          .flags = flags};
}

// A revision that read the working tree's version of a file would pass for unchanged. Returns the files that it lacks.
words check_reads(const fs::path& rule, const source_tree& tree, const side& one, const build_request& request) {
  const fs::path harness = fs::canonical(request.folder / "harness/lockstep/harness");
  const std::string text = read_file(rule);
  words borrowed;
  for (const std::string_view line : sass::split(std::string_view(text).substr(text.find('\n')), "\n")) {
    std::string name(line.substr(std::min(line.find_first_not_of(' '), line.size())));
    if (name.ends_with(" \\")) name.resize(name.size() - 2);
    std::erase(name, '\\');
    const fs::path path = fs::weakly_canonical(name);
    if (!is_within(path, tree.repository) || is_within(path, request.folder) || is_within(path, harness)) continue;
    const fs::path own = tree.place_of(path);
    const std::string relative = path.lexically_relative(tree.repository);
    if (own == path) {
      borrowed.push_back(relative);
    } else if (read_file(own) != read_file(path)) {
      throw std::runtime_error(
          fmt::format("{} would read the working tree's {}, and not its own. Include it by a "
                      "relative path, or name its folder with -I",
                      one.name, relative));
    }
  }
  return borrowed;
}

void require_success(const compiled& built, const std::string& what) {
  for (const std::string_view line : sass::split(built.messages, "\n")) fmt::print(stderr, "{}\n", printable(line));
  if (was_interrupted()) throw std::runtime_error("interrupted");
  if (!built.succeeded) throw std::runtime_error(what + " does not compile");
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

std::vector<std::string> build_sides(const build_request& request, std::array<side, 2>& sides) {
  // Both sides call into this program, so they get its harness headers, whatever else the flags would find.
  fs::create_directories(request.folder / "harness/lockstep");
  fs::create_directory_symlink(lockstep_headers().back() / "lockstep/harness",
                               request.folder / "harness/lockstep/harness");
  write_atomically(request.folder / "entry.hpp", entry_point);

  std::optional<fs::path> repository = repository_of(request.file.parent_path());
  if (!repository) repository = repository_of(".");
  std::array<source_tree, 2> trees;
  std::vector<compilation> jobs;
  words notes;
  for (std::size_t i = 0; i < 2; ++i) {
    trees[i] = {repository.value_or(""), repository.value_or("")};
    if (!sides[i].revision.empty()) {
      if (!repository)
        throw std::runtime_error(sides[i].name + " needs git, and a repository that holds FILE or this folder");
      trees[i].root = request.folder / side_names[i];
      sides[i].name += fmt::format(" ({:.12})", export_revision(*repository, sides[i].revision, trees[i].root));
      if (read_file(trees[i].place_of(request.file)) != read_file(request.file)) {
        notes.push_back(fmt::format("The changes to {} since {} are not compared: both sides use the working tree's.",
                                    request.file.filename().string(), sides[i].name));
      }
    }
    write_atomically(variant_file_of(request.folder, i), sides[i].variant);
    jobs.push_back(job_for(request, sides[i], trees[i], library_of(request.folder, i)));
  }

  const bool is_one_build = jobs[0].source == jobs[1].source && jobs[0].flags == jobs[1].flags;
  if (is_one_build) jobs.pop_back();
  const std::vector<compiled> built = try_compile(jobs, was_interrupted);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    require_success(built[i], fmt::format("{} for {}", request.file.filename().string(), sides[i].name));
    if (sides[i].revision.empty()) continue;
    compilation listing = jobs[i];
    std::erase_if(listing.flags, is_source);
    listing.flags.emplace_back("-M");
    listing.output.replace_extension("d");
    compile({listing});
    words borrowed = check_reads(listing.output, trees[i], sides[i], request);
    if (const std::size_t count = borrowed.size(); count > 0) {
      borrowed.resize(std::min<std::size_t>(count, 5));
      notes.push_back(fmt::format("{} lacks {}, and reads the working tree's: {}{}.", sides[i].name,
                                  count_of(count, "header", "headers"), join(borrowed, ", "),
                                  count > 5 ? ", ..." : ""));
    }
  }
  if (is_one_build) fs::copy_file(library_of(request.folder, 0), library_of(request.folder, 1));
  return notes;
}

}  // namespace lockstep::detail::ab
