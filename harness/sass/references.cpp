#include "sass/references.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sass/flow.hpp"
#include "sass/instruction_words.hpp"
#include "sass/names.hpp"
#include "support/architecture.hpp"
#include "support/digest.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

constexpr std::uint64_t user_bank = 3;     // __constant__ variables
constexpr std::uint64_t address_bank = 4;  // the addresses of variables and functions

// Where in bank 0 the driver puts the generic address of the user's bank. A kernel that takes the address of a
// __constant__ variable adds an offset to it, and names the variable nowhere.
std::uint64_t user_bank_address_slot(int architecture) {
  return architecture >= 100 ? 0x120 : architecture >= 90 ? 0xd0 : 0x50;
}

std::string_view bytes_at(const elf_section& section, std::uint64_t offset, std::uint64_t size) {
  return std::string_view(section.bytes).substr(std::min<std::uint64_t>(offset, section.bytes.size()), size);
}

std::string with_offset(const std::string& name, std::uint64_t offset) {
  return offset == 0 ? name : fmt::format("{}+{:#x}", name, offset);
}

// A call of printf or assert finds its function by MOV R2, 0x10 and then LDC.64 R2, c[0x4][R2].
std::optional<std::uint64_t> fixed_index(const flow_graph& graph, const instruction& load) {
  const auto user = std::ranges::find(graph.operations, &load, &operation::source);
  if (graph.unknown_jump || user->reads.size() != 1 || user->guard != 0) return std::nullopt;
  const std::size_t at = user - graph.operations.begin();
  for (std::size_t i = at; i-- > graph.blocks[graph.block_of[at]].begin;) {
    const operation& writer = graph.operations[i];
    if (!writer.is_opaque && std::ranges::count(writer.writes, user->reads[0]) == 0) continue;
    const std::string_view text = writer.source->text;
    return text.starts_with("MOV R") ? to_number(text.substr(text.rfind(' ') + 1), 16) : std::nullopt;
  }
  return std::nullopt;
}

class data_index {
 public:
  explicit data_index(const elf_file& cubin) : cubin_(cubin), objects_(cubin.sections.size()) {
    for (const elf_symbol& symbol : cubin.symbols) {
      if (symbol.size > 0) objects_[symbol.section].push_back(&symbol);
    }
  }

  void annotate(kernel& function) {
    function_ = &function;
    numbers_.clear();
    graph_.reset();
    const elf_section* text = cubin_.find(".text." + function.symbol);
    if (text == nullptr) return;
    function.has_data = true;
    for (instruction& one : function.code) {
      std::optional<reference> found = constant_operand(one);
      const auto end = text->relocations.lower_bound(one.address + instruction_bytes);
      for (auto entry = text->relocations.lower_bound(one.address); entry != end; ++entry) {
        const bool is_own = cubin_.symbols[entry->second.symbol].name == function.symbol;
        const reference target =
            is_own ? reference{with_offset("this function", entry->second.addend)} : relocated(entry->second);
        const std::string& kind = entry->second.kind;
        const char* half = contains(kind, "_LO_") ? "low half of " : contains(kind, "_HI_") ? "high half of " : "";
        found = reference{half + target.name, digest_of(kind, target.digest + (found ? found->digest : 0))};
      }
      if (found) one.reference = add(*found);
    }
  }

  std::map<std::string, std::uint64_t> definitions() {
    std::map<std::string, std::uint64_t> digests;
    for (const elf_symbol& symbol : cubin_.symbols) {
      const std::string& home = cubin_.sections[symbol.section].name;
      if (symbol.size > 0 && (home.starts_with(".nv.constant") || home.starts_with(".nv.global")))
        digests[without_versions(demangled(symbol.name))] += describe(symbol).digest;
    }
    return digests;
  }

 private:
  std::int32_t add(const reference& found) {
    std::vector<reference>& all = function_->references;
    const auto [place, is_new] =
        numbers_.try_emplace({found.name, found.digest}, static_cast<std::int32_t>(all.size()));
    if (is_new) all.push_back(found);
    return place->second;
  }

  // The first c[bank][offset] of the instruction; none has two.
  std::optional<reference> constant_operand(const instruction& one) {
    const std::string_view text = one.text;
    const std::size_t start = text.find("c[0x");
    if (start == std::string_view::npos) return std::nullopt;
    std::string_view rest = text.substr(start + 2);
    const std::uint64_t bank = to_number(take_until(rest, ']'), 16).value_or(0);
    take_until(rest, '[');
    const std::string_view index = take_until(rest, ']');
    const auto offset = index == "RZ" || index == "URZ" ? 0 : to_number(index, 16);

    const bool takes_address =
        bank == 0 && offset == user_bank_address_slot(architecture_number(function_->architecture));
    if (bank == 0 && !takes_address) return std::nullopt;
    const std::uint64_t meant = takes_address ? user_bank : bank;
    const elf_section* section = cubin_.find(fmt::format(".nv.constant{}.{}", meant, function_->symbol));
    if (section == nullptr) section = cubin_.find(fmt::format(".nv.constant{}", meant));
    if (section == nullptr) return std::nullopt;
    if (bank == address_bank && !offset && !contains(index, "+")) {
      if (!graph_) graph_.emplace(*function_, false);
      if (const auto fixed = fixed_index(*graph_, one)) {
        const reference entry = slot(*section, *fixed, 8);
        return reference{entry.name, entry.digest};
      }
    }
    if (takes_address || !offset) return whole_bank(meant, *section);

    const std::string_view opcode = instruction_words(text).opcode;
    const bool is_pair =
        opcode.starts_with('D') || contains(opcode, "64") || contains(opcode, "WIDE") || contains(opcode, "IMAD.HI");
    return slot(*section, *offset, contains(opcode, "128") ? 16 : is_pair ? 8 : 4);
  }

