#include "timing/simulated_case.hpp"

#include <lockstep/harness/workloads.hpp>
#include <lockstep/simulator/controls.hpp>

#include <fstream>
#include <iomanip>
#include <new>
#include <stdexcept>
#include <string_view>

#include "timing/registry.hpp"
#include "timing/rounds.hpp"

namespace lockstep::detail {
namespace {

// Launches as on a GPU, with poisoned outputs and garbage in the scratch. The counters cover only the part that a GPU
// would time.
class counting_launcher final : public launcher {
 public:
  counting_launcher(harness::workspace& memory, simulated_outcome& found) : memory_(memory), found_(found) {}

  void run_once(const harness::trial& trial, const harness::variant& variant) override {
    cudaStream_t stream = memory_.stream();
    void* scratch = memory_.bytes("the harness's scratch", variant.scratch_bytes);
    if (trial.reset) trial.reset(stream);
    harness::fill_random_bits(scratch, variant.scratch_bytes, 0, stream);
    harness::throw_on_error(cudaDeviceSynchronize());
    find_simulator()->take_launches();

    variant.launch({.stream = stream, .scratch = scratch, .scratch_bytes = variant.scratch_bytes});
    harness::throw_on_error(cudaStreamSynchronize(stream));
    harness::throw_on_error(cudaGetLastError());
    for (const simulator::launch_record& launch : find_simulator()->take_launches()) add(launch.counted);
  }

 private:
  void add(const simulator::counters& counted) {
    const decltype(found_.counters) amounts{1,
                                            counted.global_load_requests,
                                            counted.global_store_requests,
                                            counted.sectors_read,
                                            counted.sectors_written,
                                            counted.shared_requests,
                                            counted.bank_conflicts,
                                            counted.global_atomics,
                                            counted.shared_atomics,
                                            counted.barriers,
                                            counted.warp_collectives};
    for (std::size_t i = 0; i < amounts.size(); ++i) found_.counters[i] += amounts[i];
  }

  harness::workspace& memory_;
  simulated_outcome& found_;
};

simulated_outcome outcome_of(const harness::row& row, const std::string& variant) {
  cudaStream_t stream = nullptr;
  harness::throw_on_error(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  harness::workspace memory(stream);
  harness::trial trial;
  try {
    trial = row.set_up(memory);
  } catch (const harness::skip_row& skip) {
    return {outcome::unavailable, skip.what()};
  } catch (const std::bad_alloc&) {
    return {outcome::unavailable, "it does not fit in the simulator's memory"};
  } catch (const std::exception& error) {
    return {outcome::failed, std::string("its set-up failed: ") + error.what()};
  }
  simulated_outcome found;
  counting_launcher counter(memory, found);
  const variant_samples checked = check_variant(trial, variant_named(trial, variant), counter);
  found.result = checked.result;
  found.reason = checked.reason;
  return found;
}

}  // namespace

void simulate_case(const harness::row& row, const std::string& variant, const std::filesystem::path& outcome_file) {
  cudaDeviceProp device{};
  if (find_simulator() == nullptr || cudaGetDeviceProperties(&device, 0) != cudaSuccess ||
      std::string_view(device.name) != "lockstep simulator") {
    throw std::runtime_error("this program has CUDA's static runtime linked in, which the simulator cannot replace");
  }
  const simulated_outcome found = outcome_of(row, variant);
  std::ofstream file(outcome_file);
  file << static_cast<int>(found.result) << ' ' << std::quoted(found.reason);
  for (const std::uint64_t count : found.counters) file << ' ' << count;
}

std::optional<simulated_outcome> read_outcome(const std::filesystem::path& outcome_file) {
  std::ifstream file(outcome_file);
  simulated_outcome found;
  int result = 0;
  file >> result >> std::quoted(found.reason);
  found.result = static_cast<outcome>(result);
  for (std::uint64_t& count : found.counters) file >> count;
  return file ? std::optional(found) : std::nullopt;
}

}  // namespace lockstep::detail
