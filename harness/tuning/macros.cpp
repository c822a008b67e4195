#include "tuning/macros.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <new>
#include <stdexcept>
#include <string_view>

#include "building/compiler.hpp"
#include "support/digest.hpp"
#include "support/strings.hpp"
#include "timing/distributions.hpp"
#include "timing/loading.hpp"
#include "timing/registry.hpp"
#include "timing/workspace_access.hpp"

namespace lockstep::detail {
namespace {

bool is_made_of(const std::string& text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != std::string_view::npos;
  });
}

// The definition reaches nvcc's shell and the flags that are printed for pasting, so only plain names and values are
// accepted.
void require_definition(const std::string& name, const std::string& value) {
  require(is_made_of(name, "_") && std::isdigit(static_cast<unsigned char>(name[0])) == 0,
          fmt::format("\"{}\" is not the name of a macro", name));
  require(is_made_of(value, "_.:+-"),
          fmt::format("{} cannot be \"{}\"; a value is one number or name, such as 128, 0.5f or std::int64_t", name,
                      value));
}

}  // namespace

policy_names macro_candidates(const std::vector<std::string>& varied) {
  std::vector<std::string> names;
  policy_grid values_of;
  for (const std::string& text : varied) {
    const auto [name, list] = name_and_value(text, "--vary");
    if (!values_of.contains(name)) names.push_back(name);
    for (const std::string& value : pieces_of(list, ',')) {
      require_definition(name, value);
      if (std::ranges::count(values_of[name], value) == 0) values_of[name].push_back(value);
    }
  }
  require(!names.empty(), "name the macros to search, as in --vary BLOCK=64,128,256");
  policy_names candidates = combinations_of(names, values_of);
  candidates.insert(candidates.begin(), default_policy);
  return candidates;
}

std::vector<std::string> macro_flags(const std::string& candidate) {
  std::vector<std::string> flags;
  if (candidate == default_policy) return flags;
  for (const std::string& definition : pieces_of(candidate, ' ')) {
    const auto [name, value] = name_and_value(definition, "the candidate");
    require_definition(name, value);
    flags.push_back("-D" + definition);
  }
  return flags;
}

std::filesystem::path candidate_library(const std::filesystem::path& folder, const std::string& candidate) {
  return folder / (hex_digest(candidate) + ".so");
}

std::map<std::string, std::string> macro_builds::provenance() const { return {{"nvcc", nvcc_version()}}; }

harness::trial macro_builds::trial_of(const std::string& candidate, const tuned_file& source,
                                      const std::vector<std::string>& values, harness::workspace& memory) const {
  if (!loaded_.contains(candidate)) loaded_[candidate] = load_benchmarks(candidate_library(folder_, candidate));
  harness::trial trial = row_with(study_named(loaded_[candidate], source.benchmark), values).set_up(memory);
  trial.variants = {variant_named(trial, source.variant)};
  if (!trial.variants[0].unavailable.empty()) throw harness::skip_row(trial.variants[0].unavailable);
  return trial;
}

macro_builds::attempt macro_builds::try_set_up(const std::string& candidate, const tuning& contents, std::size_t row,
                                               const batch_context& context) const {
  const tuned_file& source = contents.source.value();
  const auto refusal = [&](const std::string& why, bool skips_row) {
    return attempt{{.variants = {{.name = candidate, .unavailable = why}}}, skips_row};
  };
  const auto memory = std::make_shared<harness::workspace>(context.gpu.stream());
  workspace_access::shift_all(*memory, random_word(context.seed, digest_of(candidate)));
  context.announce(candidate);
  harness::trial trial;
  try {
    trial = trial_of(candidate, source, contents.search.rows[row].description.values, *memory);
    context.gpu.require_healthy();
  } catch (const harness::skip_row& skip) {
    return refusal(skip.what(), true);
  } catch (const std::bad_alloc&) {
    return refusal("it does not fit in memory", true);
  } catch (const std::exception& error) {
    if (!context.gpu.is_healthy()) throw kernel_fault(candidate, error.what());
    return refusal(fmt::format("its set-up failed: {}", error.what()), false);
  }

  harness::variant& variant = trial.variants[0];
  if (!variant.check) {
    throw std::runtime_error(
        fmt::format("variant \"{}\" has no check of its output, so a wrong candidate could win. Give its trial one",
                    source.variant));
  }
  variant.name = candidate;
  // The launch keeps the buffers alive. Whatever it throws counts against this candidate alone.
  variant.launch = [memory, launch = variant.launch](const harness::launch_context& on) {
    try {
      launch(on);
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("it does not run: {}", error.what()));
    }
  };
  return {trial};
}

std::vector<harness::trial> macro_builds::set_up(const tuning& contents, const batch_plan& plan,
                                                 const batch_context& context) const {
  // New memory may hold an earlier candidate's output, and then one that writes nothing would pass.
  workspace_access::poisons_new_memory = true;
  std::vector<harness::trial> trials;
  bool all_skip = true;
  for (const std::string& candidate : plan.policies) {
    attempt made = try_set_up(candidate, contents, plan.row, context);
    all_skip &= made.skips_row;
    trials.push_back(std::move(made.trial));
  }
  // A row that some candidates skip counts against them. One that all skip is left out.
  const auto also_skips = [&](const std::string& candidate) {
    return contents.dropped.contains(candidate) || try_set_up(candidate, contents, plan.row, context).skips_row;
  };
  if (all_skip && std::ranges::all_of(contents.search.study.variants, also_skips))
    throw harness::skip_row(trials[0].variants[0].unavailable);
  return trials;
}

}  // namespace lockstep::detail
