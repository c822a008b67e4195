// Asynchronous copies, and the groups in which a thread waits for them.
//
// A copy moves its bytes at once, and counts as an access of the thread that starts it. Its target is undefined until a
// wait has covered it, so that a missing wait shows under every schedule.
#include "interpreter/asynchronous.hpp"

#include <cstring>

#include "device/traffic.hpp"
#include "interpreter/atomics.hpp"
#include "interpreter/clusters.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/memory_barriers.hpp"
#include "interpreter/proxies.hpp"
#include "interpreter/races.hpp"

namespace lockstep::detail::ptx {
namespace {

// Checks both sides, and moves the bytes. What the source lacks is filled with zeros.
started_copy copy_to_shared(executor& x, unsigned lane, const places& to, const places& from, std::uint32_t bytes,
                            std::uint32_t source_bytes) {
  std::byte* const target = to.at[lane];
  if (source_bytes != 0) check_fully(x, access_kind::read, from, lane, 0, source_bytes);
  check_fully(x, access_kind::write, to, lane, 0, bytes);
  if (source_bytes != 0) std::memmove(target, from.at[lane], source_bytes);
  std::memset(target + source_bytes, 0, bytes - source_bytes);
  std::fill_n(states_at(target), bytes, byte_state::awaits_copy);
  for (std::uint32_t done = 0; done < source_bytes; done += 4) {
    const std::uint32_t piece = std::min(4U, source_bytes - done);
    if (const origin_id origin = origin_of_bytes(x, from, lane, done, piece))
      set_origin_of_bytes(x, to, lane, done, piece, origin);
  }
  return {target, bytes, x.site(), x.state.copy_groups[lane][0], false};
}

// A bulk copy is one request, whatever its size.
void count_bulk_copy(executor& x, const places& global, unsigned lane, std::uint32_t bytes, bool is_store) {
  if (global.global == 0 || bytes == 0) return;
  const request made{1, {static_cast<std::uint32_t>(offset_of(global.at[lane]))}};
  count_request(made, {bytes, false, is_store}, x.launch.counted);
}

void check_bulk_store(executor& x, unsigned lane, const places& to, const places& from, std::uint32_t bytes,
                      access_kind on_target) {
  check_fully(x, access_kind::read, from, lane, 0, bytes);
  require_proxy_fences(x, lane, from, bytes, access_kind::read);
  require_proxy_fences(x, lane, to, bytes, on_target);
  check_fully(x, on_target, to, lane, 0, bytes);
  count_bulk_copy(x, to, lane, bytes, true);
}

void decode_small_copy(decoder& d) {
  d.take_one_of({"ca", "cg"});
  const std::size_t operands = d.operand_count() - (d.take("L2::cache_hint") ? 1 : 0);
  d.take_starting("L2::");
  const memory_operand to = d.read_address(d.operand_at(0), d.take_space()),
                       from = d.read_address(d.operand_at(1), d.take_space());
  const auto bytes = static_cast<std::uint32_t>(d.operand_at(2).bits);
  if ((bytes != 4 && bytes != 8 && bytes != 16) || to.space != state_space::shared)
    d.reject("copies 4, 8 or 16 bytes to shared memory");
  const bool has_switch = operands > 3 && d.register_width(d.operand_at(3)) == 1;
  d.read(d.operand_at(operands > 3 ? 3 : 2), has_switch ? pred : b32);
  d.require_counts(0, 3);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    places all_from;
    for_each_bit(mask, [&](unsigned lane) {
      const std::uint32_t number = number_in(x, self.in[2], lane), source_bytes = !has_switch ? std::min(number, bytes)
                                                                                  : (number & 1) != 0 ? 0
                                                                                                      : bytes;
      const places target = locate_one(x, {to.space, access_kind::write, bytes}, address_in(x, self, to, lane), lane);
      const places source = source_bytes == 0 ? places{}
                                              : locate_one(x, {from.space, access_kind::read, source_bytes, bytes},
                                                           address_in(x, self, from, lane), lane);
      copies_of(x, lane).push_back(copy_to_shared(x, lane, target, source, bytes, source_bytes));
      all_from.at[lane] = source.at[lane];
      all_from.global |= source.global;
    });
    count_traffic(x, {from.space, access_kind::read, bytes}, all_from);
  });
}

std::uint32_t bytes_of_bulk_copy(executor& x, const op& self, unsigned lane) {
  const std::uint32_t bytes = number_in(x, self.in[2], lane);
  if (bytes % 16 != 0)
    report(x.thread_at(lane), x.site(), "misaligned access",
           formatted("starts a bulk copy of %u bytes, which is not a multiple of 16", bytes));
  if (bytes != 0) note_progress();
  return bytes;
}

