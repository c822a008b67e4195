#include "sass/operations.hpp"

#include <algorithm>
#include <unordered_map>

#include "sass/instruction_words.hpp"
#include "support/architecture.hpp"
#include "support/digest.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

struct register_file {
  std::string_view prefix;
  register_id first, count;
};
constexpr register_file register_files[] = {{"R", 0, 255},
                                            {"UR", first_uniform, 255},
                                            {"P", first_predicate, 7},
                                            {"UP", first_uniform_predicate, 7},
                                            {"B", first_barrier, 16}};

bool is_predicate(std::string_view operand) {
  consume(operand, "!");
  consume(operand, "U");
  return operand.size() == 2 && operand[0] == 'P' && (operand[1] == 'T' || is_digit(operand[1]));
}

facts facts_about(register_id id) {
  return id >= first_predicate && id < first_barrier ? 3U << 2 * (id - first_predicate) : 0;
}

// Any other special register, such as a clock, may change while the thread runs.
bool is_steady(std::string_view special) {
  for (const std::string_view start : {"TID", "CTAID", "NTID", "LANEID", "SWIN", "LWIN", "CgaCtaId", "CgaSize"}) {
    if (special.starts_with(start)) return true;
  }
  return special.ends_with("MASK");
}

std::string_view last_word(std::string_view text) { return text.substr(text.rfind(' ') + 1); }

// The offset of the c[bank][offset] in an instruction.
std::string_view constant_slot(std::string_view text) {
  const std::size_t start = text.find("][", text.find("c[0x"));
  if (start == nowhere) return text.substr(text.size());
  text.remove_prefix(start + 2);
  return text.substr(0, text.find(']'));
}

const reference* reference_of(const kernel& function, const instruction& one, bool with_data) {
  return with_data && one.reference >= 0 ? &function.references[one.reference] : nullptr;
}

std::string with_names(std::string_view text, const reference* data, std::optional<std::string_view> label) {
  std::string named(label ? text.substr(0, text.size() - last_word(text).size()) : text);
  if (label) named += *label;
  if (data != nullptr && data->names_the_slot) {
    const std::string_view slot = constant_slot(named);
    named.replace(slot.data() - named.data(), slot.size(), data->name);
  }
  return named;
}

// Reads the registers of one instruction, and spells the rest of it into `shape`.
class operand_reader {
 public:
  operand_reader(operation& result, std::string& shape) : result_(result), shape_(shape) {}

