// The whole library. Each primitive's own header compiles faster.
#pragma once

#include <lockstep/by_key.cuh>
#include <lockstep/histogram.cuh>
#include <lockstep/reduce.cuh>
#include <lockstep/scan.cuh>
#include <lockstep/select.cuh>
#include <lockstep/simt.cuh>
#include <lockstep/sort.cuh>
#include <lockstep/top_k.cuh>
#include <lockstep/transform.cuh>
