// The functions of <lockstep/simulator.hpp>.
#include <lockstep/simulator/controls.hpp>

#include <stdexcept>

#include "cudart/runtime.hpp"
#include "device/interpreter_calls.hpp"
#include "device/scheduler.hpp"
#include "device/settings.hpp"
#include "device/streams.hpp"

namespace lockstep::simulator {
namespace {

using namespace detail::engine;

void require(bool condition, const char* rule) {
  if (!condition) throw std::invalid_argument(rule);
}

template <class T>
void set(T& setting, const T& value) {
  const device_lock lock;
  finish_all_work();
  setting = value;
}

template <class T>
T get(const T& setting) {
  const device_lock lock;
  return setting;
}

}  // namespace

void set_device(const device& properties) {
  const auto in_all = [&](int each) {
    return static_cast<std::size_t>(std::int64_t{each} * properties.multiprocessors);
  };
  require(properties.multiprocessors > 0 && properties.blocks_per_multiprocessor > 0,
          "a device needs a multiprocessor that holds a block");
  require(properties.compute_capability >= 75, "compute_capability must be at least 75");
  require(properties.threads_per_block > 0 && properties.threads_per_block <= 1024,
          "threads_per_block must be from 1 to 1024");
  require(properties.threads_per_multiprocessor / 32 * 32 >= properties.threads_per_block,
          "threads_per_multiprocessor must hold the warps of threads_per_block");
  require(properties.shared_bytes_per_multiprocessor >= properties.shared_bytes_per_block,
          "shared_bytes_per_multiprocessor must be at least shared_bytes_per_block");
  require(properties.shared_bytes_per_block <= most_shared_bytes, "shared_bytes_per_block must be at most 256 KiB");
  require(in_all(properties.threads_per_multiprocessor) <= most_threads, "at most 2^19 threads can be resident");
  require(in_all(properties.blocks_per_multiprocessor) <= most_blocks, "at most 2^13 blocks can be resident");
  require(properties.memory_bytes <= most_memory_bytes, "memory_bytes must be at most 16 GiB");
  const device_lock lock;
  finish_all_work();
  // A program may cache what it has learned of a device. The bus tells it that this is another.
  static auto* const by_bus = new std::vector{chosen.device};
  if (std::ranges::count(*by_bus, properties) == 0) by_bus->push_back(properties);
  chosen.bus = static_cast<int>(std::ranges::find(*by_bus, properties) - by_bus->begin());
  chosen.device = properties;
}

void set_seed(std::uint64_t seed) {
  const device_lock lock;
  finish_all_work();
  chosen.seed = chosen.random_state = seed;
}

void set_schedule(schedule order) { set(chosen.order, order); }
void set_step_limit(std::uint64_t steps) { set(chosen.step_limit, steps); }

device current_device() { return get(chosen.device); }
std::uint64_t current_seed() { return get(chosen.seed); }

std::vector<launch_record> take_launches() {
  const device_lock lock;
  finish_all_work();
  std::vector<launch_record> records;
  for (const auto& [kernel, config, counted] : take_ended_launches()) {
    records.push_back({detail::ptx::kernel_name(kernel), config.grid, config.block, config.shared_bytes,
                       config.cooperative, config.dependent, counted});
  }
  return records;
}

extern "C" constinit const detail::simulator_controls lockstep_simulator_controls{
    set_device,   current_device, set_seed,      current_seed,
    set_schedule, set_step_limit, take_launches, allocate_at_offset};

}  // namespace lockstep::simulator
