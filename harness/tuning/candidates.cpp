#include "tuning/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "results/files.hpp"
#include "results/words.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

std::string digest_of(const std::string& text) { return fmt::format("{:016x}", std::hash<std::string>{}(text)); }

fs::path cache_folder() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "lockstep"}, {"HOME", ".cache/lockstep"}}) {
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0')
      return fs::path(folder) / below;
  }
  throw std::runtime_error("compiled policies need a place: set XDG_CACHE_HOME or HOME");
}

// The same for installed headers as for those in the sources.
std::string headers_digest() {
  std::map<std::string, std::string> by_name;
  for (const fs::path& folder : lockstep_headers()) {
    for (const fs::path& file : fs::recursive_directory_iterator(folder / "lockstep")) {
      if (file.extension() == ".cuh") by_name[file.lexically_relative(folder)] = read_file(file);
    }
  }
  std::string all;
  for (const auto& [name, text] : by_name) all += name + text;
  return digest_of(all);
}

std::string first_error(const std::string& messages) {
  for (const std::string& line : pieces_of(messages, '\n')) {
    if (const std::size_t start = line.find("error"); start != std::string::npos) return line.substr(start);
  }
  return messages.substr(0, messages.find('\n'));
}

}  // namespace

std::map<std::string, std::string> candidates_provenance() {
  static const std::map<std::string, std::string> found{{"nvcc", nvcc_version()}, {"headers", headers_digest()}};
  return found;
}

candidates::candidates(tuner subject, choices chosen, std::vector<policy_names> groups, std::string architecture)
    : subject_(std::move(subject)),
      chosen_(std::move(chosen)),
      groups_(std::move(groups)),
      architecture_(std::move(architecture)) {}

std::string candidates::source_of(const policy_names& group) const {
  std::vector<std::string> policies;
  for (const std::string& policy : group)
    policies.push_back(policy == default_policy ? "" : spelling(subject_, policy));
  return subject_.source(chosen_, policies);
}

fs::path candidates::library_of(const policy_names& group) const {
  std::string recipe = source_of(group) + architecture_;
  for (const auto& [what, which] : candidates_provenance()) recipe += which;
  return cache_folder() / fmt::format("{}-{}.so", subject_.primitive, digest_of(recipe));
}

void candidates::build(std::span<candidates> sets, const std::function<bool()>& must_stop) {
  std::vector<std::pair<candidates*, policy_names>> wanted;
  for (candidates& set : sets) {
    for (const policy_names& group : set.groups_) wanted.emplace_back(&set, group);
  }
  const temporary_folder work;
  while (true) {
    std::erase_if(wanted, [](const auto& one) { return fs::exists(one.first->library_of(one.second)); });
    if (wanted.empty()) return;

    fs::create_directories(cache_folder());
    std::vector<compilation> jobs;
    for (const auto& [set, group] : wanted) {
      const fs::path stem = work.path() / set->library_of(group).stem();
      jobs.push_back({.source = stem.string() + ".cu",
                      .output = stem.string() + ".so",
                      .architectures = {set->architecture_},
                      .flags = {"-Xlinker=--strip-all"}});
      write_atomically(jobs.back().source, set->source_of(group));
    }
    fmt::print(stderr, "Compiling {} into {}\n", count_of(jobs.size(), "source", "sources"), cache_folder().string());
    const std::vector<compiled> results = try_compile(jobs, must_stop);

    std::vector<std::pair<candidates*, policy_names>> again;
    std::string default_failure;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const auto& [set, group] = wanted[i];
      if (results[i].succeeded) {
        write_atomically(set->library_of(group), read_file(jobs[i].output));
      } else if (group.size() > 1) {
        for (const std::string& policy : group) again.emplace_back(set, policy_names{policy});
      } else if (group[0] == default_policy) {
        default_failure = "the default policy does not compile: " + results[i].messages;
      } else {
        set->rejected_[group[0]] = "it does not compile: " + first_error(results[i].messages);
      }
    }
    // An interruption ends nvcc too, which says nothing about a policy.
    if (must_stop && must_stop()) throw std::runtime_error("stopped while compiling; what was finished is kept");
    if (!default_failure.empty()) throw std::runtime_error(default_failure);
    wanted = std::move(again);
  }
}

harness::variant candidates::variant(const std::string& policy, const tuning_problem& problem,
                                     std::int64_t items) const {
  const auto has_policy = [&](const policy_names& group) { return std::ranges::count(group, policy) > 0; };
  const auto home = std::ranges::find_if(groups_, has_policy);
  const policy_names group = home != groups_.end() && fs::exists(library_of(*home)) ? *home : policy_names{policy};
  const fs::path library = library_of(group);
  if (!fs::exists(library)) {
    return {.name = policy, .unavailable = rejected_.contains(policy) ? rejected_.at(policy) : "it was not compiled"};
  }

  auto* call = shared_library(library).function<tuned_call>("lockstep_call");
  const auto index = static_cast<int>(std::ranges::find(group, policy) - group.begin());
  std::size_t needed = 0;
  if (const char* refusal = call(index, problem.pointers.data(), items, nullptr, nullptr, &needed, true)) {
    return {.name = policy, .unavailable = refusal};
  }
  const auto launch = [=, pointers = problem.pointers](const harness::launch_context& context) {
    std::size_t bytes = context.scratch_bytes;
    const char* refusal = call(index, pointers.data(), items, context.stream, context.scratch, &bytes, false);
    if (refusal != nullptr) throw std::runtime_error(refusal);
  };
  return {.name = policy, .launch = launch, .scratch_bytes = needed};
}

}  // namespace lockstep::detail
