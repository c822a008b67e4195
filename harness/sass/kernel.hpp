// Machine code as it was read, from a binary or from a listing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace lockstep::detail::sass {

inline constexpr std::uint32_t instruction_bytes = 16;

// Bits 105 to 125 of an instruction: stall count, yield, scoreboards and register reuse. The layout is from Jia and
// others, "Dissecting the NVIDIA Volta GPU Architecture via Microbenchmarking" (2018).
inline constexpr int control_shift = 105 - 64;
inline constexpr std::uint64_t control_mask = ((std::uint64_t{1} << 21) - 1) << control_shift;

struct instruction {
  std::string text;  // such as "@P0 BRA 0x190"
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::uint32_t address = 0;
  std::int32_t reference = -1;  // in kernel::references
  std::int32_t file = -1;       // in kernel::files
  std::uint32_t line = 0;

  std::uint32_t control() const { return static_cast<std::uint32_t>((high & control_mask) >> control_shift); }
};

// Whether it calls a function that is not part of its kernel's own code.
inline bool is_call_out(const instruction& one) { return one.text.find("CALL.ABS") != std::string::npos; }

// Something outside the code that an instruction depends on: a constant, a variable, a string or a function.
struct reference {
  std::string name;
  std::uint64_t digest = 0;     // of its initial contents
  bool names_the_slot = false;  // the name identifies the constant-bank offset, and replaces it in comparisons

  bool operator==(const reference&) const = default;
};

struct resources {
  std::int64_t registers = 0;
  std::int64_t shared_bytes = 0;  // static, without the driver's share
  std::int64_t local_bytes = 0;   // for each thread, with its stack

  bool operator==(const resources&) const = default;
};

struct spills {
  std::int64_t stored_bytes = 0;
  std::int64_t loaded_bytes = 0;
};

// A kernel, or a device function that was compiled separately.
struct kernel {
  std::string symbol;
  std::string name;          // demangled
  std::string architecture;  // such as "sm_90a"
  bool is_entry = true;
  std::vector<instruction> code;

  // A listing may lack any of the rest.
  std::optional<resources> usage;
  std::optional<spills> spilled;
  std::optional<int> launch_bound;
  // What the driver is told about launching it, as numbers. The keys are in words, such as "cluster size".
  std::optional<std::map<std::string, std::vector<std::uint32_t>>> launch_attributes;
  bool has_data = false;  // whether `references` is filled in
  std::vector<reference> references;
  // What it uses from another cubin, by name: a digest of the contents, if the same file holds that cubin.
  std::map<std::string, std::optional<std::uint64_t>> external_data;
  std::vector<std::string> files;
  std::map<std::uint32_t, std::vector<std::uint32_t>> jump_tables;  // by the address of the indirect branch
};

// Code that gets no grade: PTX or LTO IR that the file does not also hold as machine code, or an embedded cubin that is
// too old to disassemble.
struct uncompiled_code {
  std::string target;                   // such as "compute_90" or "lto_90"
  std::string name;                     // of the kernel; empty where the code cannot be told apart by kernel
  std::optional<std::uint64_t> digest;  // none if a listing leaves the code out

  auto operator<=>(const uncompiled_code&) const = default;
};

struct binary {
  std::string name;
  std::vector<kernel> kernels;  // of every architecture
  std::set<uncompiled_code> uncompiled;
};

}  // namespace lockstep::detail::sass
