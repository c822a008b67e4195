#include "tuning/candidates.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

}  // namespace

candidates::candidates(tuner subject, choices chosen, std::vector<policy_names> groups, std::string architecture)
    : subject_(std::move(subject)),
      chosen_(std::move(chosen)),
      groups_(std::move(groups)),
      architecture_(std::move(architecture)) {}

cuda_source candidates::source_of(const policy_names& group) const {
  std::vector<std::string> policies;
  for (const std::string& policy : group)
    policies.push_back(policy == default_policy ? "" : spelling(subject_, policy));
  return {.name = "tune-" + subject_.primitive,
          .text = subject_.source(chosen_, policies),
          .architecture = architecture_,
          .include_folders = subject_.include_folders,
          .flags = {"-Xlinker=--strip-all"},
          .has_host_code = true};
}

void candidates::build(std::span<candidates> sets, const std::function<bool()>& must_stop) {
  std::vector<std::pair<candidates*, policy_names>> wanted;
  for (candidates& set : sets) {
    for (const policy_names& group : set.groups_) wanted.emplace_back(&set, group);
  }
  while (!wanted.empty()) {
    std::vector<cuda_source> sources;
    sources.reserve(wanted.size());
    for (const auto& [set, group] : wanted) sources.push_back(set->source_of(group));
    const std::vector<compiled> results = fill_cache(sources, must_stop);

    std::vector<std::pair<candidates*, policy_names>> again;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const auto& [set, group] = wanted[i];
      if (results[i].succeeded) continue;
      if (group[0] == default_policy) {
        throw std::runtime_error("the default policy does not compile: " + results[i].messages);
      }
      if (group.size() == 1) {
        set->rejected_[group[0]] = "it does not compile: " + first_error(results[i].messages);
      } else {
        for (const std::string& policy : group) again.emplace_back(set, policy_names{policy});
      }
    }
    wanted = std::move(again);
  }
}

std::vector<harness::trial> candidates::set_up(const tuning& contents, const batch_plan& plan,
                                               const batch_context& context) const {
  const std::int64_t items = contents.search.rows[plan.row].description.items;
  tuning_problem problem = subject_.set_up(context.memory, chosen_, items, context.seed);
  for (const std::string& policy : plan.policies) problem.trial.variants.push_back(variant(policy, problem, items));
  return {problem.trial};
}

harness::variant candidates::variant(const std::string& policy, const tuning_problem& problem,
                                     std::int64_t items) const {
  const auto library_of = [&](const policy_names& group) { return path_in_cache(source_of(group)); };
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

namespace lockstep::harness {

compiled_policies::compiled_policies(tuner subject, const choices& given, std::vector<policy_names> groups)
    : subject_(std::move(subject)), chosen_(detail::choose(subject_, given)), groups_(std::move(groups)) {}

tuning_problem compiled_policies::set_up(workspace& memory, std::int64_t items, std::uint64_t seed) {
  if (!code_) {
    const std::optional<std::string> architecture = gpu_architecture();
    if (!architecture) throw std::runtime_error("there is no GPU to compile the policies for");
    auto built = std::make_shared<detail::candidates>(subject_, chosen_, groups_, *architecture);
    detail::candidates::build({built.get(), 1});
    code_ = std::move(built);
  }
  return subject_.set_up(memory, chosen_, items, seed);
}

variant compiled_policies::make_variant(const std::string& name, const std::string& policy,
                                        const tuning_problem& problem, std::int64_t items) const {
  if (!code_) throw std::logic_error("compiled_policies::set_up comes before make_variant");
  variant made = code_->variant(policy, problem, items);
  made.name = name;
  return made;
}

}  // namespace lockstep::harness
