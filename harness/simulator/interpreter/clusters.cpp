#include "interpreter/clusters.hpp"

#include "device/report.hpp"
#include "device/scheduler.hpp"
#include "interpreter/addresses.hpp"
#include "interpreter/atomics.hpp"

namespace lockstep::detail::ptx {
namespace {

constexpr word rank_bits = word{15} << shared_rank_shift;

struct cluster_barrier {
  std::uint32_t arrived = 0, ended = 0, completed = 0;
};

// The number of the block with this rank in the cluster of another block.
std::uint32_t block_number(const task& launch, uint3 other, unsigned rank) {
  const dim3 size = header_of(launch).cluster, grid = launch.work->config.grid;
  const uint3 cluster = divided(other, size), within = coordinates(rank, size);
  return ((cluster.z * size.z + within.z) * grid.y + cluster.y * size.y + within.y) * grid.x + cluster.x * size.x +
         within.x;
}

actor_id cluster_of(const executor& x) { return x.launch.first_actor + block_number(x.launch, x.owner.index, 0); }

std::unordered_map<actor_id, cluster_barrier>& cluster_barriers() {
  static auto* const by_first_actor = new std::unordered_map<actor_id, cluster_barrier>;
  return *by_first_actor;
}

// Beyond all memory, where no atomic can be.
const void* cluster_variable(const executor& x) { return pointer_to(space.checked + 3 * checked_span + cluster_of(x)); }

void complete_if_all_arrived(const executor& x, cluster_barrier& barrier) {
  const std::size_t threads = x.owner.threads.size() * x.header.cluster_size();
  if (barrier.ended == threads) {
    cluster_barriers().erase(cluster_of(x));
  } else if (barrier.arrived + barrier.ended == threads) {
    barrier = {0, barrier.ended, barrier.completed + 1};
    note_change();
  }
}

void decode_cluster_barrier(decoder& d) {
  d.take("aligned");
  const bool waits = d.take_one_of({"arrive", "wait"}) == 1;
  const memory_order how = take_memory_order(d, waits ? simt::order::acquire : simt::order::release);
  d.made.is = role::fence;
  d.emit([=](executor& x, const op&, lane_mask mask) {
    if (!x.header.uses_clusters()) throw unsupported("a cluster's barrier in a launch without clusters");
    cluster_barrier& barrier = cluster_barriers()[cluster_of(x)];
    lane_mask early = 0;
    for_each_bit(mask, [&](unsigned lane) {
      std::uint32_t& arrivals = x.state.cluster_arrivals[lane];
      if (!waits) {
        arrivals = barrier.completed + 1;
        ++barrier.arrived;
        release_through(x, lane, cluster_variable(x), how);
      } else if (arrivals <= barrier.completed) {
        acquire_through(x, lane, cluster_variable(x), how);
      } else {
        early |= 1U << lane;
      }
    });
    if (!waits) complete_if_all_arrived(x, barrier);
    if (early == 0) return;
    x.pause(early);
    x.jump(early, x.frame(), x.index());
  });
}

}  // namespace

unsigned rank_in_cluster(const executor& x) {
  const dim3 size = x.header.cluster;
  return (x.owner.index.z % size.z * size.y + x.owner.index.y % size.y) * size.x + x.owner.index.x % size.x;
}

word address_in_block(const executor& x, word address, word rank) {
  return (address & ~rank_bits) | (rank == rank_in_cluster(x) ? 0 : std::min<word>(rank + 1, 15) << shared_rank_shift);
}

block* block_in_cluster(const executor& x, unsigned rank, unsigned lane) {
  if (rank >= x.header.cluster_size()) return nullptr;
  const actor_id wanted = x.launch.first_actor + block_number(x.launch, x.owner.index, rank);
  const auto found = std::ranges::find(resident(), wanted, &block::actor);
  if (found == resident().end() || (*found)->live == 0) {
    report(x.thread_at(lane), x.site(), "use after free",
           formatted("touches the shared memory of the cluster's block %u, which has ended or has not started", rank));
  }
  state_of(**found);  // it may not have had its first turn
  return *found;
}

void keep_clusters_together(task& launch) {
  const unsigned size = header_of(launch).cluster_size();
  if (size == 1) return;
  std::vector<std::uint32_t> order;
  for (const std::uint32_t number : launch.start_order) {
    const uint3 place = coordinates(number, launch.work->config.grid);
    if (block_number(launch, place, 0) != number) continue;
    for (unsigned rank = 0; rank < size; ++rank) order.push_back(block_number(launch, place, rank));
  }
  launch.start_order = std::move(order);
}

void leave_cluster(executor& x, lane_mask mask) {
  cluster_barrier& barrier = cluster_barriers()[cluster_of(x)];
  for_each_bit(mask, [&](unsigned lane) {
    ++barrier.ended;
    if (x.state.cluster_arrivals[lane] > barrier.completed) --barrier.arrived;
  });
  complete_if_all_arrived(x, barrier);
}

bool decode_cluster(decoder& d) {
  if (d.name == "barrier" && d.take("cluster")) {
    decode_cluster_barrier(d);
    return true;
  }
  if (!d.is_one_of({"mapa", "getctarank"})) return false;
  const bool maps = d.name == "mapa";
  d.take_space();
  d.take_operands(d.take_type());
  d.require_counts(1, maps ? 2 : 1);
  d.emit([maps](executor& x, const op& self, lane_mask mask) {
    const word own = rank_in_cluster(x);
    x.assign(self.out[0], mask, [&](std::size_t lane) {
      const word address = x[self.in[0]][lane], rank = x[self.in.back()][lane] & low_bits(32);
      if (maps) return address_in_block(x, address, rank);
      return (address & rank_bits) == 0 ? own : ((address & rank_bits) >> shared_rank_shift) - 1;
    });
  });
  return true;
}

}  // namespace lockstep::detail::ptx
