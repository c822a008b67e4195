#include "interpreter/atomics.hpp"

#include <cstring>

#include "device/settings.hpp"
#include "device/stale_reads.hpp"
#include "interpreter/float_formats.hpp"
#include "interpreter/proxies.hpp"
#include "interpreter/races.hpp"

namespace lockstep::detail::ptx {
namespace {

// order_read() takes a shared address to be one block's alone. So a cluster's gets a number beyond all memory.
const void* sync_variable_of(const executor& x, const void* place) {
  return offset_of(place) < shared_span && x.header.cluster_size() > 1 ? pointer_to(number_of(place) + checked_span)
                                                                       : place;
}

atomic_function float_operation(type as, int operation, bool flushes) {
  const float_format format{.element = as.element(), .flushes = flushes};
  return [=](word old, word operand) {
    word result = 0;
    for (unsigned shift = 0; shift < as.count * as.width; shift += as.width) {
      const double a = format.read(old >> shift), b = format.read(operand >> shift);
      result |= format.write(operation == 0 ? a + b : extremum_of(a, b, operation == 2)) << shift;
    }
    return result;
  };
}

std::uint64_t hash_of_lanes(const warp_state& state, lane_mask mask) {
  std::uint64_t hash = 0;
  const auto add = [&](const auto& value) {
    hash = hash * 31 + std::hash<std::string_view>{}({reinterpret_cast<const char*>(&value), sizeof value});
  };
  for_each_bit(mask, [&](unsigned lane) {
    for (const row& each : state.registers) add(each[lane]);
    for (const local_chunk& each : state.local) add(each[lane]);
  });
  return hash;
}

// A search that looks at a stop flag in each turn polls, but is not waiting. So before a deadlock is declared, two
// turns of the loop are compared. One that sleeps or reads the clock is waiting, however it counts its tries.
void look_for_computation(executor& x, lane_mask mask, std::uint64_t load) {
  poll_sample& sample = x.state.sample;
  const bool is_recent = sample.since_change == cpu.last_change;
  if (is_recent && sample.is_compared) return;
  const std::uint64_t hash = hash_of_lanes(x.state, mask);
  if (!is_recent || sample.load != load) {
    sample = {cpu.last_change, load, hash};
    return;
  }
  sample.is_compared = true;
  if (hash != sample.hash && !sample.has_used_clock) note_change();
}

// The bytes of its word that a compare-and-swap would change.
byte_range swapped_bytes(const executor& x, const op& swap, unsigned lane) {
  const auto changes = static_cast<std::uint32_t>(x[swap.in[1]][lane] ^ x[swap.in[2]][lane]);
  const auto first = static_cast<std::uint32_t>(std::countr_zero(changes)) / 8;
  return {first, (static_cast<std::uint32_t>(std::bit_width(changes)) + 7) / 8 - (changes != 0 ? first : 0)};
}

struct atomic_instruction {
  memory_operand address;
  memory_order how;
  std::uint32_t item_bytes = 0, items = 1;
  bool is_exchange = false, is_compare = false;
  std::optional<read_purpose> purpose;
  atomic_function in_global, in_shared;

  // True if the memory has changed.
  bool apply(executor& x, const op& self, const places& found, unsigned lane) const {
    std::array<word, 8> before{}, after{};
    bool all_match = true;
    const bool is_shared = (found.shared >> lane & 1) != 0;
    for (std::size_t i = 0; i < items; ++i) {
      std::memcpy(&before[i], found.at[lane] + i * item_bytes, item_bytes);
      const word operand = x[self.in[1 + i]][lane] & low_bits(8 * item_bytes);
      all_match &= before[i] == operand;
      after[i] =
          (is_compare ? x[self.in[1 + items + i]][lane] : (is_shared ? in_shared : in_global)(before[i], operand)) &
          low_bits(8 * item_bytes);
    }
    if (is_compare && !all_match) after = before;
    const origin_id old_origin = origin_of_bytes(x, found, lane, 0, items * item_bytes);
    if (old_origin != 0 && !is_exchange) report_use(x, lane, old_origin, "updates it atomically");
    set_origin_of_bytes(x, found, lane, 0, items * item_bytes, 0);
    for (std::size_t i = 0; i < items; ++i) {
      std::memcpy(found.at[lane] + i * item_bytes, &after[i], item_bytes);
      if (self.out.empty()) continue;
      x.target(self.out[i])[lane] = before[i];
      if (is_exchange) mark(x, self.out[i], lane, old_origin);
    }
    if (!self.out.empty()) acquire_through(x, lane, found.at[lane], how);
    if (items == 1) remember_write(x.thread_at(lane), found.at[lane], item_bytes, before[0], after[0]);
    if (!is_compare || all_match) release_through(x, lane, found.at[lane], how);
    return before != after;
  }

