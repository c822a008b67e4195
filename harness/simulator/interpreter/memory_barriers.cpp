#include "interpreter/memory_barriers.hpp"

#include "device/scheduler.hpp"
#include "interpreter/asynchronous.hpp"
#include "interpreter/atomics.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/races.hpp"

namespace lockstep::detail::ptx {
namespace {

// The memory of a barrier holds nothing; the block that owns it keeps the state.
struct barrier_reference {
  places found;
  memory_barrier* state;
};

barrier_reference find_barrier(executor& x, state_space in, word address, unsigned lane, bool initialises) {
  const places found = locate_one(x, {in, access_kind::atomic_write, 8}, address, lane);
  if (found.shared == 0)
    report(x.thread_at(lane), x.site(), "out of bounds", "uses a barrier that is not in shared memory");
  const std::size_t offset = offset_of(found.at[lane]);
  const block* holder = *std::ranges::find(resident(), offset / shared_slot_bytes,
                                           [](const block* each) { return each->shared_offset / shared_slot_bytes; });
  auto& barriers = state_of(*holder).memory_barriers;
  check_fully(x, initialises ? access_kind::write : access_kind::atomic_write, found, lane, 0, 8);
  if (!initialises && !barriers.contains(found.at[lane])) {
    report(x.thread_at(lane), x.site(), "unwritten shared memory",
           "uses the barrier at " + place_text(x.owner, found.at[lane]) + ", which no thread has initialised");
  }
  return {found, &barriers[found.at[lane]]};
}

barrier_reference find_barrier(executor& x, const op& self, const memory_operand& at, unsigned lane,
                               bool initialises = false) {
  return find_barrier(x, at.space, address_in(x, self, at, lane), lane, initialises);
}

void advance_if_complete(memory_barrier& barrier) {
  if (barrier.pending != 0 || barrier.bytes_pending != 0) return;
  barrier.pending = barrier.expected;
  ++barrier.phase;
  note_change();
}

// A barrier's operations have the scope of the block unless they say otherwise.
memory_order take_barrier_order(decoder& d, simt::order otherwise) {
  const bool spans_cluster = d.has("cluster") || d.has("shared::cluster");
  memory_order how = take_memory_order(d, otherwise);
  how.scope = spans_cluster ? simt::scope::device : simt::scope::block;
  return how;
}

void decode_arrival(decoder& d, bool drops) {
  const memory_order how = take_barrier_order(d, simt::order::release);
  const bool expects_bytes = d.take("expect_tx");
  d.take("noComplete");
  d.write(d.operand_at(0));
  const memory_operand at = d.read_address(d.operand_at(1), d.take_space());
  d.operand_count() > 2 ? d.read(d.operand_at(2), b32) : d.made.in.push_back(d.constant(1));
  d.require_counts(1, 2);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      const auto [found, barrier] = find_barrier(x, self, at, lane);
      const std::uint32_t number = number_in(x, self.in[1], lane), count = expects_bytes ? 1 : number;
      if (expects_bytes) barrier->bytes_pending += number;
      if (drops) barrier->expected -= count;
      x.target(self.out[0])[lane] = static_cast<word>(barrier->pending) << 1 | (barrier->phase & 1);
      barrier->pending -= count;
      release_through(x, lane, found.at[lane], how);
      advance_if_complete(*barrier);
    });
  });
}

void decode_barrier_test(decoder& d) {
  // What a copy has written is released to the whole cluster, whoever started it.
  memory_order how = take_barrier_order(d, simt::order::acquire);
  how.scope = simt::scope::device;
  d.take("parity");  // a state holds the parity in its lowest bit too
  d.write(d.operand_at(0));
  const memory_operand at = d.read_address(d.operand_at(1), d.take_space());
  d.read(d.operand_at(2), b64);
  d.require_counts(1, 2);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    lane_mask early = 0;
    for_each_bit(mask, [&](unsigned lane) {
      const auto [found, barrier] = find_barrier(x, self, at, lane);
      const bool is_complete = ((x[self.in[1]][lane] ^ barrier->phase) & 1) != 0;
      x.target(self.out[0])[lane] = is_complete ? 1 : 0;
      early |= is_complete ? 0 : 1U << lane;
      if (!is_complete) return;
      acquire_through(x, lane, found.at[lane], how);
      std::erase_if(barrier->copies, [phase = barrier->phase](const auto& each) {
        if (each.second < phase) land(each.first);
        return each.second < phase;
      });
    });
    if (early != 0) x.pause(early);
  });
}

void decode_barrier_operation(decoder& d) {
  d.take_type();
  d.made.is = role::fence;
  if (const int arrival = d.take_one_of({"arrive", "arrive_drop"}); arrival >= 0)
    return decode_arrival(d, arrival == 1);
  if (d.take_one_of({"test_wait", "try_wait"}) >= 0) return decode_barrier_test(d);
  if (d.take("pending_count")) {
    d.take_operands(b64);
    return d.emit_lanewise([](word state) { return state >> 1; });
  }
  const int action = d.take_one_of({"init", "expect_tx", "complete_tx", "inval"});
  if (action < 0) d.refuse();
  take_memory_order(d);
  const memory_operand at = d.read_address(d.operand_at(0), d.take_space());
  action == 3 ? d.made.in.push_back(d.constant(0)) : d.read(d.operand_at(1), b32);
  d.require_counts(0, 2);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      const auto [found, barrier] = find_barrier(x, self, at, lane, action == 0);
      const std::int64_t number = number_in(x, self.in[1], lane);
      if (action == 0) *barrier = {number, number};
      if (action == 1 || action == 2) barrier->bytes_pending += action == 1 ? number : -number;
      if (action != 3) advance_if_complete(*barrier);
      if (action == 3) x.block_data.memory_barriers.erase(found.at[lane]);
    });
  });
}

}  // namespace

void complete_at_barrier(executor& x, word barrier, unsigned lane, std::byte* shared, std::uint32_t bytes) {
  const auto [found, state] = find_barrier(x, state_space::shared, barrier, lane, false);
  state->copies.emplace_back(started_copy{shared, bytes, x.site(), 0, false}, state->phase);
  state->bytes_pending -= bytes;
  release_through(x, lane, found.at[lane], {true, simt::order::release, simt::scope::device});
  advance_if_complete(*state);
}

void decode_arrival_of_copies(decoder& d) {
  const bool counts = d.take("noinc");
  d.take_type();
  const memory_operand at = d.read_address(d.operand_at(0), d.take_space());
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      const auto [found, barrier] = find_barrier(x, self, at, lane);
      std::erase_if(copies_of(x, lane), [state = barrier](const started_copy& each) {
        if (!each.is_bulk) state->copies.emplace_back(each, state->phase);
        return !each.is_bulk;
      });
      release_through(x, lane, found.at[lane], {true, simt::order::release, simt::scope::block});
      if (counts) --barrier->pending;
      advance_if_complete(*barrier);
    });
  });
}

bool decode_memory_barrier(decoder& d) {
  if (d.name != "mbarrier") return false;
  decode_barrier_operation(d);
  return true;
}

}  // namespace lockstep::detail::ptx
