#include "interpreter/program.hpp"

#include <cstring>
#include <unordered_set>

#include "device/symbols.hpp"
#include "interpreter/addresses.hpp"
#include "interpreter/source_lines.hpp"

namespace lockstep::detail::ptx {
namespace {

constexpr std::uint64_t first_function_address = 0x1000;

std::size_t rounded_up(std::size_t bytes, std::size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

// Finds the shared variables, the atomics and the cluster barriers of a kernel and of all that it may call.
class shared_search {
 public:
  shared_search(program& home, const function& entry) : home_(home) {
    reach(&entry);
    for (std::size_t next = 0; next < functions_.size(); ++next) {
      const function& each = *functions_[next];
      for (const variable& declared : each.body().variables) note(declared);
      for (const statement& written : each.body().statements) {
        calls_indirectly_ |= written.opcode.starts_with("call") && !names_callee(written);
        has_atomics |= written.opcode.starts_with("atom") || written.opcode.starts_with("red.");
        has_cluster_barrier |= written.opcode.starts_with("barrier.cluster");
        for (const operand& used : written.operands) visit(*each.home, used);
      }
      if (!calls_indirectly_) continue;
      for (const function* callee : home_.indirect_callees()) reach(callee);
    }
  }

  std::vector<const variable*> found;
  bool has_atomics = false, has_cluster_barrier = false;

 private:
  static bool names_callee(const statement& call) {
    return std::ranges::none_of(call.operands, [](const operand& each) { return each.name.starts_with('%'); });
  }

  void reach(const function* callee) {
    if (callee != nullptr && seen_.insert(callee).second) functions_.push_back(callee);
  }

  void note(const variable& declared) {
    if (declared.space == state_space::shared && seen_.insert(&declared).second) found.push_back(&declared);
  }

  void visit(const module& from, const operand& used) {
    for (const operand& part : used.parts) visit(from, part);
    if (used.name == "%reserved_smem_offset_1") note(reserved_shared_memory);
    if (used.name.empty() || used.name.starts_with('%')) return;
    if (const function* callee = home_.find_function(&from, used.name); callee != nullptr && !callee->is_entry)
      reach(callee);
    const auto [owner, declared] = home_.find_variable(&from, used.name);
    if (declared == nullptr) return;
    note(*declared);
    // This makes the functions in a table of virtual functions known.
    if (!declared->initialisers.empty()) home_.address_of(*owner, *declared);
  }

  program& home_;
  std::vector<const function*> functions_;
  std::unordered_set<const void*> seen_;
  bool calls_indirectly_ = false;
};

}  // namespace

std::uint64_t literal_bits(const operand& literal, type as) {
  if (literal.is == operand::form::real && as.width == 32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(literal.bits)));
  }
  if (literal.is == operand::form::single && as == f64) {
    return std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(static_cast<std::uint32_t>(literal.bits))});
  }
  return as == pred ? literal.bits != 0 : literal.bits;
}

const function* program::find_function(const module* from, std::string_view name) const {
  if (from != nullptr && from->functions.contains(name)) return &from->functions.at(name);
  for (const auto& each : modules_) {
    const auto found = each->functions.find(name);
    if (found != each->functions.end() && (from == nullptr || found->second.is_visible)) return &found->second;
  }
  return nullptr;
}

std::pair<const module*, const variable*> program::find_variable(const module* from, std::string_view name) const {
  const variable* own = from != nullptr && from->variables.contains(name) ? &from->variables.at(name) : nullptr;
  if (from != nullptr && own == nullptr) return {};
  if (own != nullptr && !own->is_extern && !own->is_visible) return {from, own};
  // The first definition serves all modules, also where several have a weak one.
  for (const auto& each : modules_) {
    const auto found = each->variables.find(name);
    if (found == each->variables.end() || found->second.is_extern) continue;
    if (from == nullptr || found->second.is_visible) return {each.get(), &found->second};
  }
  return {from, own != nullptr && own->space == state_space::shared ? own : nullptr};
}

std::uint64_t program::value_of(const module& home, const operand& initialiser, type element) {
  if (initialiser.is == operand::form::list && initialiser.parts.size() == 2 && initialiser.parts[0].bits != 0) {
    const std::uint64_t mask = initialiser.parts[0].bits;
    return (value_of(home, initialiser.parts[1], b64) & mask) >> std::countr_zero(mask);
  }
  if (!initialiser.parts.empty()) throw malformed("a variable has an initialiser that is not a value");
  if (initialiser.is != operand::form::name) return literal_bits(initialiser, element);
  if (const function* callee = find_function(&home, initialiser.name)) return address_of(*callee);
  const auto [owner, declared] = find_variable(&home, initialiser.name);
  // A function that nothing defines, such as that for a pure virtual call, fails when it is called.
  return declared == nullptr ? 0 : number_of(address_of(*owner, *declared)) + initialiser.bits;
}

