// A key's code is an unsigned number that orders as the key does, and from which the key can be had again. So -0 has
// its own, next to that of +0.
#pragma once

#include <type_traits>

#include <lockstep/sort/digits.cuh>

namespace lockstep::detail {

template <class Code, bool IsFloat>
struct key_coder {
  using code = Code;
  static constexpr bool is_float = IsFloat;
  Code flipped = 0;
  Code if_negative = 0;

  [[nodiscard]] __device__ Code encode(Code raw) const { return fold(raw) ^ flipped; }
  [[nodiscard]] __device__ Code decode(Code given) const { return fold(given ^ flipped); }

 private:
  [[nodiscard]] __device__ Code fold(Code bits) const {
    const auto sign = static_cast<Code>(static_cast<std::make_signed_t<Code>>(bits) >> (8 * sizeof(Code) - 1));
    return IsFloat ? bits ^ (sign & if_negative) : bits;
  }
};

template <class Bits>
key_coder<Bits, false> coder_for(integer_map<Bits> map) {
  return {map.flipped};
}

template <class Bits>
key_coder<Bits, true> coder_for(float_map<Bits, false> map) {
  return {map.flipped ^ map.sign, map.sign - 1};
}

// With all their bits, and NaNs in their own order, such keys can be had again from their codes.
template <class Job>
concept has_codes = !Job::has_values && (Job::key_bytes == 4 || Job::key_bytes == 8) &&
                    requires(Job job) { coder_for(job.digits.map); };

}  // namespace lockstep::detail
