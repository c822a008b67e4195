// ld and st, and the instructions that move values and addresses between registers.
#include <cstring>

#include "device/settings.hpp"
#include "device/stale_reads.hpp"
#include "interpreter/addresses.hpp"
#include "interpreter/atomics.hpp"
#include "interpreter/races.hpp"

namespace lockstep::detail::ptx {
namespace {

template <class T>
T value_at(const void* place) {
  T value;
  std::memcpy(&value, place, sizeof(T));
  return value;
}

// Calls action(T{}) with the unsigned type of that size.
template <class Action>
void with_word_of(std::uint32_t bytes, Action action) {
  if (bytes == 4) return action(std::uint32_t{});
  if (bytes == 8) return action(std::uint64_t{});
  bytes == 2 ? action(std::uint16_t{}) : action(std::uint8_t{});
}

template <class T>
constexpr auto all_written = static_cast<T>(0x0101010101010101);

struct transfer {
  memory_operand address;
  memory_order how;
  std::uint32_t item_bytes = 0, items = 1;
  word sign = 0;
  std::optional<std::uint32_t> frame_offset;  // of a function's parameter, which needs no check
  // The optimiser keeps an array that the source casts to a vector type in registers. Under -G it lies at any address.
  bool may_be_unaligned = false;

  // Calls move(lane, item, index, found) for each byte of the lanes whose local addresses are not aligned. Returns the
  // other lanes.
  template <class Move>
  lane_mask move_unaligned(executor& x, const op& self, access_kind kind, lane_mask mask, Move move) const {
    for_each_bit(mask, [&](unsigned lane) {
      const word start = x[self.in[0]][lane] + address.offset;
      if ((start & (items * item_bytes - 1)) == 0) return;
      if (address.space != state_space::local && window_of(start) != local_window) return;
      for (std::uint32_t done = 0; done < items * item_bytes; ++done)
        move(lane, done / item_bytes, done % item_bytes, locate_one(x, {address.space, kind, 1}, start + done, lane));
      mask &= ~(1U << lane);
    });
    return mask;
  }

  void find(executor& x, const op& self, const access_shape& shape, lane_mask mask, places& found) const {
    if (!frame_offset) return locate(x, shape, x[self.in[0]], address.offset, mask, found);
    found.local = mask;
    for (unsigned lane = 0; lane < 32; ++lane) found.at[lane] = x.local_at(x.frame().first_local + *frame_offset, lane);
  }
};

struct load_instruction : transfer {
  std::optional<std::size_t> parameter_offset;  // of a kernel's parameter, which is the same for all lanes

  void read_parameter(executor& x, const op& self, lane_mask mask) const {
    for (std::size_t item = 0; item < items; ++item) {
      const word bits =
          value_at<word>(x.header.parameters() + *parameter_offset + item * item_bytes) & low_bits(8 * item_bytes);
      x.assign(self.out[item], mask, [value = (bits ^ sign) - sign](std::size_t) { return value; });
    }
  }

  void read_item(executor& x, slot destination, const places& found, std::size_t skipped, lane_mask mask) const {
    bool is_defined = !x.tracks_undefined() || found.local == 0;
    with_word_of(item_bytes, [&]<class T>(T) {
      const std::uintptr_t to_states = number_of(space.states) - space.checked;
      const word flip = sign;
      word* const values = x.target(destination).data();
      T differences = 0;
      const auto read = [&, skipped](unsigned lane, bool is_checked) {
        const std::byte* const place = found.at[lane] + skipped;
        values[lane] = (value_at<T>(place) ^ flip) - flip;
        if (is_checked) differences |= value_at<T>(pointer_to(number_of(place) + to_states)) ^ all_written<T>;
      };
      if (found.checked() == all_lanes) {
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < 32; ++lane) read(lane, true);
      } else {
        for_each_bit(mask, [&, checked = found.checked()](unsigned lane) { read(lane, (checked >> lane & 1) != 0); });
      }
      if (found.local != 0 && x.tracks_local_writes()) {
        for_each_bit(found.local, [&](unsigned lane) {
          differences |= value_at<T>(x.unwritten_flags_of(found.at[lane] + skipped));
        });
      }
      is_defined &= differences == 0;
    });
    if (is_defined) return;
    for_each_bit(
        mask, [&](unsigned lane) { mark(x, destination, lane, origin_of_bytes(x, found, lane, skipped, item_bytes)); });
  }

