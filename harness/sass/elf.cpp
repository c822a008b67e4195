#include "sass/elf.hpp"

#include <elf.h>

#include <algorithm>

namespace lockstep::detail::sass {
namespace {

Elf64_Ehdr file_header(std::string_view bytes) {
  const auto header = byte_reader(bytes).read<Elf64_Ehdr>();
  if (header.e_ident[EI_CLASS] != ELFCLASS64) throw std::invalid_argument("it is not a 64-bit ELF file");
  return header;
}

class section_table {
 public:
  explicit section_table(std::string_view bytes) : bytes_(bytes) {
    const Elf64_Ehdr file = file_header(bytes);
    if (file.e_shoff == 0) return;
    // Numbers that do not fit the file's header are in the first section's.
    byte_reader table(bytes, file.e_shoff);
    headers.push_back(table.read<Elf64_Shdr>());
    const std::uint64_t count = file.e_shnum != 0 ? file.e_shnum : headers[0].sh_size;
    while (headers.size() < count) headers.push_back(table.read<Elf64_Shdr>());
    names_ = contents(at(file.e_shstrndx != SHN_XINDEX ? file.e_shstrndx : headers[0].sh_link));
  }

  const Elf64_Shdr& at(std::size_t number) const {
    if (number >= headers.size()) throw std::invalid_argument("it refers to a section that it lacks");
    return headers[number];
  }
  std::string_view name(const Elf64_Shdr& header) const { return byte_reader(names_, header.sh_name).read_string(); }
  std::string_view contents(const Elf64_Shdr& header) const {
    return byte_reader(bytes_, header.sh_offset).take(header.sh_size);
  }

  std::vector<Elf64_Shdr> headers;

 private:
  std::string_view bytes_;
  std::string_view names_;
};

std::string relocation_kind(std::uint64_t type) {
  static const std::map<std::uint64_t, const char*> names{
      {0x02, "R_CUDA_64"},          {0x37, "R_CUDA_ABS32_32"},         {0x38, "R_CUDA_ABS32_LO_32"},
      {0x39, "R_CUDA_ABS32_HI_32"}, {0x3a, "R_CUDA_ABS47_34"},         {0x3b, "R_CUDA_ABS16_32"},
      {0x4a, "R_CUDA_ABS24_40"},    {0x40, "R_CUDA_CONST_FIELD19_40"}, {0x42, "R_CUDA_CONST_FIELD21_38"},
      {0x4b, "R_CUDA_ABS55_16_34"}};
  return names.contains(type) ? names.at(type) : std::to_string(type);
}

void read_symbols(const section_table& table, const Elf64_Shdr& header, elf_file& file) {
  const std::string_view names = table.contents(table.at(header.sh_link));
  std::string_view large_numbers;
  for (const Elf64_Shdr& other : table.headers) {
    if (other.sh_type == SHT_SYMTAB_SHNDX && table.name(other) == ".symtab_shndx")
      large_numbers = table.contents(other);
  }
  for (byte_reader entries(table.contents(header)); !entries.done();) {
    const auto entry = entries.read<Elf64_Sym>();
    std::size_t section = entry.st_shndx;
    if (section == SHN_XINDEX) section = byte_reader(large_numbers, 4 * file.symbols.size()).read<std::uint32_t>();
    file.symbols.push_back({.name = std::string(byte_reader(names, entry.st_name).read_string()),
                            .value = entry.st_value,
                            .size = entry.st_size,
                            .section = section < file.sections.size() ? section : 0,
                            .is_entry = (entry.st_other & entry_flag) != 0,
                            .is_managed = (entry.st_other & managed_flag) != 0});
  }
}

void read_relocations(const section_table& table, const Elf64_Shdr& header, elf_file& file) {
  table.at(header.sh_info);
  for (byte_reader entries(table.contents(header)); !entries.done();) {
    const auto entry = entries.read<Elf64_Rel>();
    const elf_relocation relocation{.symbol = ELF64_R_SYM(entry.r_info),
                                    .kind = relocation_kind(ELF64_R_TYPE(entry.r_info)),
                                    .addend = header.sh_type == SHT_RELA ? entries.read<std::uint64_t>() : 0};
    if (relocation.symbol >= file.symbols.size()) throw std::invalid_argument("it refers to a symbol that it lacks");
    file.sections[header.sh_info].relocations.emplace(entry.r_offset, relocation);
  }
}

// Sections of shared memory and the like have a size and no bytes, whatever their type says.
bool has_wanted_bytes(std::string_view name) {
  return name.starts_with(".nv.info") || name.starts_with(".nv.constant") || name == ".nv.global.init" ||
         name == ".debug_line";
}

}  // namespace

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }
bool is_cubin(std::string_view bytes) { return is_elf(bytes) && file_header(bytes).e_machine == EM_CUDA; }
bool is_linked(std::string_view elf_bytes) { return file_header(elf_bytes).e_type != ET_REL; }

