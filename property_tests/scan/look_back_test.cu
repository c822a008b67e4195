// A simulated device that holds several groups of tiles at once, so that a look-back folds more than one of them.
#include <lockstep/select.cuh>
#include <lockstep/simulator.hpp>

#include "scan/trial.cuh"

namespace lockstep::testing {
namespace {

constexpr std::int64_t n = 64 * 32 * 14;

// x -> scale * x + shift, modulo 2^32. Composing two does not commute.
struct affine {
  std::uint32_t scale, shift;
};

struct compose {
  __host__ __device__ affine operator()(const affine& first, const affine& second) const {
    return {second.scale * first.scale, second.scale * first.shift + second.shift};
  }
};

CASE(scan_look_back, folds_the_groups_in_order) {
  simulator::set_device({.multiprocessors = 80});
  random_bits random(1);
  for (int round = 0; round < 3; ++round) {
    const auto invertible = [&] {
      return affine{static_cast<std::uint32_t>(random()) | 1, static_cast<std::uint32_t>(random())};
    };
    mirrored<affine> maps(make_items(n, invertible), {});
    check(lockstep::inclusive_scan(maps.device(), maps.device(), n, compose{}, tune<tiny_scan>));
    reference::inclusive_scan(maps.host(n), maps.host(n), compose{});
    maps.require_same();
  }
}

using run_maps = detail::run_total<affine, int>;
using compose_runs = detail::combine_runs<affine, compose>;

// One warp looks back from every `step`-th tile, as a block of a wave of that many does.
__global__ void look_back_in_steps(const run_maps* totals, int tiles, int step, detail::published<run_maps>* records,
                                   run_maps* prefixes, run_maps* serial_prefixes) {
  detail::scan_look_back<run_maps, run_maps, int, 10> look_back(records, false);
  for (int tile = 0; tile < tiles; ++tile) look_back.publish(tile, detail::words_of<run_maps>::from(totals[tile]));
  __syncwarp();
  compose_runs combine{};
  run_maps serial = totals[0];
  for (int tile = 1; tile < tiles; serial = combine(serial, totals[tile++])) {
    if (tile % step != 0) continue;
    auto reading = look_back.start_reading(tile);
    const run_maps found = look_back.exclusive_prefix(tile, reading, combine).value();
    if (threadIdx.x == 0) prefixes[tile / step - 1] = found, serial_prefixes[tile / step - 1] = serial;
  }
}

CASE(scan_look_back, skips_only_the_groups_before_a_head) {
  constexpr int tiles = 1500;
  random_bits random(4);
  for (const int tiles_for_each_head : {1, 30, 200}) {
    const buffer<run_maps> totals(make_items(tiles, [&] {
      const auto heads = static_cast<int>(random.below(tiles_for_each_head) == 0 ? 1 + random.below(3) : 0);
      return run_maps{heads, {{static_cast<std::uint32_t>(random()) | 1, static_cast<std::uint32_t>(random())}}};
    }));
    for (const int step : {96, 131, 264, 396}) {
      const buffer<detail::published<run_maps>> records(tiles);
      const buffer<run_maps> prefixes((tiles - 1) / step), serial_prefixes((tiles - 1) / step);
      look_back_in_steps<<<1, 32>>>(totals.data(), tiles, step, records.data(), prefixes.data(),
                                    serial_prefixes.data());
      require_same_bits(prefixes.download(), serial_prefixes.download(), "the prefixes");
    }
  }
}

CASE(scan_look_back, gives_the_same_bits_however_many_groups_are_live) {
  random_bits random(2);
  const buffer<float> input(make_items(n, [&] { return static_cast<float>(random.below(1 << 24)) / 3; })), output(n);
  const auto sums_on = [&](int multiprocessors) {
    simulator::set_device({.multiprocessors = multiprocessors});
    check(lockstep::inclusive_sum(input.data(), output.data(), n, tune<tiny_scan>));
    return output.download();
  };
  const std::vector<float> expected = sums_on(1);
  for (const int multiprocessors : {20, 80, 80, 224}) require_same_bits(sums_on(multiprocessors), expected, "the sums");
}

// The two kernels group items differently, so the real count must pick the kernel, and not the capacity.
CASE(scan_look_back, gives_the_same_bits_at_any_capacity) {
  random_bits random(3);
  constexpr std::int64_t capacity = 100'000, most_in_one_wave = 3 * 3 * 6 * 32 * 28;
  const buffer<float> input(make_items(capacity, [&] { return static_cast<float>(random.below(1 << 24)) / 3; }));
  for (const std::int64_t size : {n, most_in_one_wave, most_in_one_wave + 1}) {
    const buffer<std::int64_t> count(std::vector{size});
    const auto sums_of = [&](auto given, std::size_t launches) {
      const buffer<float> output(capacity);
      simulator::take_launches();
      check(lockstep::inclusive_sum(input.data(), output.data(), given));
      REQUIRE(simulator::take_launches().size() == launches);
      return output.download();
    };
    require_same_bits(sums_of(deferred{count.data(), capacity}, 3), sums_of(size, size > most_in_one_wave ? 2 : 1),
                      "the sums");
  }
}

}  // namespace
}  // namespace lockstep::testing
