#include "sass/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "sass/names.hpp"
#include "sass/operations.hpp"
#include "support/architecture.hpp"
#include "support/digest.hpp"
#include "support/parallel.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

// A histogram of a kernel's instruction shapes, which register renaming and reordering do not change.
struct profile {
  std::uint64_t digest = 0;
  std::array<std::uint32_t, 256> counts{};
  std::size_t size = 0;
};

struct candidate {
  const kernel* function;
  std::optional<profile> body;
  bool is_paired = false;
};
using candidates = std::vector<candidate*>;

profile profile_of(const kernel& function, bool with_data) {
  profile body;
  for (const operation& one : decode(function, with_data)) {
    body.digest += one.shape;
    ++body.counts[one.shape % body.counts.size()];
    ++body.size;
  }
  return body;
}

// The share of the larger body that the two have in common.
double likeness(const profile& one, const profile& other) {
  std::size_t common = 0;
  for (std::size_t i = 0; i < one.counts.size(); ++i) common += std::min(one.counts[i], other.counts[i]);
  return static_cast<double>(common) / static_cast<double>(std::max(one.size, other.size));
}

// The share of the longer name that is a common beginning or end.
double likeness(std::string_view one, std::string_view other) {
  const auto front = std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first - one.begin();
  const auto back =
      std::mismatch(one.rbegin(), one.rend() - front, other.rbegin(), other.rend() - front).first - one.rbegin();
  return static_cast<double>(front + back) / static_cast<double>(std::max(one.size(), other.size()) + 1);
}

std::uint64_t exact_digest(const kernel& function) {
  std::uint64_t digest = 0;
  for (const instruction& one : function.code) digest = digest_of(one.text, digest + one.high);
  for (const reference& data : function.references) digest = digest_of(data.name, digest + data.digest);
  if (function.launch_attributes) {
    for (const auto& [meaning, numbers] : *function.launch_attributes) {
      for (const std::uint32_t number : numbers) digest = digest_of(meaning, digest + number);
    }
  }
  return digest + (function.usage ? function.usage->shared_bytes : 0);
}

// Pairs the kernels of one architecture.
class kernel_matcher {
 public:
  kernel_matcher(const binary& ref, const binary& cmp, const std::string& architecture, std::vector<kernel_pair>& pairs)
      : pairs_(pairs) {
    for (const int side : {0, 1}) {
      for (const kernel& function : (side == 0 ? ref : cmp).kernels) {
        if (function.architecture != architecture) continue;
        sides_[side].push_back({&function});
        with_data_ &= function.has_data;
      }
    }
  }

  void run() {
    const auto always = [](const profile&, const profile&) { return true; };
    // Among lambdas of one function, equal code pairs first, and the number only breaks a tie.
    pair_within(pairing::name, [](const candidate& one) { return without_lambda_numbers(one.function->name); }, always);
    pair_within(
        pairing::unversioned_name,
        [](const candidate& one) { return without_lambda_numbers(without_versions(one.function->name)); }, always);

    candidates rest;
    for (std::vector<candidate>& side : sides_) {
      for (candidate& one : side) {
        if (!one.is_paired) rest.push_back(&one);
      }
    }
    add_profiles(rest);
    pair_within(pairing::body, [](const candidate& one) { return std::to_string(one.body->digest); }, always);
    pair_within(
        pairing::template_name, [](const candidate& one) { return template_name(one.function->name); },
        [](const profile& one, const profile& other) { return likeness(one, other) >= 0.5; });
    // Short kernels all look alike.
    pair_within(
        pairing::similar_body, [](const candidate&) { return std::string(); },
        [](const profile& one, const profile& other) { return one.size >= 64 && likeness(one, other) >= 0.9; });

    for (const candidate& one : sides_[0]) {
      if (!one.is_paired) pairs_.push_back({.ref = one.function, .result = {grade::removed}});
    }
    for (const candidate& one : sides_[1]) {
      if (!one.is_paired) pairs_.push_back({.cmp = one.function, .result = {grade::added}});
    }
  }

 private:
  using grouping = std::string (*)(const candidate&);
  using test = bool (*)(const profile&, const profile&);

  void add_profiles(const candidates& some) const {
    in_parallel(some.size(), [&](std::size_t i) {
      if (!some[i]->body) some[i]->body = profile_of(*some[i]->function, with_data_);
    });
  }

  void pair_within(pairing way, grouping group_of, test is_close_enough) {
    std::map<std::string, std::array<candidates, 2>> groups;
    for (const int side : {0, 1}) {
      for (candidate& one : sides_[side]) {
        if (!one.is_paired) groups[group_of(one)][side].push_back(&one);
      }
    }
    for (const auto& [key, group] : groups) {
      if (group[0].empty() || group[1].empty()) continue;
      if (way <= pairing::body && group[0].size() == 1 && group[1].size() == 1) {
        pair(*group[0][0], *group[1][0], way);
      } else {
        pair_closest(group[0], group[1], way, is_close_enough);
      }
    }
  }

