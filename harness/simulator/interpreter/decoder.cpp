#include "interpreter/decoder.hpp"

#include <charconv>

#include "interpreter/addresses.hpp"
#include "interpreter/undefined.hpp"

namespace lockstep::detail::ptx {
namespace {

// What a user would call the instructions that are left out on purpose.
std::string feature_of(std::string_view opcode) {
  constexpr std::pair<std::string_view, const char*> features[] = {
      {"tex", "textures"},  {"tld4", "textures"},  {"txq", "textures"}, {"suld", "surfaces"},
      {"sust", "surfaces"}, {"sured", "surfaces"}, {"suq", "surfaces"}, {"cp.async.bulk.tensor", "tensor maps"}};
  for (const auto& [prefix, feature] : features) {
    if (opcode.starts_with(prefix)) return std::string(feature) + " (the instruction " + std::string(opcode) + ")";
  }
  return "the instruction " + std::string(opcode);
}

}  // namespace

decoder::decoder(kernel& of, const function& decoded) : owner(of), source(decoded), body_(decoded.body()) {
  code_.source = &source;
  code_.registers = 1;  // the first takes what an instruction discards
  lay_out_frame();
}

byte_range decoder::add_to_frame(const variable& declared, std::uint32_t& end) {
  const std::size_t alignment = std::max<std::size_t>(declared.alignment, 16);
  const std::size_t begin = (end + alignment - 1) / alignment * alignment;
  if (begin + declared.bytes > 1U << (local_offset_bits - 1)) {
    throw malformed(std::string(source.name) + " needs more than 512 KiB of local memory");
  }
  end = static_cast<std::uint32_t>(begin + declared.bytes + 15) / 16 * 16;
  code_.local_bytes = std::max(code_.local_bytes, end);
  return frame_places_[&declared] = {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(declared.bytes)};
}

void decoder::lay_out_frame() {
  std::uint32_t end = 0;
  for (const variable& declared : body_.variables) {
    if (declared.space != state_space::local) continue;
    code_.addressable.push_back(add_to_frame(declared, end));
    if (!source.is_entry) end += 32;  // so that an overrun does not land in a parameter
  }
  code_.variable_bytes = end;
  if (!source.is_entry) {
    for (const variable& each : source.results) code_.own.results.push_back(add_to_frame(each, end));
    for (const variable& each : source.parameters) code_.own.parameters.push_back(add_to_frame(each, end));
    for (const auto* list : {&code_.own.results, &code_.own.parameters}) {
      code_.addressable.insert(code_.addressable.end(), list->begin(), list->end());
    }
  }
  // Each call has a scope of its own, and neighbouring scopes share their room.
  std::vector<std::uint32_t> ends(body_.scopes.size(), end);
  for (std::size_t scope = 0; scope < ends.size(); ++scope) {
    ends[scope] = ends[body_.scopes[scope].parent];
    for (const auto& [symbol, declared] : body_.scopes[scope].variables) {
      if (declared->space == state_space::parameter) add_to_frame(*declared, ends[scope]);
    }
  }
}

bool decoder::is_one_of(std::initializer_list<std::string_view> names) const {
  return std::ranges::find(names, name) != names.end();
}

bool decoder::has_float_type() const {
  return std::ranges::any_of(modifiers_,
                             [](std::string_view each) { return type_named(each).value_or(b32).is_float(); });
}

bool decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

int decoder::take_one_of(std::initializer_list<std::string_view> modifiers) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return -1;
  const auto place = static_cast<int>(std::ranges::find(modifiers, *found) - modifiers.begin());
  modifiers_.erase(found);
  return place;
}

std::string_view decoder::take_starting(std::string_view prefix) {
  for (const std::string_view modifier : modifiers_) {
    if (modifier.starts_with(prefix) && take(modifier)) return modifier;
  }
  return {};
}

