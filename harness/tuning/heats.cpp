#include "tuning/heats.hpp"

#include <fmt/core.h>

#include <new>
#include <stdexcept>
#include <utility>

#include "results/files.hpp"
#include "results/words.hpp"
#include "timing/device.hpp"
#include "timing/provenance.hpp"
#include "timing/workspace_keeper.hpp"
#include "tuning/race.hpp"
#include "workloads/distributions.hpp"

namespace lockstep::detail {
namespace {

// No std::runtime_error, which the rounds would take for one variant's failure, and go on to blame the others.
struct kernel_fault : std::logic_error {
  kernel_fault(std::string culprit, const char* cause) : std::logic_error(cause), policy(std::move(culprit)) {}
  std::string policy;
};

class fault_finder final : public stopwatch {
 public:
  explicit fault_finder(device& gpu) : gpu_(gpu) {}

  void run_once(const harness::trial& trial, const harness::variant& variant) override {
    blaming(variant, [&] { gpu_.run_once(trial, variant); });
  }
  sample time(const harness::trial& trial, const harness::variant& variant, flush mode) override {
    sample taken;
    blaming(variant, [&] { taken = gpu_.time(trial, variant, mode); });
    return taken;
  }
  double clock_mhz() override { return gpu_.clock_mhz(); }

 private:
  void blaming(const harness::variant& variant, const std::function<void()>& launch) {
    try {
      launch();
    } catch (const std::runtime_error& error) {
      if (!gpu_.is_sound()) throw kernel_fault(variant.name, error.what());
      throw;
    }
  }

  device& gpu_;
};

class heat_runner {
 public:
  explicit heat_runner(const heat_settings& settings) : settings_(settings) { gpu_->displace_memory(settings.seed); }

  // Returns whether the process can go on.
  bool advance(const std::filesystem::path& file, const candidates& code) {
    tuning contents = parse_file(file, tuning_from_json);
    std::optional<heat_plan> plan = next_heat(contents, settings_.processes);
    if (!plan) return true;
    const bool confirms = plan->confirms;
    require_same_platform(contents, file);
    result& part = confirms ? contents.confirmation : contents.search;
    part.runs.push_back({.started = utc_now(), .gpu_uuid = gpu_->uuid(), .seed = settings_.seed});

    std::set<std::size_t> confirmed_here;
    for (; plan && plan->confirms == confirms; plan = next_heat(contents, settings_.processes, confirmed_here)) {
      if (settings_.must_stop()) return false;
      const std::string& size = part.rows[plan->row].description.values[0];
      try {
        measurement heat = measure(contents, *plan, code);
        heat.run = part.runs.size() - 1;
        record_heat(contents, *plan, std::move(heat));
      } catch (const kernel_fault& fault) {
        contents.dropped[fault.policy] = {fmt::format("at {} items, its kernel faulted: {}", size, fault.what()), true};
        write_atomically(file, to_json(contents));
        return false;
      } catch (const std::bad_alloc&) {
        throw std::runtime_error(fmt::format("{} items do not fit in memory", size));
      }
      write_atomically(file, to_json(contents));
      if (confirms) confirmed_here.insert(plan->row);
      fmt::print(stderr, "{}: {} at {} items, {} rounds of {}\n", file.stem().stem().string(),
                 confirms ? "confirmed" : "searched", size, plan->rounds,
                 count_of(plan->policies.size(), "policy", "policies"));
    }
    return true;
  }

 private:
  void require_same_platform(tuning& contents, const std::filesystem::path& file) const {
    result here = contents.search;
    here.measured_on = gpu_->describe();
    here.measured_on.libraries = cache_provenance();
    if (contents.search.runs.empty())
      contents.search.measured_on = contents.confirmation.measured_on = here.measured_on;
    require_resumable(file, [&] { require_compatible(contents.search, here); });
  }

  // Every heat has data of its own, in buffers at other addresses.
  measurement measure(const tuning& contents, const heat_plan& plan, const candidates& code) {
    const std::uint64_t seed = random_word(settings_.seed, ++heats_);
    const std::int64_t items = contents.search.rows[plan.row].description.items;
    workspace_keeper::shift_all(memory_, seed);
    tuning_problem problem = tuner_named(contents.primitive).set_up(memory_, contents.chosen, items, seed);
    for (const std::string& policy : plan.policies) {
      harness::variant& entry = problem.trial.variants.emplace_back(code.variant(policy, problem, items));
      if (policy != default_policy && contents.most_scratch >= 0 &&
          std::cmp_greater(entry.scratch_bytes, contents.most_scratch)) {
        entry = {.name = policy, .unavailable = fmt::format("it needs {} bytes of scratch", entry.scratch_bytes)};
      }
    }
    gpu_->take_scratch(problem.trial, memory_);
    gpu_->require_sound();

    fault_finder watch(*gpu_);
    const sampling_budget budget{.caches = {contents.cache}, .stop = harness::stopping::count, .count = plan.rounds};
    return sample_variants(problem.trial, watch, clock_, budget, seed);
  }

  const heat_settings& settings_;
  std::unique_ptr<device> gpu_ = open_device();
  harness::workspace memory_{gpu_->stream()};
  clock_guard clock_;
  std::uint64_t heats_ = 0;
};

}  // namespace

void run_heats(std::span<const std::filesystem::path> files, std::span<const candidates> code,
               const heat_settings& settings) {
  heat_runner runner(settings);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!runner.advance(files[i], code[i])) return;
  }
}

}  // namespace lockstep::detail
