// Compiled, never run: one of each kernel, for each supported architecture and libcu++, with warnings as errors.
#include <lockstep/lockstep.cuh>

namespace ls = lockstep;

bool one_of_each(const float* floats, double* doubles, float* result, int* integers, short* shorts) {
  return ls::sum(integers, integers + 1, ls::deferred{integers + 2}).ok() &&
         ls::sum(floats, result, 1, ls::determinism::gpu_to_gpu).ok() &&
         ls::sum(doubles, doubles + 1, 1, ls::determinism::gpu_to_gpu).ok() &&
         ls::arg_max(floats, result, integers, 1).ok() && ls::argsort(floats, integers, 1).ok() &&
         ls::top_k(floats, result, integers, ls::segments{integers, 1, 1}, 1).ok() &&
         ls::sort_keys(shorts, shorts, 1).ok() && ls::inclusive_sum(floats, result, 1).ok() &&
         ls::unique(doubles, doubles, integers, 1).ok() &&
         ls::transform(floats, doubles, 1, cuda::std::negate<>{}).ok();
}

#ifdef LOCKSTEP_FULL
bool one_of_the_rest(const float* floats, const double* doubles, float* result, int* integers) {
  return ls::top_k(floats, result, integers, 1, 1).ok() && ls::argsort(doubles, integers, 1).ok() &&
         ls::sum(floats, result, ls::segments{integers, 1, 1}).ok() &&
         ls::inclusive_sum(floats, result, ls::segments{integers, 1, 1}).ok() &&
         ls::run_length_encode(floats, result, integers, integers + 1, 1).ok() &&
         ls::histogram(floats, integers, 1, ls::even_bins{1, 0.0F, 1.0F}).ok();
}
#endif
