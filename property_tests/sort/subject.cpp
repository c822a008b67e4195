#include <lockstep/testing.hpp>

#include "sort/subject.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::testing {
namespace {

std::vector<subject>& registry() {
  static std::vector<subject> subjects;
  return subjects;
}

}  // namespace

const std::vector<subject>& all_subjects() { return registry(); }

const subject& subject_named(const std::string& name) {
  const auto found = std::ranges::find(registry(), name, &subject::name);
  require(found != registry().end(), "no sort is named " + name);
  return *found;
}

bool register_subject(const char* name, subject described) {
  described.name = name;
  const auto place = std::ranges::lower_bound(registry(), described.name, {}, &subject::name);
  registry().insert(place, std::move(described));
  return true;
}

std::size_t scratch_needed(const subject& sort, sort_call call) {
  std::size_t needed = 0;
  call.ask(query_scratch{&needed});
  check(sort.call(call));
  return needed;
}

// One block needs no scratch, and several do.
std::int64_t tile_of(const subject& sort) {
  if (sort.tuned_threads > 0 && sort.tuned_items > 0) return std::int64_t{sort.tuned_threads} * sort.tuned_items;
  const std::size_t for_nothing = scratch_needed(sort, {});
  std::int64_t fits = 0, too_many = std::min<std::int64_t>(1 << 20, sort.most_items);
  while (too_many - fits > 1) {
    const std::int64_t n = (fits + too_many) / 2;
    (scratch_needed(sort, {.n = n}) == for_nothing ? fits : too_many) = n;
  }
  return fits;
}

}  // namespace lockstep::testing