std::optional<type> decoder::take_type_if_any() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<type> found = type_named(modifier); found && take(modifier)) return found;
  }
  return std::nullopt;
}

type decoder::take_type() {
  const std::optional<type> found = take_type_if_any();
  if (!found) refuse();
  return *found;
}

state_space decoder::take_space() {
  using enum state_space;
  constexpr state_space spaces[] = {generic, global, constant,  local,     shared,
                                    shared,  shared, parameter, parameter, parameter};
  return spaces[1 + take_one_of({"global", "const", "local", "shared", "shared::cta", "shared::cluster", "param",
                                 "param::entry", "param::func"})];
}

void decoder::refuse() const { throw unsupported(feature_of(statement_->opcode)); }

void decoder::reject(const std::string& cause) const {
  throw malformed("line " + std::to_string(statement_->ptx_line) + ": " + std::string(name) + " " + cause);
}

const operand& decoder::operand_at(std::size_t index) const {
  if (index >= operand_count()) reject("has too few operands");
  return statement_->operands[index];
}

void decoder::require_counts(std::size_t outputs, std::size_t inputs) const {
  if (!modifiers_.empty()) refuse();
  if (made.out.size() != outputs || made.in.size() != inputs) reject("has the wrong number of operands");
}

slot decoder::constant(std::uint64_t bits) {
  const auto [entry, added] = constants_.try_emplace(bits, constant_slot | static_cast<slot>(code_.constants.size()));
  if (added) code_.constants.emplace_back().fill(bits);
  return entry->second;
}

std::optional<word> decoder::constant_in(slot read) const {
  return (read & constant_slot) != 0 ? std::optional(code_.constants[read & ~constant_slot][0]) : std::nullopt;
}

slot decoder::carry_flag() {
  if (carry_ == no_slot) carry_ = temporary();
  return carry_;
}

const register_declaration* decoder::find_register(std::string_view symbol) const {
  const std::string_view prefix = symbol.substr(0, symbol.find_last_not_of("0123456789") + 1);
  std::uint64_t number = ~0ULL;
  std::from_chars(prefix.end(), symbol.end(), number);
  for (std::uint32_t scope = statement_->scope;; scope = body_.scopes[scope].parent) {
    const auto& declared = body_.scopes[scope].registers;
    if (const auto range = declared.find(prefix); range != declared.end() && number < range->second.count)
      return &range->second;
    if (const auto single = declared.find(symbol); single != declared.end() && single->second.count == 0)
      return &single->second;
    if (scope == 0) return nullptr;
  }
}

unsigned decoder::register_width(const operand& value) const {
  const register_declaration* declared = find_register(value.name);
  return declared != nullptr ? declared->element.width : 0;
}

slot decoder::register_named(std::string_view symbol) {
  const register_declaration* declared = find_register(symbol);
  if (declared == nullptr && symbol.find('.') != std::string_view::npos)
    throw unsupported("the vector register " + std::string(symbol));
  if (declared == nullptr) reject("uses " + std::string(symbol) + ", which is not declared as a register");
  const auto [entry, added] = registers_.try_emplace({declared, symbol}, code_.registers);
  if (added) code_.registers += 2;  // the second is for the high half of 128 bits, and is dropped if unused
  return entry->second;
}

const variable* decoder::find_own_variable(std::string_view symbol) const {
  for (std::uint32_t scope = statement_->scope;; scope = body_.scopes[scope].parent) {
    const auto& declared = body_.scopes[scope].variables;
    if (const auto found = declared.find(symbol); found != declared.end()) return found->second;
    if (scope == 0) break;
  }
  for (const auto* list : {&source.parameters, &source.results}) {
    if (const auto found = std::ranges::find(*list, symbol, &variable::name); found != list->end()) return &*found;
  }
  return nullptr;
}

