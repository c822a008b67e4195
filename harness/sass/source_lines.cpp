#include "sass/source_lines.hpp"

#include <algorithm>

namespace lockstep::detail::sass {
namespace {

// DWARF 2, section 6.2.5.
enum standard_opcode { extended, copy, advance_pc, advance_line, set_file, const_add_pc = 8, fixed_advance_pc };
enum extended_opcode { end_sequence = 1, set_address };

// Sums wrap round, so a negative number can stay unsigned.
std::uint64_t read_leb128(byte_reader& reader, bool is_signed = false) {
  std::uint64_t value = 0;
  for (int shift = 0;; shift = std::min(shift + 7, 56)) {
    const auto byte = reader.read<std::uint8_t>();
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return is_signed && byte >= 0x40 ? value | ~std::uint64_t{0} << (shift + 7) : value;
  }
}

struct unit_header {
  explicit unit_header(byte_reader reader) {
    step = reader.read<std::uint8_t>();
    reader.take(1);
    line_base = reader.read<std::int8_t>();
    line_range = std::max<int>(reader.read<std::uint8_t>(), 1);
    opcode_base = reader.read<std::uint8_t>();
    argument_counts = reader.take(opcode_base - 1);

    std::vector<std::string> folders{""};
    for (std::string_view name; !(name = reader.read_string()).empty();) folders.push_back(std::string(name) + "/");
    for (std::string_view name; !(name = reader.read_string()).empty();) {
      const std::uint64_t folder = read_leb128(reader);
      files.push_back(folders[folder < folders.size() && !name.starts_with('/') ? folder : 0] + std::string(name));
      read_leb128(reader);
      read_leb128(reader);
    }
  }

  std::uint64_t step;
  int line_base, line_range, opcode_base;
  std::string_view argument_counts;
  std::vector<std::string> files;
};

class line_program {
 public:
  line_program(const elf_file& cubin, const elf_section& table, std::span<kernel> kernels)
      : cubin_(cubin), table_(table) {
    for (kernel& function : kernels) by_section_[cubin.find(".text." + function.symbol)] = &function;
  }

  void run(const unit_header& header, byte_reader program) {
    while (!program.done()) {
      const int opcode = program.read<std::uint8_t>();
      if (opcode >= header.opcode_base) {
        now_.address += header.step * ((opcode - header.opcode_base) / header.line_range);
        now_.line += header.line_base + (opcode - header.opcode_base) % header.line_range;
        add_row(header);
        continue;
      }
      switch (opcode) {
        case extended:
          run_extended(header, byte_reader(program.take(read_leb128(program))));
          break;
        case copy:
          add_row(header);
          break;
        case advance_pc:
          now_.address += header.step * read_leb128(program);
          break;
        case advance_line:
          now_.line += read_leb128(program, true);
          break;
        case set_file:
          now_.file = read_leb128(program);
          break;
        case const_add_pc:
          now_.address += header.step * ((255 - header.opcode_base) / header.line_range);
          break;
        case fixed_advance_pc:
          now_.address += program.read<std::uint16_t>();
          break;
        default:
          for (int i = 0; i < header.argument_counts[opcode - 1]; ++i) read_leb128(program);
      }
    }
  }

 private:
  struct row {
    kernel* function = nullptr;
    std::uint64_t address = 0, file = 1, line = 1;
  };

  void run_extended(const unit_header& header, byte_reader operation) {
    const auto opcode = operation.read<std::uint8_t>();
    if (opcode == end_sequence) {
      add_row(header);
      now_ = previous_ = {};
    } else if (opcode == set_address) {
      const auto entry = table_.relocations.find(operation.rest().data() - table_.bytes.data());
      if (entry == table_.relocations.end()) return;
      const elf_symbol& symbol = cubin_.symbols[entry->second.symbol];
      now_.function = by_section_[&cubin_.sections[symbol.section]];
      now_.address = symbol.value + entry->second.addend + operation.read<std::uint64_t>();
    }
  }

  // A row holds from its address to that of the next.
  void add_row(const unit_header& header) {
    kernel* function = previous_.function;
    if (function != nullptr && function == now_.function && previous_.file - 1 < header.files.size()) {
      std::vector<std::string>& files = function->files;
      auto file = std::ranges::find(files, header.files[previous_.file - 1]);
      if (file == files.end()) file = files.insert(file, header.files[previous_.file - 1]);
      const std::uint64_t end = std::min<std::uint64_t>(now_.address / instruction_bytes, function->code.size());
      for (std::uint64_t i = previous_.address / instruction_bytes; i < end; ++i) {
        function->code[i].file = static_cast<std::int32_t>(file - files.begin());
        function->code[i].line = static_cast<std::uint32_t>(previous_.line);
      }
    }
    previous_ = now_;
  }

  const elf_file& cubin_;
  const elf_section& table_;
  std::map<const elf_section*, kernel*> by_section_;
  row now_, previous_;
};

}  // namespace

void add_source_lines(const elf_file& cubin, std::span<kernel> kernels) {
  const elf_section* table = cubin.find(".debug_line");
  if (table == nullptr) return;
  line_program program(cubin, *table, kernels);
  for (byte_reader units(table->bytes); units.rest().size() > sizeof(std::uint32_t);) {
    byte_reader unit(units.take(units.read<std::uint32_t>()));
    if (unit.done() || unit.read<std::uint16_t>() > 3) continue;  // ptxas writes versions 2 and 3
    const unit_header header(byte_reader(unit.take(unit.read<std::uint32_t>())));
    program.run(header, unit);
  }
}

}  // namespace lockstep::detail::sass
