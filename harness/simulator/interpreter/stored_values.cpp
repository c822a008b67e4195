#include "interpreter/stored_values.hpp"

#include <algorithm>
#include <set>

namespace lockstep::detail::ptx {

stored follow_to_store(const routine& code, std::uint32_t load) {
  // A register that holds such a value just before an op.
  struct holder {
    std::uint32_t before;
    slot value;
    stored if_stored;

    auto operator<=>(const holder&) const = default;
  };
  std::vector<holder> open;
  for (const slot output : code.ops[load].out) open.push_back({load + 1, output, stored::always});
  stored found = stored::never;
  for (std::set<holder> seen; !open.empty();) {
    const holder held = open.back();
    open.pop_back();
    if (held.before == code.ops.size() || !seen.insert(held).second) continue;
    const op& next = code.ops[held.before];
    if (next.is == role::atomic) continue;
    const bool is_guarded = next.guard != no_slot, ends_block = next.is == role::branch || next.is == role::leave;
    const stored here =
        is_guarded || ends_block || next.undefined_flow == flow::selects ? stored::on_a_condition : held.if_stored;
    if (next.is == role::store) {
      // The first input is the address.
      if (!next.may_spill && std::count(next.in.begin() + 1, next.in.end(), held.value) != 0)
        found = std::max(found, here);
    } else if (next.is != role::load && std::ranges::count(next.in, held.value) != 0) {
      for (const slot output : next.out) open.push_back({held.before + 1, output, here});
    }
    for (const std::uint32_t target : next.targets) open.push_back({target, held.value, here});
    if (is_guarded || (!ends_block && std::ranges::count(next.out, held.value) == 0))
      open.push_back({held.before + 1, held.value, ends_block ? here : held.if_stored});
  }
  return found;
}

}  // namespace lockstep::detail::ptx
