#include "sass/attributes.hpp"

#include <algorithm>

#include "sass/instruction_words.hpp"
#include "support/architecture.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

// The numbers are those that nvdisasm prints beside the names EIATTR_*.
enum attribute : std::uint8_t {
  max_threads = 0x05,
  required_threads = 0x10,
  frame_size = 0x11,
  min_stack_size = 0x12,  // with the frames of what it calls, once that is linked
  parameter_bytes = 0x19,
  registers_used = 0x2f,
  indirect_branch_targets = 0x34,
  blocks_per_cluster = 0x3d,
  explicit_cluster = 0x3e,
  max_cluster_rank = 0x3f,
  annotations = 0x55,
  blocks_are_clusters = 0x5b,
};
constexpr std::uint8_t sized_format = 4;

struct launch_attribute {
  attribute kind;
  std::string_view dumped_name;
  const char* meaning;
};
constexpr launch_attribute known_launch_attributes[] = {
    {max_threads, "EIATTR_MAX_THREADS", "launch bounds"},
    {required_threads, "EIATTR_REQNTID", "required block size"},
    {parameter_bytes, "EIATTR_CBANK_PARAM_SIZE", "size of the parameters"},
    {blocks_per_cluster, "EIATTR_CTA_PER_CLUSTER", "cluster size"},
    {explicit_cluster, "EIATTR_EXPLICIT_CLUSTER", "need for clusters"},
    {max_cluster_rank, "EIATTR_MAX_CLUSTER_RANK", "largest cluster"},
    {blocks_are_clusters, "EIATTR_BLOCKS_ARE_CLUSTERS", "grid counted in clusters"}};

constexpr std::uint32_t spill_annotation = 1;
constexpr std::uint32_t unknown_stack = UINT32_MAX;  // that of a kernel with recursion

// An entry is a format, an attribute and two bytes: its value, or the size of the value that follows.
std::multimap<std::uint8_t, byte_reader> entries_of(const elf_section* section) {
  std::multimap<std::uint8_t, byte_reader> entries;
  for (byte_reader reader(section ? section->bytes : std::string_view()); !reader.done();) {
    const auto format = reader.read<std::uint8_t>();
    const auto kind = reader.read<std::uint8_t>();
    const byte_reader two_bytes(reader.take(2));
    const auto size = byte_reader(two_bytes).read<std::uint16_t>();
    entries.emplace(kind, format == sized_format ? byte_reader(reader.take(size)) : two_bytes);
  }
  return entries;
}

std::int64_t size_of(const elf_section* section) { return section ? static_cast<std::uint32_t>(section->size) : 0; }

void read_jump_tables(byte_reader entry, kernel& function) {
  while (!entry.done()) {
    std::vector<std::uint32_t>& targets = function.jump_tables[entry.read<std::uint32_t>()];
    entry.take(4);
    for (auto count = entry.read<std::uint32_t>(); count > 0; --count) targets.push_back(entry.read<std::uint32_t>());
  }
}

// Annotations of other kinds have other sizes, so the first of them ends the count.
void read_spills(byte_reader entry, const kernel& function, spills& total) {
  while (!entry.done() && entry.read<std::uint32_t>() == spill_annotation) {
    const std::size_t index = entry.read<std::uint32_t>() / instruction_bytes;
    if (index >= function.code.size()) continue;
    const std::string_view opcode = instruction_words(function.code[index].text).opcode;
    const int bytes = contains(opcode, ".128") ? 16 : contains(opcode, ".64") ? 8 : 4;
    if (opcode.starts_with("ST")) total.stored_bytes += bytes;
    if (opcode.starts_with("LD")) total.loaded_bytes += bytes;
  }
}

// The attribute's values. A flag has none.
std::vector<std::uint32_t> numbers_in(byte_reader entry) {
  std::vector<std::uint32_t> numbers;
  if (entry.rest().size() == 2) {
    if (const auto value = entry.read<std::uint16_t>(); value != 0) numbers.push_back(value);
  }
  while (!entry.done()) numbers.push_back(entry.read<std::uint32_t>());
  return numbers;
}

void read_own_attributes(const elf_section* section, kernel& function) {
  spills total;
  auto& launch = function.launch_attributes.emplace();
  for (auto [kind, entry] : entries_of(section)) {
    for (const launch_attribute& known : known_launch_attributes) {
      if (known.kind == kind) launch[known.meaning] = numbers_in(entry);
    }
    if (kind == indirect_branch_targets) read_jump_tables(entry, function);
    if (kind == annotations) read_spills(entry, function, total);
    if (kind == max_threads || kind == required_threads) {
      std::uint32_t threads = 1;
      while (!entry.done()) threads *= entry.read<std::uint32_t>();
      function.launch_bound = static_cast<int>(std::clamp(threads, 1U, 1024U));
    }
  }
  function.spilled = total;
}

}  // namespace

void add_attributes(const elf_file& cubin, std::span<kernel> kernels) {
  std::map<std::string_view, resources> usages;
  for (auto [kind, entry] : entries_of(cubin.find(".nv.info"))) {
    if (kind != registers_used && kind != frame_size && kind != min_stack_size) continue;
    const auto symbol = entry.read<std::uint32_t>();
    const auto value = entry.read<std::uint32_t>();
    if (symbol >= cubin.symbols.size() || value == unknown_stack) continue;
    resources& usage = usages[cubin.symbols[symbol].name];
    std::int64_t& figure = kind == registers_used ? usage.registers : usage.local_bytes;
    figure = std::max<std::int64_t>(figure, value);
  }
  std::map<std::string_view, bool> is_entry;
  for (const elf_symbol& symbol : cubin.symbols) is_entry[symbol.name] |= symbol.is_entry;

  for (kernel& function : kernels) {
    function.is_entry = is_entry[function.symbol];
    resources& usage = function.usage.emplace(usages[function.symbol]);
    usage.local_bytes += size_of(cubin.find(".nv.local." + function.symbol));
    usage.shared_bytes =
        own_shared_bytes(size_of(cubin.find(".nv.shared." + function.symbol)), function.architecture, cubin.is_linked);
    read_own_attributes(cubin.find(".nv.info." + function.symbol), function);
  }
}

const char* launch_attribute_meaning(std::string_view dumped_name) {
  const auto* found = std::ranges::find(known_launch_attributes, dumped_name, &launch_attribute::dumped_name);
  return found == std::end(known_launch_attributes) ? nullptr : found->meaning;
}

std::int64_t own_shared_bytes(std::int64_t section_bytes, std::string_view architecture, bool is_linked) {
  constexpr std::int64_t reserved = 1024;
  const bool includes_reserve = is_linked && architecture_number(architecture) >= 90 && section_bytes >= reserved;
  return includes_reserve ? section_bytes - reserved : section_bytes;
}

}  // namespace lockstep::detail::sass
