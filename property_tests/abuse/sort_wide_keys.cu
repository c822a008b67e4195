// The sort of doubles under abuse.
#include "abuse/key_sorts.cuh"

namespace lockstep::abuse {

std::vector<operation> wide_key_sorts() {
  return {key_sort<double>("sort_keys of f64", {{"default", sort_alone<double>},
                                                {"prefixes", sort_alone<double, by_prefixes>},
                                                {"tally", sort_alone<double, by_tally>}})};
}

}  // namespace lockstep::abuse
