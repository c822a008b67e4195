#include "tuning/heats.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <new>

#include "results/files.hpp"
#include "timing/provenance.hpp"
#include "timing/workspace_keeper.hpp"
#include "tools/progress.hpp"
#include "workloads/distributions.hpp"

namespace lockstep::detail {
namespace {

// Keeps the suspect file for one heat. The file outlives the heat only if the process ends without unwinding.
class suspect_keeper {
 public:
  suspect_keeper(std::filesystem::path file, std::size_t tuning, std::size_t row)
      : file_(std::move(file)), latest_{tuning, row} {}
  suspect_keeper(const suspect_keeper&) = delete;
  suspect_keeper& operator=(const suspect_keeper&) = delete;
  ~suspect_keeper() { unlink(file_.c_str()); }

  void announce(const std::string& policy) {
    if (file_.empty() || std::exchange(latest_.policy, policy) == policy) return;
    std::ofstream(file_) << latest_.tuning << ' ' << latest_.row << ' ' << policy;
  }

 private:
  std::filesystem::path file_;
  suspect latest_;
};

// Launches each policy within its own trial, and names the one whose kernel faults.
class heat_stopwatch final : public stopwatch {
 public:
  heat_stopwatch(const heat_context& context, const std::vector<harness::trial>& trials, unsigned limit_seconds)
      : context_(context), limit_seconds_(limit_seconds) {
    for (const harness::trial& trial : trials) {
      for (const harness::variant& variant : trial.variants) trial_of_[variant.name] = &trial;
    }
  }

  void run_once(const harness::trial& /*joint*/, const harness::variant& variant) override {
    blaming(variant, [&] { context_.gpu.run_once(*trial_of_.at(variant.name), variant); });
  }
  sample time(const harness::trial& /*joint*/, const harness::variant& variant, flush mode) override {
    sample taken;
    blaming(variant, [&] { taken = context_.gpu.time(*trial_of_.at(variant.name), variant, mode); });
    return taken;
  }
  double clock_mhz() override { return context_.gpu.clock_mhz(); }

 private:
  void blaming(const harness::variant& variant, const std::function<void()>& launch) {
    context_.announce(variant.name);
    alarm(limit_seconds_);
    try {
      launch();
    } catch (const std::runtime_error& error) {
      const bool is_sound = context_.gpu.is_sound();
      alarm(0);
      if (!is_sound) throw kernel_fault(variant.name, error.what());
      throw;
    }
    alarm(0);
  }

  const heat_context& context_;
  unsigned limit_seconds_;
  std::map<std::string, const harness::trial*> trial_of_;
};

// All the trials' variants, each with its own trial's check. Those that need too much scratch are unavailable.
harness::trial joint_trial_of(const std::vector<harness::trial>& trials, const tuning& contents) {
  harness::trial joint;
  for (const harness::trial& trial : trials) {
    for (const harness::variant& variant : trial.variants) {
      harness::variant& entry = joint.variants.emplace_back(variant);
      if (!entry.check) entry.check = trial.check;
      if (entry.name != default_policy && contents.most_scratch >= 0 &&
          std::cmp_greater(entry.scratch_bytes, contents.most_scratch)) {
        entry = {.name = variant.name, .unavailable = fmt::format("it needs {} bytes of scratch", entry.scratch_bytes)};
      }
    }
  }
  return joint;
}

class heat_runner {
 public:
  heat_runner(const heat_settings& settings, std::span<const std::filesystem::path> files)
      : settings_(settings), bar_("", static_cast<double>(files.size())) {
    gpu_->displace_memory(settings.seed);
    for (const auto& file : files) bar_.advance(share_done(parse_file(file, tuning_from_json), settings.processes));
  }

  // Returns whether the process can go on.
  bool advance(std::size_t index, const std::filesystem::path& file, const policy_code& code) {
    tuning contents = parse_file(file, tuning_from_json);
    std::optional<heat_plan> plan = next_heat(contents, settings_.processes);
    if (!plan) return true;
    const bool confirms = plan->confirms;
    require_same_platform(contents, file, code);
    result& part = confirms ? contents.confirmation : contents.search;
    part.runs.push_back({.started = utc_now(), .gpu_uuid = gpu_->uuid(), .seed = settings_.seed});

    double shown = share_done(contents, settings_.processes);
    std::set<std::size_t> confirmed_here;
    for (; plan && plan->confirms == confirms; plan = next_heat(contents, settings_.processes, confirmed_here)) {
      if (settings_.must_stop()) return false;
      const std::string where = row_words(contents, plan->row);
      bool has_faulted = false;
      try {
        measurement heat = measure(index, contents, *plan, code);
        heat.run = part.runs.size() - 1;
        record_heat(contents, *plan, heat);
      } catch (const kernel_fault& fault) {
        drop(contents, fault.policy, {fmt::format("at {}, its kernel faulted: {}", where, fault.what()), true});
        has_faulted = true;
      } catch (const harness::skip_row& skip) {
        if (!contents.source) throw;
        leave_out_row(contents, plan->row, skip.what());
      } catch (const std::bad_alloc&) {
        throw std::runtime_error(fmt::format("{} do not fit in memory", where));
      }
      write_atomically(file, to_json(contents));
      if (has_faulted) return false;
      if (confirms) confirmed_here.insert(plan->row);
      const double done = share_done(contents, settings_.processes);
      bar_.advance(done - std::exchange(shown, done));
    }
    return true;
  }

 private:
  void require_same_platform(tuning& contents, const std::filesystem::path& file, const policy_code& code) const {
    result here = contents.search;
    here.measured_on = gpu_->describe();
    here.measured_on.libraries = code.provenance();
    if (contents.search.runs.empty())
      contents.search.measured_on = contents.confirmation.measured_on = here.measured_on;
    require_resumable(file, [&] { require_compatible(contents.search, here); });
  }

  // Every heat has a set-up of its own, in buffers at other addresses.
  measurement measure(std::size_t index, const tuning& contents, const heat_plan& plan, const policy_code& code) {
    suspect_keeper suspects(settings_.suspect_file, index, plan.row);
    const heat_context context{*gpu_, memory_, random_word(settings_.seed, ++heats_),
                               [&](const std::string& policy) { suspects.announce(policy); }};
    workspace_keeper::shift_all(memory_, context.seed);
    const std::vector<harness::trial> trials = code.set_up(contents, plan, context);
    const harness::trial joint = joint_trial_of(trials, contents);
    gpu_->take_scratch(joint, memory_);
    gpu_->require_sound();

    heat_stopwatch watch(context, trials, settings_.launch_limit_seconds);
    const sampling_budget budget{.caches = {contents.cache}, .stop = harness::stopping::count, .count = plan.rounds};
    return sample_variants(joint, watch, clock_, budget, context.seed);
  }

  const heat_settings& settings_;
  progress bar_;
  std::unique_ptr<device> gpu_ = open_device();
  harness::workspace memory_{gpu_->stream()};
  clock_guard clock_;
  std::uint64_t heats_ = 0;
};

}  // namespace

suspect read_suspect(const std::filesystem::path& file) {
  suspect named;
  std::ifstream text(file);
  std::getline(text >> named.tuning >> named.row >> std::ws, named.policy);
  return named;
}

void run_heats(std::span<const std::filesystem::path> files, std::span<const policy_code* const> code,
               const heat_settings& settings) {
  heat_runner runner(settings, files);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!runner.advance(i, files[i], *code[i])) return;
  }
}

}  // namespace lockstep::detail
