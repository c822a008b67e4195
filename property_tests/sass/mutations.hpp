// Edits of a kernel's text. They know nothing of the grader's table of opcodes: no operand is wider than four aligned
// registers, so they treat such a group as one.
#pragma once

#include <functional>

#include "samples.hpp"

namespace lockstep::testing {

// Replaces each register, such as "UR" and 4, with the number that `replace` gives.
std::string with_registers(std::string_view text, const std::function<int(std::string_view file, int number)>& replace);

// Permutes the groups of registers, the predicates and the barriers. Every register that may move does.
sass::kernel with_registers_renamed(sass::kernel function, std::uint64_t seed);

// Exchanges two instructions, and leaves the addresses.
void exchange(sass::kernel& function, std::size_t first, std::size_t second);

// The instructions that are arithmetic, as is the next one, to which nothing jumps.
std::vector<std::size_t> arithmetic_neighbours(const sass::kernel& function);

// Whether two instructions have no group of registers and no predicate in common, and differ in more than registers.
bool are_unrelated(const sass::instruction& one, const sass::instruction& other);

}  // namespace lockstep::testing
