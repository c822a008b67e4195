#include "ab/pairing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <utility>

#include "ab/inspection.hpp"
#include "ab/sides.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"
#include "timing/loading.hpp"
#include "timing/registry.hpp"
#include "timing/workspace_access.hpp"

namespace lockstep::detail::ab {
namespace {

namespace fs = std::filesystem;

// A library registers its benchmarks only the first time that it is loaded.
const std::vector<harness::study>& load_once(const fs::path& file) {
  static std::map<fs::path, std::vector<harness::study>> all;
  if (!all.contains(file)) all[file] = load_benchmarks(file);
  if (all[file].empty())
    throw std::runtime_error("FILE has no harness::benchmark_registration; only `ab --sass-only` needs none");
  return all[file];
}

fs::path requests_in(const fs::path& folder) { return folder / "rows"; }

void take_requested_rows(const fs::path& folder, harness::study& study) {
  if (!fs::exists(requests_in(folder))) return;
  const std::vector<harness::row> listed = std::exchange(study.rows, {});
  std::set<std::vector<std::string>> taken;
  std::istringstream file(read_file(requests_in(folder)));
  std::string benchmark;
  for (std::size_t count = 0; file >> benchmark >> count;) {
    std::vector<std::string> values(count);
    for (std::string& value : values) file >> std::quoted(value);
    values.resize(study.description.axes.size());
    if (benchmark != study.description.name || !taken.insert(values).second) continue;
    const auto found =
        std::ranges::find(listed, values, [](const harness::row& row) { return row.description.values; });
    if (found != listed.end() || study.row_at)
      study.rows.push_back(found != listed.end() ? *found : study.row_at(values));
  }
}

std::vector<harness::study> load(const fs::path& folder, std::size_t side) {
  std::vector<harness::study> studies = load_once(library_of(folder, side));
  for (harness::study& study : studies) take_requested_rows(folder, study);
  return studies;
}

// By default each variant is paired with itself. If a side names a variant there is only one pair, and a side that
// names none runs its first.
std::vector<both<std::string>> pair_variants(const both<const harness::study*>& sides, both<std::string> chosen) {
  const auto has = [&](std::size_t side, const std::string& name) {
    return std::ranges::count(sides[side]->description.variants, name) > 0;
  };
  std::vector<both<std::string>> pairs;
  if (chosen[0].empty() && chosen[1].empty()) {
    for (const std::string& name : sides[1]->description.variants) {
      if (has(0, name)) pairs.push_back({name, name});
    }
    return pairs;
  }
  for (std::size_t side = 0; side < 2; ++side) {
    if (chosen[side].empty()) chosen[side] = sides[side]->description.variants.at(0);
    if (!has(side, chosen[side])) return {};
  }
  return {chosen};
}

paired_benchmark pair_benchmark(const harness::study& ref, const harness::study& cmp, const both<std::string>& chosen) {
  const harness::study_description& given = cmp.description;
  paired_benchmark made{.study = {.description = {.name = given.name,
                                                  .question = "Is cmp faster than ref?",
                                                  .axes = given.axes,
                                                  .margin = given.margin,
                                                  .flags_slow_rows = true,
                                                  .shows_rates = given.shows_rates,
                                                  .states_work = given.states_work},
                                  .sampling = cmp.sampling},
                        .variants = pair_variants({&ref, &cmp}, chosen)};
  harness::study_description& described = made.study.description;
  for (const auto& [of_ref, of_cmp] : made.variants) {
    described.variants.insert(described.variants.end(), {"ref " + of_ref, "cmp " + of_cmp});
    described.comparisons.push_back(
        {of_ref == of_cmp ? of_ref : fmt::format("{} against {}", of_cmp, of_ref), "ref " + of_ref, "cmp " + of_cmp});
  }
  for (const harness::row& row : cmp.rows) {
    const auto partner = std::ranges::find(ref.rows, row.description.values,
                                           [](const harness::row& one) { return one.description.values; });
    if (partner == ref.rows.end() || ref.description.axes != given.axes) continue;
    made.rows.push_back({*partner, row});
    made.study.rows.push_back({.description = row.description, .quick = row.quick});
    made.study.rows.back().description.published_us.clear();
  }
  return made;
}

// Where the sides name variants, only the chosen one of each benchmark that has it counts.
std::vector<unpaired_case> cases_only_in(std::size_t side, const both<std::vector<harness::study>>& loaded,
                                         const both<std::string>& chosen) {
  const auto has = [](const harness::study& study, const std::string& variant) {
    return variant.empty() || std::ranges::count(study.description.variants, variant) > 0;
  };
  const bool names_variants = chosen != both<std::string>{};
  std::set<std::pair<std::string, std::string>> theirs;
  for (const harness::study& study : loaded[1 - side]) {
    for (const harness::row& row : study.rows) {
      for (const std::string& variant : study.description.variants)
        theirs.emplace(row_name(study.description, row.description), names_variants ? "" : variant);
    }
  }
  std::vector<unpaired_case> cases;
  for (const harness::study& study : loaded[side]) {
    if (!has(study, chosen[0]) && !has(study, chosen[1])) continue;
    for (const harness::row& row : study.rows) {
      const std::string name = row_name(study.description, row.description);
      for (const std::string& variant : names_variants ? std::vector<std::string>(1) : study.description.variants) {
        if (!theirs.contains({name, variant})) cases.push_back({name, variant});
      }
    }
  }
  return cases;
}

harness::trial joint_trial(const paired_benchmark& benchmark, std::size_t row, const std::vector<inspection>& found,
                           harness::workspace& memory) {
  const bool is_apart = std::ranges::count(found, agreement::apart, &inspection::outputs) > 0;
  const auto second = std::make_shared<harness::workspace>(memory.stream());
  workspace_access::shift_all(*second, std::random_device{}());
  const both<harness::trial> trials{benchmark.rows[row][0].set_up(memory),
                                    benchmark.rows[row][1].set_up(is_apart ? *second : memory)};

  harness::trial joint = trials[1];
  joint.timed_from_host |= trials[0].timed_from_host;
  joint.reset = [trials, second](cudaStream_t stream) {
    for (const harness::trial& trial : trials) {
      if (trial.reset) trial.reset(stream);
    }
  };
  joint.check = [] { return std::nullopt; };  // for a benchmark that leaves it to the inspection
  joint.variants.clear();
  for (std::size_t pair = 0; pair < benchmark.variants.size(); ++pair) {
    for (std::size_t side = 0; side < 2; ++side) {
      joint.variants.push_back(variant_named(trials[side], benchmark.variants[pair][side]));
      joint.variants.back().name = benchmark.study.description.variants[2 * pair + side];
    }
  }
  for (const inspection& one : found) {
    if (one.outputs == agreement::differ) joint.variants[2 * one.pair + 1].check = [why = one.why] { return why; };
  }
  return joint;
}

[[noreturn]] void refuse_variant(const std::string& name, const std::vector<std::string>& variants) {
  throw std::runtime_error(fmt::format("there is no variant \"{}\", only {}", name, join(variants, ", ")));
}

// If ref names a variant, the others are left out.
std::vector<harness::study> studies_of_ref(const fs::path& folder) {
  std::vector<harness::study> studies = load(folder, 0);
  std::erase_if(studies, [](const harness::study& study) { return study.rows.empty(); });
  const std::string chosen = read_file(variant_file_of(folder, 0));
  if (chosen.empty() || studies.empty()) return studies;

  const std::vector<std::string> variants = studies[0].description.variants;
  std::erase_if(studies, [&](const harness::study& study) {
    return std::ranges::count(study.description.variants, chosen) == 0;
  });
  if (studies.empty()) refuse_variant(chosen, variants);
  for (harness::study& study : studies) {
    study.description = {.name = study.description.name,
                         .question = "How fast is " + chosen + "?",
                         .axes = study.description.axes,
                         .variants = {chosen},
                         .shows_rates = study.description.shows_rates,
                         .states_work = study.description.states_work};
    for (harness::row& row : study.rows) {
      row.description.published_us.clear();
      row.set_up = [set_up = row.set_up, chosen](harness::workspace& memory) {
        harness::trial trial = set_up(memory);
        trial.variants = {variant_named(trial, chosen)};
        return trial;
      };
    }
  }
  return studies;
}

}  // namespace

paired_sides load_sides(const fs::path& folder) {
  // In either order, so that where a side's code lies is not the same in every process.
  both<std::vector<harness::study>> loaded;
  both<std::string> chosen;
  const std::size_t first = std::random_device{}() % 2;
  for (const std::size_t side : {first, 1 - first}) {
    loaded[side] = load(folder, side);
    chosen[side] = read_file(variant_file_of(folder, side));
  }

  std::vector<paired_benchmark> paired;
  std::vector<std::string> variants;
  for (const harness::study& cmp : loaded[1]) {
    variants.insert(variants.end(), cmp.description.variants.begin(), cmp.description.variants.end());
    for (const harness::study& ref : loaded[0]) {
      if (ref.description.name == cmp.description.name) paired.push_back(pair_benchmark(ref, cmp, chosen));
    }
  }
  std::erase_if(paired, [](const paired_benchmark& one) { return one.rows.empty() || one.variants.empty(); });
  if (!paired.empty()) return {paired, {cases_only_in(0, loaded, chosen), cases_only_in(1, loaded, chosen)}};
  for (const std::string& name : chosen) {
    if (name.empty() || std::ranges::count(variants, name) > 0) continue;
    refuse_variant(name, variants);
  }
  throw std::runtime_error("the two sides have no benchmark with a row and a variant in common");
}

std::vector<harness::study> paired_studies(const fs::path& folder) {
  if (!fs::exists(library_of(folder, 1))) return studies_of_ref(folder);
  const std::vector<inspection> all = read_inspections(folder).value_or(inspections{}).paired;
  std::vector<harness::study> studies;
  for (paired_benchmark& loaded : load_sides(folder).benchmarks) {
    const auto benchmark = std::make_shared<const paired_benchmark>(std::move(loaded));
    harness::study& study = studies.emplace_back(benchmark->study);
    for (std::size_t row = 0; row < study.rows.size(); ++row) {
      std::vector<inspection> found = all;
      std::erase_if(found,
                    [&](const inspection& one) { return one.study != study.description.name || one.row != row; });
      study.rows[row].set_up = [=](harness::workspace& memory) { return joint_trial(*benchmark, row, found, memory); };
    }
  }
  return studies;
}

std::vector<std::string> all_variants(const fs::path& folder) {
  std::vector<std::string> names;
  for (const harness::study& study : load(folder, 0))
    names.insert(names.end(), study.description.variants.begin(), study.description.variants.end());
  return names;
}

void request_rows(const fs::path& folder, const std::vector<requested_row>& rows) {
  std::ostringstream file;
  for (const auto& [benchmark, values] : rows) {
    file << benchmark << ' ' << values.size();
    for (const std::string& value : values) file << ' ' << std::quoted(value);
    file << '\n';
  }
  write_atomically(requests_in(folder), file.view());
}

}  // namespace lockstep::detail::ab
