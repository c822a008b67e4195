// Shuffles, votes, matches and reductions. Lanes may come to one at different times, and from different places.
#include "device/ordering.hpp"
#include "device/settings.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/synchronisation.hpp"
#include "interpreter/undefined.hpp"

namespace lockstep::detail::ptx {
namespace {

lane_mask lanes_with(const warp& lanes, lane_mask group, word value) {
  lane_mask found = 0;
  for_each_bit(group, [&](unsigned lane) { found |= static_cast<lane_mask>(lanes.values[lane] == value) << lane; });
  return found;
}

word reduced(const warp& lanes, lane_mask group, collective kind) {
  auto result = static_cast<std::int64_t>(lanes.values[static_cast<unsigned>(std::countr_zero(group))]);
  for_each_bit(group & (group - 1), [&](unsigned lane) {
    const auto value = static_cast<std::int64_t>(lanes.values[lane]);
    result = kind == collective::add       ? result + value
             : kind == collective::min     ? std::min(result, value)
             : kind == collective::max     ? std::max(result, value)
             : kind == collective::bit_and ? result & value
             : kind == collective::bit_or  ? result | value
                                           : result ^ value;
  });
  return static_cast<word>(result);
}

void deliver_shuffle(executor& x, lane_mask group) {
  for_each_bit(group, [&](unsigned lane) {
    const unsigned source = x.lanes.sources[lane];
    if ((group >> source & 1) != 0) return deliver(x, lane, 0, x.lanes.values[source], x.state.held[source].origin);
    const thread& self = x.thread_at(lane);
    deliver(x, lane, 0, poison * 0x01010101ULL,
            add_origin(cause::absent_lane, self, {nullptr, source, 1, access_kind::read, self.site}));
  });
}

// A lane with a defined value may settle a vote alone. One such lane also makes a ballot count as defined, since the
// program may look at no other bit.
origin_id origin_of_vote(const executor& x, lane_mask group, collective kind) {
  origin_id origin = 0;
  bool is_settled = false;
  for_each_bit(group, [&](unsigned lane) {
    const origin_id own = x.state.held[lane].origin & ~padding_flag;
    origin = std::max(origin, own);
    is_settled |= own == 0 && (kind == collective::ballot || (x.lanes.values[lane] == 1) == (kind == collective::any));
  });
  return is_settled ? 0 : origin;
}

void deliver_common_result(executor& x, lane_mask group, collective kind) {
  const word first = x.lanes.values[static_cast<unsigned>(std::countr_zero(group))];
  const bool are_alike = lanes_with(x.lanes, group, first) == group;
  origin_id origin = 0;
  word result = are_alike ? 1 : 0;
  if (kind == collective::ballot) result = lanes_with(x.lanes, group, 1);
  if (kind == collective::all) result = are_alike && first == 1 ? 1 : 0;
  if (kind == collective::any) result = are_alike && first == 0 ? 0 : 1;
  if (kind == collective::match_all) result = are_alike ? group : 0;
  if (x.tracks_undefined() && (kind == collective::ballot || kind == collective::all || kind == collective::any))
    origin = origin_of_vote(x, group, kind);
  if (kind >= collective::add) {
    result = reduced(x.lanes, group, kind);
    for_each_bit(group, [&](unsigned lane) { origin = std::max(origin, x.state.held[lane].origin & ~padding_flag); });
  }
  for_each_bit(group, [&](unsigned lane) {
    deliver(x, lane, 0, result, origin);
    if (x.state.held[lane].by->out.size() > 1) deliver(x, lane, 1, are_alike ? 1 : 0);
  });
}

void complete(executor& x, lane_mask group, collective kind, lane_mask mask) {
  if (kind == collective::sync || kind == collective::matrix_transfer) {
    order_lanes(x.lanes, mask);
    if ((x.block_data.fencing_warps >> x.lanes.index & 1) != 0) {
      share_fences({x.lanes.lanes, static_cast<std::size_t>(std::popcount(x.lanes.members))}, group);
    }
  } else if (kind == collective::shuffle) {
    deliver_shuffle(x, group);
  } else if (kind == collective::match_any) {
    for (lane_mask rest = group; rest != 0;) {
      const lane_mask peers = lanes_with(x.lanes, rest, x.lanes.values[static_cast<unsigned>(std::countr_zero(rest))]);
      for_each_bit(peers, [&](unsigned lane) { deliver(x, lane, 0, peers); });
      rest &= ~peers;
    }
  } else {
    deliver_common_result(x, group, kind);
  }
  ++x.launch.counted.warp_collectives;
  x.lanes.in_collective &= ~group;
  x.lanes.ready |= group;
}

// The op's first input is what each lane brings, and its last is the mask.
void arrive(executor& x, const op& self, lane_mask mask, collective kind, type as) {
  x.hold(mask, self);
  const row &values = x[self.in[0]], &masks = x[self.in.back()];
  for_each_bit(mask, [&](unsigned lane) {
    const auto members = static_cast<lane_mask>(masks[lane]);
    if ((members >> lane & 1) == 0) {
      report(x.thread_at(lane), x.site(), "wrong mask",
             formatted("calls %s with mask 0x%08x, which leaves out its own lane %u", name_of(kind), members, lane));
    }
    x.lanes.masks[lane] = members;
    x.lanes.kinds[lane] = kind;
    x.lanes.values[lane] = extended(values[lane], as);
    if (x.tracks_undefined()) x.state.held[lane].origin = origin_of(x, self.in[0], lane);
  });
  x.lanes.in_collective |= mask;
  complete_collectives(x);
}

handler arrival(collective kind, type as) {
  return [=](executor& x, const op& self, lane_mask mask) { arrive(x, self, mask, kind, as); };
}

void decode_shuffle(decoder& d) {
  const int mode = d.take_one_of({"up", "down", "bfly", "idx"});
  if (mode < 0) d.refuse();
  d.take_operands(d.take_type());
  d.require_counts(d.made.out.size() == 2 ? 2 : 1, 4);
  d.emit([mode](executor& x, const op& self, lane_mask mask) {
    for_each_bit(mask, [&](unsigned own) {
      const int lane = static_cast<int>(own), b = static_cast<int>(x[self.in[1]][own] & 31),
                c = static_cast<int>(x[self.in[2]][own] & 0x1fff);
      const int segment = c >> 8, first = lane & segment, limit = first | (c & 31 & ~segment);
      const int source = mode == 0 ? lane - b : mode == 1 ? lane + b : mode == 2 ? lane ^ b : first | (b & ~segment);
      const bool is_in_range = mode == 0 ? source >= limit : source <= limit;
      x.lanes.sources[own] = static_cast<std::uint8_t>(is_in_range ? source : lane);
      if (self.out.size() == 1) return;
      x.target(self.out[1])[own] = is_in_range ? 1 : 0;
      mark(x, self.out[1], own, 0);
    });
    arrive(x, self, mask, collective::shuffle, b32);
  });
}

void decode_exchange(decoder& d) {
  using enum collective;
  std::optional<collective> kind;
  const auto choose = [&](std::initializer_list<std::string_view> names, std::initializer_list<collective> kinds) {
    if (const int found = d.take_one_of(names); found >= 0) kind = kinds.begin()[found];
  };
  if (d.name == "vote") choose({"all", "any", "uni", "ballot"}, {all, any, uniform, ballot});
  if (d.name == "match") choose({"any", "all"}, {match_any, match_all});
  if (d.name == "redux") choose({"add", "min", "max", "and", "or", "xor"}, {add, min, max, bit_and, bit_or, bit_xor});
  const type named = d.take_type(), as = d.name == "vote" ? pred : named;
  if (!kind || as.is_float()) d.refuse();
  d.write(d.operand_at(0));
  d.read(d.operand_at(1), as);
  d.read(d.operand_at(2), b32);
  d.require_counts(kind == match_all && d.made.out.size() == 2 ? 2 : 1, 2);
  d.emit(arrival(*kind, as));
}

void decode_election(decoder& d) {
  const slot members = d.temporary();
  d.made.out = {members};
  d.made.in = {d.constant(1)};
  d.read(d.operand_at(1), b32);
  d.emit(arrival(collective::ballot, pred));
  d.write(d.operand_at(0));
  d.made.in = {members};
  d.require_counts(2, 1);
  d.emit([](executor& x, const op& self, lane_mask mask) {
    const auto leader = [&](std::size_t lane) { return static_cast<word>(std::countr_zero(x[self.in[0]][lane])); };
    x.assign(self.out[0], mask, leader);
    x.assign(self.out[1], mask, [&](std::size_t lane) -> word { return leader(lane) == lane; });
  });
}

// CUDA does not promise that lanes which could run together do, so the shuffled schedules sometimes part them here.
void read_active_lanes(executor& x, const op& self, lane_mask mask) {
  const bool parts = x.launch.order >= simulator::schedule::shuffled && one_in(2);
  const lane_mask some = parts ? mask & random_bits() : mask;
  if (some != 0 && some != mask) x.state.parted_at = x.site();
  x.assign(self.out[0], mask, [=](std::size_t lane) { return (some >> lane & 1) != 0 ? some : mask & ~some; });
}

}  // namespace

void deliver(executor& x, unsigned lane, std::size_t output, word value, origin_id origin) {
  const held_lane& held = x.state.held[lane];
  const std::size_t index = held.first_register + held.by->out[output];
  x.state.registers[index][lane] = value;
  if (origin != 0 || x.tracks_undefined()) mark_register(x, index, lane, origin);
}

// A lane of a mask may still be held by an earlier collective with other lanes, so a mismatch is not yet a fault.
void complete_collectives(executor& x) {
  warp& lanes = x.lanes;
  for (lane_mask rest = lanes.in_collective; rest != 0;) {
    const auto first = static_cast<unsigned>(std::countr_zero(rest));
    const lane_mask mask = lanes.masks[first];
    const collective kind = lanes.kinds[first];
    lane_mask agreeing = 0;
    for_each_bit(rest, [&](unsigned lane) {
      agreeing |= static_cast<lane_mask>(lanes.masks[lane] == mask && lanes.kinds[lane] == kind) << lane;
    });
    if (agreeing == (mask & lanes.live)) complete(x, agreeing, kind, mask);
    rest &= ~agreeing;
  }
}

void emit_convergence(decoder& d, bool orders) {
  op later = std::exchange(d.made, {.out = {d.temporary()},
                                    .in = {d.constant(all_lanes)},
                                    .guard = d.made.guard,
                                    .guard_negated = d.made.guard_negated,
                                    .source = d.made.source});
  d.emit(arrival(orders ? collective::matrix_transfer : collective::matrix_arithmetic, pred));
  d.made = std::move(later);
}

bool decode_collective(decoder& d) {
  if (d.name == "activemask") {
    d.take_operands(d.take_type());
    d.require_counts(1, 0);
    d.emit(read_active_lanes);
  } else if (d.name == "bar" && d.take("warp") && d.take("sync")) {
    d.read(d.operand_at(0), b32);
    d.require_counts(0, 1);
    d.emit(arrival(collective::sync, b32));
  } else if (d.is_one_of({"shfl", "vote", "match", "redux", "elect"}) && d.take("sync")) {
    d.made.undefined_flow = flow::own;
    (d.name == "shfl" ? decode_shuffle : d.name == "elect" ? decode_election : decode_exchange)(d);
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::detail::ptx
