// Makes the same calls through lockstep_cub and, where the build has it, through CUB. Both must give the reference's
// bits, and so each other's.
#pragma once

#include <cstdint>

#include <lockstep/cub.cuh>
#include <lockstep/testing.hpp>

#ifdef LOCKSTEP_BESIDE_CUB
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_topk.cuh>
#include <cub/device/device_transform.cuh>
#endif

#include "drop_in/forms.hpp"

// A namespace cannot be a template argument.
#define LOCKSTEP_LIBRARY(name, space)                                 \
  struct name {                                                       \
    using DeviceHistogram = space::DeviceHistogram;                   \
    using DeviceRunLengthEncode = space::DeviceRunLengthEncode;       \
    using DeviceSegmentedReduce = space::DeviceSegmentedReduce;       \
    using DevicePartition = space::DevicePartition;                   \
    using DeviceRadixSort = space::DeviceRadixSort;                   \
    using DeviceReduce = space::DeviceReduce;                         \
    using DeviceScan = space::DeviceScan;                             \
    using DeviceSegmentedRadixSort = space::DeviceSegmentedRadixSort; \
    using DeviceSegmentedSort = space::DeviceSegmentedSort;           \
    using DeviceTopK = space::DeviceTopK;                             \
    using DeviceSelect = space::DeviceSelect;                         \
    using DeviceTransform = space::DeviceTransform;                   \
    template <class T>                                                \
    using DoubleBuffer = space::DoubleBuffer<T>;                      \
    template <class T>                                                \
    using FutureValue = space::FutureValue<T>;                        \
    template <class T>                                                \
    using KeyValuePair = space::KeyValuePair<int, T>;                 \
  }

// These use the `Cub` and the `form` of the test that they stand in.
#define CALL(function, ...) form.by_default([&](auto&... storage) { return Cub::function(storage..., __VA_ARGS__); })
#define CALL_ON_STREAM(function, ...) \
  form.on_stream([&](cudaStream_t stream, auto&... storage) { return Cub::function(storage..., __VA_ARGS__, stream); })

namespace lockstep::testing {

LOCKSTEP_LIBRARY(ours, lockstep_cub);
#ifdef LOCKSTEP_BESIDE_CUB
LOCKSTEP_LIBRARY(theirs, ::cub);
#endif

// Calls test(a library, a form).
template <class Test>
void through_each(std::int64_t n, Test test) {
  in_each_form("lockstep_cub", n, [&](const cub_form& form) { test(ours{}, form); });
#ifdef LOCKSTEP_BESIDE_CUB
  if (!is_simulated()) in_each_form("CUB", n, [&](const cub_form& form) { test(theirs{}, form); });
#endif
}

struct is_odd {
  __host__ __device__ bool operator()(int x) const { return x % 2 != 0; }
};

}  // namespace lockstep::testing
