#include "compare/variant_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// Without the "(ours)", "(baseline)" or "[12]" that a paper puts after a name.
std::string without_credit(const std::string& name) {
  const std::size_t open = name.find_last_of("([");
  if (open == nowhere) return name;
  const std::string credit(trimmed(view(name).substr(open), "()[]"));
  const bool is_credit = name[open] == '[' ? is_digits(credit) && open > 0 && name[open - 1] == ' '
                                           : is_one_of(lower(credit), {"ours", "this work", "baseline"});
  return is_credit ? name.substr(0, open) : name;
}

std::string run_together(const std::string& name) {
  return replaced(loose_value(name), {{" ", ""}, {"-", ""}, {"_", ""}});
}

}  // namespace

variant_names::variant_names(const measured_set& measured, const against_options& options)
    : measured_(measured), names_(options.names), option_(options.variants_option), usual_(measured.usual) {
  for (const std::string& name : options.variants) {
    const auto found = std::ranges::find(measured.variants, name);
    if (found == measured.variants.end()) refuse();
    chosen_.push_back(found - measured.variants.begin());
  }
  if (chosen_.size() == 2 && chosen_[0] == chosen_[1]) {
    throw std::runtime_error(
        fmt::format("--variants names \"{}\" twice, and a variant is always the same as itself", options.variants[0]));
  }
  if (chosen_.size() == 2) usual_ = {chosen_[0], chosen_[1]};
}

variant_place variant_names::find(const std::string& theirs) const {
  const std::vector<std::string>& variants = measured_.variants;
  const std::string& name = names_.our_name(theirs);
  auto found = std::ranges::find(variants, name);
  if (found == variants.end())
    found = std::ranges::find(variants, loose_value(name), [](auto& one) { return loose_value(one); });
  if (found == variants.end()) {
    const auto is_meant = [bare = run_together(without_credit(name))](const std::string& one) {
      return !bare.empty() && run_together(one) == bare;
    };
    if (std::ranges::count_if(variants, is_meant) == 1) found = std::ranges::find_if(variants, is_meant);
  }
  // Google Benchmark's functions are by custom called BM_three_pass or BM_ThreePass.
  if (found == variants.end() && name.starts_with("BM_")) {
    const auto is_meant = [words = words_of(name.substr(3))](const std::string& one) { return words_of(one) == words; };
    if (std::ranges::count_if(variants, is_meant) == 1) found = std::ranges::find_if(variants, is_meant);
  }
  return found == variants.end() ? variant_place() : variant_place(found - variants.begin());
}

std::string variant_names::named_in(const std::string& heading) const {
  if (!measured_.is_a_study) return "";
  if (find(heading)) return heading;
  const std::vector<std::string> words = words_of(names_.our_name(heading));
  const auto is_named = [&](const std::string& variant) {
    return !std::ranges::search(words, words_of(variant)).empty();
  };
  const std::vector<std::string>& variants = measured_.variants;
  return std::ranges::count_if(variants, is_named) == 1 ? *std::ranges::find_if(variants, is_named) : "";
}

variant_place variant_names::rank(const std::string& theirs) const {
  const variant_place found = find(theirs);
  const auto place = static_cast<std::size_t>(std::ranges::find(chosen_, found) - chosen_.begin());
  return !found ? found : place < chosen_.size() ? place : chosen_.size() + *found;
}

std::optional<variant_pair> variant_names::pair_for(const published_row& row, bool has_two) const {
  variant_place reference = find(row.reference.name);
  variant_place compared = find(row.compared.name);
  // A name that matches no variant is accepted only if it is a word such as "Before", or if --variants gives the
  // pair.
  const bool is_given = has_two && (chosen_.size() == 2 || !measured_.is_a_study);
  const auto may_stand_in = [&](const std::string& name, auto names_its_side) {
    return name.empty() || is_given || names_its_side(name);
  };
  if ((!reference && !may_stand_in(row.reference.name, names_the_reference)) ||
      (!compared && !may_stand_in(row.compared.name, names_the_compared))) {
    return std::nullopt;
  }
  if (reference && compared)
    return reference == compared ? std::nullopt : std::optional(variant_pair{*reference, *compared});

  if (!usual_) refuse();
  const auto other = [&](std::size_t one) {
    return one == usual_->first    ? variant_place(usual_->second)
           : one == usual_->second ? usual_->first
                                   : variant_place();
  };
  if (!reference && !compared) return usual_;
  if (!reference) reference = other(*compared);
  if (!compared) compared = other(*reference);
  return reference && compared ? std::optional(variant_pair{*reference, *compared}) : std::nullopt;
}

std::vector<std::size_t> variant_names::candidates_for(const std::string& name, bool is_only_name) const {
  if (const variant_place found = find(name)) return {*found};
  if (usual_ && names_the_reference(name)) return {usual_->first};
  if (usual_ && names_the_compared(name)) return {usual_->second};
  if (!is_only_name) return {};
  if (!chosen_.empty()) return chosen_;
  if (!name.empty() && measured_.is_a_study) return {};
  std::vector<std::size_t> all(measured_.variants.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::string variant_names::why_unknown(const published_row& row) const {
  const std::string& name = row.form != row_form::single && (find(row.reference.name) || row.reference.name.empty())
                                ? row.compared.name
                                : row.reference.name;
  return fmt::format(
      R"("{}" is none of the variants left to compare, of "{}"; rename it with --map, name the variants )"
      "with {}, or choose the columns with --value",
      name, join(measured_.variants, "\", \""), option_);
}

void variant_names::refuse() const {
  throw std::runtime_error(fmt::format("{} must name the two that stand for Ref and Cmp, of \"{}\"", option_,
                                       join(measured_.variants, "\", \"")));
}

}  // namespace lockstep::detail