  // An index in a register may reach anything in the bank.
  reference whole_bank(std::uint64_t bank, const elf_section& section) {
    const auto [known, is_new] = banks_.try_emplace(&section);
    if (is_new) known->second = contents(section, 0, section.size);
    const reference whole{fmt::format("constant bank {}", bank), known->second};
    if (!numbers_.contains({whole.name, whole.digest})) {
      for (const elf_symbol* object : objects_in(section)) add(describe(*object));
    }
    return whole;
  }

  reference slot(const elf_section& section, std::uint64_t offset, std::uint64_t size) {
    const std::uint64_t read = contents(section, offset, size);
    // Code for sm_80 may read the two halves of an address one by one.
    if (const auto entry = section.relocations.find(offset & ~std::uint64_t{7}); entry != section.relocations.end()) {
      const reference target = relocated(entry->second);
      return {with_offset("&" + target.name, offset % 8), read + target.digest, true};
    }
    for (const elf_symbol* object : objects_in(section)) {
      if (offset - object->value >= object->size || contains(object->name, ".const_opt.")) continue;
      const reference whole = describe(*object);
      return {with_offset(whole.name, offset - object->value), read + whole.digest, true};
    }
    std::string literal;
    for (const char byte : bytes_at(section, offset, size)) literal.insert(0, fmt::format("{:02x}", byte & 0xff));
    return literal.empty() ? reference{"unknown data"} : reference{"=0x" + literal, read, true};
  }

  reference relocated(const elf_relocation& relocation) {
    const reference target = describe(cubin_.symbols[relocation.symbol]);
    return {with_offset(target.name, relocation.addend), target.digest};
  }

  reference describe(const elf_symbol& symbol) {
    const elf_section& home = cubin_.sections[symbol.section];
    // The numbers in $str$3 and in the names of shared variables only count what came before them in the file.
    std::string_view name = symbol.name;
    if (consume(name, "$__")) name = name.substr(0, name.rfind("__"));
    if (contains(name, ".const_opt.")) name = "literals";
    const std::string_view bytes = bytes_at(home, symbol.value, symbol.size);
    const bool is_string = name.starts_with("$str") || name.starts_with("__unnamed_");
    const std::string shown =
        is_string ? fmt::format("\"{}\"", abbreviated(bytes.substr(0, bytes.find('\0')))) : distinct_name(name);
    if (symbol.section == 0 && function_ != nullptr) function_->external_data[without_versions(demangled(symbol.name))];
    // Managed memory behaves differently, and a variable without initial contents still has a size.
    const std::uint64_t managed = symbol.is_managed ? digest_of("managed") : 0;
    if (home.bytes.empty()) return {shown, home.name == ".nv.global" ? symbol.size + managed : 0};

    // Variables may point at one another, in a circle.
    if (!visiting_.insert(&symbol).second) return {shown};
    const bool is_outermost = visiting_.size() == 1;
    const auto known = digests_.find(&symbol);
    const std::uint64_t digest =
        is_outermost && known != digests_.end() ? known->second : contents(home, symbol.value, symbol.size);
    if (is_outermost) {
      digests_[&symbol] = digest;
      visiting_.clear();
    }
    return {shown, digest + managed};
  }

  // The symbol's name without version namespaces, unless only they distinguish it from another symbol of the cubin.
  std::string distinct_name(std::string_view symbol) {
    if (full_names_.empty()) {
      for (const elf_symbol& other : cubin_.symbols) {
        const std::string name = demangled(other.name);
        full_names_[without_versions(name)].insert(name);
      }
    }
    std::string name = demangled(symbol);
    if (std::string plain = without_versions(name); full_names_[plain].size() <= 1) name = std::move(plain);
    // A function's static variables of one name differ only in a number, which demangling drops.
    const std::size_t mark = symbol.find_last_not_of("0123456789");
    const bool is_numbered = contains(symbol, "_ZZ") && symbol[mark] == '_' && !name.ends_with(symbol.substr(mark));
    return is_numbered ? name + std::string(symbol.substr(mark)) : name;
  }

  // A digest of the bytes, and of what the addresses among them point at.
  std::uint64_t contents(const elf_section& section, std::uint64_t offset, std::uint64_t size) {
    std::uint64_t digest = digest_of(bytes_at(section, offset, size));
    const auto& all = section.relocations;
    for (auto entry = all.lower_bound(offset); entry != all.end() && entry->first - offset < size; ++entry) {
      const reference target = relocated(entry->second);
      digest = digest_of(target.name, digest_of(std::to_string(entry->first - offset), digest) + target.digest);
    }
    return digest;
  }

  const std::vector<const elf_symbol*>& objects_in(const elf_section& section) const {
    return objects_[&section - cubin_.sections.data()];
  }

  const elf_file& cubin_;
  std::vector<std::vector<const elf_symbol*>> objects_;  // by section
  std::map<const elf_section*, std::uint64_t> banks_;
  std::map<const elf_symbol*, std::uint64_t> digests_;
  std::set<const elf_symbol*> visiting_;
  std::map<std::string, std::set<std::string>> full_names_;  // by the name without versions

  kernel* function_ = nullptr;
  std::optional<flow_graph> graph_;
  std::map<std::pair<std::string, std::uint64_t>, std::int32_t> numbers_;
};

}  // namespace

void add_references(const elf_file& cubin, std::span<kernel> kernels) {
  data_index index(cubin);
  for (kernel& function : kernels) index.annotate(function);
}

std::map<std::string, std::uint64_t> data_for_linking(const elf_file& cubin) {
  return cubin.is_linked ? std::map<std::string, std::uint64_t>{} : data_index(cubin).definitions();
}

}  // namespace lockstep::detail::sass
