// A block's 16 barriers.
#include <span>

#include "device/scheduler.hpp"
#include "interpreter/atomics.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/synchronisation.hpp"

namespace lockstep::detail::ptx {
namespace {

constexpr memory_order releasing{true, simt::order::release, simt::scope::block},
    acquiring{true, simt::order::acquire, simt::scope::block};

// An address in the margin before the block's shared memory.
const void* barrier_variable(const executor& x, std::size_t number) {
  return pointer_to(space.checked + x.owner.shared_offset - 1 - number);
}

// The optimiser copies and merges barriers, so they are told apart by their lines. One that it has merged has none.
// Under -G nothing is copied, so two barriers of one function and one line are apart too.
bool are_apart(const executor& x, const void* site, const void* other_site) {
  const auto line_of = [](const void* barrier) {
    const std::string lines = device_lines(barrier);
    return lines.substr(0, lines.find('\n'));
  };
  if (&op_at(site) == &op_at(other_site)) return false;
  static auto* const known = new std::map<std::pair<const void*, const void*>, bool>;
  const auto [verdict, is_new] = known->try_emplace({site, other_site}, false);
  if (!is_new) return verdict->second;
  const bool are_in_one_function = is_in_frame(other_site, x.frame());
  if (x.is_debug() && are_in_one_function && device_lines(site) == device_lines(other_site))
    return verdict->second = true;
  const std::string line = line_of(site), other_line = line_of(other_site);
  return verdict->second = line != other_line && std::isdigit(line.back()) != 0 && std::isdigit(other_line.back()) != 0;
}

// The result of a barrier that reduces is left as the number of threads and of their votes, for the next op.
void open_barrier(executor& x, named_barrier& barrier, std::size_t number, bool is_whole_block) {
  ++x.launch.counted.barriers;
  if (is_whole_block) order_block(x.owner);
  if (is_whole_block && std::exchange(x.block_data.fencing_warps, 0) != 0) share_fences(x.owner.threads);
  for_each_bit(barrier.whole_warps & ~barrier.passing_warps, [&](unsigned index) {
    warp& lanes = x.owner.warps[index];
    const lane_mask waiting = barrier.arrived[index];
    make_ready(lanes, waiting);
    if (is_whole_block && !barrier.reduces) return;
    executor other(lanes);
    if (!is_whole_block) order_lanes(lanes, lanes.members);
    if (!is_whole_block)
      release_through(other, static_cast<unsigned>(std::countr_zero(waiting)), barrier_variable(x, number), releasing);
    for_each_bit(waiting, [&](unsigned lane) {
      if (!other.state.held[lane].by->out.empty())
        deliver(other, lane, 0, word{barrier.threads} << 32 | barrier.votes, barrier.is_settled ? 0 : barrier.origin);
    });
  });
  for_each_bit(barrier.whole_warps & ~barrier.passing_warps, [&](unsigned index) {
    if (is_whole_block) return;
    executor other(x.owner.warps[index]);
    for_each_bit(barrier.arrived[index],
                 [&](unsigned lane) { acquire_through(other, lane, barrier_variable(x, number), acquiring); });
  });
  // A warp that has come only in part belongs to the barrier's next use.
  for_each_bit(barrier.whole_warps, [&](unsigned index) { barrier.arrived[index] = 0; });
  barrier = {.arrived = barrier.arrived, .expected_warps = barrier.expected_warps};
  for (const lane_mask rest : barrier.arrived) barrier.threads += static_cast<std::uint32_t>(std::popcount(rest));
  if (!is_whole_block) note_change();
}

// For when lanes of the executor's warp have arrived or ended.
void update_barrier(executor& x, std::size_t number) {
  named_barrier& barrier = x.block_data.barriers[number];
  const std::uint32_t bit = 1U << x.lanes.index;
  lane_mask& arrived = barrier.arrived[x.lanes.index];
  if (arrived != 0 && arrived == x.lanes.live) {
    barrier.whole_warps |= bit;
    if (x.state.held[static_cast<unsigned>(std::countr_zero(arrived))].by->only_arrives) {
      order_lanes(x.lanes, x.lanes.members);
      release_through(x, static_cast<unsigned>(std::countr_zero(arrived)), barrier_variable(x, number), releasing);
      barrier.passing_warps |= bit;
      x.lanes.ready |= std::exchange(arrived, 0);
    }
  }
  const bool all_wait = barrier.passing_warps == 0 && static_cast<int>(barrier.threads) == x.owner.live;
  const bool are_enough = barrier.expected_warps != 0 &&
                          static_cast<std::uint32_t>(std::popcount(barrier.whole_warps)) >= barrier.expected_warps;
  if (all_wait || are_enough) open_barrier(x, barrier, number, all_wait);
}

struct barrier_instruction {
  bool is_aligned, has_count, reduces;
  std::optional<word> settling_vote;

