// Data whose sum can be checked for equality, whatever the order of the additions.
#include <lockstep/harness/workloads.hpp>
#include <lockstep/reference/reduce.hpp>

#include <fmt/core.h>

#include <complex>
#include <cstring>
#include <map>
#include <span>

#include "common/sums/oracles.hpp"
#include "common/sums/sums.hpp"
#include "common/untimed.hpp"

namespace lockstep::experiments {
namespace {

using byte_string = std::vector<unsigned char>;

// Integers wrap, so they can be any bits. Floats are small whole numbers, never 0, so that a lost item shows. Their
// signs are random, so a sum of 2^28 of them has a deviation below 2^17, far from the 2^24 at which a float rounds.
template <class Part>
void fill(Part* parts, std::size_t count, std::uint64_t seed, cudaStream_t stream) {
  if constexpr (std::floating_point<Part>) {
    harness::fill_whole_numbers(parts, count, sizeof(Part) == 4 ? 8 : 1U << 24, seed, stream);
  } else {
    harness::fill_random_bits(parts, count * sizeof(Part), seed, stream);
  }
}

// Fills the input with items made of `Parts` numbers each, and returns the bytes of their sum.
template <class Part, std::size_t Parts = 1>
byte_string fill_and_add(harness::workspace& memory, void* input, std::int64_t items, std::uint64_t seed) {
  auto* parts = static_cast<Part*>(input);
  const std::size_t count = items * Parts;
  fill(parts, count, count + seed, memory.stream());
  const std::vector<Part> terms =
      items <= most_items_on_host ? memory.download(parts, count) : column_sums<Part>(memory, parts, count);

  using item = std::conditional_t<Parts == 1, Part, std::complex<float>>;
  const std::span as_items(reinterpret_cast<const item*>(terms.data()), terms.size() / Parts);
  const auto sum = static_cast<item>(reference::reduce(as_items, std::plus<>{}, item{}));
  byte_string bytes(sizeof(sum));
  std::memcpy(bytes.data(), &sum, sizeof(sum));
  return bytes;
}

struct item_type {
  std::size_t size;
  byte_string (*fill_and_add)(harness::workspace&, void*, std::int64_t, std::uint64_t);
};

// A signed sum that wraps has the bits of the unsigned one.
const item_type& item_type_named(const std::string& name) {
  static const std::map<std::string, item_type> types{
      {"I8", {1, fill_and_add<std::uint8_t>}},   {"I16", {2, fill_and_add<std::uint16_t>}},
      {"I32", {4, fill_and_add<std::uint32_t>}}, {"I64", {8, fill_and_add<std::uint64_t>}},
      {"I128", {16, fill_and_add<__uint128_t>}}, {"F32", {4, fill_and_add<float>}},
      {"F64", {8, fill_and_add<double>}},        {"C32", {8, fill_and_add<float, 2>}},
  };
  return types.at(name);
}

std::string hexadecimal(const byte_string& little_endian) {
  std::string digits;
  for (const unsigned char byte : little_endian) digits.insert(0, fmt::format("{:02x}", byte));
  return "0x" + digits;
}

}  // namespace

bool is_always_built(const std::string& type) { return type == "I32" || type == "F64"; }

harness::work sum_problem::work() const { return {.items = items, .bytes = items * item_type_named(type).size}; }

harness::trial set_up_sum(harness::workspace& memory, sum_problem& problem) {
  const item_type& type = item_type_named(problem.type);
  void* input = memory.bytes("input", problem.items * type.size);
  auto* output = memory.buffer<unsigned char>("output", type.size);
  problem.input = input;
  problem.output = output;
  if (problem.wide_count) {
    problem.device_count = memory.upload("count", problem.items);
  } else {
    problem.device_count = memory.upload("count", static_cast<std::int32_t>(problem.items));
  }
  const byte_string expected = type.fill_and_add(memory, input, problem.items, problem.seed);

  const auto reset = [=](cudaStream_t stream) { poison(output, expected[0] ^ 0x5a, expected.size(), stream); };
  const auto check = [=, &memory]() -> std::optional<std::string> {
    const byte_string got = memory.download(output, expected.size());
    if (got == expected) return std::nullopt;
    return fmt::format("its bits are {}, not {}", hexadecimal(got), hexadecimal(expected));
  };
  return {.reset = reset, .check = check};
}

}  // namespace lockstep::experiments
