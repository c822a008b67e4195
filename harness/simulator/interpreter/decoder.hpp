// Turns the statements of a function into ops. Each family of instructions has a file that decodes and executes it.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <type_traits>

#include "interpreter/executor.hpp"

namespace lockstep::detail::ptx {

// The memory operand of an instruction. Its base is among the op's inputs.
struct memory_operand {
  state_space space = state_space::generic;
  std::size_t input = 0;
  std::uint64_t offset = 0;
};

class decoder {
 public:
  decoder(kernel& of, const function& source);
  routine decode() &&;

  kernel& owner;
  const function& source;

  // The statement being decoded. Each modifier that a family understands is taken; one that is left over makes the
  // instruction unsupported.
  std::string_view name;
  op made;

  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> names) const;
  // Whether any modifier is a floating-point type.
  [[nodiscard]] bool has_float_type() const;

  [[nodiscard]] bool has(std::string_view modifier) const { return std::ranges::count(modifiers_, modifier) != 0; }
  bool take(std::string_view modifier);
  // Its place in the list, or -1.
  int take_one_of(std::initializer_list<std::string_view> modifiers);
  std::string_view take_starting(std::string_view prefix);
  void take_all() { modifiers_.clear(); }
  std::optional<type> take_type_if_any();
  type take_type();
  state_space take_space();

  [[nodiscard]] std::size_t operand_count() const { return statement_->operands.size(); }
  [[nodiscard]] const operand& operand_at(std::size_t index) const;

  // These add an operand to `made`, or each of its parts if it is a list.
  void write(const operand& destination);
  void read(const operand& value, type as);
  memory_operand read_address(const operand& address, state_space space);
  // The first operand is written, and the others are read.
  void take_operands(type as);
  void require_counts(std::size_t outputs, std::size_t inputs) const;

  slot constant(std::uint64_t bits);
  [[nodiscard]] std::optional<word> constant_in(slot read) const;
  slot temporary() { return code_.registers++; }
  slot carry_flag();
  [[nodiscard]] std::vector<std::uint32_t> targets_of(const operand& label) const;
  // Of a local variable or a parameter in the function's local memory.
  [[nodiscard]] std::optional<byte_range> frame_place(const operand& variable_name) const;
  // 0 for anything but a register.
  [[nodiscard]] unsigned register_width(const operand& value) const;
  [[nodiscard]] bool is_register(const operand& value) const { return register_width(value) != 0; }

  // Adds `made` to the code, and starts another op of the same statement.
  void emit(handler run);
  // Adds an op before `made`, which stays as it is.
  void emit_before(std::vector<slot> out, std::vector<slot> in, handler run);

  // Emits an instruction with one output, which compute() gives from the inputs of each lane.
  template <class Compute>
  void emit_lanewise(Compute compute);

  [[noreturn]] void refuse() const;
  [[noreturn]] void reject(const std::string& cause) const;

 private:
  void lay_out_frame();
  byte_range add_to_frame(const variable& declared, std::uint32_t& end);
  void decode_statement();
  [[nodiscard]] const variable* find_own_variable(std::string_view symbol) const;
  [[nodiscard]] const register_declaration* find_register(std::string_view symbol) const;
  slot register_named(std::string_view symbol);
  slot slot_of(const operand& value, type as);
  std::pair<slot, state_space> address_of_symbol(const operand& symbol);

  const function_body& body_;
  routine code_;
  const statement* statement_ = nullptr;
  std::vector<std::string_view> modifiers_;
  std::map<std::pair<const register_declaration*, std::string_view>, slot> registers_;
  std::unordered_map<std::uint64_t, slot> constants_;
  std::unordered_map<const variable*, byte_range> frame_places_;
  slot carry_ = no_slot;
};

template <class Compute>
void decoder::emit_lanewise(Compute compute) {
  constexpr std::size_t inputs = std::is_invocable_v<Compute, word>               ? 1
                                 : std::is_invocable_v<Compute, word, word>       ? 2
                                 : std::is_invocable_v<Compute, word, word, word> ? 3
                                                                                  : 4;
  require_counts(1, inputs);
  emit([compute](executor& x, const op& self, lane_mask mask) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      const Compute local = compute;  // what it captured then stays in registers
      const word* const from[] = {x[self.in[Index]].data()...};
      x.compute(self.out[0], mask, [&](std::size_t lane) -> word { return local(from[Index][lane]...); });
    }(std::make_index_sequence<inputs>{});
  });
}

// Each returns false if the instruction is not of its family.
bool decode_integer(decoder& d);
bool decode_bits(decoder& d);
bool decode_float(decoder& d);
bool decode_comparison(decoder& d);
bool decode_conversion(decoder& d);
bool decode_move(decoder& d);
bool decode_control(decoder& d);
bool decode_load_or_store(decoder& d);
bool decode_atomic(decoder& d);
bool decode_collective(decoder& d);
bool decode_barrier(decoder& d);
bool decode_cluster(decoder& d);
bool decode_memory_barrier(decoder& d);
bool decode_asynchronous(decoder& d);
bool decode_matrix(decoder& d);

// What reads a special register such as %tid.x into its op's output. Empty for any other name.
handler special_register(std::string_view name);

// What carries out a call to a function that the driver provides. Empty for any other name.
handler driver_function(std::string_view name, const signature& call);

}  // namespace lockstep::detail::ptx