void decode_bulk_load(decoder& d, memory_operand to, memory_operand from) {
  if (to.space != state_space::shared || (from.space != state_space::global && from.space != state_space::shared))
    d.refuse();
  const memory_operand at = d.read_address(d.operand_at(3), state_space::shared);
  const std::optional<std::size_t> multicast = take_multicast(d, 4);
  d.require_counts(0, multicast ? 5 : 4);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      const std::uint32_t bytes = bytes_of_bulk_copy(x, self, lane);
      if (bytes == 0) return;
      for_each_receiver(x, self, lane, to, at, multicast, [&](word address, word barrier) {
        const places target = locate_one(x, {to.space, access_kind::write, bytes, 16}, address, lane);
        const places source =
            locate_one(x, {from.space, access_kind::read, bytes, 16}, address_in(x, self, from, lane), lane);
        copy_bulk_to_shared(x, lane, target, source, bytes, bytes);
        complete_at_barrier(x, barrier, lane, target.at[lane], bytes);
      });
    });
  });
}

// cp.reduce.async.bulk, which is a relaxed atomic on each item. Unlike atom, it keeps subnormal floats.
struct bulk_reduction {
  atomic_function combine = nullptr;
  std::uint32_t item_bytes = 0;

  void apply(executor& x, unsigned lane, const places& to, const places& from, std::uint32_t bytes) const {
    check_bulk_store(x, lane, to, from, bytes, access_kind::atomic_write);
    for (std::uint32_t done = 0; done < bytes; done += item_bytes) {
      if (const origin_id origin = origin_of_bytes(x, from, lane, done, item_bytes))
        report_use(x, lane, origin, "gives it to an atomic");
      if (const origin_id origin = origin_of_bytes(x, to, lane, done, item_bytes))
        report_use(x, lane, origin, "updates it atomically");
      word item = 0, operand = 0;
      std::memcpy(&item, to.at[lane] + done, item_bytes);
      std::memcpy(&operand, from.at[lane] + done, item_bytes);
      item = combine(item, operand);
      std::memcpy(to.at[lane] + done, &item, item_bytes);
    }
    set_origin_of_bytes(x, to, lane, 0, bytes, 0);
  }
};

void decode_bulk_store(decoder& d, memory_operand to, memory_operand from) {
  if (to.space != state_space::global || from.space != state_space::shared || !d.take("bulk_group")) d.refuse();
  bulk_reduction reduction;
  if (d.take("reduce")) {
    const type as = d.take_type();
    reduction = {take_atomic_operation(d, as, false), as.bytes()};
    if (!reduction.combine || as.width < 16 || as.width > 64) d.refuse();
  }
  d.require_counts(0, 3);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      const std::uint32_t bytes = bytes_of_bulk_copy(x, self, lane);
      if (bytes == 0) return;
      const places target =
          locate_one(x, {to.space, access_kind::write, bytes, 16}, address_in(x, self, to, lane), lane);
      const places source =
          locate_one(x, {from.space, access_kind::read, bytes, 16}, address_in(x, self, from, lane), lane);
      reduction.combine ? reduction.apply(x, lane, target, source, bytes)
                        : copy_bulk_to_global(x, lane, target, source, bytes);
      complete_in_group(x, lane, source.at[lane], bytes);
    });
  });
}

void decode_bulk_copy(decoder& d) {
  d.take("L2::cache_hint");
  const memory_operand to = d.read_address(d.operand_at(0), d.take_space()),
                       from = d.read_address(d.operand_at(1), d.take_space());
  d.read(d.operand_at(2), b32);
  (d.take("mbarrier::complete_tx::bytes") ? decode_bulk_load : decode_bulk_store)(d, to, from);
}

// st.async, from registers to the shared memory of a block of the cluster.
void decode_asynchronous_store(decoder& d) {
  d.take("weak");
  const state_space in = d.take_space();
  const type as = d.take_type();
  const std::uint32_t items = 1U << (1 + d.take_one_of({"v2", "v4"})), item_bytes = as.bytes();
  if (!d.take("mbarrier::complete_tx::bytes") || item_bytes > 8 || items * item_bytes > 16) d.refuse();
  const memory_operand to = d.read_address(d.operand_at(0), in), at = d.read_address(d.operand_at(2), in);
  d.read(d.operand_at(1), as);
  d.require_counts(0, 2 + items);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    const std::uint32_t bytes = items * item_bytes;
    for_each_bit(mask, [&](unsigned lane) {
      const places target = locate_one(x, {to.space, access_kind::write, bytes}, address_in(x, self, to, lane), lane);
      if (target.shared == 0)
        report(x.thread_at(lane), x.site(), "out of bounds", "uses st.async outside of shared memory");
      check_fully(x, access_kind::write, target, lane, 0, bytes);
      std::fill_n(states_at(target.at[lane]), bytes, byte_state::awaits_copy);
      for (std::size_t item = 0; item < items; ++item) {
        std::memcpy(target.at[lane] + item * item_bytes, &x[self.in[2 + item]][lane], item_bytes);
        if (const origin_id origin = origin_of(x, self.in[2 + item], lane))
          set_origin_of_bytes(x, target, lane, item * item_bytes, item_bytes, origin);
      }
      complete_at_barrier(x, address_in(x, self, at, lane), lane, target.at[lane], bytes);
    });
  });
}

