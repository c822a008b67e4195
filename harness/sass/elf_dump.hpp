// The data, symbols and relocations of a cubin, from the text that `cuobjdump -elf` prints.
#pragma once

#include <span>

#include "sass/elf.hpp"

namespace lockstep::detail::sass {

// Both functions throw std::invalid_argument.
class elf_dump {
 public:
  void read_line(std::string_view line);
  const elf_file& finish() const;

 private:
  using words = std::span<const std::string_view>;
  enum class part { other, sections, symbols, data, relocations };

  void begin_part(words line);
  void read_section(words line);
  void read_symbol(words line);
  void read_data(words line);
  void read_relocation(words line);

  elf_file file_{.sections = {{}}};
  std::map<std::string, std::size_t, std::less<>> symbol_numbers_;
  part part_ = part::other;
  std::size_t section_ = 0;
};

}  // namespace lockstep::detail::sass
