#include "timing/registry.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::detail {
namespace {

bool any_benchmark = false;

std::vector<std::function<harness::study()>>& study_makers() {
  static std::vector<std::function<harness::study()>> makers;
  return makers;
}

}  // namespace

std::vector<harness::study> registered_studies() {
  std::vector<harness::study> studies;
  for (const auto& make : study_makers()) validate(blank_result(studies.emplace_back(make())));
  std::ranges::sort(studies, {}, [](const harness::study& study) { return study.description.name; });
  const auto twin =
      std::ranges::adjacent_find(studies, {}, [](const harness::study& study) { return study.description.name; });
  if (twin != studies.end()) throw std::invalid_argument("two studies are named \"" + twin->description.name + "\"");
  return studies;
}

std::vector<harness::study> studies_added_by(const std::function<void()>& load) {
  auto own = std::exchange(study_makers(), {});
  load();
  std::vector<harness::study> added = registered_studies();
  study_makers() = std::move(own);
  return added;
}

void register_benchmark(std::function<harness::study()> make) {
  study_makers().push_back(std::move(make));
  any_benchmark = true;
}

bool has_benchmarks() { return any_benchmark; }

result blank_result(const harness::study& study) {
  result blank{.study = study.description};
  for (const harness::row& row : study.rows) blank.rows.push_back({.description = row.description});
  return blank;
}

}  // namespace lockstep::detail

lockstep::harness::study_registration::study_registration(study (*make)()) { detail::study_makers().push_back(make); }
