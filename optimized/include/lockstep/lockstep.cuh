// The whole library. Each primitive's own header compiles faster.
#pragma once

#include <lockstep/reduce.cuh>
#include <lockstep/simt.cuh>
#include <lockstep/sort.cuh>
