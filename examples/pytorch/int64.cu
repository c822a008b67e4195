#include "kernels.cuh"

template struct lockstep_torch::kernels<std::int64_t>;
