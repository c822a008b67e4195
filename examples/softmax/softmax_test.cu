// Both kernels against the host's softmax, on rows of any length that may start with masked items.
#include <lockstep/testing.hpp>

#include "reference.hpp"
#include "softmax.cuh"

using namespace lockstep::testing;

void require_softmax(void (*kernel)(const float*, float*, int)) {
  const int rows = static_cast<int>(draw("rows", 1, 3));
  const int columns = static_cast<int>(draw_size("columns", 1, 3 * BLOCK, {32, BLOCK}));
  const int masked = static_cast<int>(draw("masked", 0, columns - 1));
  std::vector<float> x = draw_uniform<float>("x", rows * columns, -10, 10);
  std::fill_n(x.begin(), masked, -INFINITY);

  const buffer<float> input(x), output(x.size());
  kernel<<<rows, BLOCK>>>(input.data(), output.data(), columns);
  require_close(output.download(), softmax_on_host(x, columns), {.relative = 1e-5});
}

PROPERTY(softmax, three_pass) { require_softmax(softmax_three_pass); }
PROPERTY(softmax, online) { require_softmax(softmax_online); }
