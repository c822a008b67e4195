#include "sass/elf_dump.hpp"

#include "sass/attributes.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

[[noreturn]] void reject_dump() { throw std::invalid_argument("the part that -elf printed is damaged or incomplete"); }

std::uint64_t hexadecimal(std::string_view word) {
  const auto number = to_number(word, 16);
  if (!number) reject_dump();
  return *number;
}

// Bank 0 holds the parameters, which are zeros until a launch.
bool holds_data(std::string_view section) {
  return section == ".nv.global.init" || (section.starts_with(".nv.constant") && !section.starts_with(".nv.constant0"));
}

}  // namespace

void elf_dump::read_line(std::string_view line) {
  if (line.starts_with('.') || line == "Sections:") return begin_part(split(line, " \t"));
  if (part_ == part::other) return;
  const std::vector<std::string_view> pieces = split(line, " \t");
  if (part_ == part::attributes) return read_attribute(pieces);
  if (!to_number(pieces[0], 16)) return;  // a heading
  if (part_ == part::sections) read_section(pieces);
  if (part_ == part::symbols) read_symbol(pieces);
  if (part_ == part::data) read_data(pieces);
  if (part_ == part::relocations) read_relocation(pieces);
}

void elf_dump::begin_part(words line) {
  std::string_view name = line[line[0] == ".section" && line.size() > 1 ? 1 : 0];
  const bool relocates = consume(name, ".rela") || consume(name, ".rel");
  const auto found = file_.section_numbers.find(name);
  section_ = found == file_.section_numbers.end() ? 0 : found->second;

  part_ = part::other;
  if (name == "Sections:") part_ = part::sections;
  if (name == ".symtab") part_ = part::symbols;
  if (section_ != 0 && name.starts_with(".nv.info.")) part_ = part::attributes;
  if (section_ != 0 && holds_data(name)) part_ = part::data;
  if (section_ != 0 && relocates && (holds_data(name) || name.starts_with(".text."))) part_ = part::relocations;
}

// Index, offset, size, ..., name.
void elf_dump::read_section(words line) {
  if (line.size() < 4 || hexadecimal(line[0]) != file_.sections.size()) reject_dump();
  file_.section_numbers.emplace(line.back(), file_.sections.size());
  file_.sections.push_back({.name = std::string(line.back()), .size = hexadecimal(line[2])});
}

// Index, value, size, ..., other, section, name.
void elf_dump::read_symbol(words line) {
  if (line.size() < 5) reject_dump();
  const std::uint64_t section = to_number(line[line.size() - 2], 16).value_or(0);
  const std::string_view other = line[line.size() - 3];  // in words, or from older versions as a number
  symbol_numbers_.emplace(line.back(), file_.symbols.size());
  file_.symbols.push_back(
      {.name = std::string(line.back()),
       .value = hexadecimal(line[1]),
       .size = hexadecimal(line[2]),
       .section = section < file_.sections.size() ? section : 0,
       .is_managed = contains(other, "MANAGED") || (to_number(other, 16).value_or(0) & managed_flag) != 0});
}

// Words of four bytes, and single bytes at the end.
void elf_dump::read_data(words line) {
  for (const std::string_view word : line) {
    const std::uint64_t value = hexadecimal(word);
    if (word.size() != 4 && word.size() != 10) reject_dump();
    file_.sections[section_].bytes.append(reinterpret_cast<const char*>(&value), word.size() / 2 - 1);
  }
}

// Offset, symbol, kind, and perhaps an addend.
void elf_dump::read_relocation(words line) {
  if (line.size() < 3 || !symbol_numbers_.contains(line[1])) reject_dump();
  const elf_relocation relocation{.symbol = symbol_numbers_.find(line[1])->second,
                                  .kind = std::string(line[2]),
                                  .addend = line.size() > 3 ? hexadecimal(line[3]) : 0};
  file_.sections[section_].relocations.emplace(hexadecimal(line[0]), relocation);
}

// A line "Attribute: NAME", and unless it is only a mark, a later one "Value: NUMBER ...".
void elf_dump::read_attribute(words line) {
  if (line[0] == "Attribute:") {
    const char* meaning = launch_attribute_meaning(line.back());
    attribute_ = meaning == nullptr ? nullptr : &launch_attributes_[file_.sections[section_].name][meaning];
  } else if (line[0] == "Value:" && attribute_ != nullptr) {
    for (const std::string_view word : line.subspan(1))
      attribute_->push_back(static_cast<std::uint32_t>(hexadecimal(word)));
    if (*attribute_ == std::vector{0U}) attribute_->clear();
    attribute_ = nullptr;
  }
}

void elf_dump::add_launch_attributes(kernel& function) {
  function.launch_attributes = launch_attributes_[".nv.info." + function.symbol];
}

const elf_file& elf_dump::finish() const {
  if (file_.symbols.empty()) reject_dump();
  for (const elf_section& section : file_.sections) {
    if (holds_data(section.name) && section.bytes.size() != section.size) reject_dump();
  }
  return file_;
}

}  // namespace lockstep::detail::sass