  // Pairs greedily: identical code first, then by the similarity of the bodies, and then by that of the names.
  void pair_closest(const candidates& refs, const candidates& cmps, pairing way, test is_close_enough) {
    add_profiles(refs);
    add_profiles(cmps);
    std::vector<std::uint64_t> digests;
    for (const candidate* cmp : cmps) digests.push_back(exact_digest(*cmp->function));

    struct offer {
      double score;
      candidate *ref, *cmp;
    };
    std::vector<offer> offers;
    for (candidate* ref : refs) {
      const std::uint64_t digest = exact_digest(*ref->function);
      for (std::size_t j = 0; j < cmps.size(); ++j) {
        if (!is_close_enough(*ref->body, *cmps[j]->body)) continue;
        const double names = likeness(ref->function->name, cmps[j]->function->name);
        offers.push_back({(digest == digests[j]) + likeness(*ref->body, *cmps[j]->body) + names / 100, ref, cmps[j]});
      }
    }
    std::stable_sort(offers.begin(), offers.end(), [](const offer& x, const offer& y) { return x.score > y.score; });
    for (const offer& best : offers) {
      if (!best.ref->is_paired && !best.cmp->is_paired) pair(*best.ref, *best.cmp, way);
    }
  }

  void pair(candidate& ref, candidate& cmp, pairing way) {
    ref.is_paired = cmp.is_paired = true;
    pairs_.push_back({ref.function, cmp.function, way});
  }

  std::array<std::vector<candidate>, 2> sides_;
  bool with_data_ = true;
  std::vector<kernel_pair>& pairs_;
};

std::set<std::string, by_generation> architectures_of(const binary& file) {
  std::set<std::string, by_generation> names;
  for (const kernel& function : file.kernels) names.insert(function.architecture);
  return names;
}

// Bank 0 holds the parameters.
bool reads_constant_data(const kernel& function) {
  return std::ranges::any_of(function.code, [](const instruction& one) {
    return contains(one.text, "c[0x") && !contains(one.text, "c[0x0]");
  });
}

// Adds the names of the functions that it calls. Returns false if it calls one through a pointer, or a listing does not
// say which.
bool add_callees(const kernel& function, std::set<std::string>& names) {
  bool knows_all = true;
  for (const instruction& one : function.code) {
    if (!is_call_out(one)) continue;
    if (one.reference < 0) {
      knows_all = false;
    } else {
      names.insert(without_versions(function.references[one.reference].name));
    }
  }
  return knows_all;
}

}  // namespace

std::vector<const kernel*> comparison::reading_unlisted_data() const {
  std::vector<const kernel*> found;
  if (ref_name == cmp_name) return found;  // what one file leaves out cannot differ
  for (const kernel_pair& pair : pairs) {
    if (pair.result.given != grade::identical || (pair.ref->has_data && pair.cmp->has_data)) continue;
    if (reads_constant_data(*pair.cmp)) found.push_back(pair.cmp);
  }
  return found;
}

bool comparison::all_identical() const {
  return count(grade::identical) == pairs.size() && uncompiled_differences.empty() && reading_unlisted_data().empty();
}

std::size_t comparison::count(grade given) const {
  return std::ranges::count_if(pairs, [&](const kernel_pair& pair) { return pair.result.given == given; });
}

comparison compare(const binary& ref, const binary& cmp) {
  const auto before = architectures_of(ref), after = architectures_of(cmp);
  auto all = before;
  all.insert(after.begin(), after.end());
  if (all.size() == before.size() + after.size()) {
    throw std::runtime_error(fmt::format("there is no architecture in common: {} has {}, and {} has {}", ref.name,
                                         comma_separated(before), cmp.name, comma_separated(after)));
  }

  comparison result{.ref_name = ref.name, .cmp_name = cmp.name};
  std::ranges::set_union(ref.uncompiled, cmp.uncompiled, std::back_inserter(result.uncompiled_differences));
  std::erase_if(result.uncompiled_differences, [&](const uncompiled_code& code) {
    return (code.digest || ref.name == cmp.name) && ref.uncompiled.contains(code) && cmp.uncompiled.contains(code);
  });
  for (const std::string& architecture : all) kernel_matcher(ref, cmp, architecture, result.pairs).run();
  in_parallel(result.pairs.size(), [&](std::size_t i) {
    kernel_pair& pair = result.pairs[i];
    if (pair.paired_by != pairing::none) pair.result = grade_pair(*pair.ref, *pair.cmp);
  });
  std::stable_sort(result.pairs.begin(), result.pairs.end(), [](const kernel_pair& x, const kernel_pair& y) {
    const kernel &one = x.newest(), &other = y.newest();
    return one.architecture == other.architecture ? one.name < other.name
                                                  : by_generation{}(one.architecture, other.architecture);
  });
  return result;
}

void keep_matching(comparison& result, const std::function<bool(const std::string&)>& is_wanted) {
  std::set<std::string> callees;
  bool knows_callees = true;
  const auto matters = [&](const kernel* function) {
    if (function == nullptr) return false;
    return is_wanted(function->name) ||
           (!function->is_entry && (!knows_callees || callees.contains(without_versions(function->name))));
  };
  std::vector<bool> is_kept(result.pairs.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::size_t i = 0; i < is_kept.size(); ++i) {
      const kernel_pair& pair = result.pairs[i];
      if (is_kept[i] || (!matters(pair.ref) && !matters(pair.cmp))) continue;
      is_kept[i] = has_grown = true;
      for (const kernel* function : {pair.ref, pair.cmp}) {
        if (function != nullptr) knows_callees &= add_callees(*function, callees);
      }
    }
  }
  std::vector<kernel_pair> kept;
  for (std::size_t i = 0; i < is_kept.size(); ++i) {
    if (is_kept[i]) kept.push_back(std::move(result.pairs[i]));
  }
  result.pairs = std::move(kept);
  std::erase_if(result.uncompiled_differences,
                [&](const uncompiled_code& code) { return !code.name.empty() && !is_wanted(code.name); });
}

}  // namespace lockstep::detail::sass