  // Only the items that the kernel uses need lie within bounds, or be free of races.
  void read_used_items(executor& x, const op& self, lane_mask mask) const {
    const row bases = x[self.in[0]];
    bool is_counted = false;
    for (std::uint32_t item = 0; item < items; ++item) {
      if ((self.unused_outputs >> item & 1) != 0) continue;
      const access_shape shape{address.space, access_kind::read, item_bytes,
                               item == 0 ? items * item_bytes : item_bytes};
      places found;
      locate(x, shape, bases, address.offset + std::uint64_t{item} * item_bytes, mask, found);
      check_all(x, shape, found);
      read_item(x, self.out[item], found, 0, mask);
      for_each_bit(mask, [&](unsigned lane) { found.at[lane] -= std::size_t{item} * item_bytes; });
      if (!std::exchange(is_counted, true))
        count_traffic(x, {address.space, access_kind::read, items * item_bytes}, found);
    }
  }

  lane_mask read_unaligned(executor& x, const op& self, lane_mask mask) const {
    const auto read_byte = [&](unsigned lane, std::size_t item, unsigned index, const places& found) {
      word& value = x.target(self.out[item])[lane];
      value = (index == 0 ? 0 : value) | std::to_integer<word>(*found.at[lane]) << 8 * index;
      if (index + 1 == item_bytes) value = (value ^ sign) - sign;
      if (const origin_id origin = origin_of_bytes(x, found, lane, 0, 1); index == 0 || origin == 0)
        mark(x, self.out[item], lane, origin);
    };
    return move_unaligned(x, self, access_kind::read, mask, read_byte);
  }

  void observe(executor& x, const op& self, const places& found, lane_mask mask) const {
    for_each_bit(found.checked(), [&](unsigned lane) {
      acquire_through(x, lane, found.at[lane], how);
      if (self.is_volatile || how.order != simt::order::relaxed || items != 1 || sign != 0 || !x.header.is_checked)
        return settle_write(found.at[lane]);
      word& value = x.target(self.out[0])[lane];
      value = possibly_stale(x.thread_at(lane), found.at[lane], item_bytes, value);
    });
    if (!self.is_volatile || self.polls != decides::nothing) note_poll(x, found, mask, items * item_bytes, false);
  }

  void operator()(executor& x, const op& self, lane_mask mask) const {
    if (parameter_offset) return read_parameter(x, self, mask);
    if (self.unused_outputs != 0 && !how.is_given && !frame_offset) return read_used_items(x, self, mask);
    if (may_be_unaligned) mask = read_unaligned(x, self, mask);
    if (mask == 0) return;
    const bool is_atomic = how.is_given || self.polls == decides::its_loop;
    access_shape shape{address.space, is_atomic ? atomic_kind(false, how.scope) : access_kind::read,
                       items * item_bytes};
    shape.may_be_widened = how.is_given && shape.bytes == 4;
    places found;
    find(x, self, shape, mask, found);
    if (found.checked() != 0 && address.space != state_space::constant) {
      check_all(x, shape, found);
      count_traffic(x, shape, found);
      if (!is_atomic) remember_load(x, found);
    }
    for (std::uint32_t item = 0; item < items; ++item)
      read_item(x, self.out[item], found, std::size_t{item} * item_bytes, mask);
    if ((how.is_given || self.is_volatile) && found.local == 0) observe(x, self, found, mask);
  }
};

struct store_instruction : transfer {
  void write_items(executor& x, const op& self, const places& found, lane_mask mask) const {
    for (std::size_t item = 0, skipped = 0; item < items; ++item, skipped += item_bytes) {
      const row& values = x[self.in[1 + item]];
      with_word_of(item_bytes, [&]<class T>(T) {
        for_each_bit(mask, [&](unsigned lane) { std::memcpy(found.at[lane] + skipped, &values[lane], sizeof(T)); });
        if (x.tracks_undefined()) return;
        const std::uintptr_t to_states = number_of(space.states) - space.checked + skipped;
        for_each_bit(mask & found.checked(), [&](unsigned lane) {
          std::memcpy(pointer_to(number_of(found.at[lane]) + to_states), &all_written<T>, sizeof(T));
        });
        if (found.local == 0 || !x.tracks_local_writes()) return;
        for_each_bit(mask & found.local,
                     [&](unsigned lane) { std::memset(x.unwritten_flags_of(found.at[lane] + skipped), 0, sizeof(T)); });
      });
      if (!x.tracks_undefined()) continue;
      for_each_bit(mask, [&](unsigned lane) {
        set_origin_of_bytes(x, found, lane, skipped, item_bytes, origin_of(x, self.in[1 + item], lane));
      });
    }
  }

