#include "sass/elf.hpp"

#include <ar.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

namespace lockstep::detail::sass {
namespace {

void require_intact(bool holds) {
  if (!holds) throw std::invalid_argument("it is cut short or damaged");
}

using elf_handle = std::unique_ptr<Elf, int (*)(Elf*)>;

// libelf asks for bytes that it could write to, but only reads them here.
elf_handle open_memory(std::string_view bytes) {
  [[maybe_unused]] static const unsigned previous_version = elf_version(EV_CURRENT);
  elf_handle file(elf_memory(const_cast<char*>(bytes.data()), bytes.size()), elf_end);
  require_intact(file != nullptr);
  return file;
}

GElf_Ehdr header_of(Elf* file) {
  GElf_Ehdr header{};
  require_intact(gelf_getehdr(file, &header) != nullptr);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) throw std::invalid_argument("it is not a 64-bit ELF file");
  return header;
}

GElf_Ehdr file_header(std::string_view bytes) { return header_of(open_memory(bytes).get()); }

// An open file and its section headers. Sections go by their numbers.
class section_table {
 public:
  explicit section_table(std::string_view bytes) : bytes_(bytes), file_(open_memory(bytes)) {
    if (header_of(file_.get()).e_shoff == 0) return;
    // libelf reports no sections, and no error, if their headers lie beyond the end.
    std::size_t count = 0;
    require_intact(elf_getshdrnum(file_.get(), &count) == 0 && count > 0 &&
                   elf_getshdrstrndx(file_.get(), &names_) == 0);
    headers.resize(count);
    for (std::size_t i = 0; i < count; ++i)
      require_intact(gelf_getshdr(elf_getscn(file_.get(), i), &headers[i]) != nullptr);
  }

  std::string_view string_at(std::size_t section, std::size_t offset) const {
    const char* text = elf_strptr(file_.get(), section, offset);
    require_intact(text != nullptr);
    return text;
  }

  std::string_view name(const GElf_Shdr& header) const { return string_at(names_, header.sh_name); }

  // A view of the caller's bytes, which outlives the table.
  std::string_view contents(const GElf_Shdr& header) const {
    return byte_reader(bytes_, header.sh_offset).take(header.sh_size);
  }

  // For the gelf_get functions. `header` is one of `headers`.
  Elf_Data* data(const GElf_Shdr& header) const {
    Elf_Data* found = elf_getdata(elf_getscn(file_.get(), &header - headers.data()), nullptr);
    require_intact(found != nullptr);
    return found;
  }

  std::vector<GElf_Shdr> headers;

