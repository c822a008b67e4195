// The registers that tell a thread where it is.
#include "device/report.hpp"
#include "device/settings.hpp"
#include "interpreter/clusters.hpp"
#include "interpreter/decoder.hpp"

namespace lockstep::detail::ptx {
namespace {

using vector_register = uint3 (*)(const executor&);
using warp_register = word (*)(executor&);
using lane_register = word (*)(std::size_t lane);

constexpr std::pair<std::string_view, vector_register> vector_registers[] = {
    {"%ntid", [](const executor& x) -> uint3 { return x.launch.work->config.block; }},
    {"%ctaid", [](const executor& x) { return x.owner.index; }},
    {"%nctaid", [](const executor& x) -> uint3 { return x.launch.work->config.grid; }},
    {"%clusterid", [](const executor& x) { return divided(x.owner.index, x.header.cluster); }},
    {"%nclusterid", [](const executor& x) { return divided(x.launch.work->config.grid, x.header.cluster); }},
    {"%cluster_ctaid", [](const executor& x) { return coordinates(rank_in_cluster(x), x.header.cluster); }},
    {"%cluster_nctaid", [](const executor& x) -> uint3 { return x.header.cluster; }},
};

// Each reading takes time, so that a loop which waits for the clock ends soon.
word read_time(executor& x) {
  x.yield();
  x.state.sample.has_used_clock = true;
  return cpu.steps + (cpu.cycles_slept += 500);
}

word grid_workspace(executor& x) {
  x.state.lacks_grid_workspace = x.header.grid_workspace == nullptr;
  return number_of(x.header.grid_workspace);
}

constexpr std::pair<std::string_view, warp_register> warp_registers[] = {
    {"%warpid", [](executor& x) -> word { return x.lanes.index; }},
    {"%nwarpid", [](executor&) { return static_cast<word>(chosen.device.threads_per_multiprocessor / 32); }},
    {"%smid", [](executor& x) -> word { return x.owner.multiprocessor; }},
    {"%nsmid", [](executor&) { return static_cast<word>(chosen.device.multiprocessors); }},
    {"%gridid", [](executor& x) -> word { return x.launch.first_actor; }},
    {"%clock", read_time},
    {"%clock64", read_time},
    {"%globaltimer", read_time},
    {"%globaltimer_lo", read_time},
    {"%clock_hi", [](executor& x) { return read_time(x) >> 32; }},
    {"%globaltimer_hi", [](executor& x) { return read_time(x) >> 32; }},
    {"%envreg1", [](executor& x) { return grid_workspace(x) >> 32; }},
    {"%envreg2", grid_workspace},
    {"%dynamic_smem_size", [](executor& x) -> word { return x.header.dynamic_shared_bytes; }},
    {"%total_smem_size", [](executor& x) -> word { return x.owner.shared_bytes; }},
    {"%cluster_ctarank", [](executor& x) -> word { return rank_in_cluster(x); }},
    {"%cluster_nctarank", [](executor& x) -> word { return x.header.cluster_size(); }},
    {"%is_explicit_cluster", [](executor& x) -> word { return x.header.has_clusters; }},
};

constexpr std::pair<std::string_view, lane_register> lane_registers[] = {
    {"%laneid", [](std::size_t lane) -> word { return lane; }},
    {"%lanemask_eq", [](std::size_t lane) { return word{1} << lane; }},
    {"%lanemask_lt", [](std::size_t lane) { return (word{1} << lane) - 1; }},
    {"%lanemask_le", [](std::size_t lane) { return (word{2} << lane) - 1; }},
    {"%lanemask_ge", [](std::size_t lane) { return ~word{0} << lane; }},
    {"%lanemask_gt", [](std::size_t lane) { return ~word{1} << lane; }},
};

handler same_in_all_lanes(std::function<word(executor&)> read) {
  return [read](executor& x, const op& self, lane_mask mask) {
    x.assign(self.out[0], mask, [value = read(x)](std::size_t) { return value; });
  };
}

}  // namespace

handler special_register(std::string_view name) {
  for (const auto& [spelling, read] : warp_registers) {
    if (name == spelling) return same_in_all_lanes(read);
  }
  for (const auto& [spelling, of_lane] : lane_registers) {
    if (name == spelling)
      return [read = of_lane](executor& x, const op& self, lane_mask mask) { x.assign(self.out[0], mask, read); };
  }
  if (!name.ends_with(".x") && !name.ends_with(".y") && !name.ends_with(".z")) return nullptr;
  const auto part = name.back() == 'x' ? &uint3::x : name.back() == 'y' ? &uint3::y : &uint3::z;
  name.remove_suffix(2);
  for (const auto& [spelling, of_block] : vector_registers) {
    if (name == spelling) return same_in_all_lanes([read = of_block, part](executor& x) { return read(x).*part; });
  }
  if (name != "%tid") return nullptr;
  return [part](executor& x, const op& self, lane_mask mask) {
    x.assign(self.out[0], mask, [&](std::size_t lane) { return x.lanes.lanes[lane].index.*part; });
  };
}

}  // namespace lockstep::detail::ptx