  void operator()(executor& x, const op& self, lane_mask mask) const {
    for (const slot input : self.in)
      require_defined(x, input, mask, "gives it, or what it computes from it, to an atomic");
    access_shape shape{address.space, atomic_kind(true, how.scope), items * item_bytes};
    shape.may_be_widened = is_compare && shape.bytes == 4;
    places found;
    locate(x, shape, x[self.in[0]], address.offset, mask, found);
    if (purpose) note_purpose_of_loads(x, found, *purpose);
    x.launch.counted.global_atomics += static_cast<unsigned>(std::popcount(found.global));
    x.launch.counted.shared_atomics += static_cast<unsigned>(std::popcount(found.shared));
    check_quickly(x, shape, found);
    // CUDA promises no order among the lanes.
    const simulator::schedule order = x.launch.order;
    const unsigned flip = order == simulator::schedule::in_order   ? 0
                          : order == simulator::schedule::reversed ? 31
                                                                   : random_below(32);
    const bool is_emulating = shape.may_be_widened && is_in_emulated_atomic(x.site());
    lane_mask changed = 0;
    for (unsigned turn = 0; turn < 32; ++turn) {
      const unsigned lane = turn ^ flip;
      if ((mask >> lane & 1) == 0) continue;
      if (self.is_data_write) check_data_write(x, self, found, lane, item_bytes);
      const byte_range part = is_emulating ? swapped_bytes(x, self, lane) : byte_range{0, shape.bytes};
      check_fully(x, shape.kind, found, lane, part.begin, part.bytes);
      for (const slot output : self.out) mark(x, output, lane, 0);
      if (apply(x, self, found, lane)) changed |= 1U << lane;
    }
    note_poll(x, found, mask, shape.bytes, changed != 0);
  }
};

void decode_read_modify_write(decoder& d) {
  atomic_instruction made;
  made.how = take_memory_order(d);
  const state_space in = d.take_space();
  const type as = d.take_type();
  const bool has_hint = d.take("L2::cache_hint");
  made.items = as.width == 128 ? 2 : 1U << (1 + d.take_one_of({"v2", "v4", "v8"}));
  made.item_bytes = std::min(as.bytes(), 8U);
  made.is_compare = d.take("cas");
  made.is_exchange = d.has("exch");
  if (made.is_exchange || d.has("min") || d.has("max") || d.has("or") || d.has("and"))
    made.purpose = read_purpose::test;
  // An atomic on floats flushes subnormal numbers, but not in shared memory.
  if (!made.is_compare) made.in_global = made.in_shared = take_atomic_operation(d, as, true);
  if ((!made.is_compare && !made.in_global) || made.items * made.item_bytes > 16) d.refuse();
  if (as == f32 && made.items == 1 && !made.purpose) made.in_shared = float_operation(as, 0, false);

  std::size_t next = 0;
  if (d.name == "atom") d.write(d.operand_at(next++));
  made.address = d.read_address(d.operand_at(next++), in);
  while (next + (has_hint ? 1 : 0) < d.operand_count()) d.read(d.operand_at(next++), as);
  d.require_counts(d.name == "atom" ? made.items : 0, 1 + made.items * (made.is_compare ? 2 : 1));
  if (made.is_compare)
    made.purpose = (d.made.in[1] & constant_slot) != 0 ? read_purpose::test : read_purpose::first_guess;
  d.made.is = role::atomic;
  d.made.undefined_flow = flow::own;
  d.emit(made);
}

void decode_fence(decoder& d) {
  d.made.is = role::fence;
  if (d.take("proxy")) {
    if (d.take("async")) {
      return d.emit(
          [covered = d.take_space()](executor& x, const op&, lane_mask mask) { note_proxy_fence(x, mask, covered); });
    }
    // No memory has two addresses here, and a tensor map is read afresh for each copy.
    if (d.take_one_of({"alias", "tensormap::generic"}) < 0) d.refuse();
    d.take_all();
    return d.emit([](executor&, const op&, lane_mask) {});
  }
  d.take_one_of({"sc", "gl", "mbarrier_init"});
  d.emit([within = take_memory_order(d).scope](executor& x, const op&, lane_mask mask) {
    if (x.header.is_checked) for_each_bit(mask, [&](unsigned lane) { order_fence(x.thread_at(lane), within); });
    if (within == simt::scope::block) return;
    settle_all_writes();
    x.block_data.fencing_warps |= 1U << x.lanes.index;
  });
}

}  // namespace

memory_order take_memory_order(decoder& d, simt::order otherwise) {
  const int order = d.take_one_of({"relaxed", "acquire", "release", "acq_rel"});
  const bool is_narrow = d.take_one_of({"cta", "cluster", "gpu", "sys"}) == 0;
  return {order >= 0, order >= 0 ? static_cast<simt::order>(order) : otherwise,
          is_narrow ? simt::scope::block : simt::scope::device};
}

access_kind atomic_kind(bool is_write, simt::scope within) {
  const access_kind read = within == simt::scope::block ? access_kind::block_atomic_read : access_kind::atomic_read;
  return static_cast<access_kind>(static_cast<unsigned>(read) + (is_write ? 1 : 0));
}

void acquire_through(executor& x, unsigned lane, const void* place, const memory_order& how) {
  if (x.header.is_checked) order_read(x.thread_at(lane), sync_variable_of(x, place), {how.order, how.scope});
}

void release_through(executor& x, unsigned lane, const void* place, const memory_order& how) {
  if (x.header.is_checked) order_write(x.thread_at(lane), sync_variable_of(x, place), {how.order, how.scope});
}

void note_poll(executor& x, const places& found, lane_mask mask, std::uint32_t bytes, bool has_changed_memory) {
  if (has_changed_memory) {
    x.state.polls = {};
    note_change();
  } else {
    std::uint64_t hash = number_of(x.site());
    for_each_bit(mask, [&](unsigned lane) {
      for (std::uint32_t done = 0; done < bytes; done += 4) {
        std::uint32_t value = 0;
        bytes >= 4 ? std::memcpy(&value, found.at[lane] + done, 4) : std::memcpy(&value, found.at[lane], bytes);
        hash = hash * 0x9e3779b97f4a7c15 + number_of(found.at[lane]) + (word{value} << 32 | value);
      }
    });
    if (x.state.polls.repeats_with(hash)) {
      x.pause(mask);
      if (cpu.steps - cpu.last_change > most_steps_without_change / 2) look_for_computation(x, mask, hash);
    }
  }
  if (found.shared == 0 || cpu.yield_at_shared_atomics) x.yield();
}

atomic_function take_atomic_operation(decoder& d, type as, bool flushes_floats) {
  const int operation = d.take_one_of({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch"});
  d.take("noftz");
  if (as.is_float())
    return operation >= 0 && operation <= 2 ? float_operation(as, operation, flushes_floats && as == f32) : nullptr;
  const word sign = as.is_signed() ? 1ULL << (std::min<unsigned>(as.width, 64) - 1) : 0;
  if (operation < 0) return nullptr;
  return [=](word old, word operand) -> word {
    switch (operation) {
      case 0:
        return old + operand;
      case 1:
        return std::min(old ^ sign, operand ^ sign) ^ sign;
      case 2:
        return std::max(old ^ sign, operand ^ sign) ^ sign;
      case 3:
        return old & operand;
      case 4:
        return old | operand;
      case 5:
        return old ^ operand;
      case 6:
        return old >= operand ? 0 : old + 1;
      case 7:
        return old == 0 || old > operand ? operand : old - 1;
      default:
        return operand;
    }
  };
}

bool decode_atomic(decoder& d) {
  if (!d.is_one_of({"atom", "red", "fence", "membar"})) return false;
  (d.is_one_of({"atom", "red"}) ? decode_read_modify_write : decode_fence)(d);
  return true;
}

}  // namespace lockstep::detail::ptx