// A copy may go on until the wait, so it is entered in the shadow again: a barrier before the wait does not order it.
void decode_group_wait(decoder& d, bool is_bulk, bool waits_for_all) {
  d.take("read");
  const auto left = static_cast<std::uint32_t>(waits_for_all ? 0 : d.operand_at(0).bits);
  d.emit([=](executor& x, const op&, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      const std::uint32_t groups = x.state.copy_groups[lane][is_bulk ? 1 : 0] += waits_for_all ? 1 : 0;
      std::erase_if(copies_of(x, lane), [&](const started_copy& each) {
        if (each.is_bulk != is_bulk || groups - each.group <= left) return false;
        places found{.shared = 1U << lane};
        found.at[lane] = each.shared;
        check_fully(x, is_bulk ? access_kind::read : access_kind::write, found, lane, 0, each.bytes, nullptr,
                    each.site);
        is_bulk ? require_source_unchanged(x, lane, each) : land(each);
        return true;
      });
    });
  });
}

}  // namespace

word address_in(const executor& x, const op& self, const memory_operand& at, unsigned lane) {
  require_defined(x, self.in[at.input], 1U << lane, "computes an address from it");
  return x[self.in[at.input]][lane] + at.offset;
}

void land(const started_copy& copy) {
  std::replace(states_at(copy.shared), states_at(copy.shared) + copy.bytes, byte_state::awaits_copy,
               byte_state::written);
}

std::vector<started_copy>& copies_of(executor& x, unsigned lane) {
  x.state.copies.resize(32);
  return x.state.copies[lane];
}

void copy_bulk_to_shared(executor& x, unsigned lane, const places& to, const places& from, std::uint32_t bytes,
                         std::uint32_t source_bytes) {
  // The copy is about to replace the stores in the shadow of its target.
  require_proxy_fences(x, lane, to, bytes, access_kind::write);
  note_unfenced_loads(x, lane, to, bytes);
  copy_to_shared(x, lane, to, from, bytes, source_bytes);
  require_proxy_fences(x, lane, from, source_bytes, access_kind::read);
  count_bulk_copy(x, from, lane, source_bytes, false);
}

void copy_bulk_to_global(executor& x, unsigned lane, const places& to, const places& from, std::uint32_t bytes) {
  check_bulk_store(x, lane, to, from, bytes, access_kind::write);
  std::memcpy(to.at[lane], from.at[lane], bytes);
  for (std::uint32_t done = 0; done < bytes; done += 4) {
    const std::uint32_t piece = std::min(4U, bytes - done);
    set_origin_of_bytes(x, to, lane, done, piece, origin_of_bytes(x, from, lane, done, piece));
  }
}

std::optional<std::size_t> take_multicast(decoder& d, std::size_t operand_index) {
  if (!d.take("multicast::cluster")) return std::nullopt;
  d.read(d.operand_at(operand_index), b32);
  return d.made.in.size() - 1;
}

void for_each_receiver(executor& x, const op& self, unsigned lane, const memory_operand& target,
                       const memory_operand& barrier, std::optional<std::size_t> multicast,
                       const std::function<void(word, word)>& copy) {
  const word to = address_in(x, self, target, lane), at = address_in(x, self, barrier, lane);
  if (!multicast) return copy(to, at);
  for_each_bit(number_in(x, self.in[*multicast], lane) & 0xffff,
               [&](unsigned rank) { copy(address_in_block(x, to, rank), address_in_block(x, at, rank)); });
}

void complete_in_group(executor& x, unsigned lane, std::byte* shared, std::uint32_t bytes) {
  copies_of(x, lane).push_back({shared, bytes, x.site(), x.state.copy_groups[lane][1], true, ++x.lanes.now});
}

bool decode_asynchronous(decoder& d) {
  if (!d.is_one_of({"cp", "st"}) || !d.take("async")) return false;
  const bool is_bulk = d.take("bulk");
  if (d.name == "st") {
    decode_asynchronous_store(d);
  } else if (d.take("commit_group")) {
    d.emit([=](executor& x, const op&, lane_mask mask) {
      for_each_bit(mask, [&](unsigned lane) { ++x.state.copy_groups[lane][is_bulk ? 1 : 0]; });
    });
  } else if (const int wait = d.take_one_of({"wait_group", "wait_all"}); wait >= 0) {
    decode_group_wait(d, is_bulk, wait == 1);
  } else if (d.take("prefetch")) {
    d.take_all();  // a hint to the cache
    d.emit([](executor&, const op&, lane_mask) {});
  } else if (d.take("mbarrier") && d.take("arrive")) {
    decode_arrival_of_copies(d);
  } else {
    (!is_bulk ? decode_small_copy : d.take("tensor") ? decode_tensor_copy : decode_bulk_copy)(d);
  }
  return true;
}

}  // namespace lockstep::detail::ptx