  lane_mask write_unaligned(executor& x, const op& self, lane_mask mask) const {
    const auto write_byte = [&](unsigned lane, std::size_t item, unsigned index, const places& found) {
      *found.at[lane] = static_cast<std::byte>(x[self.in[1 + item]][lane] >> 8 * index);
      set_origin_of_bytes(x, found, lane, 0, 1, origin_of(x, self.in[1 + item], lane));
    };
    return move_unaligned(x, self, access_kind::write, mask, write_byte);
  }

  void operator()(executor& x, const op& self, lane_mask mask) const {
    if (may_be_unaligned) mask = write_unaligned(x, self, mask);
    if (mask == 0) return;
    const bool is_atomic = how.is_given || (self.is_volatile && !self.counts_as_plain);
    const access_shape shape{address.space, is_atomic ? atomic_kind(true, how.scope) : access_kind::write,
                             items * item_bytes};
    places found;
    find(x, self, shape, mask, found);
    if (found.checked() == 0) return write_items(x, self, found, mask);
    count_traffic(x, shape, found);
    const lane_mask unsettled = check_quickly(x, shape, found);
    write_items(x, self, found, mask & ~unsettled);
    // One at a time, so that a race can be judged by the value that the other thread wrote.
    for_each_bit(unsettled, [&](unsigned lane) {
      std::array<std::byte, 32> value;
      word before = 0;
      for (std::size_t item = 0; item < items; ++item)
        std::memcpy(&value[item * item_bytes], &x[self.in[1 + item]][lane], item_bytes);
      if (self.is_data_write) check_data_write(x, self, found, lane, item_bytes);
      check_fully(x, shape.kind, found, lane, 0, shape.bytes, value.data());
      std::memcpy(&before, found.at[lane], item_bytes);
      write_items(x, self, found, 1U << lane);
      if (!is_atomic) return;
      settle_write(found.at[lane]);
      if (how.is_given && items == 1)
        remember_write(x.thread_at(lane), found.at[lane], item_bytes, before,
                       x[self.in[1]][lane] & low_bits(8 * item_bytes));
      release_through(x, lane, found.at[lane], how);
    });
    if (is_atomic) note_poll(x, found, mask, shape.bytes, true);
  }
};

// A releasing store waits for the thread's earlier ones, and other blocks may get far meanwhile.
void emit_delay(decoder& d) {
  d.emit_before({}, {}, [](executor& x, const op&, lane_mask mask) {
    std::uint32_t& turns = x.state.turns_delayed;
    turns = turns != 0 ? turns - 1 : one_in(4) ? 64 : 0;
    if (turns == 0) return;
    x.pause(mask);
    x.jump(mask, x.frame(), x.index());
  });
}

void decode_transfer(decoder& d) {
  const bool is_load = d.name != "st";
  transfer made{.how = take_memory_order(d)};
  const state_space in = d.take_space();
  const type as = d.take_type();
  d.made.is_volatile = d.take("volatile");
  d.made.bypasses_l1 = d.made.is_volatile || d.has("cg") || d.has("cv");
  // Hints to the caches change no result.
  const bool has_hint = d.take("L2::cache_hint");
  while (d.take_one_of({"weak", "mmio", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"}) >= 0 ||
         !d.take_starting("L1::").empty() || !d.take_starting("L2::").empty()) {
  }
  made.items = as.width == 128 ? 2 : 1U << (1 + d.take_one_of({"v2", "v4", "v8"}));
  made.item_bytes = std::min(as.bytes(), 8U);
  made.sign = as.is_signed() && as.width < 64 ? 1ULL << (as.width - 1) : 0;
  if (made.items * made.item_bytes > 16) d.refuse();
  if (d.operand_count() != (has_hint ? 3U : 2U)) d.reject("has the wrong number of operands");

  const operand& address = d.operand_at(is_load ? 1 : 0);
  const std::optional<byte_range> parameter =
      in == state_space::parameter && address.parts.size() == 1 ? d.frame_place(address.parts[0]) : std::nullopt;
  const std::uint32_t bytes = made.items * made.item_bytes;
  if (parameter && address.parts[0].bits % bytes == 0 && address.parts[0].bits < parameter->bytes) {
    made.frame_offset = parameter->begin + address.parts[0].bits;
    d.made.in.push_back(d.constant(0));
  } else {
    made.address = d.read_address(address, in);
    made.may_be_unaligned = d.source.home->is_debug && (in == state_space::local || in == state_space::generic);
  }
  d.made.undefined_flow = flow::addresses;
  d.made.offset = static_cast<std::int32_t>(made.address.offset);
  d.made.bytes = static_cast<std::uint8_t>(bytes);
  if (is_load) {
    d.write(d.operand_at(0));
    d.require_counts(made.items, 1);
    d.made.is = role::load;
    load_instruction load{made};
    if (const std::optional<word> base = d.constant_in(d.made.in[0]);
        base && in == state_space::parameter && window_of(*base) == parameter_window) {
      const word offset = (*base + made.address.offset) & low_bits(parameter_offset_bits);
      if (byte_range{0, static_cast<std::uint32_t>(d.owner.parameter_bytes)}.holds(offset, bytes))
        load.parameter_offset = offset;
    }
    return d.emit(load);
  }
  d.read(d.operand_at(1), as);
  d.require_counts(0, 1 + made.items);
  // Under -G, a generic store is also how a value goes to a local variable.
  const bool may_be_local = in == state_space::local || in == state_space::parameter ||
                            (in == state_space::generic && d.source.home->is_debug && !d.made.is_volatile);
  d.made.is = role::store;
  d.made.may_spill = may_be_local;
  if (made.how.order == simt::order::release) emit_delay(d);
  d.emit(store_instruction{made});
}

void decode_mov(decoder& d) {
  const type as = d.take_type();
  d.take_operands(as);
  const std::size_t outputs = d.made.out.size(), inputs = d.made.in.size();
  d.made.undefined_flow = inputs > 1 ? flow::packs : flow::copies;
  if (as.width != 128 && outputs == 1 && inputs == 1) return d.emit_lanewise([](word a) { return a; });
  if (!std::has_single_bit(outputs) || !std::has_single_bit(inputs) || std::max(outputs, inputs) > 4 || as.width < 16)
    d.reject("has the wrong number of operands");
  const std::size_t bytes = as.bytes();
  if (bytes / outputs > 8 || bytes / inputs > 8) d.refuse();
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    __extension__ using wide = unsigned __int128;
    const auto input_bits = static_cast<unsigned>(8 * bytes / inputs),
               output_bits = static_cast<unsigned>(8 * bytes / outputs);
    for_each_bit(mask, [&](unsigned lane) {
      wide whole = 0;
      for (std::size_t i = 0; i < inputs; ++i)
        whole |= wide{x[self.in[i]][lane] & low_bits(input_bits)} << i * input_bits;
      for (std::size_t i = 0; i < outputs; ++i)
        x.target(self.out[i])[lane] = static_cast<word>(whole >> i * output_bits);
    });
  });
}

std::uint64_t window_of_space(state_space in) {
  return in == state_space::shared      ? shared_window
         : in == state_space::local     ? local_window
         : in == state_space::parameter ? parameter_window
                                        : 0;
}

void decode_address_conversion(decoder& d) {
  const bool is_to = d.take("to");
  const state_space in = d.take_space();
  d.take_operands(d.take_type());
  d.made.undefined_flow = flow::copies;
  const std::uint64_t window = in == state_space::parameter ? 0 : window_of_space(in);
  d.emit_lanewise([added = is_to ? -window : window](word a) { return a + added; });
}

void decode_space_test(decoder& d) {
  const bool spans_cluster = d.has("shared::cluster");
  const state_space in = d.take_space();
  d.take_operands(b64);
  d.emit_lanewise([=](word a) {
    if (window_of(a) != window_of_space(in)) return false;
    if (in == state_space::shared) return spans_cluster || (a & low_bits(32)) >> shared_rank_shift == 0;
    const allocation_state* home = allocation_at(pointer_to(a));
    return (home != nullptr && is_constant_variable(home->allocated_at)) == (in == state_space::constant);
  });
}

}  // namespace

bool decode_load_or_store(decoder& d) {
  if (d.is_one_of({"ld", "ldu", "st"}) && !d.has("async")) {
    decode_transfer(d);
  } else if (d.is_one_of({"prefetch", "prefetchu", "applypriority", "createpolicy"})) {
    // Hints to the caches. No policy is ever looked at.
    d.take_all();
    d.emit([](executor&, const op&, lane_mask) {});
  } else {
    return false;
  }
  return true;
}

bool decode_move(decoder& d) {
  if (!d.is_one_of({"mov", "cvta", "isspacep"})) return false;
  (d.name == "mov" ? decode_mov : d.name == "cvta" ? decode_address_conversion : decode_space_test)(d);
  return true;
}

}  // namespace lockstep::detail::ptx