  void read(const instruction_words& words) {
    scan(words.guard, 1, false);
    if (result_.reads.size() == 1) {
      result_.guard = facts_about(result_.reads[0]) & (words.guard[0] == '!' ? 0xaaaaaaaa : 0x55555555);
    }
    shape_.append(" ").append(words.opcode);

    operands_.clear();
    for (std::string_view rest = words.operands; !rest.empty();) operands_.push_back(trimmed(take_until(rest, ',')));
    const std::size_t written = count_results();
    std::string_view widths = result_.meaning.widths, address_widths = result_.meaning.address_widths;
    const auto next = [](std::string_view& digits) {
      const int width = digits[0] - '0';
      if (digits.size() > 1) digits.remove_prefix(1);
      return width;
    };
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      shape_ += ',';
      const std::string_view operand = operands_[i];
      if (is_predicate(operand)) {
        scan(operand, 1, i < written);
      } else if (contains(operand, "c[0x")) {
        next(widths);
        scan(operand, 1, false);
      } else if (contains(operand, "[")) {
        scan(operand, next(address_widths), false);
      } else if (operand == "PR") {
        add_masked_predicates(i < written);
      } else {
        scan(operand, next(widths), i < written);
      }
    }
    if (words.family() == "BREAK" && result_.reads.size() > 0) add(*(result_.reads.end() - 1), true);
    if (words.guard == "!PT" || words.guard == "!UPT") result_.writes = {};
  }

  // Before sm_90 the text leaves out the pair of uniform registers that describes a global access.
  void add_hidden_descriptor(const instruction_words& words) {
    if (!contains(words.operands, ".64") || contains(words.operands, "desc[")) return;
    const bool is_load = words.family() == "LD" || words.family() == "LDG";
    const auto number = static_cast<register_id>((is_load ? result_.source->low >> 32 : result_.source->high) & 63);
    if (number == 63) return;  // URZ
    add(first_uniform + number, false);
    add(first_uniform + number + 1, false);
  }

  bool understood() const { return is_understood_; }

 private:
  std::size_t count_results() const {
    const auto first = operands_.begin(), end = operands_.end();
    switch (result_.meaning.written) {
      case results::none:
        return 0;
      case results::first:
        return 1;
      case results::first_two:
        return 2;
      case results::all_but_last:
        return operands_.size() - 1;
      case results::before_address: {
        const auto address = std::find_if(first, end, [](std::string_view one) { return contains(one, "["); });
        return address == end ? 0 : address - first;
      }
      case results::value:
        break;
    }
    const auto value = std::find_if_not(first, end, is_predicate);
    return value == end ? 0 : std::find_if_not(value + 1, end, is_predicate) - first;
  }

  void add(register_id id, bool is_written) {
    is_understood_ &= (is_written ? result_.writes : result_.reads).push_back(id);
  }

  // P2R and R2P move the predicates that their last operand selects.
  void add_masked_predicates(bool is_written) {
    shape_ += "PR";
    const auto mask = to_number(operands_.back(), 16);
    is_understood_ &= mask.has_value();
    for (register_id n = 0; n < 7; ++n) {
      if ((mask.value_or(0) >> n & 1) != 0) add(first_predicate + n, is_written);
    }
  }

  void scan(std::string_view operand, int width, bool is_written) {
    while (!operand.empty()) {
      if (consume(operand, ".reuse")) continue;
      const bool is_suffix = operand[0] == '.';
      const auto start = operand.begin() + is_suffix;
      const std::string_view word(operand.begin(), std::find_if_not(start, operand.end(), is_word_character));
      const std::string_view piece = word.empty() ? operand.substr(0, 1) : word;
      operand.remove_prefix(piece.size());

      // In an address: desc[UR4] and R2.64 are pairs, and R2.U32 is an offset.
      const bool is_pair = shape_.ends_with("desc[") || operand.starts_with(".64");
      const bool is_offset = operand.starts_with(".U32");
      if (!add_register(piece, is_pair ? 2 : is_offset ? 1 : width, is_written)) add_other(piece);
    }
  }

  bool add_register(std::string_view word, int width, bool is_written) {
    if (!is_digit(word.back())) return false;
    for (const register_file& file : register_files) {
      const auto number = word.starts_with(file.prefix) ? to_number(word.substr(file.prefix.size())) : std::nullopt;
      if (!number) continue;
      const unsigned count = file.first < first_predicate ? width : 1;
      is_understood_ &= *number < file.count && *number + count <= file.count;
      for (unsigned i = 0; i < count && is_understood_; ++i) add(file.first + *number + i, is_written);
      shape_.append(file.prefix).append("#");
      return true;
    }
    return false;
  }

  void add_other(std::string_view word) {
    shape_ += word;
    if (word == "cx" || word == "UPR" || word == ".F32x2") is_understood_ = false;
    if (word.ends_with("NAN")) shape_ += std::to_string(result_.source->low >> 32);  // the text hides the payload
    if (consume(word, "SR_") && !is_steady(word)) result_.meaning.alters = all_state;
  }

  operation& result_;
  std::string& shape_;
  static inline thread_local std::vector<std::string_view> operands_;
  bool is_understood_ = true;
};

class decoder {
 public:
  decoder(const kernel& function, bool with_data)
      : function_(function), with_data_(with_data), architecture_(architecture_number(function.architecture)) {}

  std::vector<operation> run() {
    operations_.reserve(function_.code.size());
    for (const instruction& one : function_.code) {
      positions_.push_back(operations_.size());
      if (one.text != "NOP") operations_.push_back({.source = &one});
    }
    for (std::size_t i = 0; i < operations_.size(); ++i) find_control(i);
    for (operation& one : operations_) find_registers(one);
    return std::move(operations_);
  }

 private:
  bool add_target(operation& one, std::optional<std::uint64_t> address) const {
    const std::uint64_t offset = address.value_or(UINT64_MAX) - function_.code[0].address;
    const std::uint64_t index = offset / instruction_bytes;
    if (offset % instruction_bytes != 0 || index >= positions_.size() || positions_[index] == operations_.size())
      return false;
    one.targets.push_back(positions_[index]);
    return true;
  }