 private:
  std::string_view bytes_;
  elf_handle file_;
  std::size_t names_ = 0;
};

std::string relocation_kind(std::uint64_t type) {
  static const std::map<std::uint64_t, const char*> names{
      {0x02, "R_CUDA_64"},          {0x37, "R_CUDA_ABS32_32"},         {0x38, "R_CUDA_ABS32_LO_32"},
      {0x39, "R_CUDA_ABS32_HI_32"}, {0x3a, "R_CUDA_ABS47_34"},         {0x3b, "R_CUDA_ABS16_32"},
      {0x4a, "R_CUDA_ABS24_40"},    {0x40, "R_CUDA_CONST_FIELD19_40"}, {0x42, "R_CUDA_CONST_FIELD21_38"},
      {0x4b, "R_CUDA_ABS55_16_34"}};
  return names.contains(type) ? names.at(type) : std::to_string(type);
}

void read_symbols(const section_table& table, const GElf_Shdr& header, elf_file& file) {
  Elf_Data* large_numbers = nullptr;  // of the symbols' sections, in a cubin with more than 65,279
  for (const GElf_Shdr& other : table.headers) {
    if (other.sh_type == SHT_SYMTAB_SHNDX && table.name(other) == ".symtab_shndx") large_numbers = table.data(other);
  }
  Elf_Data* entries = table.data(header);
  for (int i = 0; i * sizeof(GElf_Sym) < header.sh_size; ++i) {
    GElf_Sym entry{};
    Elf32_Word large_number = 0;
    require_intact(gelf_getsym(entries, i, &entry) != nullptr);
    if (entry.st_shndx == SHN_XINDEX)
      require_intact(gelf_getsymshndx(entries, large_numbers, i, &entry, &large_number) != nullptr);
    const std::size_t section = entry.st_shndx == SHN_XINDEX ? large_number : entry.st_shndx;
    file.symbols.push_back({.name = std::string(table.string_at(header.sh_link, entry.st_name)),
                            .value = entry.st_value,
                            .size = entry.st_size,
                            .section = section < file.sections.size() ? section : 0,
                            .is_entry = (entry.st_other & entry_flag) != 0,
                            .is_managed = (entry.st_other & managed_flag) != 0});
  }
}

void read_relocations(const section_table& table, const GElf_Shdr& header, elf_file& file) {
  if (header.sh_info >= file.sections.size()) throw std::invalid_argument("it refers to a section that it lacks");
  const bool has_addends = header.sh_type == SHT_RELA;
  Elf_Data* entries = table.data(header);
  for (int i = 0; i * (has_addends ? sizeof(GElf_Rela) : sizeof(GElf_Rel)) < header.sh_size; ++i) {
    GElf_Rela entry{};
    if (has_addends) {
      require_intact(gelf_getrela(entries, i, &entry) != nullptr);
    } else {
      GElf_Rel plain{};
      require_intact(gelf_getrel(entries, i, &plain) != nullptr);
      entry = {plain.r_offset, plain.r_info, 0};
    }
    const elf_relocation relocation{.symbol = GELF_R_SYM(entry.r_info),
                                    .kind = relocation_kind(GELF_R_TYPE(entry.r_info)),
                                    .addend = static_cast<std::uint64_t>(entry.r_addend)};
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
bool is_archive(std::string_view bytes) { return bytes.starts_with(ARMAG); }
bool is_cubin(std::string_view bytes) { return is_elf(bytes) && file_header(bytes).e_machine == EM_CUDA; }
bool is_linked(std::string_view elf_bytes) { return file_header(elf_bytes).e_type != ET_REL; }

int cubin_architecture(std::string_view bytes) {
  const GElf_Ehdr header = file_header(bytes);
  return static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
}

int cubin_virtual_architecture(std::string_view bytes) {
  const GElf_Ehdr header = file_header(bytes);
  if (header.e_ident[EI_ABIVERSION] < 8) return static_cast<int>(header.e_flags >> 16 & 0xff);
  const section_table table(bytes);
  for (const std::string_view name : {".note.nv.cuinfo", ".note.nv.cuver"}) {
    for (const GElf_Shdr& section : table.headers) {
      if (table.name(section) != name) continue;
      GElf_Nhdr note{};
      std::size_t name_offset = 0, payload_offset = 0;
      require_intact(gelf_getnote(table.data(section), 0, &note, &name_offset, &payload_offset) != 0);
      byte_reader payload(table.contents(section), payload_offset);
      payload.read<std::uint16_t>();  // the note's version
      return payload.read<std::uint16_t>();
    }
  }
  return 0;
}

std::vector<std::string_view> archive_members(std::string_view bytes) {
  const elf_handle archive = open_memory(bytes);
  std::vector<std::string_view> members;
  std::size_t end = SARMAG;
  for (Elf_Cmd command = ELF_C_READ_MMAP; command != ELF_C_NULL && end < bytes.size();) {
    const elf_handle member(elf_begin(-1, command, archive.get()), elf_end);
    const Elf_Arhdr* header = member ? elf_getarhdr(member.get()) : nullptr;
    require_intact(header != nullptr);
    const auto start = static_cast<std::size_t>(elf_getbase(member.get()));
    members.push_back(byte_reader(bytes, start).take(static_cast<std::uint64_t>(header->ar_size)));
    end = start + members.back().size() + members.back().size() % 2;
    command = elf_next(member.get());
  }
  require_intact(end >= bytes.size());  // libelf stops at a damaged header as it does at the end
  return members;
}

std::optional<library_exports> exports_of(std::string_view bytes) {
  if (!is_elf(bytes) || file_header(bytes).e_type != ET_DYN) return std::nullopt;
  const section_table table(bytes);
  library_exports found;
  for (const GElf_Shdr& header : table.headers) {
    GElf_Dyn tag{};
    for (int i = 0; header.sh_type == SHT_DYNAMIC && gelf_getdyn(table.data(header), i, &tag) != nullptr; ++i) {
      if (tag.d_tag == DT_SONAME) found.soname = table.string_at(header.sh_link, tag.d_un.d_val);
    }
    GElf_Sym symbol{};
    for (int i = 0; header.sh_type == SHT_DYNSYM && gelf_getsym(table.data(header), i, &symbol) != nullptr; ++i) {
      if (GELF_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE && symbol.st_shndx != SHN_UNDEF)
        found.unique_symbols.emplace_back(table.string_at(header.sh_link, symbol.st_name));
    }
  }
  return found;
}

std::vector<std::string_view> sections_named(std::string_view bytes, std::string_view name) {
  const section_table table(bytes);
  std::vector<std::string_view> found;
  for (const GElf_Shdr& header : table.headers) {
    if (header.sh_type != SHT_NOBITS && table.name(header) == name) found.push_back(table.contents(header));
  }
  return found;
}

std::vector<std::pair<std::string_view, std::string_view>> data_sections(std::string_view bytes) {
  const section_table table(bytes);
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (const GElf_Shdr& header : table.headers) {
    if (header.sh_type == SHT_PROGBITS && (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC)
      found.emplace_back(table.name(header), table.contents(header));
  }
  return found;
}

std::string_view leading_cubin(std::string_view bytes) {
  const GElf_Ehdr header = file_header(bytes);
  // Its two tables of headers come after the sections.
  return byte_reader(bytes).take(std::max(header.e_shoff + section_table(bytes).headers.size() * sizeof(GElf_Shdr),
                                          header.e_phoff + header.e_phnum * sizeof(GElf_Phdr)));
}

std::string with_only(std::string_view cubin, const std::set<std::string, std::less<>>& symbols) {
  constexpr std::string_view prefix = ".text.";
  section_table table(cubin);
  for (GElf_Shdr& header : table.headers) {
    const std::string_view name = table.name(header);
    if (name.starts_with(prefix) && !symbols.contains(name.substr(prefix.size()))) header.sh_size = 0;
  }
  std::string copy(cubin);
  std::memcpy(&copy[file_header(cubin).e_shoff], table.headers.data(), table.headers.size() * sizeof(GElf_Shdr));
  return copy;
}

elf_file parse_cubin(std::string_view bytes) {
  const section_table table(bytes);
  elf_file file{.is_linked = is_linked(bytes)};
  for (const GElf_Shdr& header : table.headers) {
    elf_section section{.name = std::string(table.name(header)), .size = header.sh_size};
    if (header.sh_type != SHT_NOBITS && has_wanted_bytes(section.name)) section.bytes = table.contents(header);
    file.section_numbers.emplace(section.name, file.sections.size());
    file.sections.push_back(std::move(section));
  }
  for (const GElf_Shdr& header : table.headers) {
    if (header.sh_type == SHT_SYMTAB) read_symbols(table, header, file);
  }
  for (const GElf_Shdr& header : table.headers) {
    if (header.sh_type == SHT_REL || header.sh_type == SHT_RELA) read_relocations(table, header, file);
  }
  return file;
}

}  // namespace lockstep::detail::sass
