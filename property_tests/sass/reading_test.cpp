// The readers: against NVIDIA's own tools, and on damaged input.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "samples.hpp"
#include "sass/attributes.hpp"
#include "sass/containers.hpp"
#include "sass/instruction_words.hpp"
#include "sass/listing.hpp"
#include "sass/operations.hpp"
#include "sass/references.hpp"
#include "sass/render.hpp"
#include "sass/source_lines.hpp"
#include "sass/tools.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace lockstep::testing {
namespace {

std::vector<std::string> cubins_in(const std::string& file) {
  const std::string bytes = detail::contents_of(file);
  std::vector<std::string> cubins;
  for (const auto& [image, is_embedded] : sass::device_images(bytes)) {
    for (const std::string& cubin : sass::is_cubin(image) ? std::vector{std::string(image)} : sass::unpack(image))
      cubins.push_back(cubin);
  }
  return cubins;
}

std::string output_of(const char* tool_and_options, std::string_view cubin) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input(std::tmpfile(), std::fclose);
  REQUIRE(std::fwrite(cubin.data(), 1, cubin.size(), input.get()) == cubin.size() && std::fflush(input.get()) == 0);
  setenv("NVDISASM_PATH", sass::disassembler_folder().c_str(), 1);
  const std::string command = fmt::format("\"$NVDISASM_PATH\"/{} /dev/fd/{}", tool_and_options, fileno(input.get()));
  std::FILE* pipe = popen(command.c_str(), "r");
  const std::string text = detail::contents_of(fmt::format("/dev/fd/{}", fileno(pipe)));
  REQUIRE(pclose(pipe) == 0);
  return text;
}

// nvdisasm's chart has a column for each register, under its number written downwards.
using chart_columns = std::map<std::size_t, std::string>;

chart_columns columns_under(const std::vector<std::string_view>& heading) {
  const std::map<std::string_view, std::string> prefixes{{"GPR", "R"}, {"PRED", "P"}, {"UGPR", "UR"}, {"UPRED", "UP"}};
  chart_columns columns;
  for (std::size_t x = 0; x < heading.back().size(); ++x) {
    if (!detail::is_digit(heading.back()[x])) continue;
    std::string_view title = heading[0].substr(heading[0].rfind('|', x) + 1);
    int number = 0;
    for (const std::string_view row : heading) number = detail::is_digit(row[x]) ? 10 * number + row[x] - '0' : number;
    columns[x] = prefixes.at(trimmed(take_until(title, '|'))) + std::to_string(number);
  }
  return columns;
}

void check_against_chart(const sass::operation& one, std::string_view row, const chart_columns& columns) {
  std::set<std::string> reads, writes;
  for (const sass::register_id id : one.reads) reads.insert(sass::register_name(id));
  for (const sass::register_id id : one.writes) writes.insert(sass::register_name(id));
  for (const auto& [x, name] : columns) {
    if (name[0] == 'P' && contains(one.source->text, "PR,")) continue;  // the chart ignores masks
    const bool is_written = row[x] == '^' || row[x] == 'x', is_read = row[x] == 'v' || row[x] == 'x';
    // The chart counts a guarded write as a read too.
    const bool agrees =
        is_written == writes.contains(name) && (is_read == reads.contains(name) || (is_written && one.guard != 0));
    require(agrees, fmt::format("{}: nvdisasm marks {} with '{}'", one.source->text, name, row[x]));
  }
}

CASE(reading, registers_are_read_and_written_as_nvdisasm_says) {
  std::size_t checked = 0;
  for (const std::string& cubin : cubins_in(opcodes_file())) {
    const std::vector<sass::kernel> kernels = sass::parse_listing(sass::disassemble(cubin));
    const std::string chart = output_of("nvdisasm -c -plr -lrm narrow", cubin);
    std::vector<sass::operation> operations;
    std::vector<std::string_view> heading;
    chart_columns columns;
    for (std::string_view line : split(chart, "\n")) {
      if (consume(line, "\t.section\t.text.")) {
        operations = sass::decode(*std::ranges::find(kernels, take_until(line, ','), &sass::kernel::symbol), false);
      }
      if (!contains(line, "// |")) continue;
      const std::string_view row = line.substr(line.find("// |"));
      std::string_view code = trimmed(line.substr(0, line.size() - row.size()));
      if (code.empty() && contains(row, " GPR ")) heading.clear();
      if (code.empty()) heading.push_back(row);
      if (code.empty() && contains(row, "#")) columns = columns_under(heading);
      if (!consume(code, "/*")) continue;

      const auto address = to_number(take_until(code, '*'), 16);
      const auto one = std::ranges::find(operations, address, [](auto& each) { return each.source->address; });
      if (one == operations.end() || one->is_opaque || one->meaning.control == sass::transfer::call) continue;
      check_against_chart(*one, row, columns);
      ++checked;
    }
  }
  REQUIRE(checked > 1000);
}

const std::string& small_cubin() {
  static const std::string cubin = cubins_in(PAIRS_OBJECT).back();
  return cubin;
}