std::optional<byte_range> decoder::frame_place(const operand& variable_name) const {
  const auto found = frame_places_.find(find_own_variable(variable_name.name));
  return found != frame_places_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::uint32_t> decoder::targets_of(const operand& label) const {
  const auto find_label = [&](std::string_view symbol) {
    for (std::uint32_t scope = statement_->scope;; scope = body_.scopes[scope].parent) {
      const auto& labels = body_.scopes[scope].labels;
      if (const auto found = labels.find(symbol); found != labels.end())
        return static_cast<std::uint32_t>(found->second);
      if (scope == 0) reject("goes to " + std::string(symbol) + ", which is not a label");
    }
  };
  for (const lexical_scope* scope : {&body_.scopes[statement_->scope], &body_.scopes[0]}) {
    const auto table = scope->branch_targets.find(label.name);
    if (table == scope->branch_targets.end() || table->second.empty()) continue;
    std::vector<std::uint32_t> targets;
    for (const operand& each : table->second) targets.push_back(find_label(each.name));
    return targets;
  }
  return {find_label(label.name)};
}

std::pair<slot, state_space> decoder::address_of_symbol(const operand& symbol) {
  if (const std::optional<byte_range> place = frame_place(symbol)) {
    const slot address = temporary();
    emit_before({address}, {},
                [begin = place->begin, added = symbol.bits](executor& x, const op& self, lane_mask mask) {
                  x.assign(self.out[0], mask,
                           [value = local_address(x.frame().depth, begin) + added](std::size_t) { return value; });
                });
    return {address, state_space::local};
  }
  const module* home = source.home;
  const variable* declared = find_own_variable(symbol.name);
  if (declared == nullptr) std::tie(home, declared) = owner.home.find_variable(source.home, symbol.name);
  if (declared == nullptr) {
    const function* callee = owner.home.find_function(source.home, symbol.name);
    if (callee != nullptr) return {constant(owner.home.address_of(*callee)), state_space::global};
    if (symbol.name.starts_with('%')) throw unsupported("the register " + std::string(symbol.name));
    throw unsupported("the symbol " + variable_name(symbol.name) + ", which the program's PTX does not define");
  }
  std::uint64_t address = 0;
  if (declared->space == state_space::shared) {
    address = owner.shared_address(*declared);
  } else if (declared->space == state_space::parameter) {
    const auto found = std::ranges::find(source.parameters, symbol.name, &variable::name);
    if (found == source.parameters.end()) reject("uses a parameter of no function");
    const auto number = static_cast<std::size_t>(found - source.parameters.begin());
    address = parameter_window + (number << parameter_offset_bits) + owner.parameters[number].begin;
  } else {
    address = number_of(owner.home.address_of(*home, *declared));
  }
  return {constant(address + symbol.bits), declared->space};
}

slot decoder::slot_of(const operand& value, type as) {
  if (value.is == operand::form::address || value.is == operand::form::list) reject("has an operand of the wrong form");
  if (value.is != operand::form::name) return constant(literal_bits(value, as));
  if (is_register(value)) {
    const slot plain = register_named(value.name);
    if (!value.negated && value.bits == 0) return plain;
    if (value.negated && as != pred) refuse();
    const slot changed = temporary();
    emit_before({changed}, {plain},
                [added = value.negated ? 1 : value.bits](executor& x, const op& self, lane_mask mask) {
                  x.assign(self.out[0], mask, [&](std::size_t lane) { return x[self.in[0]][lane] + added; });
                });
    return changed;
  }
  if (value.name == "%reserved_smem_offset_1") return constant(owner.shared_address(reserved_shared_memory));
  if (handler special = special_register(value.name)) {
    const slot copy = temporary();
    emit_before({copy}, {}, std::move(special));
    return copy;
  }
  return address_of_symbol(value).first;
}

void decoder::write(const operand& destination) {
  for (const operand& part : destination.parts) write(part);
  if (destination.is == operand::form::list) return;
  if (destination.is != operand::form::name) reject("writes to something that is not a register");
  made.out.push_back(destination.name == "_" ? 0 : register_named(destination.name));
  if (register_width(destination) == 128) made.out.push_back(made.out.back() + 1);
}

void decoder::read(const operand& value, type as) {
  if (value.is == operand::form::list) {
    for (const operand& part : value.parts) made.in.push_back(slot_of(part, as));
    return;
  }
  made.in.push_back(slot_of(value, as));
  if (register_width(value) == 128) made.in.push_back(register_named(value.name) + 1);
}

memory_operand decoder::read_address(const operand& address, state_space space) {
  if (address.is != operand::form::address || address.parts.size() != 1) reject("needs an address in brackets");
  operand base = address.parts[0];
  const std::uint64_t offset = std::exchange(base.bits, 0);
  if (base.is == operand::form::name && !is_register(base)) {
    const auto [symbol, its_space] = address_of_symbol(base);
    made.in.push_back(symbol);
    if (space == state_space::generic) space = its_space;
  } else {
    made.in.push_back(slot_of(base, b64));
  }
  return {space, made.in.size() - 1, offset};
}

void decoder::take_operands(type as) {
  write(operand_at(0));
  for (std::size_t i = 1; i < operand_count(); ++i) read(operand_at(i), as);
}

void decoder::emit(handler run) {
  op next{.guard = made.guard, .guard_negated = made.guard_negated, .source = statement_};
  made.run = std::move(run);
  code_.ops.push_back(std::exchange(made, std::move(next)));
}

void decoder::emit_before(std::vector<slot> out, std::vector<slot> in, handler run) {
  code_.ops.push_back({.run = std::move(run), .out = std::move(out), .in = std::move(in), .source = statement_});
}

void decoder::decode_statement() {
  modifiers_.clear();
  for (std::string_view rest = statement_->opcode; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('.'));
    modifiers_.push_back(part.substr(0, part.find_first_of(" \t\r\n")));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  }
  name = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
  const slot guard = statement_->guard.name.empty() ? no_slot : register_named(statement_->guard.name);
  const op start{.guard = guard, .guard_negated = statement_->guard.negated, .source = statement_};
  const std::size_t first = code_.ops.size();
  made = start;
  try {
    constexpr bool (*families[])(decoder&) = {
        decode_move,       decode_load_or_store, decode_float,          decode_integer,      decode_bits,
        decode_comparison, decode_conversion,    decode_control,        decode_atomic,       decode_collective,
        decode_cluster,    decode_barrier,       decode_memory_barrier, decode_asynchronous, decode_matrix};
    if (std::ranges::none_of(families, [&](auto family) { return family(*this); }) || !modifiers_.empty()) refuse();
  } catch (const unsupported& what) {
    // A program may well hold such an instruction and never reach it.
    code_.ops.resize(first);
    made = start;
    emit([what](executor&, const op&, lane_mask) { throw what; });
  }
}

routine decoder::decode() && {
  std::vector<std::uint32_t> first_ops;
  const statement last_return{.opcode = "ret"};
  // The optimiser reads undefined registers on purpose, and CUB computes with items that it has not loaded.
  code_.marks_variables = source.home->is_debug && !owner.is_of_cub_or_thrust();
  if (code_.marks_variables) code_.ops.push_back({.run = mark_variables, .undefined_flow = flow::own});
  for (const statement& each : body_.statements) {
    first_ops.push_back(static_cast<std::uint32_t>(code_.ops.size()));
    statement_ = &each;
    decode_statement();
  }
  first_ops.push_back(static_cast<std::uint32_t>(code_.ops.size()));
  statement_ = &last_return;
  decode_statement();
  code_.ops.back().source = nullptr;
  for (op& each : code_.ops) {
    for (std::uint32_t& target : each.targets) target = first_ops[target];
  }
  analyse(code_);
  return std::move(code_);
}

routine decode(kernel& owner, const function& source) { return decoder(owner, source).decode(); }

}  // namespace lockstep::detail::ptx
