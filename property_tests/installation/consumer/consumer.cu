// Calls both libraries in a way that needs no GPU: a negative count is refused first.
#include <lockstep/lockstep.cuh>
#include <lockstep/reference/reduce.hpp>

#include <span>

int main() {
  int items[] = {1, 2, 3};
  int sum = 0;
  const bool refused = lockstep::sum(&items[0], &sum, -1).code() == cudaErrorInvalidValue;
  return refused && lockstep::reference::sum(std::span(items)) == 6 ? 0 : 1;
}
