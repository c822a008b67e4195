// Onesweep's upfront histogram: counts the digits of all passes in one read of the keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/common/block.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/onesweep/job.cuh>

namespace lockstep::detail {

template <class Stored, int Count>
struct packs_of {
  pack<Stored> each[Count];

  __device__ Stored operator[](int i) const { return each[i / pack<Stored>::size][i % pack<Stored>::size]; }
};

// Distributes keys [first, first + size) over the block in no particular order, and calls visit(keys, their number as
// an integral_constant).
template <int Threads, class Stored, class Source, class Visit>
__device__ void for_each_key(Source source, std::int64_t first, int size, Visit visit) {
  const int thread = static_cast<int>(threadIdx.x);
  if constexpr (std::is_pointer_v<Source> && sizeof(Stored) == alignof(Stored)) {
    constexpr int per_pack = pack<Stored>::size, loads = sizeof(Stored) < 4 ? 2 : 4;
    const Stored* keys = source + first;
    const vector_span span(keys, size);
    // Read from the end backwards, so that the keys which the first pass needs first are still in L2.
    const auto* vectors = reinterpret_cast<const uint4*>(keys + span.head) + span.vectors;
    int i = thread;
#pragma unroll 1
    for (; i + (loads - 1) * Threads < span.vectors; i += loads * Threads) {
      packs_of<Stored, loads> loaded;
#pragma unroll
      for (int k = 0; k < loads; ++k) loaded.each[k] = {vectors[-1 - i - k * Threads]};
      visit(loaded, std::integral_constant<int, loads * per_pack>{});
    }
#pragma unroll 1
    for (; i < span.vectors; i += Threads)
      visit(pack<Stored>{vectors[-1 - i]}, std::integral_constant<int, per_pack>{});
    if (const int leftover = span.leftover_item(thread); leftover < size)
      visit(keys + leftover, std::integral_constant<int, 1>{});
  } else {
    for (int i = thread; i < size; i += Threads) {
      const Stored key = source[first + i];
      visit(&key, std::integral_constant<int, 1>{});
    }
  }
}

// The same, but it calls visit(i, key first + i), and a warp's lanes have consecutive keys.
template <int Threads, class Stored, class Source, class Visit>
__device__ void for_each_indexed_key(Source source, std::int64_t first, int size, Visit visit) {
  constexpr int batch = 64 / sizeof(Stored);
#pragma unroll 1
  for (auto i = static_cast<int>(threadIdx.x); i < size; i += batch * Threads) {
    Stored keys[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) keys[k] = source[first + smaller(i + k * Threads, size - 1)];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (i + k * Threads < size) visit(i + k * Threads, keys[k]);
    }
  }
}

// Counts `size` input keys, and calls found(pass, digit, count) for each count that is not zero. For pass 0, thread d
// reports digit d. It calls when_read(seen_bits) once, after it has read all the keys. With `SavesDigits` there is one
// pass, and it writes each key's digit to shape.saved_digits. The counters overlay shared memory from
// sort_shared::ranking on. It ends with a barrier.
template <int Threads, bool SavesDigits = false, class Job, class WhenRead, class Found>
__device__ void count_digits(Job& job, std::int64_t first, int size, const sort_shape& shape, WhenRead when_read,
                             Found found) {
  using shared_type = sort_shared<Threads, Job::max_passes>;
  using stored = typename Job::digits_type::stored;
  auto* counters = reinterpret_cast<std::uint32_t*>(&simt::shared<shared_type>().ranking);
  const auto available =
      static_cast<int>((shape.shared_bytes - offsetof(shared_type, ranking)) / sizeof(std::uint32_t));
  const int thread = static_cast<int>(threadIdx.x), all_passes = job.range.passes();

  seen_bits seen{};
  if (all_passes == 0) {
    when_read(seen);
    __syncthreads();
  }
  for (int first_pass = 0; first_pass < all_passes; first_pass += available / digit_values) {
    const int passes = smaller(all_passes - first_pass, available / digit_values), bins = passes * digit_values;

    // Counters are replicated up to once for each lane, which removes bank conflicts. The copies must fit, and there
    // must be enough keys to pay for clearing them.
    int copies = 1;
    while (copies < 32 && 2 * copies * bins <= available && copies * 8 * digit_values <= size) copies *= 2;
    for (int i = thread; i < bins * copies; i += Threads) counters[i] = 0;
    __syncthreads();

    std::uint32_t* mine = counters + (warp::lane() & (copies - 1));
    if constexpr (SavesDigits) {
      const digit_window window = job.range.window(0);
      std::uint8_t* saved = shape.saved_digits + first;
      for_each_indexed_key<Threads, stored>(job.keys.input, first, size, [&](int i, stored key) {
        const unsigned digit = job.digits.digit(key, window);
        seen.add(key.unit[0]);
        atomicAdd(mine + digit * copies, 1U);
        saved[i] = static_cast<std::uint8_t>(digit);
      });
    } else {
      const unsigned stride = copies * sizeof(std::uint32_t);
      for_each_key<Threads, stored>(job.keys.input, first, size, [&](const auto& keys, auto count) {
        if constexpr (Job::may_pack_values) {
#pragma unroll
          for (int i = 0; i < count.value; ++i) seen.add(keys[i].unit[0]);
        }
#pragma unroll 1
        for (int pass = 0; pass < passes; ++pass) {
          const digit_window window = job.range.window(first_pass + pass);
          auto* row = reinterpret_cast<unsigned char*>(mine + pass * digit_values * copies);
#pragma unroll
          for (int i = 0; i < count.value; ++i) {
            atomicAdd(reinterpret_cast<std::uint32_t*>(row + job.digits.digit(keys[i], window) * stride), 1U);
          }
        }
      });
    }
    if (first_pass + passes == all_passes) when_read(seen);
    __syncthreads();

    for (int bin = thread; bin < bins; bin += Threads) {
      std::uint32_t sum = 0;
      for (int copy = 0; copy < copies; ++copy) sum += counters[bin * copies + ((copy + bin) & (copies - 1))];
      if (sum != 0) found(first_pass + bin / digit_values, bin % digit_values, sum);
    }
    __syncthreads();
  }
}

}  // namespace lockstep::detail