std::byte* program::address_of(const module& home, const variable& declared) {
  if (const auto found = addresses_.find(&declared); found != addresses_.end()) return found->second;
  std::byte* const start = addresses_[&declared] = allocate_(declared);
  const std::size_t bytes = declared.element.bytes();
  for (std::size_t i = 0; i < declared.initialisers.size(); ++i) {
    const std::uint64_t value = value_of(home, declared.initialisers[i], declared.element);
    std::memcpy(start + i * bytes, &value, std::min(bytes, sizeof(value)));
  }
  return start;
}

std::uint64_t program::address_of(const function& callee) {
  const auto number =
      static_cast<std::size_t>(std::ranges::find(indirect_callees_, &callee) - indirect_callees_.begin());
  if (number == indirect_callees_.size()) indirect_callees_.push_back(&callee);
  return first_function_address + 16 * number;
}

const function* program::function_at(std::uint64_t address) const {
  const std::uint64_t number = (address - first_function_address) / 16;
  return address % 16 == 0 && number < indirect_callees_.size() ? indirect_callees_[number] : nullptr;
}

kernel::kernel(program& owner, const function& source)
    : home(owner), entry(source), name(demangled(std::string(source.name).c_str())) {
  for (const variable& parameter : entry.parameters) {
    parameter_bytes = rounded_up(parameter_bytes, parameter.alignment);
    parameters.push_back({static_cast<std::uint32_t>(parameter_bytes), static_cast<std::uint32_t>(parameter.bytes)});
    parameter_bytes += parameter.bytes;
  }
  if (parameter_bytes > 32768) throw malformed("the parameters of " + name + " take more than 32 KiB");
  lay_out_shared_memory();
}

void kernel::lay_out_shared_memory() {
  shared.emplace_back();
  std::size_t dynamic_alignment = 1;
  const shared_search search(home, entry);
  has_atomics = search.has_atomics;
  has_cluster_barrier = search.has_cluster_barrier;
  for (const variable* declared : search.found) {
    if (declared->is_extern) {
      dynamic_alignment = std::max({dynamic_alignment, declared->alignment, std::size_t{16}});
      shared_numbers_[declared] = 0;
      continue;
    }
    const bool is_reserved = declared == &reserved_shared_memory;
    // The optimiser aligns an array that the source casts to a vector type. Under -G nothing does.
    const std::size_t alignment =
        std::max<std::size_t>(declared->alignment, entry.home->is_debug && declared->bytes >= 8 ? 16 : 1);
    const std::size_t begin = is_reserved ? reserved_shared_offset : rounded_up(static_shared_bytes, alignment);
    if (!is_reserved) static_shared_bytes = begin + declared->bytes;
    uses_reserved_memory |= is_reserved;
    if (static_shared_bytes > reserved_shared_offset)
      throw malformed(name + " declares more shared memory than any GPU has");
    if (shared.size() == most_shared_variables) throw unsupported("a kernel with over 1,000 shared variables");
    shared_numbers_[declared] = static_cast<std::uint32_t>(shared.size());
    shared.push_back(
        {declared->name, {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(declared->bytes)}});
  }
  static_shared_bytes = rounded_up(static_shared_bytes, dynamic_alignment);
  shared[0].place.begin = static_cast<std::uint32_t>(static_shared_bytes);
}

std::uint32_t kernel::shared_address(const variable& declared) const {
  const auto found = shared_numbers_.find(&declared);
  if (found == shared_numbers_.end()) {
    throw unsupported("a shared variable in a function whose address another kernel took");
  }
  return ((found->second + 1) << shared_offset_bits) + shared[found->second].place.begin;
}

const routine& kernel::routine_of(const function& source) {
  if (const auto found = routines_.find(&source); found != routines_.end()) return found->second;
  return routines_[&source] = decode(*this, source);
}

const call_frame& kernel::root() {
  if (root_ == nullptr) root_ = &keep_frame({.code = &routine_of(entry)});
  return *root_;
}

const call_frame& kernel::frame_of_call(const call_frame& caller, std::uint32_t index, const signature& call,
                                        const function& callee) {
  const call_frame*& known = caller.callees[{index, &callee}];
  if (known == nullptr) {
    known =
        &keep_frame({&routine_of(callee), &caller, &call, index, caller.depth + 1,
                     caller.first_register + caller.code->registers, caller.first_local + caller.code->local_bytes});
  }
  return *known;
}

}  // namespace lockstep::detail::ptx
