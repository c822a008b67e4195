// What differs between two kernels, for a person to read. None of it bears on the grade.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

// From the least difference to the greatest.
enum class difference { none, control_bits, registers, instruction };

struct code_line {
  const instruction* source = nullptr;  // null for a label, and where the side has no line
  std::string text;                     // empty where the side has no line
};

struct aligned_line {
  code_line ref, cmp;
  difference differs = difference::none;
};

struct opcode_count {
  std::string opcode;
  int ref = 0, cmp = 0;
};

struct loop_difference {
  std::string label;
  std::string source;  // "file:line" of its head, if known
  int depth = 1;
  std::optional<int> ref_instructions, cmp_instructions;  // nothing where the side has no such loop
  difference differs = difference::none;
};

// It points into the two kernels.
struct differences {
  std::vector<aligned_line> lines;    // the whole of both; a label has the same name on both sides
  std::vector<opcode_count> opcodes;  // those whose counts differ, the greatest change first
  std::vector<loop_difference> loops;
};

differences differences_between(const kernel& ref, const kernel& cmp);

// "file:line", without the folder, or nothing.
std::string source_of(const kernel& function, const instruction& one);

}  // namespace lockstep::detail::sass