  void find_control(std::size_t i) {
    operation& one = operations_[i];
    const instruction_words words(one.source->text);
    static thread_local std::unordered_map<std::string, std::optional<opcode_meaning>> meanings;
    const auto [known, is_new] = meanings.try_emplace(std::string(words.opcode));
    if (is_new) known->second = meaning_of(words.opcode);
    one.is_opaque = !known->second || !is_understood(architecture_);
    one.meaning = known->second.value_or(opcode_meaning{});

    transfer& control = one.meaning.control;
    if (words.family() == "RET" && control == transfer::none) control = transfer::exit;
    const bool is_plain_branch =
        words.opcode.starts_with("BRA") && words.operands.starts_with("0x") && !contains(words.opcode, ".");
    const bool always_leaves =
        control == transfer::branch ? is_plain_branch : control != transfer::none && !contains(words.operands, "P");
    one.may_fall_through = !words.guard.empty() || !always_leaves;

    if (control == transfer::indirect_branch) {
      const auto table = function_.jump_tables.find(one.source->address);
      if (!with_data_ || table == function_.jump_tables.end()) return;
      if (!std::ranges::all_of(table->second, [&](std::uint32_t address) { return add_target(one, address); }))
        one.targets.clear();
      return;
    }
    const bool is_direct_call = control == transfer::call && !contains(words.operands, "R");
    if (control == transfer::branch || is_direct_call || words.family() == "BSSY" || words.family() == "LEPC") {
      const std::string_view word = last_word(one.source->text);
      const bool found = word.starts_with("0x") && add_target(one, to_number(word, 16));
      one.is_opaque |= !found;
      if (found && is_direct_call) find_return_address(i);
    }
  }

  // A call does not save its return address: a MOV shortly before it does.
  void find_return_address(std::size_t call) {
    const std::uint64_t address = operations_[call].source->address + instruction_bytes;
    for (std::size_t i = call; i-- > 0 && operations_[i].meaning.control == transfer::none;) {
      const std::string& text = operations_[i].source->text;
      if (instruction_words(text).opcode != "MOV" || to_number(last_word(text), 16) != address) continue;
      add_target(operations_[i], address);
      return;
    }
  }

  void find_registers(operation& one) {
    const reference* data = reference_of(function_, *one.source, with_data_);
    const bool has_label = !one.targets.empty() && one.meaning.control != transfer::indirect_branch;
    const bool names_slot = data != nullptr && data->names_the_slot;
    one.holds_address = has_label || names_slot || one.meaning.control == transfer::return_to_caller;

    // The name of the data could be taken for a register, so it goes into the shape separately.
    static const reference unnamed{.names_the_slot = true};
    std::string named;
    if (has_label || names_slot) {
      named = with_names(one.source->text, names_slot ? &unnamed : nullptr,
                         has_label ? std::optional("label") : std::nullopt);
    }
    const std::string_view text = named.empty() ? one.source->text : named;
    shape_.clear();
    if (!one.is_opaque) {
      const instruction_words words(text);
      operand_reader reader(one, shape_);
      reader.read(words);
      if (architecture_ / 10 == 8) reader.add_hidden_descriptor(words);
      one.is_opaque = !reader.understood();
    }
    if (one.is_opaque) make_opaque(one, text);
    for (const register_id id : one.writes) one.overwritten |= facts_about(id);
    one.shape = digest_of(shape_, data != nullptr ? digest_of(data->name, data->digest) : 0);
  }

  void make_opaque(operation& one, std::string_view text) {
    shape_ = text;
    for (std::size_t at = 0; (at = shape_.find(".reuse", at)) != nowhere;) shape_.erase(at, 6);
    one.reads = one.writes = {};
    one.guard = 0;
    one.overwritten = ~facts{0};
    one.meaning.alters = all_state;
  }

  const kernel& function_;
  bool with_data_;
  int architecture_;
  std::vector<operation> operations_;
  std::vector<std::size_t> positions_;  // of each instruction among the operations; a NOP has that of the next
  std::string shape_;
};

}  // namespace

std::string register_name(register_id id) {
  const register_file* file = std::end(register_files) - 1;
  while (file->first > id) --file;
  return std::string(file->prefix) + std::to_string(id - file->first);
}

std::vector<operation> decode(const kernel& function, bool with_data) { return decoder(function, with_data).run(); }

std::optional<local_range> local_range_of(const operation& one) {
  const instruction_words words(one.source->text);
  if (words.family() != "LDL" && words.family() != "STL") return std::nullopt;
  std::string_view rest = words.operands;
  take_until(rest, '[');
  std::string_view address = take_until(rest, ']');
  const auto base = consume(address, "R") ? to_number(take_until(address, '+')) : std::nullopt;
  const auto offset = address.empty() ? 0 : to_number(address, 16);
  if (one.is_opaque || !base || !offset) return std::nullopt;
  return local_range{static_cast<register_id>(*base), *offset, *offset + 4 * (one.meaning.widths[0] - '0')};
}

std::string readable_text(const kernel& function, const operation& one, bool with_data, const std::string& label) {
  const reference* data = reference_of(function, *one.source, with_data);
  if (one.meaning.control == transfer::indirect_branch)
    return one.source->text + (label.empty() ? "" : " (" + label + ")");
  const std::string text =
      with_names(one.source->text, data, one.targets.empty() ? std::nullopt : std::optional(label));
  return data != nullptr && !data->names_the_slot ? text + " (" + data->name + ")" : text;
}

}  // namespace lockstep::detail::sass
