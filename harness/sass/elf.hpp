// ELF files and static libraries, read through libelf. Whatever is malformed is a std::invalid_argument.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::detail::sass {

// For what libelf does not know: CUDA's own sections and fat binaries. It reads forwards, and throws at the end.
class byte_reader {
 public:
  explicit byte_reader(std::string_view bytes, std::uint64_t offset = 0) : rest_(bytes) { take(offset); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw std::invalid_argument("it is cut short or damaged");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view read_string() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

inline constexpr unsigned char entry_flag = 0x10, managed_flag = 0x04;  // in a symbol's st_other

struct elf_symbol {
  std::string name;
  std::uint64_t value = 0;
  std::uint64_t size = 0;
  std::size_t section = 0;
  bool is_entry = false;
  bool is_managed = false;
};

struct elf_relocation {
  std::size_t symbol = 0;
  std::string kind;  // as cuobjdump names it
  std::uint64_t addend = 0;
};

struct elf_section {
  std::string name;
  std::uint64_t size = 0;
  std::string bytes;
  std::multimap<std::uint64_t, elf_relocation> relocations;  // by offset
};

struct elf_file {
  bool is_linked = true;
  std::vector<elf_section> sections;
  std::vector<elf_symbol> symbols;
  std::map<std::string, std::size_t, std::less<>> section_numbers;

  const elf_section* find(std::string_view name) const {
    const auto found = section_numbers.find(name);
    return found == section_numbers.end() ? nullptr : &sections[found->second];
  }
};

bool is_elf(std::string_view bytes);
bool is_archive(std::string_view bytes);
bool is_cubin(std::string_view bytes);
bool is_linked(std::string_view elf_bytes);

// The number of the architecture that a cubin is for.
int cubin_architecture(std::string_view bytes);

// The number of the virtual architecture whose PTX it was compiled from, or 0 if it does not say.
int cubin_virtual_architecture(std::string_view bytes);

// Views of the files in a static library.
std::vector<std::string_view> archive_members(std::string_view bytes);

// What the dynamic loader knows a shared library by.
struct library_exports {
  std::string soname;  // empty if it has none
  std::vector<std::string>
      unique_symbols;  // STB_GNU_UNIQUE: a process has one of each, however many libraries define it
};

// Nothing unless the bytes are a shared library.
std::optional<library_exports> exports_of(std::string_view bytes);

// The contents of the sections of that name, in any ELF file.
std::vector<std::string_view> sections_named(std::string_view bytes, std::string_view name);

// The names and contents of the sections that hold a host program's constants and variables.
std::vector<std::pair<std::string_view, std::string_view>> data_sections(std::string_view bytes);

// The cubin at the start of the bytes, which may go on beyond it.
std::string_view leading_cubin(std::string_view bytes);

// A copy in which the code of all other functions is empty. It is fit only for the disassembler.
std::string with_only(std::string_view cubin, const std::set<std::string, std::less<>>& symbols);

elf_file parse_cubin(std::string_view bytes);

}  // namespace lockstep::detail::sass
