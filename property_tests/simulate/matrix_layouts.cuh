// Records the forms that write_matrix_forms.py lists. Their sums are exact, but for those of doubles.
#pragma once

#include "recording.cuh"

enum class item { s4, u4, s8, u8, s32, e4m3, e5m2, f16, bf16, tf32, f32, f64 };

constexpr int matrix_words = 1024, tile_words = 128;

__global__ void run_matrix_form(int form, const std::uint32_t* a, const std::uint32_t* b, const std::uint32_t* c,
                                std::uint32_t* d) {
  __shared__ __align__(16) std::uint32_t tile[tile_words];
  copy_words(tile, a, tile_words);
  __syncwarp();
  const unsigned own = 16 * threadIdx.x, row = shared_address(tile + 4 * ((threadIdx.x * 13 + 5) % 32));
  switch (form) {
#define FORM(number, name, left, right, sums, code)                                                             \
  case number:                                                                                                  \
    asm volatile(code ::"l"(a), "l"(b), "l"(c), "l"(d), "l"(a + own), "l"(b + own), "l"(c + own), "l"(d + own), \
                 "r"(row)                                                                                       \
                 : "memory");                                                                                   \
    break;
#include "matrix_forms.inc"
#undef FORM
  }
  __syncwarp();
  copy_words(d + matrix_words, tile, tile_words);
}

// Packed numbers of either sign from 1 to 3.5, with two bits of fraction.
inline std::uint32_t small_floats(std::mt19937& random, int width, int exponent_bits) {
  std::uint64_t packed = 0;
  for (int done = 0; done < 32; done += width) {
    const std::uint32_t sign = random() % 2, magnitude = (((1U << (exponent_bits - 1)) - 1) << 2) + random() % 8;
    packed = packed << width | sign << (width - 1) | magnitude << (width - 3 - exponent_bits);
  }
  return static_cast<std::uint32_t>(packed);
}

inline words random_matrix(std::mt19937& random, item kind, bool is_coarse) {
  words made = random_words(random, matrix_words);
  for (std::size_t i = 0; i < made.size(); ++i) {
    std::uint32_t& bits = made[i];
    if (kind == item::s32 && i % 3 == 0) bits = 0x80000000 + bits % 1024 - 512;  // sums that overflow
    if (kind == item::e4m3) bits = small_floats(random, 8, 4);
    if (kind == item::e5m2) bits = small_floats(random, 8, 5) & (is_coarse ? 0xfefefefe : ~0U);
    if (kind == item::f16) bits = small_floats(random, 16, 5) & (is_coarse ? 0xfe00fe00 : ~0U);
    if (kind == item::bf16) bits = small_floats(random, 16, 8);
    if (kind == item::tf32) bits = small_floats(random, 32, 8) | bits % 0x2000;  // with bits that do not count
    if (kind == item::f32) bits = small_floats(random, 32, 8);
    if (kind == item::f64 && i % 2 == 1) bits = small_floats(random, 32, 11) | bits % 0x40000;
  }
  return made;
}

inline void record_matrix_form(int form, const std::string& name, item left, item right, item sums) {
  std::mt19937 random = generator_for(name);
  const bool is_coarse = sums == item::f16;
  const device_words a(random_matrix(random, left, is_coarse)), b(random_matrix(random, right, is_coarse));
  const device_words c(random_matrix(random, sums, is_coarse)), d(words(matrix_words + tile_words));
  run_matrix_form<<<1, 32>>>(form, a.data, b.data, c.data, d.data);
  record(name, d);
}

inline void record_matrices() {
#define FORM(number, name, left, right, sums, code) \
  record_matrix_form(number, name, item::left, item::right, item::sums);
#include "matrix_forms.inc"
#undef FORM
}
