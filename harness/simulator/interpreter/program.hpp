// Modules linked into a program, and its kernels with all the code that they reach.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "interpreter/code.hpp"

namespace lockstep::detail::ptx {

class program {
 public:
  using allocator = std::byte* (*)(const variable& declared);

  // The allocator returns zeroed memory.
  explicit program(allocator allocate) : allocate_(allocate) {}

  void add(std::unique_ptr<module> added) { modules_.push_back(std::move(added)); }

  // The definition that a name in `from` refers to, or with a null `from` any definition. Null if there is none.
  [[nodiscard]] const function* find_function(const module* from, std::string_view name) const;
  [[nodiscard]] std::pair<const module*, const variable*> find_variable(const module* from,
                                                                        std::string_view name) const;

  // Of a global or constant variable, which is allocated and initialised on first use.
  std::byte* address_of(const module& home, const variable& declared);

  std::uint64_t address_of(const function& callee);
  [[nodiscard]] const function* function_at(std::uint64_t address) const;

  // Those whose address a variable or an instruction has taken so far.
  [[nodiscard]] const std::vector<const function*>& indirect_callees() const { return indirect_callees_; }

 private:
  std::uint64_t value_of(const module& home, const operand& initialiser, type element);

  allocator allocate_;
  std::vector<std::unique_ptr<module>> modules_;
  std::unordered_map<const variable*, std::byte*> addresses_;
  std::vector<const function*> indirect_callees_;
};

// One function as one chain of calls reaches it. Its registers and local memory lie at the same place for every lane,
// so a lane needs no stack of its own, and an instruction in a frame has one call chain to report.
struct call_frame {
  const routine* code = nullptr;
  const call_frame* caller = nullptr;
  const signature* call = nullptr;  // in the caller's local memory
  std::uint32_t call_index = 0, depth = 0;
  std::size_t first_register = 0, first_local = 0;
  std::uint64_t first_site = 0;
  mutable std::map<std::pair<std::uint32_t, const function*>, const call_frame*> callees;
};

struct shared_variable {
  std::string_view name;  // empty for the dynamic memory
  byte_range place;
};

// Cooperative groups keep the state of tiles larger than a warp in memory that the driver reserves beside the block's.
inline const variable reserved_shared_memory{
    .name = "reserved by the driver", .space = state_space::shared, .bytes = 1024};
inline constexpr std::uint32_t reserved_shared_offset = 232 << 10;

// Shared variables have other addresses in each kernel, so each kernel has its own decoding of what it calls.
class kernel {
 public:
  kernel(program& home, const function& entry);

  program& home;
  const function& entry;
  std::string name;
  std::vector<byte_range> parameters;
  std::size_t parameter_bytes = 0;
  std::vector<shared_variable> shared;  // the first is the dynamic memory, which lies after all the others
  std::size_t static_shared_bytes = 0;
  bool uses_reserved_memory = false, has_atomics = false, has_cluster_barrier = false;

  [[nodiscard]] bool is_of_cub_or_thrust() const { return name.starts_with("cub::") || name.starts_with("thrust::"); }

  const call_frame& root();
  const call_frame& frame_of_call(const call_frame& caller, std::uint32_t index, const signature& call,
                                  const function& callee);
  [[nodiscard]] std::uint32_t shared_address(const variable& declared) const;

 private:
  const routine& routine_of(const function& source);
  void lay_out_shared_memory();

  std::unordered_map<const variable*, std::uint32_t> shared_numbers_;
  std::unordered_map<const function*, routine> routines_;
  const call_frame* root_ = nullptr;
};

routine decode(kernel& owner, const function& source);

// The bits of a literal, for an instruction or a variable of this type.
std::uint64_t literal_bits(const operand& literal, type as);

}  // namespace lockstep::detail::ptx
