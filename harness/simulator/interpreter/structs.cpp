#include "interpreter/structs.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>

namespace lockstep::detail::ptx {
namespace {

constexpr std::int64_t largest_struct = 1024;

// A constant distance from a value that the basic block gets or computes.
struct relative_address {
  std::uint32_t base = 0;
  std::int64_t offset = 0;

  auto operator<=>(const relative_address&) const = default;
};

struct placed_load {
  relative_address at;
  op* load;

  [[nodiscard]] std::int64_t end() const { return at.offset + load->bytes; }
};

// A load's value, after some of its bits have been replaced.
struct merged_word {
  placed_load from;
  bool has_cleared_bits = false;
};

bool is_named(const op& each, std::string_view start) {
  return each.source != nullptr && each.source->opcode.starts_with(start) && each.out.size() == 1;
}

// Loads that leave no gap between them may be those of one struct.
void join_neighbours(std::span<placed_load> loads) {
  std::ranges::sort(loads, {}, &placed_load::at);
  for (std::size_t first = 0, next = 0; first < loads.size(); first = next) {
    const relative_address start = loads[first].at;
    std::int64_t end = start.offset;
    for (; next < loads.size() && loads[next].at.base == start.base && loads[next].at.offset <= end; ++next)
      end = std::max(end, loads[next].end());
    if (end - start.offset > largest_struct) continue;
    for (const placed_load& each : loads.subspan(first, next - first)) {
      each.load->struct_before = static_cast<std::uint16_t>(each.at.offset - start.offset);
      each.load->struct_after = static_cast<std::uint16_t>(end - each.end());
    }
  }
}

class block_reader {
 public:
  explicit block_reader(const routine& code) : code_(code) {}

  std::vector<placed_load> loads;

  void read(op& each) {
    std::optional<relative_address> sum;
    std::optional<merged_word> merged;
    if (each.is == role::load && each.bytes != 0 && each.guard == no_slot) {
      loads.push_back({address_in(each.in[0], each.offset), &each});
      if (each.out.size() == 1) merged = merged_word{loads.back()};
    } else if (each.is == role::store && each.in.size() == 2) {
      read_store(each);
    } else if (is_named(each, "add.") && each.in.size() == 2 && (each.in[1] & constant_slot) != 0) {
      sum = address_in(each.in[0], static_cast<std::int32_t>(code_.constants[each.in[1] & ~constant_slot][0]));
    } else if (is_named(each, "and.") || is_named(each, "or.") || is_named(each, "bfi.")) {
      for (const slot input : each.in) {
        if (const auto found = merged_.find(input); found != merged_.end())
          merged = merged_word{found->second.from, found->second.has_cleared_bits || !is_named(each, "or.")};
      }
    }
    for (const slot output : each.out) {
      addresses_.erase(output);
      merged_.erase(output);
    }
    if (sum) addresses_[each.out[0]] = *sum;
    if (merged) merged_.emplace(each.out[0], *merged);
  }

 private:
  relative_address address_in(slot source, std::int64_t added) {
    const relative_address known = addresses_.try_emplace(source, relative_address{++bases_}).first->second;
    return {known.base, known.offset + added};
  }

  // The optimiser sets a field of ones without clearing it first. With -G only `|=` looks so.
  void read_store(const op& store) {
    const auto found = merged_.find(store.in[1]);
    if (found == merged_.end()) return;
    const auto& [from, has_cleared_bits] = found->second;
    from.load->sets_bit_field |= from.at == address_in(store.in[0], store.offset) && from.load->out[0] != store.in[1] &&
                                 (has_cleared_bits || !code_.source->home->is_debug);
  }

  const routine& code_;
  std::unordered_map<slot, relative_address> addresses_;
  std::unordered_map<slot, merged_word> merged_;
  std::uint32_t bases_ = 0;
};

}  // namespace

void find_structs(routine& code, std::uint32_t begin, std::uint32_t end) {
  block_reader reader(code);
  for (std::uint32_t i = begin; i < end; ++i) reader.read(code.ops[i]);
  join_neighbours(reader.loads);
}

}  // namespace lockstep::detail::ptx
