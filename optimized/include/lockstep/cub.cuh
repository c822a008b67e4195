// CUB's device-wide classes, with its signatures and results, in namespace lockstep_cub. Each class's own header
// compiles faster. docs/cub.md lists what differs.
#pragma once

#include <lockstep/cub/device_histogram.cuh>
#include <lockstep/cub/device_partition.cuh>
#include <lockstep/cub/device_radix_sort.cuh>
#include <lockstep/cub/device_reduce.cuh>
#include <lockstep/cub/device_run_length_encode.cuh>
#include <lockstep/cub/device_scan.cuh>
#include <lockstep/cub/device_segmented_radix_sort.cuh>
#include <lockstep/cub/device_segmented_reduce.cuh>
#include <lockstep/cub/device_segmented_sort.cuh>
#include <lockstep/cub/device_select.cuh>
#include <lockstep/cub/device_topk.cuh>
#include <lockstep/cub/device_transform.cuh>
