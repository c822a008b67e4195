// The transforms under abuse.
#include <lockstep/reference/transform.hpp>
#include <lockstep/transform.cuh>

#include "abuse/operation.hpp"

namespace lockstep::abuse {
namespace {

using item = std::uint16_t;

struct triad {
  __host__ __device__ item operator()(item x, item y) const { return static_cast<item>(3 * x + y); }
};

template <transform_variant Variant>
status apply(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::transform(cuda::std::tuple(a.input.column<item>(0), a.input.column<item>(1)),
                               a.output.column<item>(), n, triad{}, options, tune<transform_policy{Variant}>);
  });
}

void solve(const arguments& a) {
  reference::transform(std::tuple(a.from<item>(0), a.from<item>(1)), a.to<item>(), triad{});
}

}  // namespace

std::vector<operation> transforms() {
  return {{"transform of u16",
           2,
           2,
           1,
           true,
           solve,
           {{"default", apply<transform_variant::automatic>},
            {"prefetch", apply<transform_variant::prefetch>},
            {"vectorised", apply<transform_variant::vectorised>},
            {"bulk copy", apply<transform_variant::bulk_copy>}}}};
}

}  // namespace lockstep::abuse
