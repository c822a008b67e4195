#include "kernels.cuh"

template struct lockstep_torch::kernels<float>;
