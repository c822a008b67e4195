#include "sass/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sass/attributes.hpp"
#include "sass/elf_dump.hpp"
#include "sass/instruction_words.hpp"
#include "sass/names.hpp"
#include "sass/references.hpp"
#include "support/architecture.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

[[noreturn]] void reject(const std::string& cause) { throw std::invalid_argument(cause); }

// One of the two "/* 0x000fe20000000800 */" of an instruction.
std::optional<std::uint64_t> encoding_word(std::string_view text) {
  if (!consume(text, "/*") || !text.ends_with("*/")) return std::nullopt;
  const std::string_view digits = trimmed(text.substr(0, text.size() - 2));
  return digits.size() == 18 ? to_number(digits, 16) : std::nullopt;
}

// Single spaces, and none of the words such as &wr=0x1 and ?trans1 in which some versions spell the control bits.
std::string plain_text(std::string_view text) {
  text = trimmed(text.substr(0, std::min(text.find('&'), text.find('?'))));
  std::string plain;
  plain.reserve(text.size());
  for (const char c : text) {
    if (static_cast<unsigned char>(c) > '~') reject("an instruction holds a character that is not ASCII");
    if (!is_blank(c)) {
      plain += c;
    } else if (plain.back() != ' ') {
      plain += ' ';
    }
  }
  return plain;
}

class listing_parser {
 public:
  void read_line(std::string_view line) {
    if (line.empty()) return;
    if (awaits_second_word_) return read_second_word(line);
    if (is_open_ && line.starts_with("/*")) return read_instruction(line);
    if (consume(line, "Function :")) return open_function(trimmed(line));
    if (line.starts_with("......")) return close_function();
    if (consume(line, "code for ")) return begin_code(trimmed(line));
    if (line.starts_with("Fatbin ") || line.starts_with("64-bit ELF") || line == "Resource usage:") {
      if (has_code_ || line.starts_with("Fatbin ")) end_cubin();
      if (line.starts_with("64-bit ELF")) dump_.emplace();
    }
    if (is_open_ && !line.starts_with('.')) reject("this is not an instruction");
    if (!has_code_) read_preamble(line);
    if (has_code_ && line.starts_with("/*")) reject("an instruction stands outside any \"Function :\"");
  }

  std::vector<kernel> finish() {
    if (awaits_second_word_) reject("the listing ends in the middle of an instruction");
    end_cubin();
    return std::move(kernels_);
  }

 private:
  void read_preamble(std::string_view line) {
    if (contains(line, "type=ET_REL") || contains(line, "--compile-only")) is_linked_ = false;
    if (line.starts_with(".section") && contains(line, ".text.") && contains(line, "@progbits")) {
      reject("this is nvdisasm's listing; give the cubin itself, or what `cuobjdump -sass` prints");
    }
    if (line.starts_with("Function ") && line.ends_with(':')) {
      described_ = line.substr(9, line.size() - 10);
    } else if (line.starts_with("REG:")) {
      read_usage(line);
    } else if (dump_) {
      dump_->read_line(line);
    }
  }

  void read_usage(std::string_view line) {
    resources& usage = usages_[described_] = {};
    for (std::string_view value : split(line, " \t")) {
      const std::string_view key = take_until(value, ':');
      const auto number = static_cast<std::uint32_t>(to_number(value).value_or(0));  // a stack may be UNKNOWN
      if (key == "REG") usage.registers = number;
      if (key == "SHARED") usage.shared_bytes = number;
      if (key == "STACK" || key == "LOCAL") usage.local_bytes += number;
    }
  }

  void begin_code(std::string_view architecture) {
    if (has_code_) end_cubin();
    const int number = architecture_number(architecture);
    if (number == 0) reject(fmt::format("\"{}\" is not an architecture", architecture));
    if (number < 70) reject(fmt::format("{} is too old; the oldest architecture is sm_70", architecture));
    architecture_ = architecture;
    has_code_ = true;
  }

  void open_function(std::string_view symbol) {
    close_function();
    if (!has_code_) reject("no line such as \"code for sm_90\" comes before this function");
    kernels_.push_back({.symbol = std::string(symbol), .name = demangled(symbol), .architecture = architecture_});
    is_open_ = true;
  }

  void read_instruction(std::string_view line) {
    line.remove_prefix(2);
    const auto address = to_number(take_until(line, '*'), 16);
    if (!address || *address > INT32_MAX || !consume(line, "/")) reject("an instruction should begin with its address");
    const std::string_view text = take_until(line, ';');
    const auto low = encoding_word(trimmed(line));
    if (!low) reject("this instruction lacks its encoding, without which control bits cannot be compared");

    std::vector<instruction>& code = kernels_.back().code;
    if (!code.empty() && *address != code.back().address + instruction_bytes) {
      reject(fmt::format("the instruction at {:04x} is missing", code.back().address + instruction_bytes));
    }
    code.push_back({.text = plain_text(text), .low = *low, .address = static_cast<std::uint32_t>(*address)});
    if (instruction_words(code.back().text).opcode.empty()) reject("this instruction has no opcode");
    awaits_second_word_ = true;
  }

  void read_second_word(std::string_view line) {
    const auto high = encoding_word(line);
    if (!high) reject("the second half of the encoding, which holds the control bits, should be here");
    kernels_.back().code.back().high = *high;
    awaits_second_word_ = false;
  }

  void close_function() {
    if (!std::exchange(is_open_, false)) return;
    kernel& function = kernels_.back();
    while (!function.code.empty() && function.code.back().text == "NOP") function.code.pop_back();
    const instruction_words last(function.code.empty() ? std::string_view() : function.code.back().text);
    if (!last.guard.empty() || (last.family() != "BRA" && last.family() != "EXIT" && last.family() != "RET")) {
      reject(fmt::format("{} is cut short", abbreviated(function.name)));
    }
    function.code.shrink_to_fit();
    function.is_entry = std::ranges::none_of(function.code, [](auto& one) { return contains(one.text, "RET.ABS"); });
    // For a device function, -res-usage prints zeros.
    if (const auto found = usages_.find(function.symbol); found != usages_.end() && function.is_entry) {
      function.usage = found->second;
      function.usage->shared_bytes = own_shared_bytes(found->second.shared_bytes, architecture_, is_linked_);
    }
  }

  void end_cubin() {
    close_function();
    if (dump_) {
      const std::span<kernel> kernels = std::span(kernels_).subspan(first_of_cubin_);
      add_references(dump_->finish(), kernels);
      for (kernel& function : kernels) dump_->add_launch_attributes(function);
    }
    first_of_cubin_ = kernels_.size();
    dump_.reset();
    usages_.clear();
    has_code_ = false;
    is_linked_ = true;
  }

  std::vector<kernel> kernels_;
  bool is_open_ = false;
  bool awaits_second_word_ = false;

  // About the cubin being read.
  std::size_t first_of_cubin_ = 0;
  bool has_code_ = false;
  bool is_linked_ = true;
  std::string architecture_;
  std::optional<elf_dump> dump_;
  std::string described_;
  std::map<std::string, resources> usages_;
};

}  // namespace

std::vector<kernel> parse_listing(std::string_view text) {
  listing_parser parser;
  std::size_t number = 0;
  try {
    while (!text.empty()) {
      ++number;
      std::string_view line = take_until(text, '\n');
      while (!line.empty()) parser.read_line(trimmed(take_until(line, '\r')));
    }
    return parser.finish();
  } catch (const std::invalid_argument& error) {
    reject(fmt::format("line {}: {}", number, error.what()));
  }
}

}  // namespace lockstep::detail::sass