  void count_votes(const executor& x, slot votes, lane_mask mask, named_barrier& barrier) const {
    for_each_bit(mask, [&](unsigned lane) {
      const word vote = x[votes][lane] & 1;
      const origin_id origin = origin_of(x, votes, lane) & ~padding_flag;
      barrier.votes += static_cast<std::uint32_t>(vote);
      barrier.origin = std::max(barrier.origin, origin);
      barrier.is_settled |= origin == 0 && vote == settling_vote;
    });
  }

  void arrive_at(executor& x, const op& self, lane_mask mask, std::size_t number) const {
    named_barrier& barrier = x.block_data.barriers[number];
    const thread& first = x.first_thread(mask);
    if (is_aligned && !has_count) {
      if (barrier.first_aligned == nullptr) barrier.first_aligned = &first;
      const thread& other = *barrier.first_aligned;
      if (other.site != first.site && are_apart(x, first.site, other.site)) {
        report_unless_accepted("divergent barrier", first.site, other.site, [&] {
          return kernel_line(other) + action_lines(other, "waits at a barrier", other.site) +
                 action_lines(first, "arrives at another", first.site);
        });
      }
    }
    barrier.expected_warps = has_count ? static_cast<std::uint32_t>(x[self.in[1]][first.lane()]) / 32 : 0;
    barrier.arrived[x.lanes.index] |= mask;
    barrier.threads += static_cast<std::uint32_t>(std::popcount(mask));
    barrier.reduces |= reduces;
    if (reduces) count_votes(x, self.in.back(), mask, barrier);
    update_barrier(x, number);
  }

  void operator()(executor& x, const op& self, lane_mask mask) const {
    x.hold(mask, self);
    const row& numbers = x[self.in[0]];
    if ((self.in[0] & constant_slot) != 0) return arrive_at(x, self, mask, numbers[0] % 16);
    std::array<lane_mask, 16> at_each{};
    for_each_bit(mask, [&](unsigned lane) { at_each[numbers[lane] % 16] |= 1U << lane; });
    for (std::size_t number = 0; number < at_each.size(); ++number) {
      if (at_each[number] != 0) arrive_at(x, self, at_each[number], number);
    }
  }
};

}  // namespace

void complete_barriers(executor& x) {
  for (std::size_t number = 0; number < x.block_data.barriers.size() && x.owner.live != 0; ++number) {
    if (x.block_data.barriers[number].threads != 0) update_barrier(x, number);
  }
}

bool decode_barrier(decoder& d) {
  if (!d.is_one_of({"bar", "barrier"})) return false;
  d.take("cta");
  const int action = d.take_one_of({"sync", "arrive", "red"});
  const bool is_aligned = d.take("aligned") || d.name == "bar", reduces = action == 2;
  const int reduction = reduces ? d.take_one_of({"popc", "and", "or"}) : -1;
  if (action < 0 || (reduces && (reduction < 0 || !d.take_type_if_any()))) d.refuse();
  for (std::size_t i = reduces ? 1 : 0; i < d.operand_count(); ++i)
    d.read(d.operand_at(i), reduces && i + 1 == d.operand_count() ? pred : b32);
  const bool has_count = d.made.in.size() == (reduces ? 3U : 2U);
  d.require_counts(0, std::size_t{1} + has_count + reduces);
  const slot counts = d.temporary();
  if (reduces) d.made.out = {counts};
  d.made.only_arrives = action == 1;
  d.made.undefined_flow = flow::own;
  d.emit(barrier_instruction{is_aligned, has_count, reduces,
                             reduction > 0 ? std::optional<word>(reduction == 2) : std::nullopt});
  if (!reduces) return true;
  d.write(d.operand_at(0));
  d.made.in = {counts};
  d.emit_lanewise([reduction](word both) {
    const word votes = both & low_bits(32);
    return reduction == 0 ? votes : reduction == 1 ? word{votes == both >> 32} : word{votes != 0};
  });
  return true;
}

}  // namespace lockstep::detail::ptx
