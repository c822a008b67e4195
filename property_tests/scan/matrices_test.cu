// An operator that does not commute: the product of matrices, modulo 2^32.
#include <Eigen/Core>

#include "scan/trial.cuh"

namespace lockstep::testing {
namespace {

using matrix = Eigen::Matrix<std::uint32_t, 2, 2>;

struct multiply {
  __host__ __device__ matrix operator()(const matrix& a, const matrix& b) const { return a.lazyProduct(b); }
};

// An odd determinant keeps a long product from becoming zero, which would hide its order.
std::vector<matrix> draw_matrices(std::int64_t n) {
  random_bits random = random_bits::drawn();
  return make_items(n, [&] {
    auto drawn = any_bits<matrix>(random);
    drawn(0, 0) |= 1, drawn(1, 1) |= 1, drawn(0, 1) &= ~1U;
    return drawn;
  });
}

PROPERTY(inclusive_scan, of_matrices) {
  check_scan<matrix>(
      draw_scan_size<sizeof(matrix)>(), draw_matrices,
      [](auto input, auto output, auto n, const auto& options) {
        return lockstep::inclusive_scan(input, output, n, multiply{}, options);
      },
      [](auto items, auto output) { reference::inclusive_scan(items, output, multiply{}); });
}

PROPERTY(exclusive_scan, of_matrices_in_tiny_tiles) {
  const matrix init = draw_matrices(1).front();
  check_scan<matrix>(
      draw_scan_size<sizeof(matrix), tiny_scan>(), draw_matrices,
      [&](auto input, auto output, auto n, const auto& options) {
        return lockstep::exclusive_scan(input, output, n, multiply{}, init, options, tune<tiny_scan>);
      },
      [&](auto items, auto output) { reference::exclusive_scan(items, output, multiply{}, init); });
}

PROPERTY(reduce_by_key, of_matrices) {
  constexpr select_policy policy{.threads = 64, .items = 2};
  const std::int64_t n = draw_scan_size<sizeof(matrix), policy>();
  mirrored<std::int16_t> keys(draw_runs<std::int16_t>(n)), firsts(n);
  mirrored<matrix> values(draw_matrices(n)), products(n);
  const buffer<std::size_t> runs;
  check(lockstep::reduce_by_key(keys.device(), firsts.device(), values.device(), products.device(), runs.data(), n,
                                multiply{}, tune<policy>));
  REQUIRE(runs.value() ==
          reference::reduce_by_key(keys.host(n), firsts.host(n), values.host(n), products.host(n), multiply{}));
  firsts.require_same();
  products.require_same();
}

}  // namespace
}  // namespace lockstep::testing