CASE(reading, source_lines_are_those_that_nvdisasm_gives) {
  std::vector<sass::kernel> kernels = sass::parse_listing(sass::disassemble(small_cubin()));
  sass::add_source_lines(sass::parse_cubin(small_cubin()), kernels);
  const std::string listing = output_of("nvdisasm -c -g", small_cubin());
  const sass::kernel* function = nullptr;
  std::string_view expected;
  std::size_t checked = 0;
  for (std::string_view line : split(listing, "\n")) {
    line = trimmed(line);
    if (consume(line, ".section\t.text."))
      function = &*std::ranges::find(kernels, take_until(line, ','), &sass::kernel::symbol);
    if (consume(line, "//## File ")) expected = line;
    if (!consume(line, "/*")) continue;
    const std::size_t i = *to_number(take_until(line, '*'), 16) / sass::instruction_bytes;
    if (i >= function->code.size()) continue;
    const sass::instruction& one = function->code[i];
    require(expected == fmt::format("\"{}\", line {}", function->files.at(one.file), one.line), one.text);
    ++checked;
  }
  REQUIRE(checked > 100);
}

PROPERTY(reading, a_kernel_survives_being_listed) {
  const sass::kernel& function = draw_item("kernel", real_kernels());
  std::string text = draw_bool("byte order mark") ? "\xef\xbb\xbf" : "";
  const char* newline = draw_from("line end", {"\n", " \r\n", "\r"});
  for (const char c : listing_of(function)) text += c == '\n' ? newline : c == '\t' ? "  " : std::string(1, c);
  const std::vector<sass::kernel> parsed = sass::parse_listing(detail::as_utf8(text));
  REQUIRE(parsed.size() == 1 && parsed[0].name == function.name);
  require_grade(function, parsed[0], sass::grade::identical, "");
}

std::string damaged(std::string bytes, random_bits& random) {
  for (auto edits = 1 + random.below(6); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random.below(bytes.size()), from = random.below(bytes.size()), length = 1 + random.below(8);
    const std::uint64_t way = random.below(32);
    if (way == 0) bytes.resize(at);
    if (way == 1) bytes.erase(at, length);
    if (way >= 2 && way < 8) bytes[at] = static_cast<char>(random());
    if (way >= 8) bytes.replace(at, length, bytes.substr(from, length));
  }
  return bytes;
}

void compare_and_render(const sass::binary& ref, const sass::binary& cmp) {
  if (cmp.kernels.empty() || cmp.kernels[0].architecture != ref.kernels[0].architecture) return;
  const sass::comparison result = sass::compare(ref, cmp);
  REQUIRE(result.pairs.size() >= std::max(ref.kernels.size(), cmp.kernels.size()));
  REQUIRE(!sass::to_markdown(result).empty() && !sass::to_json(result).empty());
  REQUIRE(sass::compare(cmp, cmp).all_identical());
}

PROPERTY(fuzz, a_damaged_listing_is_read_or_refused_by_line) {
  static const std::string listing = output_of("cuobjdump -sass -res-usage -elf", small_cubin());
  static const sass::binary intact{"intact", sass::parse_listing(listing)};
  random_bits random = random_bits::drawn();
  for (int trial = 0; trial < 10; ++trial) {
    try {
      compare_and_render(intact, {"damaged", sass::parse_listing(damaged(listing, random))});
    } catch (const std::invalid_argument& refusal) {
      require(std::string_view(refusal.what()).starts_with("line "), refusal.what());
    }
  }
}

// Damage to a whole listing seldom gets past the parser to the operands.
PROPERTY(fuzz, damaged_instructions_are_graded_or_refused) {
  const sass::binary intact{"intact", {draw_item("kernel", real_kernels())}};
  random_bits random = random_bits::drawn();
  sass::kernel function = intact.kernels[0];
  for (sass::instruction& one : function.code) {
    const std::string text = random.below(4) == 0 ? damaged(one.text, random) : "";
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != ';' && c != '&' && c != '?'; };
    if (!sass::instruction_words(trimmed(text)).opcode.empty() && std::ranges::all_of(text, is_plain)) one.text = text;
  }
  try {
    compare_and_render(intact, {"damaged", sass::parse_listing(listing_of(function))});
  } catch (const std::invalid_argument& refusal) {
    require(contains(refusal.what(), "cut short"), refusal.what());
  }
}

PROPERTY(fuzz, a_damaged_binary_is_read_or_refused) {
  static const std::string object = detail::contents_of(PAIRS_OBJECT);
  static const sass::binary intact{"intact", sass::parse_listing(sass::disassemble(small_cubin()))};
  random_bits random = random_bits::drawn();
  int read = 0;
  for (int trial = 0; trial < 40; ++trial) {
    try {
      const std::string bytes = damaged(object, random);
      for (const auto& [image, is_embedded] : sass::device_images(bytes))
        REQUIRE(image.end() <= bytes.data() + bytes.size());
      const sass::elf_file cubin = sass::parse_cubin(damaged(small_cubin(), random));
      sass::binary annotated = intact;
      sass::add_attributes(cubin, annotated.kernels);
      sass::add_references(cubin, annotated.kernels);
      sass::add_source_lines(cubin, annotated.kernels);
      if (++read % 8 == 0) compare_and_render(intact, annotated);
    } catch (const std::invalid_argument&) {
      continue;
    }
  }
  REQUIRE(read > 0);
}

}  // namespace
}  // namespace lockstep::testing