int cubin_architecture(std::string_view bytes) {
  const Elf64_Ehdr header = file_header(bytes);
  return static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
}

int cubin_virtual_architecture(std::string_view bytes) {
  const Elf64_Ehdr header = file_header(bytes);
  if (header.e_ident[EI_ABIVERSION] < 8) return static_cast<int>(header.e_flags >> 16 & 0xff);
  for (const std::string_view name : {".note.nv.cuinfo", ".note.nv.cuver"}) {
    for (const std::string_view section : sections_named(bytes, name)) {
      byte_reader note(section);
      note.take((std::uint64_t{note.read<Elf64_Nhdr>().n_namesz} + 3) / 4 * 4);
      note.read<std::uint16_t>();  // the note's version
      return note.read<std::uint16_t>();
    }
  }
  return 0;
}

std::vector<std::string_view> sections_named(std::string_view bytes, std::string_view name) {
  const section_table table(bytes);
  std::vector<std::string_view> found;
  for (const Elf64_Shdr& header : table.headers) {
    if (header.sh_type != SHT_NOBITS && table.name(header) == name) found.push_back(table.contents(header));
  }
  return found;
}

std::vector<std::pair<std::string_view, std::string_view>> data_sections(std::string_view bytes) {
  const section_table table(bytes);
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (const Elf64_Shdr& header : table.headers) {
    if (header.sh_type == SHT_PROGBITS && (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC)
      found.emplace_back(table.name(header), table.contents(header));
  }
  return found;
}

std::string_view leading_cubin(std::string_view bytes) {
  const Elf64_Ehdr header = file_header(bytes);
  // Its two tables of headers come after the sections.
  return byte_reader(bytes).take(std::max(header.e_shoff + section_table(bytes).headers.size() * sizeof(Elf64_Shdr),
                                          header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr)));
}

std::string with_only(std::string_view cubin, const std::set<std::string, std::less<>>& symbols) {
  constexpr std::string_view prefix = ".text.";
  section_table table(cubin);
  for (Elf64_Shdr& header : table.headers) {
    const std::string_view name = table.name(header);
    if (name.starts_with(prefix) && !symbols.contains(name.substr(prefix.size()))) header.sh_size = 0;
  }
  std::string copy(cubin);
  std::memcpy(&copy[file_header(cubin).e_shoff], table.headers.data(), table.headers.size() * sizeof(Elf64_Shdr));
  return copy;
}

elf_file parse_cubin(std::string_view bytes) {
  const section_table table(bytes);
  elf_file file{.is_linked = is_linked(bytes)};
  for (const Elf64_Shdr& header : table.headers) {
    elf_section section{.name = std::string(table.name(header)), .size = header.sh_size};
    if (header.sh_type != SHT_NOBITS && has_wanted_bytes(section.name)) section.bytes = table.contents(header);
    file.section_numbers.emplace(section.name, file.sections.size());
    file.sections.push_back(std::move(section));
  }
  for (const Elf64_Shdr& header : table.headers) {
    if (header.sh_type == SHT_SYMTAB) read_symbols(table, header, file);
  }
  for (const Elf64_Shdr& header : table.headers) {
    if (header.sh_type == SHT_REL || header.sh_type == SHT_RELA) read_relocations(table, header, file);
  }
  return file;
}

}  // namespace lockstep::detail::sass
