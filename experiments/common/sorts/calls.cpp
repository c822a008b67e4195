// The parts of sorts.hpp that instantiate no kernel.
#include "common/sorts/dispatch.hpp"

namespace lockstep::experiments {

key_type key_type_named(const std::string& name) {
  using enum key_kind;
  const key_kind integer = name[0] == 'U' ? unsigned_integer : signed_integer;
  return {name[0] == 'F' ? floating : integer, bytes_of_type(name)};
}

harness::variant cub_sort(const std::string& name, const sort_problem& problem) {
  return problem.value_bytes == 0 ? cub_sort_keys(name, problem) : cub_sort_pairs(name, problem);
}

// Only the .cu files know which types they have. Making a variant just queries its scratch size.
void skip_unless_built(const sort_problem& problem) { cub_sort("", problem); }

bool is_always_built(const sort_problem& problem) {
  if (problem.is_argsort || problem.key.bytes != 4) return false;
  if (problem.key.kind == key_kind::signed_integer) return problem.value_bytes <= 4;
  return problem.key.kind == key_kind::floating && problem.value_bytes == 0;
}

}  // namespace lockstep::experiments
